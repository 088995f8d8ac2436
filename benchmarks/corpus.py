"""From a gzipped event file to weights, beside pyndl with OpenMP on the same cores."""

import gzip
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from harness import Finding, Speed, seconds

from cuelab.model.corpus.compiled import THREADS
from cuelab.model.corpus.danks import equilibrium
from cuelab.model.corpus.training import learn
from cuelab.tables.event_files import read_events
from cuelab.tables.weight_files import load_weights

# pyndl gets a process of its own, without Dask. xarray imports Dask if it can, which would add to
# pyndl's time, and once it has been imported pyndl hangs on its workers' exceptions.
PYNDL_SCRIPT = f"""
import sys, time
sys.modules["dask"] = None
from pyndl import ndl
start = time.perf_counter()
weights = ndl.ndl(sys.argv[1], 0.1, (0.1, 0.1), method="openmp", n_jobs={THREADS})
print(time.perf_counter() - start)
weights.to_netcdf(sys.argv[2])
"""


def write_corpus(path, events, cues, outcomes, seed=0):
    """Events of about 18 distinct cues and 1 to 3 outcomes, each drawn by Zipf's law."""
    rng = np.random.default_rng(seed)

    def column(prefix, kinds, lengths):
        chances = 1 / np.arange(1, kinds + 1)
        names = np.array([f"{prefix}{i}" for i in range(kinds)], object)
        drawn = rng.choice(names, lengths.sum(), p=chances / chances.sum())
        return ("_".join(dict.fromkeys(some)) for some in np.split(drawn, lengths.cumsum()[:-1]))

    rows = zip(
        column("c", cues, 1 + rng.poisson(19.5, events)),
        column("o", outcomes, rng.integers(1, 4, events)),
        strict=True,
    )
    with gzip.open(path, "wt", encoding="utf-8", compresslevel=3) as file:
        file.write("cues\toutcomes\n" + "".join(f"{c}\t{o}\n" for c, o in rows))
    return path


def repeated(path, times):
    """The same events, `times` over. A gzip file may consist of several members."""
    body = gzip.compress(gzip.decompress(path.read_bytes()).partition(b"\n")[2], 3)
    longer = path.with_name(f"{times}-{path.name}")
    longer.write_bytes(path.read_bytes() + body * (times - 1))
    return longer


def ours(path):
    return learn(read_events(path), 0.01)


def compare(task, path, repeats=3, command=True):
    """Time the function, and then the `command` with its imports and its output file."""
    launch = partial(subprocess.run, check=True, capture_output=True, timeout=600)
    start = time.perf_counter()
    inside = float(launch([sys.executable, "-c", PYNDL_SCRIPT, path, f"{path}.pyndl.nc"]).stdout)
    whole = time.perf_counter() - start
    difference = float(abs(ours(path) - load_weights(f"{path}.pyndl.nc")).max())
    assert difference < 1e-10, difference
    yield Finding(f"learn: {task}", f"weights within {difference:.0e} of pyndl's")
    yield Speed(f"learn: {task}", seconds(partial(ours, path), repeats), "pyndl", inside)
    if command:
        words = [Path(sys.executable).with_name("cuelab"), "learn", path, "--out", f"{path}.nc"]
        taken = seconds(partial(launch, words), repeats)
        yield Speed(f"cuelab learn: {task}", taken, "pyndl script", whole)


def memory(task, path):
    tracemalloc.start()
    size = ours(path).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Finding(
        f"learn: {task}", f"peak {peak / 1e6:.0f} MB, for {size / 1e6:.0f} MB of weights"
    )


def run(quick):
    events = 20_000 if quick else 200_000
    with tempfile.TemporaryDirectory() as name:
        tiny = write_corpus(Path(name, "tiny.tab.gz"), 20, 30, 4)
        usual = write_corpus(Path(name, "usual.tab.gz"), events, 8000, 4000)
        few = write_corpus(Path(name, "few.tab.gz"), events, 8000, 10)
        learn([("cue", "outcome", 10**6)])  # Compile, or load what was compiled.
        size = f"{events:,} events, 8,000 cues"
        yield from compare(f"{size}, 4,000 outcomes", usual, command=not quick)
        yield from compare(f"{size}, 10 outcomes", few, command=not quick)
        yield from compare("20 events", tiny)
        if quick:
            return
        longer = f"{10 * events:,} events, 8,000 cues"
        yield from compare(f"{longer}, 10 outcomes", repeated(few, 10), 1, command=False)
        # pyndl would take minutes here.
        yield Speed(
            f"learn: {longer}, 4,000 outcomes", seconds(partial(ours, repeated(usual, 10)), 1)
        )
        yield memory(f"{size}, 4,000 outcomes", usual)
        yield memory(f"{3 * events:,} events, 4,000 outcomes", repeated(usual, 3))
        solving = seconds(lambda: equilibrium(read_events(usual)), 1)
        yield Speed(f"equilibrium: {size}, 4,000 outcomes", solving)

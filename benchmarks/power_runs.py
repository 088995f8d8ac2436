"""Power runs, simulation included, beside a loop of lme4 fits; and the published designs' power."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from harness import Finding, Speed, command, seconds
from mixed_data import fit_in_r

from cuelab.analysis import load_plan, power
from cuelab.analysis.power.choosing import model_truth
from cuelab.analysis.power.truths import Study
from cuelab.experiments import load_paradigm

DESIGNS = {"order": (93, [93, 120, 160, 200], 8), "blocking": (179, [179, 260, 340, 440], 3)}


def lme4_seconds(name, n, fits_per_core):
    """Seconds a fit, with a loop on every core. R's start and its simulation are not counted."""
    plan, paradigm, rng = load_plan(name), load_paradigm(name), np.random.default_rng(0)
    source = model_truth(plan, None, 1).source(Study(paradigm, paradigm.settings(), n, plan), rng)
    cores, formula = os.cpu_count(), plan.analyses[0].formula
    loops = [
        [
            ("lme4", formula, source.data.assign(chose_target=source.respond(rng)))
            for _ in range(fits_per_core)
        ]
        for _ in range(cores)
    ]
    with ThreadPoolExecutor(cores) as pool:
        return (
            np.mean([fit["seconds"] for fits in pool.map(fit_in_r, loops) for fit in fits]) / cores
        )


def run(quick):
    runs = 100 if quick else 1000
    for name, (n, sizes, fits) in DESIGNS.items():
        power(name, [n], runs=1)
        theirs = runs * lme4_seconds(name, n, fits) if shutil.which("Rscript") else None
        for truth in ("published", "model"):
            ours = seconds(partial(power, name, [n], runs=runs, truth=truth), 1)
            yield Speed(
                f"{name}, {n} people, {runs:,} runs, truth {truth}", ours, "lme4 loop", theirs
            )
        if quick:
            continue
        null = power(name, [n], runs=runs, truth="null").iloc[0]
        curve = power(name, sizes, runs=runs)
        yield Finding(f"{name}: false positives at {n}", share(null))
        points = (f"{row['participants']}: {share(row)}" for _, row in curve.iterrows())
        yield Finding(f"{name}: power for the published effect", "; ".join(points))
    for runs in [] if quick else [1000, 10_000]:
        with tempfile.TemporaryDirectory() as out:
            time, memory = command("power", "order", "-n", 93, "--runs", runs, "--out", out)
        yield Finding(f"`cuelab power order`, {runs:,} runs", f"{time:.1f} s, {memory:.0f} MB")


def share(row):
    failed = f", {row['failed']} failed" if row["failed"] else ""
    return f"{row['power']:.1%} ({row['low']:.1%} to {row['high']:.1%}{failed})"

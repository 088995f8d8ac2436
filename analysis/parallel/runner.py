"""Many independent runs: on this machine's cores or a Dask cluster, resumable, and repeatable.

Results depend on the task and the seed alone. Each run has its own random stream, linear algebra
keeps to one thread, and results come back in the order asked for.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from ...model.errors import InputError
from ...model.streams import random_stream
from ...tables.problems import notice
from .checkpoints import Checkpoint, fingerprint
from .progress import track
from .workers import on_cluster, on_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work shorter than this is done before new processes would have started and caught up.
SHORT_SECONDS = 4.0
BATCH_SECONDS = 0.4


def run_many(
    task: Callable[[np.random.Generator], Result],
    runs: int,
    seed: int,
    *,
    label: str,
    cluster: str | None = None,
) -> list[Result]:
    """Call `task(rng)` `runs` times, each with its own random stream. See `run_each`."""
    return run_each(partial(_seeded, task, seed), range(runs), label=label, cluster=cluster)


def run_each(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    label: str,
    cluster: str | None = None,
    inputs: Callable[[], Any] = tuple,
) -> list[Result]:
    """Call `task(item)` for each item, on every core or on the Dask scheduler at `cluster`.

    Long work keeps its finished results in the cache folder until all are in, so the same call
    continues from them after an interruption. If the task reads more than it holds, such as
    files, `inputs` returns a value that changes with that. Results of two versions never mix.
    """
    results = dict(track(_results(task, items, cluster, inputs), label, total=len(items)))
    return [results[index] for index in range(len(items))]


def _seeded(task: Callable[[np.random.Generator], Result], seed: int, run: int) -> Result:
    return task(random_stream(seed, run))


def _results(
    task: Callable[[Any], Any], items: Sequence[Any], cluster: str | None, inputs: Callable[[], Any]
) -> Iterator[tuple[int, Any]]:
    # Work starts here. That compiles the kernels once for all workers, and shows the pace.
    identity, paces = fingerprint((task, items)), []
    with threadpool_limits(1):
        for index, item in enumerate(items):
            start = time.perf_counter()
            yield index, task(item)
            paces.append(time.perf_counter() - start)
            pace, left = min(paces[-3:]), len(items) - len(paces)
            # The first run may have been slowed by loading, so it alone says little of many.
            known = len(paces) > 2 or left < 10
            if left and known and (cluster or pace * left > SHORT_SECONDS):
                break
        else:
            return
    read = fingerprint(inputs())
    checkpoint = Checkpoint((identity, read))
    kept = checkpoint.results(range(len(paces), len(items)))
    if kept:
        notice("Continuing from the work that an interrupted run had finished.")
    yield from kept.items()
    waiting = [(i, items[i]) for i in range(len(paces), len(items)) if i not in kept]
    size = max(1, min(int(BATCH_SECONDS / max(pace, 1e-6)), len(waiting) // 16))
    batches = [waiting[start : start + size] for start in range(0, len(waiting), size)]
    for finished in on_cluster(task, batches, cluster) if cluster else on_cores(task, batches):
        checkpoint.keep(finished)
        yield from finished
    checkpoint.clear()
    # Inputs that are random differ each time, and tell nothing of an edit.
    if (now := fingerprint(inputs())) != read and now == fingerprint(inputs()):
        raise InputError("A file that this work reads was edited while it ran. Run it again.")

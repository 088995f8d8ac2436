"""Where batches of numbered items are run. Their results come back in any order."""

import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from ...model.errors import InputError
from ...tables.problems import notice

Batch = list[tuple[int, Any]]
AGAIN = "Finished work is kept: run the same command to continue."


def _work(task: Callable[[Any], Any], batch: Batch) -> Batch:
    with threadpool_limits(1):
        return [(index, task(item)) for index, item in batch]


def on_cores(task: Callable[[Any], Any], batches: list[Batch]) -> Iterator[Batch]:
    """joblib's workers, one for each core."""
    from joblib import Parallel, delayed

    # A worker that has grown is replaced, and loses no work.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    tied = {"initializer": _end_with, "initargs": (os.getpid(),)}
    parallel = Parallel(-1, return_as="generator_unordered", batch_size=1, **tied)  # type: ignore
    with TemporaryDirectory(prefix="cuelab-", ignore_cleanup_errors=True) as folder:
        job = Path(folder, "task")  # A task can be large, so each worker reads it only once.
        job.write_bytes(cloudpickle.dumps(task))
        try:
            yield from parallel(delayed(_work_on_file)(job, batch) for batch in batches)  # type: ignore
        except BrokenExecutor:
            raise InputError(
                f"A worker process died, perhaps for lack of memory. {AGAIN} "
                "Set LOKY_MAX_CPU_COUNT to use fewer workers."
            ) from None


def _work_on_file(job: Path, batch: Batch) -> Batch:
    return _work(_unpacked(job), batch)


@lru_cache(maxsize=1)
def _unpacked(job: Path) -> Callable[[Any], Any]:
    with job.open("rb") as file:
        return pickle.load(file)


def _end_with(parent: int) -> None:
    """Leave Ctrl-C to the `parent` process, and never outlive it, even if it is killed."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def on_cluster(task: Callable[[Any], Any], batches: list[Batch], address: str) -> Iterator[Batch]:
    """The workers of the Dask scheduler at `address`."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("--cluster needs Dask: install cuelab with the extra `cluster`.") from None
    try:
        client = Client(address, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker to join the scheduler at {address}.")
        # Submitted rather than scattered, so that the scheduler can remake it if a worker dies.
        shared = client.submit(pickle.loads, cloudpickle.dumps(task))
        futures = [client.submit(_work, shared, batch) for batch in batches]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()  # type: ignore
        except (CancelledError, ImportError, KilledWorker, OSError) as error:
            raise InputError(f"--cluster: the work failed there: {error} {AGAIN}") from None

"""Where batches of numbered items are run. Their results come back in any order."""

import pickle
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, wait
from contextlib import contextmanager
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


@lru_cache(maxsize=1)
def _unpacked(job: Path) -> Callable[[Any], Any]:
    with job.open("rb") as file:
        return pickle.load(file)


def _run_batch(job: Path, batch: Batch) -> Batch:
    return _work(_unpacked(job), batch)


def _work(task: Callable[[Any], Any], batch: Batch) -> Batch:
    with threadpool_limits(1):
        return [(index, task(item)) for index, item in batch]


def on_cores(task: Callable[[Any], Any], batches: list[Batch]) -> Iterator[Batch]:
    """This process takes one core itself, so work goes on while the others start."""
    from joblib.externals.loky import cpu_count, get_reusable_executor

    others, waiting, running = cpu_count() - 1, deque(batches), set()
    # A task can be large, so each worker reads it once from a file.
    folder = TemporaryDirectory(prefix="cuelab-", ignore_cleanup_errors=True)
    job = Path(folder.name, "task")
    with job.open("wb") as file:
        cloudpickle.dump(task, file)
    # A worker that has grown is replaced, and loses no work.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    with _ignoring_ctrl_c():
        pool = get_reusable_executor(max(others, 1), timeout=60, **deaf)  # type: ignore
        started = [pool.submit(_run_batch, job, []) for _ in range(others)]
    try:
        while waiting or running:
            ready = sum(future.done() for future in started)
            while len(running) < min(2 * ready, len(waiting) - 1):
                running.add(pool.submit(_run_batch, job, waiting.popleft()))
            if waiting:
                yield _work(task, waiting.popleft())
            done, running = wait(running, 0 if waiting else None, FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except BrokenExecutor:
        raise InputError(
            f"A worker process died, perhaps for lack of memory. {AGAIN} "
            "Set LOKY_MAX_CPU_COUNT to use fewer workers."
        ) from None
    finally:
        if waiting or running:
            pool.shutdown(wait=False, kill_workers=True)
        folder.cleanup()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Processes that start in here ignore Ctrl-C from the outset. This one answers for them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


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

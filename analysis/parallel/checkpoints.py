"""Finished runs, kept on disk so that interrupted work can continue."""

import hashlib
import pickle
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import cloudpickle

from ...model.cache import cache_folder


class _Fingerprint(cloudpickle.Pickler):
    """Pickles to the same bytes in every process. They are only for hashing."""

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, set | frozenset):
            return sorted(map(repr, obj))
        # A paradigm's script is known by its text: its classes get random IDs when pickled.
        if isinstance(obj, type | FunctionType) and obj.__module__ == "<run_path>":
            script = Path(obj.__code__.co_filename) if isinstance(obj, FunctionType) else None
            return obj.__qualname__, script.read_bytes() if script and script.is_file() else b""
        return None


class Checkpoint:
    """A folder in the user's cache, named after the task and its items."""

    def __init__(self, task: Callable[[Any], Any], items: Sequence[Any]) -> None:
        identity = hashlib.sha256()
        _Fingerprint(SimpleNamespace(write=identity.update)).dump((version("cuelab"), task, items))
        self.folder = cache_folder() / "runs" / identity.hexdigest()[:32]

    def results(self) -> dict[int, Any]:
        """What is kept, by the item's index. A file that was cut short is passed over."""
        results = {}
        for file in self.folder.glob("*.done"):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                results.update(pickle.loads(file.read_bytes()))
        return results

    def keep(self, finished: list[tuple[int, Any]]) -> None:
        with suppress(OSError):  # with no room for checkpoints, the work itself can still go on
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{finished[0][0]}.done").write_bytes(pickle.dumps(finished))

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

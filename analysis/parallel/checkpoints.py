"""Finished runs, kept on disk so that interrupted work can continue."""

import hashlib
import shutil
import warnings
from collections.abc import Iterable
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


def fingerprint(value: Any) -> str:
    """A hash that is the same in every process of this version."""
    digest = hashlib.sha256()
    _Fingerprint(SimpleNamespace(write=digest.update)).dump((version("cuelab"), value))
    return digest.hexdigest()[:32]


class Checkpoint:
    """Results by number, in a folder of the user's cache that is named after their `identity`."""

    def __init__(self, identity: Any) -> None:
        from joblib import Memory

        self.folder = cache_folder() / "runs" / fingerprint(identity)
        self._kept: Any = None
        self.resumed = self.folder.exists()
        with suppress(OSError):  # With no room for checkpoints, the work itself can still go on.
            self._kept = Memory(self.folder, verbose=0).cache(_result, ignore=["result"])

    def results(self, numbers: Iterable[int]) -> dict[int, Any]:
        """What is kept. A damaged file is passed over."""
        if not (self._kept and self.resumed):
            return {}
        kept = (self._kept(n) for n in numbers if self._kept.check_call_in_cache(n))
        return dict(filter(None, kept))

    def keep(self, finished: Iterable[tuple[int, Any]]) -> None:
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            for result in finished if self._kept else ():
                self._kept.call(result[0], result)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _result(number: int, result: tuple[int, Any] | None = None) -> tuple[int, Any] | None:
    """Work is done elsewhere, perhaps on a cluster. joblib only stores it, by its `number`."""
    return result

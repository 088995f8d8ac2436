"""A loop compiled together with a theory's functions, and kept until any of them is edited."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from numba import config, njit
from numba.extending import register_jitable

from .borrowing import borrowed
from .cache import cache_folder


@cache
def compiled_with(loop: Callable[..., Any], *functions: Callable[..., Any]) -> Callable[..., Any]:
    """`loop`, compiled with the five `functions` as its first arguments."""
    start, predict, update, attention, counted = functions

    def bound(*arguments: Any) -> Any:
        return loop(start, predict, update, attention, counted, *arguments)

    return compiled(bound)


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, compiled with all the plain functions that it calls.

    Numba's cache notices edits only in the file of the outermost function. So that one is named
    after a hash of all the code and constants within, and each version has a cache of its own.
    """
    reached: set[FunctionType] = set()
    contents = repr(list(_contents(function, reached)))
    for inner in reached - {function, borrowed}:
        _make_callable(inner)
    function.__qualname__ = f"loop_{hashlib.sha256(contents.encode()).hexdigest()[:20]}"
    compile_ = partial(njit, nogil=True, error_model="numpy")
    # Numba keeps the result beside the source or, if that is read-only, in the user's home folder.
    with suppress(RuntimeError):
        return compile_(cache=True)(function)
    config.CACHE_DIR = str(cache_folder() / "compiled")  # pyright: ignore[reportAttributeAccessIssue]
    with suppress(RuntimeError):
        return compile_(cache=True)(function)
    return compile_()(function)


@cache
def _make_callable(function: FunctionType) -> None:
    # With NumPy's error model, a division by zero gives inf or NaN, which replay then reports.
    # LLVM does the inlining: this decorator's own `inline` drops writes to a state's arrays.
    # A wrong index in a lab's own code raises an error, where it would otherwise damage memory.
    checked = not function.__module__.startswith("cuelab.")
    register_jitable(forceinline=True, error_model="numpy", boundscheck=checked)(function)


def _contents(value: Any, reached: set[FunctionType]) -> Iterator[Any]:
    """All that decides what `value` compiles to. Adds the plain functions within to `reached`."""
    value = getattr(value, "py_func", value)  # What `njit` was given.
    if isinstance(value, FunctionType):
        if value not in reached and not value.__module__.startswith(("numpy.", "numba.")):
            reached.add(value)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            within = value.__code__, value.__defaults__, *cells
            used = [value.__globals__.get(name) for name in _names(value.__code__)]
            yield from _contents((*within, *used), reached)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _contents(value.co_consts, reached)
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _contents(item, reached)
    elif isinstance(value, int | float | str | frozenset | np.generic | np.dtype):
        yield value
    elif isinstance(value, np.ndarray):
        yield pickle.dumps(value)
    else:
        yield getattr(value, "__name__", None), getattr(value, "_fields", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)

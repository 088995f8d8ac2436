"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")
SECONDS_BETWEEN_LINES = 30


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Yield `items` under a progress bar. A log file gets a line now and then instead."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return _logged(items, label, len(items) if isinstance(items, Sized) else total)
    from rich import console, markup, progress

    terminal = console.Console(stderr=True)
    return progress.track(items, markup.escape(label), total, console=terminal, transient=True)


def _logged(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    last = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            print(f"{label}: {f'{done / total:.0%}' if total else done}", file=sys.stderr)
            last = time.monotonic()

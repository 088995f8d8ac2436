"""The entry point. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import logging
import signal
import sys
from typing import Annotated

import typer

from ..model.errors import InputError
from . import (
    comparing,
    curves,
    learners,
    mixed,
    predicting,
    simulating,
    station,
    stimuli,
    tables,
    weights,
)

app = typer.Typer(
    help="Run learning experiments, and compare people with the Rescorla-Wagner model.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (
    comparing,
    predicting,
    station,
    stimuli,
    tables,
    learners,
    mixed,
    curves,
    weights,
    simulating,
):
    app.add_typer(module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cuelab {version('cuelab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A user's mistake ends in one plain message and exit status 2."""
    # The numerical libraries make many objects as they load. Searching those for garbage, then
    # and at the exit, would cost each command over half a second.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe may not take every name
    # Being told to end, as by a cluster's scheduler, clears half-written output as Ctrl-C does.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    told: set[str] = set()  # A table may be read, or a query asked, more than once.
    logging.getLogger("cuelab").addFilter(lambda r: r.msg not in told and not told.add(r.msg))
    try:
        app()
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("This computer has too little memory for that. Try fewer participants or trials.")
    finally:
        signal.signal(signal.SIGTERM, usual)


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)

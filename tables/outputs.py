"""Output that appears whole or not at all, and never in place of anything but earlier output.

A hidden list of hashes, in an output folder or beside an output file, says what cuelab wrote.
"""

import functools
import hashlib
import json
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..model.errors import InputError

_LIST = ".cuelab"


@contextmanager
def output_folder(
    out: str | Path | None, inputs: Collection[object] = (), command: str = ""
) -> Iterator[Any]:
    """Yield an empty folder, whose files go into `out` if the block ends without an error.

    They take the place of all files of the earlier run of `command`. Other files are left alone.
    Without `out`, None is yielded. `inputs` are whatever the command was given: all but paths,
    such as tables, plans and built-in names, are passed over.

    Raises
    ------
    InputError
        If that would replace one of `inputs` (files or folders), another command's results, or a
        file that cuelab did not write or that was edited since.
    """
    if not out:
        yield None
        return
    folder, sources = Path(out).resolve(), _sources(inputs, command)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{out} is a file, but the output is a folder. Choose another --out.")
    if folder in sources:
        raise InputError(f"{out} is an input, so the output cannot go there. Choose another --out.")
    if (folder / "schedules").is_dir() and (folder / "locks").is_dir():
        raise InputError(f"{out} holds the station's sessions. Choose another --out.")
    _check(_earlier_files(folder), sources, command)
    with _workspace(folder) as (new, old):
        yield new
        files = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        moves = {new / file: folder / file for file in files}
        stale = set(_earlier_files(folder)) - set(moves.values())
        _check([*moves.values(), *stale], sources, command)
        _write_list(new / _LIST, files, command)
        _swap(moves | {new / _LIST: folder / _LIST}, stale, old)
    for parent in sorted({p for file in stale for p in file.parents if folder in p.parents})[::-1]:
        with suppress(OSError):  # It is not empty.
            parent.rmdir()


@contextmanager
def output_file(path: str | Path | None, inputs: Collection[object] = ()) -> Iterator[Any]:
    """Yield a temporary path of the same name, which becomes `path` if the block ends well.

    All else is as for `output_folder`, but a file that is named may be any command's.
    """
    if not path:
        yield None
        return
    file, sources = Path(path).resolve(), _sources(inputs)
    if file.is_dir():
        raise InputError(f"{path} is a folder, but the output is a file. Choose another --out.")
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InputError(f"{path}: cuelab writes no {file.suffix} files. A table goes in a .csv.")
    if file.parent in sources:
        raise InputError(f"{path} would stand among the input tables. Choose another --out.")
    _check([file], sources)
    with _workspace(file.parent) as (new, old):
        yield new / file.name
        _check([file], sources)
        listed = _list_beside(file)
        _write_list(new / listed.name, [Path(file.name)])
        _swap({new / file.name: file, new / listed.name: listed}, (), old)


def _sources(inputs: Collection[object], command: str = "") -> set[Path]:
    """The paths among `inputs`. Text is a built-in name unless it leads to files of others."""
    sources = {given.resolve() for given in inputs if isinstance(given, Path)}
    for path in (Path(given).resolve() for given in inputs if isinstance(given, str) and given):
        own = {file for file, (_, name) in _read_list(path / _LIST).items() if name == command}
        if any(map(Path.is_file, {path, *path.glob("[!.]*")} - own)):
            sources.add(path)
    return sources


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _list_beside(file: Path) -> Path:
    return file.with_name(f".{file.name}{_LIST}")


def _write_list(path: Path, files: Iterable[Path], command: str = "") -> None:
    hashes = {file.as_posix(): _hash(path.parent / file) for file in files}
    content = {"format_version": 1, "command": command, "files": hashes}
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def _read_list(path: Path) -> dict[Path, tuple[str, str]]:
    """Each file's hash and command. A damaged list vouches for nothing, nor any for a far file."""
    try:
        content = json.loads(path.read_bytes())
        command = content.get("command", "")
        found = {path.parent / name: (digest, command) for name, digest in content["files"].items()}
        return {f: d for f, d in found.items() if f.resolve() == f and path.parent in f.parents}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _earlier_files(folder: Path) -> list[Path]:
    return [file for file in _read_list(folder / _LIST) if file.exists()]


def _check(targets: Iterable[Path], sources: set[Path], command: str = "") -> None:
    """Raise InputError unless each target is free, or is earlier output and no input."""
    read_list = functools.cache(_read_list)
    for target in targets:
        if blocker := next((p for p in target.parents if p.is_file()), None):
            raise InputError(f"{blocker} is a file, but a folder is needed. Choose another --out.")
        if not (target.exists() or target.is_symlink()) or target.name.endswith(_LIST):
            continue
        lists = [_list_beside(target), *(folder / _LIST for folder in target.parents)]
        written = [entry for path in lists if (entry := read_list(path).get(target))]
        if target in sources or target.parent in sources:
            reason = "is an input"
        elif not written or not target.is_file():
            reason = "was not written by cuelab"
        elif command and command not in (commands := [name or command for _, name in written]):
            reason = f"is a result of `cuelab {commands[0]}`"
        elif _hash(target) not in [digest for digest, _ in written]:
            reason = "has been changed since cuelab wrote it"
        else:
            continue
        raise InputError(
            f"{target} {reason}, so it will not be replaced. Move it, or choose another --out."
        )


@contextmanager
def _workspace(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Folders for new and for replaced files, on the same disk as `folder`."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    # Not tempfile's: on Windows, files moved out of its private folders stay private.
    temporary = nearest / f"{_LIST}-{uuid.uuid4().hex[:12]}"
    try:
        temporary.mkdir()
    except OSError as error:
        raise InputError(f"Nothing can be written in {nearest}: {error.strerror}.") from None
    try:
        new, old = temporary / "new", temporary / "old"
        new.mkdir()
        old.mkdir()
        yield new, old
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def _swap(moves: Mapping[Path, Path], stale: Collection[Path], old: Path) -> None:
    """Put earlier files aside and new ones in. If any step fails, undo those before it."""
    replaced = [path for path in (*stale, *moves.values()) if path.exists()]
    steps = [(path, old / str(number)) for number, path in enumerate(replaced)]
    begun = []
    try:
        for source, target in [*steps, *moves.items()]:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise

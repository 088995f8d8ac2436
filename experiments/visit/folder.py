"""A data folder: which sessions it holds, and which may join them."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...model.errors import InputError
from ...tables.logs import changed_settings
from ...tables.record import Record
from .settings import Wording

LEAST_FREE_BYTES = 10_000_000
_RESERVED_BY_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def check_id(participant: str) -> None:
    """Refuse an ID that could not be a file's name on every system."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", participant):
        raise InputError(
            f"{participant!r} cannot be a participant's ID. "
            "Use 1 to 64 of the letters A to Z, digits, _ and -."
        )
    if _RESERVED_BY_WINDOWS.fullmatch(participant):
        raise InputError(f"Windows allows no file called {participant}. Choose another ID.")


def read_record(path: Path) -> Record:
    """The record of one session."""
    try:
        return Record.model_validate_json(path.read_bytes())
    except ValueError:
        raise InputError(
            f"{path} is not a session's record that this version of cuelab can read. "
            "Move it out of the data folder, or restore it from a copy."
        ) from None


def read_records(folder: Path) -> dict[str, Record]:
    """The record of every session at the top of `folder`, by its ID in lower case."""
    paths = sorted(path for path in folder.glob("*.json") if not path.name.startswith("."))
    return {path.stem.lower(): read_record(path) for path in paths}


def unfinished_record(folder: Path, participant: str) -> Record | None:
    """The session that this ID would resume, or None if the ID is new. Case is ignored."""
    check_id(participant)
    same = [path for path in folder.glob("*.*") if path.stem.lower() == participant.lower()]
    if not same:
        return None
    path = next((path for path in same if path.suffix == ".json"), None)
    if path is None:
        raise InputError(f"{same[0]} already exists. Choose another ID.")
    record = read_record(path)
    if record.participant != path.stem:
        raise InputError(f"{path} is the record of {record.participant}. Give it back that name.")
    if record.status != "running":
        state = "has already finished" if record.status == "finished" else "was abandoned"
        raise InputError(f"{record.participant} {state}. A new participant needs a new ID.")
    return record


def check_same_study(folder: Path, new: Record) -> None:
    """Refuse a session that would be mixed with those of another study, or with other settings."""
    for old in read_records(folder).values():
        if old.paradigm != new.paradigm:
            raise InputError(
                f"{folder} holds sessions of {old.paradigm}, not {new.paradigm}. "
                "Give each paradigm its own --data folder."
            )
        if old.simulated != new.simulated:
            held = "simulated sessions" if old.simulated else "sessions of real people"
            raise InputError(
                f"{folder} holds {held}, and the two kinds are never mixed. "
                "Use another --data folder."
            )
        if not new.pilot and (changed := _changed_settings(old, new)):
            raise InputError(
                f"{old.participant} in {folder} was run with other settings ({', '.join(changed)})."
                " Pass the study's file as --settings, or use another --data folder."
            )


def _changed_settings(old: Record, new: Record) -> list[str]:
    """As well as what analyses compare: the groups, own consent and every answer on offer."""
    changed = changed_settings(old, new)
    if old.groups and old.groups != new.groups:
        changed.append("GROUPS")
    if old.station and has_own_consent(old.station) and not has_own_consent(new.station):
        changed.append("station.wording.consent")
    for name, question in old.station.get("questions", {}).items():
        now = new.station["questions"].get(name, question)
        if not question["choices"].keys() <= now["choices"].keys():
            changed.append(f"station.questions.{name}.choices")
    return changed


def has_own_consent(station: dict[str, Any]) -> bool:
    """Whether recorded station settings replace the stand-in consent text."""
    return station["wording"]["consent"] != Wording().consent


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not take a session, and leave no trace in it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as file:
            file.write(b"test")
        free = shutil.disk_usage(existing).free
    except OSError as error:
        raise InputError(
            f"Nothing can be written to {folder} ({error.strerror}). Choose another --data folder."
        ) from None
    if free < LEAST_FREE_BYTES:
        raise InputError(f"The disk that holds {folder} is full. Free at least 10 MB.")


@contextmanager
def reserved(folder: Path, participant: str) -> Iterator[None]:
    """Keep other stations away from this ID. The system lets go when the process ends."""
    lock = FileLock(folder / "locks" / participant.lower(), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{participant} is being run at a station right now.") from None
    try:
        yield
    finally:
        lock.release()


def write_whole(path: Path, content: bytes) -> None:
    """Put `content` on the disk, so that after a crash `path` is either as before or complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.stem}.part")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    if os.name == "posix":  # Only there can a folder's list of names be flushed.
        directory = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)


def _replace(new: Path, path: Path) -> None:
    """Windows replaces no file while another station, or a virus scanner, is reading it."""
    for _ in range(40):
        with suppress(PermissionError):
            new.replace(path)
            return
        time.sleep(0.05)
    new.replace(path)


def write_record(folder: Path, record: Record) -> None:
    """Store a session's record beside its log."""
    text = record.model_dump_json(indent=1) + "\n"
    write_whole(folder / f"{record.participant}.json", text.encode("utf-8"))

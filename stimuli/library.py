"""Gathering the sounds and pictures that a session needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from .cache import cached, digest
from .own_files import ENDINGS, NAMES, OwnFiles
from .pictures import render, square
from .sound import Sound, read_sound
from .synthesis import synthesise
from .words import Word

MOST_BYTES = 100_000_000


@dataclass
class Stimuli:
    """What `collect` found. Nothing should be presented unless `problems` is empty.

    `files` and `hashes` are keyed by `file_name`: where each was read from, and its SHA-256.
    """

    folder: Path | None = None
    sounds: dict[Word, Sound] = field(default_factory=dict)
    pictures: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def file_name(stimulus: Word | str) -> str:
    """The name of a word or a picture in a session's record, whichever file supplies it."""
    if isinstance(stimulus, Word):
        return f"sounds/{stimulus.name}.wav"
    return f"pictures/{stimulus}.png"


def collect(
    words: Iterable[Word],
    pictures: Iterable[str],
    folder: str | Path | None = None,
    progress: Callable[[list[Word | str]], Iterable[Word | str]] = iter,
) -> Stimuli:
    """Load every word and picture, making and caching those that are not yet made.

    Parameters
    ----------
    words, pictures
        What is needed; repeats do no harm.
    folder
        A lab's own stimuli. If it has `sounds/`, every word must be there, so that voices are
        never mixed. Likewise with `pictures/`, except for the game's creature.
    progress
        Wraps the list of stimuli as they are worked through, to show a progress bar.

    Returns
    -------
    Stimuli
        With one sentence in `problems` for each stimulus that is missing, unfit or cannot be made.
    """
    try:
        own = None if folder is None else OwnFiles(Path(folder))
    except InputError as problem:
        return Stimuli(problems=[str(problem)])
    stimuli = Stimuli(own and own.folder)
    for stimulus in progress(sorted({*words, *pictures}, key=file_name)):
        try:
            _add(stimuli, stimulus, own and _own_file(stimulus, own))
        except InputError as problem:
            stimuli.problems.append(str(problem))
        except OSError as error:
            stimuli.problems.append(f"{error}. Set CUELAB_CACHE to a folder that can be written.")
            break
    return stimuli


def _own_file(stimulus: Word | str, own: OwnFiles) -> Path | None:
    """A word with nothing but a syllable may also be in a file of that name."""
    if isinstance(stimulus, Word):
        kind, plain = "sounds", stimulus == Word(stimulus.syllable)
        names = [stimulus.name, *[stimulus.syllable] * plain]
    else:
        kind, names = "pictures", [stimulus]
    path = own.find(kind, names)
    if kind in own.kinds and not path and stimulus != "creature":
        raise InputError(
            f"{own.folder / kind}/{names[0]} is missing. Add it as {', '.join(ENDINGS[kind])}, "
            f"or name its file in {NAMES}."
        )
    return path


def _add(stimuli: Stimuli, stimulus: Word | str, own: Path | None) -> None:
    name = file_name(stimulus)
    make: Any = synthesise if isinstance(stimulus, Word) else render
    try:
        path = own or cached(digest(name.encode()) + name[-4:], partial(make, stimulus))
        content = _read(path)
        if isinstance(stimulus, Word):
            stimuli.sounds[stimulus] = read_sound(content, recorded=bool(own))
        else:
            shown = own and cached(f"{digest(content)}.png", partial(square, content))
            stimuli.pictures[stimulus] = shown or path
    except InputError as reason:
        made = f"{name} cannot be made: {reason}. Or supply your own files."
        raise InputError(f"{own} {reason}." if own else made) from None
    stimuli.files[name], stimuli.hashes[name] = path, digest(content)


def _read(path: Path) -> bytes:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"is larger than {MOST_BYTES // 10**6} MB")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None

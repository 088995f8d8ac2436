"""The station's self-test."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ..visit.folder import check_writable
from ..visit.settings import StationSettings, read_station_settings
from .running import station_libraries

MOST_DROPPED, MOST_SOUND_ERROR = 0.02, 0.002
Result = tuple[str, str, str]


def check_station(data: str | Path = "data", settings: str | Path | None = None) -> pd.DataFrame:
    """Try the display, the speaker and the data folder. A word is played three times.

    Returns
    -------
    pandas.DataFrame
        check, result (ok, warning or failed) and detail, which says what to do if it is not ok.
    """
    station = read_station_settings(settings)
    checks: dict[str, Callable[[], Iterator[Result]]] = {
        "display": lambda: _display(station),
        "fonts": lambda: _fonts(station),
        "speaker": lambda: _speaker(station),
        "data folder": lambda: _folder(Path(data)),
    }
    with station_libraries():
        from . import player  # noqa: F401  (One message for a missing extra, not one a check.)
    rows: list[Result] = []
    for name, check in checks.items():
        try:
            for row in check():
                rows.append(row)
        except InputError as error:
            rows.append((name, "failed", str(error)))
    return pd.DataFrame(rows, columns=["check", "result", "detail"])


def _display(station: StationSettings) -> Iterator[Result]:
    from .screen import Screen

    with closing(Screen(station)) as screen:
        (width, height), frames = screen.size, screen.frames
    if height < 720:
        yield "display", "warning", f"{width} by {height}. Use 1280 by 720 or more."
    else:
        yield "display", "ok", f"{width} by {height}"
    if not frames.synced:
        advice = "Switch on vertical sync in the graphics driver, and use no remote desktop."
        yield "refresh rate", "warning", f"The window does not wait for the screen. {advice}"
        yield "dropped frames", "warning", "They cannot be counted without vertical sync."
        return
    rate, dropped = f"{1 / frames.period:.1f} Hz", f"{frames.dropped:.0%}"
    if frames.period > 1 / 55:
        yield "refresh rate", "warning", f"{rate}. Set the screen to 60 Hz or more."
    else:
        yield "refresh rate", "ok", rate
    if frames.dropped > MOST_DROPPED:
        advice = "Close other programs, plug in the power, and unplug other screens."
        yield "dropped frames", "failed", f"{dropped}. {advice}"
    else:
        yield "dropped frames", "ok", dropped


def _fonts(station: StationSettings) -> Iterator[Result]:
    from .art import check_fonts

    check_fonts(station.font, station.texts())
    yield "fonts", "ok", "The station's wording can be shown."


def _speaker(station: StationSettings) -> Iterator[Result]:
    from ..visit.booking import sound_check_word
    from ..visit.player import Stopped
    from .screen import now
    from .speaker import Speaker, speaker_names

    if names := speaker_names():
        yield "speakers found", "ok", ", ".join(map(repr, names))
    sound, errors, dropouts = sound_check_word(), [], 0
    with closing(Speaker(station.speaker)) as speaker:
        for _ in range(3):
            speaker.load([(0, sound)])
            speaker.play(onset := now() + speaker.notice + 0.1)
            try:
                played = speaker.finish()
            except Stopped:
                raise InputError(f"{speaker.name!r} plays nothing. Choose another.") from None
            errors.append(abs(played.onset - onset))
            dropouts += played.dropouts or 0
    if dropouts or statistics.median(errors) > MOST_SOUND_ERROR:
        advice = "Close other programs, or choose another speaker in [station]."
        yield "speaker", "warning", f"{speaker.name!r} was late or had gaps. {advice}"
    else:
        advice = "If you did not hear it, raise the volume or set speaker in [station]."
        yield "speaker", "ok", f"{speaker.name!r} played a word three times. {advice}"


def _folder(data: Path) -> Iterator[Result]:
    check_writable(data)
    yield "data folder", "ok", f"{data} can be written to."

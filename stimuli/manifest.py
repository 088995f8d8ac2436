"""Measuring stimuli, and writing them to a folder with a page for listening and looking."""

import shutil
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import parselmouth
import soundfile

from .library import Stimuli, collect, file_name
from .own_files import NAMES
from .sound import RATE, Sound, rms
from .words import Word

COLUMNS = [
    *("file", "kind", "source", "syllable", "tone", "nasal", "long_vot", "token"),
    *("f0", "f0_start", "f0_end", "duration", "lead", "level", "peak", "sha256"),
]
PITCH_RANGE = (60, 600)


def measure(stimuli: Stimuli) -> pd.DataFrame:
    """A row per file, with each word's features and what was measured in its sound.

    Pitch is from Praat's autocorrelation method: `f0` is its mean in Hz, and `f0_start` and
    `f0_end` are its first and last values. `duration` (seconds) and `level` (RMS, dB relative to
    full scale) leave out the silence around the word. `source` is `built-in` for any file
    identical to ours, even in a lab's folder, and otherwise `own`.
    """
    return pd.DataFrame(_rows(stimuli), columns=COLUMNS)


def write_stimuli(stimuli: Stimuli, folder: Path) -> pd.DataFrame:
    """Copy every file into an empty `folder`, add `index.html`, and return the measurements.

    Browsers cannot open every format, so the page shows a lab's files as the station would.
    """
    rows = _rows(stimuli)
    for row in rows:
        stimulus, copy, shown = row["stimulus"], folder / row["file"], folder / row["shown"]
        for path in (copy, shown):
            path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(stimuli.files[file_name(stimulus)], copy)
        if shown != copy and isinstance(stimulus, Word):
            soundfile.write(shown, stimuli.sounds[stimulus].samples, RATE)
        elif shown != copy:
            shutil.copyfile(stimuli.pictures[stimulus], shown)
    if stimuli.folder and (stimuli.folder / NAMES).exists():
        shutil.copyfile(stimuli.folder / NAMES, folder / NAMES)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("listening.html.j2").render(
        sounds=[row for row in rows if row["kind"] == "sound"],
        pictures=[row for row in rows if row["kind"] == "picture"],
    )
    (folder / "index.html").write_text(page, encoding="utf-8")
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(stimuli: Stimuli) -> list[dict[str, Any]]:
    built_in, rows = collect(stimuli.sounds, stimuli.pictures), []
    for stimulus in [*stimuli.sounds, *stimuli.pictures]:
        name = file = file_name(stimulus)
        if stimuli.folder and stimuli.files[name] != built_in.files.get(name):
            file = stimuli.files[name].relative_to(stimuli.folder).as_posix()
        row = {"stimulus": stimulus, "file": file, "sha256": stimuli.hashes[name]}
        row |= {"kind": "picture", "source": "built-in", "shown": file}
        if row["sha256"] != built_in.hashes.get(name):
            row |= {"source": "own", "shown": f"shown/{row['sha256']}{name[-4:]}"}
        if isinstance(stimulus, Word):
            row |= _describe(stimulus, stimuli.sounds[stimulus])
        rows.append(row)
    return rows


def _describe(word: Word, sound: Sound) -> dict[str, Any]:
    contour = _contour(sound)
    pitch = [frequency for _, frequency in contour] or [np.nan]
    return {
        "kind": "sound",
        "syllable": word.syllable,
        "tone": word.tone,
        "nasal": int(word.nasal),
        "long_vot": int(word.long_vot),
        "token": word.token,
        "contour": contour,
        "f0": round(float(np.mean(pitch)), 1),
        "f0_start": round(pitch[0], 1),
        "f0_end": round(pitch[-1], 1),
        "duration": round(sound.end - sound.lead, 3),
        "lead": sound.lead,
        "level": round(20 * np.log10(rms(sound.speech)), 2),
        "peak": round(20 * np.log10(float(np.abs(sound.samples).max())), 2),
    }


def _contour(sound: Sound) -> list[tuple[float, float]]:
    """Seconds from the word's start and f0, for each voiced frame.

    Frames more than 0.8 octaves from the median are left out: Praat can find a pitch in breath.
    """
    margin = 0.03  # Praat's window has to fit around the first and last frames.
    padded = np.pad(sound.speech, round(margin * RATE)).astype(float)
    track = parselmouth.Sound(padded, RATE, -margin).to_pitch(0.01, *PITCH_RANGE)
    pitch = track.selected_array["frequency"]
    times, pitch = track.xs()[pitch > 0], pitch[pitch > 0]
    if not len(pitch):
        return []
    kept = np.abs(np.log2(pitch / np.median(pitch))) < 0.8
    return list(zip(times[kept].tolist(), pitch[kept].tolist(), strict=True))

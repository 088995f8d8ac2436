"""The station's timing, measured from outside its process.

The observer records the null sink, watches a pixel of Xvfb's frame buffer, and clicks through
XTEST, all on its own clock. The station's log is used only for the response times being judged and
to name the word to look for. No trial is left out. This times the software: a virtual screen has no
refresh, and a null sink no converter.
"""

import csv
import random
import sys
import time
from pathlib import Path

import numpy as np
from harness import Finding

from cuelab.stimuli.library import collect
from cuelab.stimuli.sound import RATE
from cuelab.stimuli.words import Word

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "experiments"))
from station.person import Person
from station.rig import WHITE, Recorder, Rig, match, missing_programs

SETTINGS = """
pretraining_syllables = {syllables}
pictures_per_syllable = 1
training_syllables = 1
test_syllables = 1
pause = 0.4
[instructions]
training = ""
test = ""
[station]
sound_check_rounds = 0
feedback_duration = 0.1
break_every = 0
ask = []
"""
# A white corner of the left card, which no picture covers.
CORNER = (279, 140)


def run(quick):
    if sys.platform != "linux" or missing_programs():
        yield Finding("Station timing", "not measured: it needs Xvfb, xdotool and PulseAudio")
        return
    seen, rows, recorder = observe(syllables=2 if quick else 21)
    pictures, clicks = np.array(seen).T
    gaps = 1000 * (pictures - word_onsets(rows, recorder, pictures))
    logged = np.array([float(r["options_onset"]) - float(r["word_onset"]) for r in rows]) * 1000
    errors = 1000 * (np.array([float(row["rt"]) for row in rows]) - (clicks - pictures))
    n = len(rows)
    yield Finding(f"Station: word to picture, planned 200 ms ({n} trials)", describe(gaps))
    yield Finding("Station: logged less observed word to picture", describe(logged - gaps))
    yield Finding("Station: logged less observed response time", describe(errors))
    yield Finding("Station: clicks of no length that answered their trial", f"{n} of {len(seen)}")


def observe(syllables):
    """When each picture appeared and was clicked, the log, and the recording of the sink."""
    from Xlib import X, display
    from Xlib.ext import xtest

    with Rig() as rig:
        (rig.folder / "study.toml").write_text(SETTINGS.format(syllables=syllables), "utf-8")
        log = rig.folder / "data" / "p1.csv"
        station = rig.cuelab("run", "blocking", "--participant", "p1", "--settings", "study.toml")
        person = Person(rig, station, log)
        person.ears.close()
        person.press("consent")
        recorder = Recorder(rig, latency_ms=1)
        mouse = display.Display(rig.env["DISPLAY"])
        person.press("instructions")
        xtest.fake_input(mouse, X.MotionNotify, x=CORNER[0] + 100, y=CORNER[1] + 100)
        mouse.sync()

        rng, seen = random.Random(0), []
        pixel = rig.pixels[CORNER[1], CORNER[0]]
        for _ in range(2 * syllables + 4):
            moment(lambda: tuple(pixel) != WHITE)
            picture = moment(lambda: tuple(pixel) == WHITE)
            time.sleep(rng.uniform(0.3, 0.5))
            xtest.fake_input(mouse, X.ButtonPress, 1)
            xtest.fake_input(mouse, X.ButtonRelease, 1)
            seen.append((picture, time.perf_counter()))
            mouse.flush()
        person.press("debriefing")
        station.wait(30)
        mouse.close()
        recorder.close()
        with log.open(encoding="utf-8", newline="") as file:
            return seen, list(csv.DictReader(file)), recorder


def moment(condition):
    """When `condition` became true, to about 0.2 ms. A missed click ends here, in an error."""
    end = time.perf_counter() + 20
    while not condition():
        assert time.perf_counter() < end, "the station did not go on"
        time.sleep(0.0002)
    return time.perf_counter()


def word_onsets(rows, recorder, pictures):
    """When each logged word became audible at the sink.

    The sink hands over a block as its first sample is due. Delivery can only add delay, so the
    earliest arrival in the second around a word gives the clock time of every sample.
    """
    arrived, first_sample = np.array(recorder.arrivals).T
    samples, onsets = recorder.samples(), []
    for row, picture in zip(rows, pictures, strict=True):
        syllable, tone, *marks = row["sounds"].split("_")
        word = Word(syllable, tone, nasal="nasal" in marks, long_vot="long" in marks)
        near = np.abs(arrived - picture) < 0.5
        start, end = int(first_sample[near][0]), int(first_sample[near][-1])
        _, place = match(samples[start:end], collect([word], []).sounds[word].speech)
        onsets.append((arrived - first_sample / RATE)[near].min() + (start + place) / RATE)
    return np.array(onsets)


def describe(values):
    spread = f"SD {values.std(ddof=1):.1f}, from {values.min():.1f} to {values.max():.1f}"
    return f"mean {values.mean():.1f} ms ({spread}; median {np.median(values):.1f})"

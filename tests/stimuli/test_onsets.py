"""A word's start is found in steady noise, and a breath or a click before it is caught."""

import io

import numpy as np
import pytest
import soundfile

from cuelab.model.errors import InputError
from cuelab.stimuli.library import collect
from cuelab.stimuli.sound import RATE, read_sound, rms
from cuelab.stimuli.words import Word

WORDS = [*map(Word, ["pa", "pha", "khu", "si", "tsha", "la", "u"]), Word("phe", "low-checked")]
# The amplitude at each frequency.
COLOURS = {
    "white": lambda f: 1,
    "pink": lambda f: f**-0.5,
    "brown": lambda f: 1 / f,
    "like speech": lambda f: 1 / np.hypot(1, f / 500),
    "rumble": lambda f: 1 / (1 + (f / 150) ** 4) + 0.001,
    "hum": lambda f: sum(300 / k * (abs(f - 50 * k) < 0.7) for k in (1, 2, 3, 5)) + 0.1,
}


@pytest.fixture(scope="module")
def words():
    sounds = collect(WORDS, []).sounds
    return [sounds[word].speech for word in WORDS]


def noise(colour, size, level, rng):
    shape = COLOURS[colour](np.fft.rfftfreq(size, 1 / RATE).clip(20))
    samples = np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * shape, size)
    return samples * level / rms(samples)


def in_a_room(word, lead, colour, decibels, rng):
    samples = np.pad(word, (round(lead * RATE), 0))
    samples = np.pad(samples, (0, -len(samples) % (RATE // 2) + RATE // 2))
    return samples + noise(colour, len(samples), rms(word) * 10 ** (-decibels / 20), rng)


def read(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="WAV")
    return read_sound(file.getvalue())


@pytest.mark.parametrize("colour", COLOURS)
@pytest.mark.parametrize(("decibels", "lead"), [(20, 0.08), (20, 0.9), (28, 0.4), (45, 0.4)])
def test_the_onset_is_found_in_steady_noise(words, colour, decibels, lead):
    rng = np.random.default_rng(decibels)
    for word in words:
        sound = read(in_a_room(word, lead, colour, decibels, rng))
        assert sound.lead == pytest.approx(lead, abs=0.01)
        assert sound.end == pytest.approx(lead + len(word) / RATE, abs=0.03)


@pytest.mark.parametrize("colour", COLOURS)
def test_silence_around_a_noisy_recording_is_not_its_background(words, colour):
    samples = in_a_room(words[1], 0.5, colour, 20, np.random.default_rng(0))
    assert read(np.pad(samples, RATE // 4)).lead == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("margin", [0, 0.01, 0.5])
def test_the_hiss_of_a_trimmed_word_is_not_its_background(words, margin):
    for word in words:
        sound = read(np.pad(word, round(margin * RATE)))
        assert (sound.lead, len(sound.speech)) == pytest.approx((margin, len(word)), 0.005, 0.001)


@pytest.mark.parametrize("decibels", [20, 35, 200])
@pytest.mark.parametrize("colour", ["white", "pink", "brown"])
@pytest.mark.parametrize(
    ("start", "length", "level"),
    [(0.1, 0.003, 3), (0.5, 0.003, 3), (0.5, 0.003, 0.7), (0.1, 0.3, 0.2), (0.3, 0.45, 0.2)],
    ids=["early click", "near click", "faint click", "breath", "breath into the word"],
)
def test_a_click_or_a_breath_before_the_word_is_caught(
    words, colour, decibels, start, length, level
):
    rng, first, size = np.random.default_rng(1), round(start * RATE), round(length * RATE)
    samples = in_a_room(words[1], 0.7, colour, decibels, rng)
    samples[first : first + size] += (
        rng.normal(0, level * rms(words[1]), size) * np.hanning(size) ** 0.5
    )
    with pytest.raises(InputError, match=r"before the word at 0\.[78]\d s, which hides its start"):
        read(samples.clip(-1, 1))


def test_the_closure_of_a_stop_after_s_is_part_of_the_word(words):
    hiss = words[WORDS.index(Word("si"))][:6000]
    word = np.concatenate([hiss, np.zeros(4000), words[0]])
    sound = read(in_a_room(word, 0.5, "pink", 20, np.random.default_rng(0)))
    assert sound.lead == pytest.approx(0.5, abs=0.01)

"""The sound itself, measured with NumPy and SciPy alone: Praat made it, so Praat does not judge."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from cuelab.stimuli.library import collect
from cuelab.stimuli.phonetics import TONES
from cuelab.stimuli.sound import RATE
from cuelab.stimuli.words import OTHER_SYLLABLES, STOP_SYLLABLES, Word

SYLLABLES = STOP_SYLLABLES + OTHER_SYLLABLES


@cache
def speak(word):
    found = collect([word], [])
    assert found.problems == []
    return found.sounds[word]


def cued(syllable):
    """The baseline word, then each diminutive of Experiment 1."""
    words = [Word(syllable, tone, nasal) for nasal in (False, True) for tone in ("mid", "high")]
    return words + [Word(syllable, long_vot=True)] * (syllable in STOP_SYLLABLES)


def level(samples):
    return 10 * np.log10(np.mean(samples.astype(float) ** 2))


def voice_bar(samples):
    """The samples between 100 and 300 Hz, where only the voice has energy."""
    return signal.sosfiltfilt(signal.butter(3, (100, 300), "band", fs=RATE, output="sos"), samples)


@cache
def voice_onset(sound):
    envelope = np.abs(signal.hilbert(voice_bar(sound.samples)))
    return np.argmax(envelope > 0.2 * np.median(envelope[len(envelope) // 2 :])) / RATE


def contour(sound):
    """f0 every 10 ms of the voiced part: the first lag at which 20 ms of sound repeats."""
    first, last = round((voice_onset(sound) + 0.015) * RATE), round((sound.end - 0.03) * RATE)
    smooth = signal.sosfiltfilt(signal.butter(2, 400, fs=RATE, output="sos"), sound.samples)
    pitches = []
    for start in range(first, last, RATE // 100):
        piece, frame = smooth[start : start + 1400], smooth[start : start + 960]
        energy = np.convolve(piece**2, np.ones(960), "valid")
        likeness = np.correlate(piece, frame) / np.sqrt(energy * energy[0])
        lags, _ = signal.find_peaks(likeness, height=0.97 * likeness[120:].max())
        pitches.append(RATE / lags[0])
    return np.array(pitches)


def spectrum(samples):
    """Power in steps of 1 Hz."""
    return np.abs(np.fft.rfft(samples, RATE)) ** 2


def first_formant_prominence(sound):
    """A1-P0 in dB: the strongest harmonic from 330 to 900 Hz, less the first harmonic."""
    middle = sound.samples[round(0.24 * RATE) : round(0.30 * RATE)]
    power = spectrum(middle * np.hanning(len(middle)))
    return 10 * np.log10(power[330:900].max() / power[150:300].max())


def a_weighted_level(samples):
    square = np.arange(RATE // 2 + 1.0) ** 2
    poles = (square + 20.6**2) * (square + 12194**2)
    weight = square**2 / poles / np.sqrt((square + 107.7**2) * (square + 737.9**2))
    return 10 * np.log10(spectrum(samples) @ weight**2)


@pytest.mark.parametrize("syllable", SYLLABLES)
def test_only_the_cue_marks_a_diminutive(syllable):
    baseline = speak(Word(syllable))
    for word in cued(syllable):
        sound = speak(word)
        assert contour(sound).mean() == pytest.approx({"mid": 198, "high": 242}[word.tone], abs=1.5)
        assert sound.duration == baseline.duration
        assert sound.lead == pytest.approx(baseline.lead, abs=0.0011)
        assert level(sound.samples) == pytest.approx(level(baseline.samples), abs=0.01)
        assert abs(a_weighted_level(sound.samples) - a_weighted_level(baseline.samples)) < 4
        if not word.long_vot:
            assert voice_onset(sound) == pytest.approx(voice_onset(baseline), abs=0.01)


@pytest.mark.parametrize("syllable", SYLLABLES)
@pytest.mark.parametrize("tone", ["mid", "high"])
def test_a_nasal_vowel_has_a_weaker_first_formant(syllable, tone):
    oral, nasal = (first_formant_prominence(speak(Word(syllable, tone, n))) for n in (False, True))
    assert 4 < oral - nasal < 16


@pytest.mark.parametrize("syllable", STOP_SYLLABLES)
def test_voice_onset_time(syllable):
    for long_vot, expected in ((False, 0.020), (True, 0.085)):
        sound = speak(Word(syllable, long_vot=long_vot))
        burst = np.argmax(np.abs(sound.samples) > 0.001) / RATE
        assert sound.lead == pytest.approx(burst, abs=0.001)
        assert voice_onset(sound) - burst == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("syllable", ["tshe", "o", "phe"])
@pytest.mark.parametrize("token", [1, 2])
def test_the_six_tones_have_the_papers_shapes(syllable, token):
    pitch = {tone: contour(speak(Word(syllable, tone, token=token))) for tone in TONES}
    semitones = {tone: 12 * np.log2(f0 / f0[0]) for tone, f0 in pitch.items()}
    assert np.ptp(semitones["high"]) < 1 and np.ptp(semitones["low"]) < 1
    assert pitch["low"].max() < pitch["mid"].min() and pitch["mid"].max() < pitch["high"].min()
    assert semitones["rising"][-1] > 4 and semitones["rising"].min() > -1
    assert semitones["falling"][-1] < -6 and (np.diff(pitch["falling"]) <= 0).all()
    for tone in ("high-checked", "low-checked"):
        assert np.ptp(semitones[tone][: len(pitch[tone]) // 2]) < 0.5
        assert semitones[tone][-1] < -2
    assert pitch["high-checked"][0] > pitch["mid"][0] > pitch["low-checked"][0]


@pytest.mark.parametrize("tone", TONES)
def test_two_tokens_differ_in_length_and_pitch_but_keep_their_tone(tone):
    first, second = (speak(Word("phe", tone, token=token)) for token in (1, 2))
    assert abs(first.duration - second.duration) > 0.02
    assert 0.01 < abs(contour(second).mean() / contour(first).mean() - 1) < 0.04


def test_vowels_differ_as_vowels_do():
    def share(vowel, low, high):
        power = spectrum(speak(Word(vowel)).samples)
        return power[low:high].sum() / power.sum()

    assert min(share(v, 2100, 2800) for v in "ie") > 10 * max(share(v, 2100, 2600) for v in "ou")
    assert share("a", 700, 1500) > 0.5 > max(share(v, 700, 1500) for v in "eiou")
    assert min(share(v, 0, 500) for v in "iu") > 0.8 > max(share(v, 0, 500) for v in "eo")


@given(
    st.sampled_from(["", "p", "t", "k", "ts", "s", "l", "ph", "th", "kh", "tsh"]),
    st.text("aeiou", min_size=1, max_size=3),
    st.sampled_from(list(TONES)),
    st.booleans(),
    st.integers(1, 10),
)
def test_every_word_has_the_same_level_and_does_not_clip(onset, vowels, tone, nasal, token):
    sound = speak(Word(onset + vowels, tone, nasal, token=token))
    assert sound.samples.dtype == np.float32 and sound.samples.ndim == 1
    assert level(np.trim_zeros(sound.samples)) == pytest.approx(-23, abs=0.05)
    assert np.abs(sound.samples).max() < 0.5
    assert 0.28 < sound.end - sound.lead < 0.54


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"syllable": "blick"}, "a syllable is one to three of a, e, i, o, u"),
        ({"syllable": ""}, "a syllable is"),
        ({"tone": "dipping"}, "the tones are mid, high"),
        ({"syllable": "sa", "long_vot": True}, "can take a long VOT"),
        ({"syllable": "pha", "long_vot": True}, "can take a long VOT"),
    ],
)
def test_a_word_that_cannot_be_spoken_is_named(change, reason):
    word = replace(Word("pa"), **change)
    found = collect([word, Word("pa")], [])
    [problem] = found.problems
    assert word.name in problem and reason in problem
    assert list(found.sounds) == [Word("pa")]

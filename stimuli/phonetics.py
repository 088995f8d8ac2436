"""The inventory of the synthetic voice. Times are in seconds and frequencies in Hz.

The pitch of the mid and high tones is from Nixon (2020, section 2.1.2), and the shapes of the
others follow section 3.1.2. Every other number is our assumption for a woman's voice.
"""

import re
from dataclasses import dataclass, replace

from ..model.errors import InputError
from .words import Word

Formants = tuple[float, float, float]

SHORT_VOT = 0.020
LONG_VOT = 0.085


@dataclass(frozen=True)
class Tone:
    """Pitch at evenly spaced points of the voiced part, and the length of the whole word."""

    pitch: tuple[float, ...]
    duration: float = 0.48
    fade: float = 0.09


@dataclass(frozen=True)
class Onset:
    """A consonant: `noise` seconds of burst or hiss in `band`, then breath until `voicing`.

    The formants are held at `locus` for `hold` seconds, and then glide to those of the vowel.
    """

    voicing: float = 0.0
    noise: float = 0.0
    band: tuple[float, float] = (0, 0)
    locus: Formants | None = None
    hold: float = 0.0


TONES = {
    "mid": Tone((201, 195)),
    "high": Tone((245.7, 238.3)),
    "low": Tone((164, 158)),
    "rising": Tone((172, 168, 190, 232)),
    "falling": Tone((256, 244, 196, 156)),
    "high-checked": Tone((244, 243, 241, 180), duration=0.32, fade=0.02),
    "low-checked": Tone((172, 171, 169, 126), duration=0.32, fade=0.02),
}
VOWELS: dict[str, Formants] = {
    "a": (880, 1420, 2850),
    "e": (520, 2300, 2950),
    "i": (340, 2700, 3300),
    "o": (540, 940, 2850),
    "u": (380, 860, 2750),
}
ONSETS = {
    "": Onset(),
    "p": Onset(SHORT_VOT, 0.010, (500, 2200), (320, 950, 2450)),
    "t": Onset(SHORT_VOT, 0.012, (3200, 7000), (320, 1950, 3050)),
    "k": Onset(SHORT_VOT, 0.016, (1500, 3200), (320, 2150, 2600)),
    "ts": Onset(0.080, 0.075, (4500, 10000), (340, 1800, 2950), hold=0.070),
    "s": Onset(0.135, 0.135, (4500, 10000), (340, 1800, 2950), hold=0.125),
    "l": Onset(locus=(340, 1500, 3100), hold=0.070),
}
ASPIRABLE = ("p", "t", "k", "ts")


def parse(word: Word) -> tuple[Onset, list[Formants], Tone]:
    """A word's consonant, vowels and tone. An InputError says why the voice cannot speak it."""
    onsets = [*filter(None, ONSETS), *(f"{stop}h" for stop in ASPIRABLE)]
    match = re.fullmatch(f"({'|'.join(onsets)})?([{''.join(VOWELS)}]{{1,3}})", word.syllable)
    if not match:
        raise InputError(
            f"a syllable is one to three of {', '.join(VOWELS)}, "
            f"alone or after one of {', '.join(onsets)}"
        )
    if word.tone not in TONES:
        raise InputError(f"the tones are {', '.join(TONES)}")
    consonant, vowels = match.groups("")
    if word.long_vot and consonant not in ASPIRABLE:
        raise InputError(f"only {', '.join(ASPIRABLE)} can take a long VOT")
    onset = ONSETS[consonant.removesuffix("h")]
    if word.long_vot or consonant.endswith("h"):
        onset = replace(onset, voicing=onset.voicing + LONG_VOT - SHORT_VOT)
    return onset, [VOWELS[vowel] for vowel in vowels], TONES[word.tone]

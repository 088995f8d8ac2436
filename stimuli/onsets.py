"""Where a word starts and ends in its sound, which is measured in milliseconds here."""

import numpy as np

from ..model.errors import InputError

# Bands in Hz, and how many times the background's power a word must reach in each. Room noise is
# least steady in the narrow, low ones.
BANDS = {(100, 600): 20, (600, 1500): 6, (1500, 3000): 4, (3000, 6000): 3, (6000, 12000): 3}
RINGING = 15
# In a trimmed recording, a steady stretch this short may be aspiration, or the word dying away.
LONGEST_ASPIRATION, LONGEST_DECAY = 150, 60
# No consonant stays 15 dB below the loudest moment of its word for longer, or falls silent.
LONGEST_FAINT_START, LONGEST_CLOSURE = 300, 120


def word_edges(samples: np.ndarray, rate: int, recorded: bool) -> tuple[float, float]:
    """The first and last moments, in seconds, that are within 40 dB of the loudest.

    In a `recorded` sound they must also stand out from the background.
    """
    power = _power(samples - samples.mean(), rate)
    heard = np.flatnonzero(power >= power.max() / 10**4)
    if recorded and len(clear := heard[_stands_out(samples, rate)[heard]]):
        before, after = power[heard[0] : clear[0] + 1], power[clear[-1] : heard[-1]]
        faint = np.median(before) < power.max() / 10**3
        if faint or len(before) > LONGEST_ASPIRATION or len(after) > LONGEST_DECAY:
            heard = clear
    loud = heard[power[heard] >= power[heard].max() / 10**1.5]
    # The word proper is loud for 10 ms in 30, which a click is not.
    body = next(iter(loud[:-9][loud[9:] - loud[:-9] < 30]), loud[0])
    gap = np.diff(heard[heard <= body]).max(initial=0)
    if body - heard[0] > LONGEST_FAINT_START or gap > LONGEST_CLOSURE:
        raise InputError(
            f"has a click, a breath or other noise at {heard[0] / 1000:.2f} s, before the word at "
            f"{body / 1000:.2f} s, which hides its start: trim it"
        )
    return int(heard[0]) / 1000, int(heard[-1] + 1) / 1000


def _stands_out(samples: np.ndarray, rate: int) -> np.ndarray:
    """Whether each moment is loud, or in some band well above that band's quietest 50 ms.

    A hiss or a burst may be weaker than the room's noise in all, but not in its own band.
    """
    from scipy.signal import butter, sosfilt  # Slow to import, and seldom needed.

    filters = [butter(3, band, "band", fs=rate, output="sos") for band in BANDS]
    bands = [_power(np.asarray(sosfilt(sos, samples - samples[0])), rate) for sos in filters]
    total = np.sum(bands, axis=0)
    # Silence that an editor has added around the recording is no background.
    sounding = total >= total.max() / 10**7
    first, last = np.flatnonzero(sounding)[[0, -1]]
    found = np.zeros(len(total), bool)
    for power, factor in zip(bands, BANDS.values(), strict=True):
        levels = np.convolve(power[first : last + 1], np.full(50, 1 / 50), "valid")
        background = np.median(levels[levels <= 4 * levels.min()])
        found |= _lasting(power) >= max(factor * background, total.max() / 10**5)
    # Where the room's noise is cut off, the filters ring. What goes on beyond that is no ringing.
    if sounding[first:last].all():
        found[first : first + RINGING] &= found[first + RINGING : first + 2 * RINGING].any()
        found[last - 2 * RINGING :] &= found[last - 3 * RINGING : last - 2 * RINGING].any()
    return found | (_lasting(total) >= _lasting(total).max() / 10**0.8)


def _power(samples: np.ndarray, rate: int) -> np.ndarray:
    step = rate // 1000
    return np.mean(np.square(samples[: len(samples) // step * step].reshape(-1, step)), axis=1)


def _lasting(power: np.ndarray) -> np.ndarray:
    """The power, but no more than its mean over 11 ms, so that chance peaks do not count."""
    return np.minimum(power, np.convolve(power, np.full(11, 1 / 11), "same"))

"""A sound ready to play, read from a file and checked."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile

from ..model.errors import InputError
from .onsets import word_edges

RATE = 48000
MOST_SECONDS = 10
QUIETEST_PEAK = 10 ** (-50 / 20)


@dataclass(frozen=True, eq=False)
class Sound:
    """Mono float32 `samples` at `RATE`. The word lies between `lead` and `end`, in seconds."""

    samples: np.ndarray
    lead: float
    end: float

    @property
    def duration(self) -> float:
        """The length of all the samples in seconds, silence included."""
        return len(self.samples) / RATE

    @property
    def speech(self) -> np.ndarray:
        """The samples without the silence at either end."""
        return self.samples[round(self.lead * RATE) : round(self.end * RATE)]


def rms(samples: np.ndarray) -> float:
    """The root mean square."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=float))))


def read_sound(content: bytes, recorded: bool = True) -> Sound:
    """Decode a file of any rate and number of channels. An InputError says what is wrong."""
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            if file.frames > MOST_SECONDS * file.samplerate:
                raise InputError(f"is longer than {MOST_SECONDS} s")
            channels, rate = file.read(dtype="float32", always_2d=True), file.samplerate
            lossy = file.format in ("MP3", "OGG")
    except soundfile.SoundFileError:
        raise InputError("cannot be read: save it as WAV, FLAC, OGG, MP3 or AIFF") from None
    if not np.isfinite(channels).all():
        raise InputError("holds samples that are not numbers")
    samples = channels.mean(axis=1)
    if len(samples) < 0.02 * rate or np.ptp(samples) / 2 < QUIETEST_PEAK:
        raise InputError("is silent")
    # Lossy coding can take a sound beyond full scale that was within it.
    if (np.abs(channels).max() > 1 and not lossy) or any(map(_is_clipped, channels.T)):
        raise InputError("is clipped: record it again at a lower level")
    if rate != RATE:
        from scipy.signal import resample_poly  # Slow to import, and seldom needed.

        samples = resample_poly(samples, RATE, rate, padtype="edge").astype(np.float32)
    samples /= max(1, np.abs(samples).max())
    return Sound(samples, *word_edges(samples, RATE, recorded))


def _is_clipped(channel: np.ndarray) -> bool:
    """Whether it has a flat top that ends in a corner, even if turned down since.

    A smooth peak can be flat too, by rounding, but it falls away by only a few rounding steps.
    """
    size = np.abs(channel)
    peak, step = size.max(), np.diff(np.unique(channel)).min(initial=1)
    flat = (size[:-3] == peak) & (channel[:-3] == channel[1:-2]) & (channel[:-3] == channel[2:-1])
    return bool((flat & (size[3:] < peak - 8 * step)).any())

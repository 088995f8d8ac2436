"""Sound, on Psychtoolbox's audio clock. This is the engine behind PsychoPy's `ptb` backend.

It is called directly because PsychoPy's wrapper picks the first speaker that it finds,
and cannot open PulseAudio, which claims 32 channels.
"""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from psychtoolbox import GetSecs
from psychtoolbox.PsychPortAudio import PsychPortAudio

from ...model.errors import InputError
from ...stimuli.sound import RATE, Sound
from ..visit.player import Stopped

# Every sound is scheduled well ahead, so a long buffer costs nothing and guards against dropouts.
BUFFER_SECONDS, MME_BUFFER_SECONDS = 0.05, 0.1
# These follow the system's choice of output. Left to itself, Psychtoolbox passes over them.
SYSTEM_DEFAULTS = ("default (ALSA)", "pulse (ALSA)")
# This much of a file is played before and after the word as detected, to keep its faintest edges.
# A long aspiration, which noise can hide from the detector, lasts about 0.2 s.
BEFORE, AFTER = 0.25, 0.15
# A device that is asked in vain for this many seconds has been unplugged.
PATIENCE = 3


@dataclass(frozen=True)
class Played:
    """When the first word began, and how often the device ran out of sound meanwhile, if known."""

    onset: float
    dropouts: int | None


def one_track(words: Sequence[tuple[float, Sound]]) -> np.ndarray:
    """Each sound with its audible onset at its time. The first onset comes `BEFORE` seconds in."""
    first, margins = words[0][0], (round(BEFORE * RATE), round(AFTER * RATE))
    parts = [(round((onset - first) * RATE), sound) for onset, sound in words]
    track = np.zeros(max(at + len(sound.speech) for at, sound in parts) + sum(margins), np.float32)
    for at, sound in parts:
        lead, length = round(sound.lead * RATE), len(sound.speech) + sum(margins)
        track[at : at + length] += np.pad(sound.samples, margins)[lead : lead + length]
    return track


def speaker_names() -> list[str]:
    """The devices that can play, as the setting `speaker` names them."""
    return list(_devices())


class Speaker:
    """An open device, which plays silence until it is given words."""

    def __init__(self, name: str | None) -> None:
        devices = _devices()
        if not devices:
            raise InputError("No speaker was found. Connect the headphones, then try again.")
        if name is not None and name not in devices:
            raise InputError(
                f"There is no speaker called {name!r}. In [station], set speaker to one of: "
                f"{', '.join(map(repr, devices))}."
            )
        name = name or next((usual for usual in SYSTEM_DEFAULTS if usual in devices), "")
        buffer = MME_BUFFER_SECONDS if name.endswith("(MME)") else BUFFER_SECONDS
        self._device = _open(devices[name] if name else [], buffer)
        self._voice = PsychPortAudio("OpenSlave", self._device, 1)
        status = PsychPortAudio("GetStatus", self._device)
        self.rate = round(status["SampleRate"])
        self.name = next(
            (n for n, i in devices.items() if i == status["OutDeviceIndex"]), "default"
        )
        self.notice = BEFORE + max(status["PredictedLatency"], buffer)
        self._xruns = self._seconds = self._end = self._give_up = 0.0
        self._played: Played | None = None

    def close(self) -> None:
        """Let go of the device."""
        PsychPortAudio("Close", self._device)

    def load(self, words: Sequence[tuple[float, Sound]]) -> None:
        """Make ready to play `words`, as `one_track` lays them out."""
        self.stop()
        track = one_track(words)
        self._seconds = len(track) / RATE
        if self.rate != RATE:
            from scipy.signal import resample_poly

            track = resample_poly(track, self.rate, RATE).astype(np.float32)
        PsychPortAudio("FillBuffer", self._voice, np.column_stack([track.clip(-1, 1)] * 2))

    def play(self, onset: float) -> None:
        """Have the first word heard at `onset`, which is at least `notice` seconds away."""
        self._xruns = PsychPortAudio("GetStatus", self._device)["XRuns"]
        self._end, self._played, self._give_up = onset - BEFORE + self._seconds, None, math.inf
        PsychPortAudio("Start", self._voice, 1, onset - BEFORE, 0)

    def watch(self) -> Played | None:
        """The device's own account of the track, once that is over.

        It is taken once, and kept: what the device does while a person thinks is no part of it.
        """
        if self._played or GetSecs() < self._end:
            return self._played
        voice, device = (PsychPortAudio("GetStatus", h) for h in (self._voice, self._device))
        if device["Active"] and not voice["State"]:
            # PortAudio counts no dropouts on WASAPI.
            dropouts = None if "WASAPI" in self.name else round(device["XRuns"] - self._xruns)
            self._played = Played(voice["StartTime"] + BEFORE, dropouts)
        elif GetSecs() > self._give_up:
            raise Stopped("the speaker stopped working")
        self._give_up = min(self._give_up, GetSecs() + PATIENCE)
        return self._played

    def finish(self) -> Played:
        """Wait for the end of the track."""
        while not (played := self.watch()):
            time.sleep(0.002)
        return played

    def stop(self) -> None:
        """Fall silent, and cancel what was scheduled."""
        if PsychPortAudio("GetStatus", self._voice)["State"]:
            PsychPortAudio("Stop", self._voice, 2, 0)


def _devices() -> dict[str, int]:
    PsychPortAudio("Verbosity", 0)
    with _quiet():
        # Otherwise Psychtoolbox suspends PulseAudio, and then waits for it for ever.
        PsychPortAudio("EngineTunables", None, None, None, 0)
        try:
            found = PsychPortAudio("GetDevices") or []
        except Exception:  # Psychtoolbox raises only this bare kind.
            return {}
    return {
        f"{device['DeviceName']} ({device['HostAudioAPIName']})": int(device["DeviceIndex"])
        for device in found
        if device["NrOutputChannels"] >= 2
    }


def _open(index: int | list[int], buffer: float) -> int:
    master_for_playback, shared_with_precise_timing = 9, 1
    for rate in (RATE, []):  # [] leaves the choice to the device.
        try:
            with _quiet():
                arguments = master_for_playback, shared_with_precise_timing, rate, 2
                device = PsychPortAudio("Open", index, *arguments, [], buffer)
                PsychPortAudio("Start", device, 0, 0, 1)
        except Exception:
            continue
        return device
    raise InputError(
        "The speaker could not be opened. Close other programs that play sound, or choose "
        "another speaker: `cuelab check` lists them."
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide what ALSA's C code, and Psychtoolbox, print about devices that do not exist."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)

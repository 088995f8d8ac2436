"""The arithmetic of sound and frames, against simulated devices. No window opens here."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.experiments import Stopped
from cuelab.experiments.station import speaker as speakers
from cuelab.experiments.station.frames import measure_frames
from cuelab.experiments.station.speaker import BEFORE, Speaker, one_track
from cuelab.stimuli.sound import Sound


class SoundCard:
    """Psychtoolbox and its clock. Given no device, it takes the first."""

    def __init__(self, monkeypatch, *devices):
        self.devices, self.time, self.xruns, self.alive, self.start = devices, 0, 0, True, 0
        monkeypatch.setattr(speakers, "PsychPortAudio", self)
        monkeypatch.setattr(speakers, "GetSecs", lambda: self.time)
        monkeypatch.setattr(speakers, "time", SimpleNamespace(sleep=self.sleep))

    def sleep(self, seconds):
        self.time += seconds

    def __call__(self, command, *arguments):
        if command == "GetDevices":
            names = "DeviceName", "HostAudioAPIName", "DeviceIndex", "NrOutputChannels"
            return [dict(zip(names, (*d, i, 2), strict=True)) for i, d in enumerate(self.devices)]
        if command == "Open":
            self.index, self.buffer = arguments[0] or 0, arguments[-1]
        if command == "Start":
            self.start = arguments[2]
        if command == "GetStatus":
            status = {"SampleRate": 48000, "PredictedLatency": 0, "OutDeviceIndex": self.index}
            status |= {"Active": self.alive, "State": 0, "StartTime": self.start}
            return status | {"XRuns": self.xruns}


def playing(monkeypatch, *devices):
    card, speaker = SoundCard(monkeypatch, *devices or [("USB", "ALSA")]), Speaker(None)
    speaker.load([(0, Sound(np.ones(4800, np.float32), 0, 0.1))])
    speaker.play(1)
    return card, speaker


@pytest.mark.parametrize("seconds", [0, 2, 5, 3600])
def test_a_speaker_is_asked_however_long_the_answer_took(monkeypatch, seconds):
    card, speaker = playing(monkeypatch)
    card.sleep(seconds)
    assert speaker.finish().onset == pytest.approx(1)


def test_what_the_device_does_after_the_word_is_not_held_against_the_trial(monkeypatch):
    card, speaker = playing(monkeypatch)
    card.xruns, card.time = 1, 1.3
    speaker.watch()
    card.xruns, card.time, card.alive = 9, 60, False
    assert speaker.finish().dropouts == 1


def test_a_speaker_that_died_before_the_word_stops_the_run(monkeypatch):
    card, speaker = playing(monkeypatch)
    card.alive = False
    with pytest.raises(Stopped, match="stopped working"):
        speaker.finish()


def test_dropouts_are_unknown_on_wasapi(monkeypatch):
    assert playing(monkeypatch, ("Headphones", "Windows WASAPI"))[1].finish().dropouts is None


def test_the_systems_default_is_preferred_and_mme_gets_a_longer_buffer(monkeypatch):
    card = SoundCard(monkeypatch, ("hw:0", "ALSA"), ("default", "ALSA"), ("Phones", "MME"))
    assert (Speaker(None).name, card.buffer) == ("default (ALSA)", 0.05)
    assert (Speaker("Phones (MME)").notice, card.buffer) == (BEFORE + 0.1, 0.1)


@given(st.integers(0, 2000), st.integers(0, 2000))
def test_words_fall_on_their_onsets_whatever_silence_their_files_begin_with(first, second):
    def sound(silence_ms):
        samples = np.pad(np.full(4800, 0.5, np.float32), (48 * silence_ms, 10))
        return Sound(samples, silence_ms / 1000, silence_ms / 1000 + 0.1)

    track = one_track([(1.2, sound(first)), (2.1, sound(second))])
    edges = (np.flatnonzero(np.diff(track)) + 1) / 48000 - BEFORE
    assert edges == pytest.approx([0, 0.1, 0.9, 1.0], abs=1e-6)


def test_an_aspiration_too_faint_to_be_detected_is_still_played():
    samples = np.concatenate([np.zeros(48000), np.full(9600, 0.001), np.full(4800, 0.5)])
    track = one_track([(0, Sound(samples.astype(np.float32), lead=1.2, end=1.3))])
    assert np.count_nonzero(track) == np.count_nonzero(samples)


class Monitor:
    """A clock, and a flip that waits for the next refresh if `synced`."""

    def __init__(self, period, synced, drop_every=0):
        self.period, self.synced, self.drop_every = period, synced, drop_every
        self.time, self.flips = 0.0, 0

    def sleep(self, seconds):
        self.time += seconds

    def flip(self):
        self.flips += 1
        self.time += self.period * bool(self.drop_every and self.flips % self.drop_every == 0)
        frames = self.time / self.period
        self.time = self.period * (math.floor(frames + 1e-6) + 1 if self.synced else frames + 1)
        return self.time


@given(st.floats(30, 360), st.floats(0.1, 3))
def test_with_vertical_sync_a_picture_appears_on_the_frame_planned_for_it(rate, wait):
    monitor = Monitor(1 / rate, synced=True)
    frames = measure_frames(monitor.flip, monitor.sleep)
    assert frames.synced and frames.period == pytest.approx(1 / rate) and frames.dropped == 0
    flipped = monitor.flip()
    due = frames.next_after(flipped + wait, flipped)
    monitor.time = due - frames.head_start
    assert monitor.flip() == pytest.approx(due, abs=1e-6)


def test_dropped_frames_are_counted_and_a_slow_flip_is_not_taken_for_sync():
    monitor = Monitor(1 / 60, synced=True, drop_every=10)
    frames = measure_frames(monitor.flip, monitor.sleep)
    assert (frames.period, frames.dropped) == pytest.approx((1 / 60, 0.1))
    monitor = Monitor(1 / 60, synced=False)
    assert not measure_frames(monitor.flip, monitor.sleep).synced

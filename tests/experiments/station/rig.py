"""A virtual screen, mouse and speaker, watched from outside. The timing benchmark uses it too."""

import os
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, signal

PROGRAMS = ("Xvfb", "xdotool", "pulseaudio", "parec")
RATE = 48000
ACCENT, PALE, WHITE = (0x1F, 0x5F, 0xBF), (0xE4, 0xEB, 0xF5), (255, 255, 255)
GREEN, RED, LIT = (0x1A, 0x98, 0x50), (0xD7, 0x30, 0x27), (0xFF, 0xD2, 0x4A)


def missing_programs():
    return [name for name in PROGRAMS if not shutil.which(name)]


def wait_for(condition, what, seconds=120, step=0.02):
    """The first true value of `condition()`. The limit is long: the machine may be busy."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"waited in vain for {what}"
        time.sleep(step)
    return value


class Rig(ExitStack):
    """Its own Xvfb and PulseAudio null sink. Every process it starts ends with it."""

    def __init__(self, width=1280, height=720):
        super().__init__()
        self.width, self.height = width, height
        # Not pytest's folder: a socket's path must be short.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="rig")))
        self.env = os.environ | {
            "HOME": str(self.folder),
            "XDG_CONFIG_HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "PULSE_SERVER": f"unix:{self.folder}/pulse.sock",
            "LP_NUM_THREADS": "0",
        }
        self._start_screen()
        self.start_sink()

    def spawn(self, command, **options):
        process = self.enter_context(subprocess.Popen(command, **{"env": self.env} | options))
        self.callback(_end, process)
        return process

    def cuelab(self, *arguments, typed="", before=(), **changes):
        """Start the command at this station, with `typed` as the assistant's answers."""
        code = "from cuelab.cli.main import main; main()"
        output = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = self.spawn(
            [*before, sys.executable, "-c", code, *map(str, arguments)],
            env={name: value for name, value in (self.env | changes).items() if value is not None},
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
        process.stdin.write(typed.encode())
        process.stdin.close()
        process.output = lambda: os.pread(output.fileno(), 100_000, 0).decode()
        return process

    def _start_screen(self):
        reading, writing = os.pipe()
        size = f"{self.width}x{self.height}x24"
        options = ["-screen", "0", size, "-fbdir", self.folder, "-nolisten", "tcp", "-noreset"]
        command = ["Xvfb", "-displayfd", str(writing), "-nocursor", *options]
        self.spawn(command, pass_fds=[writing], stderr=subprocess.DEVNULL)
        os.close(writing)
        with os.fdopen(reading, encoding="ascii") as number:
            self.env["DISPLAY"] = f":{int(number.readline())}"
        dump = self.folder / "Xvfb_screen0"  # An XWD image, which Xvfb keeps up to date.
        with dump.open("rb") as file:
            header = struct.unpack(">25I", file.read(100))
        shape = self.height, self.width, 4
        self.pixels = np.asarray(np.memmap(dump, "u1", "r", header[0] + 12 * header[19], shape))
        self.pixels = self.pixels[..., 2::-1]

    def start_sink(self):
        socket = self.folder / "pulse.sock"
        socket.unlink(missing_ok=True)
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += ["-L", "module-null-sink sink_name=null rate=48000 norewinds=1"]
        command += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        self.sink = self.spawn(command, stderr=subprocess.DEVNULL)
        wait_for(socket.exists, "PulseAudio")

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.env, check=True, timeout=60)

    def click(self, x, y, presses=1):
        """The shortest click there is: down and up with nothing between."""
        self.xdotool("mousemove", x, y, *["mousedown", 1, "mouseup", 1] * presses)

    def screenshot(self, path):
        Image.fromarray(self.pixels.copy()).save(path)

    def patches(self, colour, least=0.05):
        """The (x, y, width) of each patch of `colour`, top to bottom and left to right."""
        step = self.height // 240
        labels, _ = ndimage.label((self.pixels[::step, ::step] == colour).all(axis=2))
        boxes = [
            (
                (x.start + x.stop) * step // 2,
                (y.start + y.stop) * step // 2,
                (x.stop - x.start) * step,
            )
            for y, x in ndimage.find_objects(labels)
            if min(x.stop - x.start, y.stop - y.start) * step > least * self.height
        ]
        return sorted(boxes, key=lambda box: (round(20 * box[1] / self.height), box[0]))

    def is_page(self):
        """Whether the wide white panel of a page is up."""
        row = self.pixels[round(0.075 * self.height), self.width // 2 - self.height // 2 :]
        return bool((row[: self.height] == WHITE).all())

    def cards(self):
        """The frames, options and keys of a trial."""
        patches = [] if self.is_page() else self.patches(WHITE, least=0.1)
        return [  # Less the white parts of pictures, which lie within a card.
            (x, y, size)
            for x, y, size in patches
            if not any(s > size and max(abs(x - u), abs(y - v)) < s / 2 for u, v, s in patches)
        ]


class Recorder:
    """Everything that reaches the null sink, and when."""

    def __init__(self, rig, latency_ms=20):
        command = ["parec", "-d", "null.monitor", "--format=float32le", f"--rate={RATE}"]
        command += ["--channels=1", f"--latency-msec={latency_ms}"]
        self._process = rig.spawn(command, stdout=subprocess.PIPE, bufsize=0)
        self._data, self.arrivals = bytearray(), []
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()
        wait_for(lambda: self._data, "the recording")

    def _read(self):
        while chunk := self._process.stdout.read(1 << 16):
            self.arrivals.append((time.perf_counter(), len(self._data) // 4))
            self._data += chunk

    def close(self):
        _end(self._process)
        self._thread.join()

    def samples(self, start=0):
        return np.frombuffer(self._data[4 * start : len(self._data) // 4 * 4], np.float32)


def count_sounds(recording):
    """How many stretches of sound begin 0.6 s apart or more."""
    count, last = 0, -RATE
    for sample in np.flatnonzero(np.abs(recording) > 0.003)[::50]:
        if sample - last > 0.6 * RATE:
            count, last = count + 1, sample
    return count


def match(recording, word):
    """The best correlation of `word` with a stretch of `recording`, and where that starts."""
    recording = np.pad(recording.astype(float), (0, len(word)))
    products = signal.correlate(recording, word, "valid")
    energy = np.cumsum(np.append(0, recording**2))
    windows = np.maximum(energy[len(word) :] - energy[: -len(word)], 1e-6)
    correlations = products / np.sqrt(windows * np.sum(word.astype(float) ** 2))
    return correlations.max(), int(correlations.argmax())


def _end(process):
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()

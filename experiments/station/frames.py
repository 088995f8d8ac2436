"""When the screen refreshes, and so where frames can fall."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Frames:
    """How the screen refreshes. Without vertical sync, `period` is the time that a flip takes."""

    period: float
    synced: bool
    dropped: float = 0.0

    @property
    def head_start(self) -> float:
        """How long before a picture is due to ask for its flip."""
        return self.period / 2 if self.synced else self.period

    @property
    def tolerance(self) -> float:
        """A frame is late if it is further behind than this."""
        return 0.75 * self.period if self.synced else 0.005

    def next_after(self, time: float, flipped: float) -> float:
        """The first moment from `time` at which a frame can appear, given an earlier one."""
        if not self.synced:
            return time
        return flipped + math.ceil((time - flipped) / self.period) * self.period


def measure_frames(
    flip: Callable[[], float], sleep: Callable[[float], None], count: int = 90
) -> Frames:
    """Time `count` flips. They are synced if a short sleep between two does not part them more."""

    def intervals(number: int, rest: float) -> list[float]:
        times = []
        for _ in range(number + 1):
            sleep(rest)
            times.append(flip())
        return [later - earlier for earlier, later in pairwise(times)]

    intervals(10, 0)  # The first flips of a window are slow.
    plain = intervals(count, 0)
    typical = statistics.median_low(plain)
    rested = statistics.median(intervals(20, typical / 3))
    synced = typical > 1 / 600 and abs(rested - typical) < typical / 20
    if not synced:
        return Frames(typical, synced)
    period = statistics.fmean(t for t in plain if abs(t - typical) < typical / 2)
    return Frames(period, synced, dropped=sum(t > 1.5 * period for t in plain) / count)

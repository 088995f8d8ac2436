"""A weight matrix in training: its blocks of outcomes learn side by side, on all cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..errors import InputError
from ..theory import diverges, largest
from .blocks import WIDTH, Work, learn_plainly
from .encoding import Batch, Corpus, Track
from .rule import Rule
from .weights import Matrix, check_memory

MOST_TRIALS = 10**10
TRIALS_IN_RUN = 250_000  # Ctrl-C is heard between runs.
SMALL_JOB = 400_000  # Plain Python takes this many steps in less time than Numba takes to load.

_steps_taken = 0


class Network:
    """The weights to the `chosen` outcomes, which fill in `history` for the `watched` cues.

    While it learns, each block is transposed within its own rows of the matrix. A cue's weights
    then lie side by side, and the matrix is never held twice.
    """

    def __init__(
        self,
        corpus: Corpus,
        rule: Rule,
        start: Matrix | None,
        chosen: np.ndarray,
        watched: np.ndarray,
        history: np.ndarray,
    ) -> None:
        if corpus.trials > MOST_TRIALS:
            raise InputError(
                f"The frequencies add up to {corpus.trials:,} trials, and at most "
                f"{MOST_TRIALS:,} can be learned one by one. The equilibrium has no such limit."
            )
        self.corpus, self.rule, self.watched, self.history = corpus, rule, watched, history
        self.salience = rule.saliences(corpus.cues)
        self.position = np.full(len(corpus.outcomes), len(chosen), np.uint32)
        self.position[chosen] = np.arange(len(chosen))
        steps = corpus.trials * corpus.most_cues * (len(chosen) + 8)
        self.learn_block, self.p, self.threads = _kernel(rule, steps)
        self.rate = max(
            (rule.values[p.name] for p in rule.theory.parameters if p.is_rate), default=0
        )

        self.values = _zeros(len(chosen), len(corpus.cues), self.threads)
        self.slabs = [self.values[first : first + WIDTH] for first in range(0, len(chosen), WIDTH)]
        self.blocks = [slab.reshape(slab.shape[::-1]) for slab in self.slabs]
        self.awake = [start is not None] * len(self.blocks)
        self.scale, self.overshoot, self.total_share = rule.limit, 0.0, 0.0
        if start:
            for row in np.flatnonzero(chosen < len(start.outcomes)):
                self.values[row, : len(start.cues)] = start.values[chosen[row]]
            history[:1] = self.values[:, watched]
            self.scale += largest(self.values)
            for slab, block in zip(self.slabs, self.blocks, strict=True):
                block[:] = slab.copy().T

    def learn(self, track: Track) -> np.ndarray:
        """Go through the corpus. Returns the weights, outcomes by cues."""
        with ThreadPoolExecutor(self.threads) as pool:
            for _ in track(self._percents(pool), "Learning", 100):
                pass
            list(pool.map(lambda s, b: np.copyto(s, b.copy().T), self.slabs, self.blocks))
        return self.values

    def _percents(self, pool: ThreadPoolExecutor) -> Iterator[int]:
        """Learn, and yield each percent of the work as it is done."""
        trials = shown = 0
        for batch in self.corpus.batches():
            self._check_rate(batch, trials)
            batch = batch._replace(outcomes=self.position[batch.outcomes])
            for order in _orders(batch.frequencies):
                advance = partial(self._advance, batch, order, self.history[1 + trials :])
                for k, _ in enumerate(pool.map(advance, range(len(self.blocks))), 1):
                    done = (trials + len(order) * k / len(self.blocks)) / self.corpus.trials
                    yield from range(shown, shown := int(100 * done))
                trials += len(order)

    def _advance(self, batch: Batch, order: np.ndarray, history: np.ndarray, k: int) -> None:
        block, rest = self.blocks[k], (self.p, self.salience, self.watched, history)
        with np.errstate(all="ignore"):
            work = Work(batch, order, k * WIDTH, self.awake[k], *rest)
            self.awake[k] = self.learn_block(block, work)
        if self.overshoot > 1 and diverges(block, self.scale):
            raise self._divergence()

    def _check_rate(self, batch: Batch, trials: int) -> None:
        """An event removes a share of the error: the rate times its load.

        Above 1 it overshoots, and above 2 the error grows. A corpus survives a few such events,
        so they only have the weights watched, unless the average event is one.
        """
        if self.rate * self.salience.max() * self.corpus.most_cues <= 1:
            return
        shares = self.rate * self.rule.theory.loads(self.salience, batch.cues, batch.cue_bounds)
        self.overshoot = max(self.overshoot, shares.max())
        self.total_share += shares @ batch.frequencies
        if self.total_share > 2 * (trials + batch.frequencies.sum()):
            raise self._divergence()

    def _divergence(self) -> InputError:
        return InputError(
            f"Learning diverges at the rate {self.rate:g}: an event corrects up to "
            f"{self.overshoot:.3g} times its error. No event overshoots at a rate of "
            f"{self.rate / self.overshoot:.2g} or less."
        )


def _kernel(rule: Rule, steps: int) -> tuple[Callable[..., bool], Any, int]:
    """The inner loop, its `p` and its threads: compiled, once a process has had enough work."""
    global _steps_taken
    _steps_taken += steps
    theory = rule.theory
    if _steps_taken <= SMALL_JOB:
        return partial(learn_plainly, theory), SimpleNamespace(**rule.values), 1
    from .compiled import THREADS, compiled_loop

    return compiled_loop(theory), theory.records(rule.values, 1)[0], THREADS


def _zeros(outcomes: int, cues: int, threads: int) -> np.ndarray:
    """A matrix that starts on a 64-byte cache line, as vector instructions prefer."""
    transposing = min(outcomes, threads * WIDTH)
    what = f"The weights from {cues:,} cues to {outcomes:,} outcomes"
    check_memory((outcomes + transposing) * cues, what)
    room = np.zeros(outcomes * cues + 8)
    return room[-room.ctypes.data % 64 // 8 :][: outcomes * cues].reshape(outcomes, cues)


def _orders(frequencies: np.ndarray) -> Iterator[np.ndarray]:
    """The event of each trial, a run of trials at a time."""
    ends = frequencies.cumsum()
    for first in range(0, ends[-1], TRIALS_IN_RUN):
        yield ends.searchsorted(np.arange(first, min(first + TRIALS_IN_RUN, ends[-1])), "right")

"""What replay refuses: a task too large for its learner, and learning that runs away."""

import math
from contextlib import nullcontext

import numpy as np

from .errors import InputError
from .learner import Learner
from .own_learner import Script
from .own_mistakes import explained
from .parameters import with_defaults
from .rehearsal import PlainValues
from .replay_loop import Own, task_of

# The most numbers in any one array of a replay: 400 MB.
MOST_NUMBERS = 50_000_000


class Divergence(InputError):
    """Learning ran away at these values of the parameters."""


class TooLarge(InputError):
    """The trials have more cues, outcomes or patterns than this learner can take."""


def check_size(what: str, *shape: int) -> None:
    """Refuse an array of this shape, if it is too large."""
    if math.prod(shape) > MOST_NUMBERS:
        raise TooLarge(
            f"Replay needs {' by '.join(f'{n:,}' for n in shape)} numbers ({what}), and the limit "
            f"is {MOST_NUMBERS:,}. Use fewer features, or `cuelab learn` for a corpus."
        )


def check_tasks(learner: Learner, own: Own, cues: int, background: int) -> None:
    """Refuse participants who meet too much for the theory, or whose state would be too large."""
    theory, met, outcomes = learner.theory, np.diff(own.cues.edges), np.diff(own.outcomes.edges)
    for what, counts, most in [
        ("cues", met, theory.most_cues),
        ("patterns of cues", own.taught, theory.most_patterns),
    ]:
        if most is not None and counts.max() > most:
            raise TooLarge(
                f"A participant meets {counts.max():,} {what}, and {learner.name} can take "
                f"{most:,}. Leave out a dimension with `ignore`, or choose another learner."
            )
    largest = int(np.argmax(met * outcomes))
    check_size("cues by outcomes", met[largest], outcomes[largest])
    p, task = (
        with_defaults(learner.parameters, {}),
        task_of(largest, own, np.ones(cues), background),
    )
    script = learner.learner
    with explained(script.path) if isinstance(script, Script) else nullcontext():
        try:  # Zeros take no memory until they are used.
            state = theory.start(
                task, PlainValues(**{name: np.float64(x) for name, x in p.items()})
            )
        except MemoryError:
            state = np.broadcast_to(0, (1, MOST_NUMBERS + 1))
    for part in state if isinstance(state, tuple) else [state]:
        check_size(f"the state of {learner.name}", getattr(part, "size", 1))

"""Running the replay loop, compiled with a learner's functions."""

from typing import Any

import numpy as np

from .compiling import compiled_with
from .learner import Learner
from .own_learner import Script
from .own_mistakes import OwnMistake, explained, not_compiled
from .rehearsal import PlainValues
from .replay_loop import all_outcomes, no_attention, offered_outcomes, replay_all
from .scripts import describe_failure


def run_loop(learner: Learner, people: np.ndarray, *arguments: Any) -> None:
    """`replay_all`. If a lab's own learner fails there, the error names the line of its script."""
    theory, script = learner.theory, learner.learner
    counted = offered_outcomes if learner.absent == "offered" else all_outcomes
    attention = theory.attention or no_attention
    functions = theory.start, theory.predict, theory.update, attention, counted
    loop = compiled_with(replay_all, *functions)
    try:
        loop(people, *arguments)
    except Exception as error:
        if not isinstance(script, Script):
            raise
        if not getattr(loop, "signatures", True):
            raise not_compiled(error, script.path) from None
        # Compiled code does not know its lines. Plain Python meets the same error, and does.
        plain: Any = [PlainValues(**{name: p[name] for name in p.dtype.names}) for p in people]
        with explained(script.path):
            replay_all(*functions, plain, *arguments)
        raise OwnMistake(describe_failure(error, script.path, "Mend the script.")) from None

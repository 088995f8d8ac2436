"""The robot: a learner, at its defaults, in a participant's place."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...model.learner import Learner
from ...model.sessions import Sessions
from ..design.schedule import Trial


def robot_choices(trials: Sequence[Trial], seed: int, learner: Learner) -> list[int]:
    """The option that `learner` draws on each trial, or -1 where there is none."""
    sessions = Sessions.of(pd.DataFrame([trial.row() for trial in trials]), [0], learner)
    return sessions.draw({}, np.random.default_rng(seed)).choices.tolist()

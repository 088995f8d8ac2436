"""Simulation, replay and fits give what version 0.1.0 gave."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import LearnerSpec, fit_learner, replay
from cuelab.experiments import read_trials, simulate

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"
FITS = json.loads((RELEASED / "fits.json").read_bytes())
VALUES = {"rate": 0.2, "exponent": 2, "lapse": 0.05}


@pytest.fixture(scope="module")
def trials():
    return read_trials(RELEASED / "simulated")


def test_the_same_seed_gives_the_same_choices(trials):
    again = simulate("blocking", 8, settings=RELEASED / "blocking.toml", **VALUES)
    assert again["choice"].tolist() == trials["choice"].tolist()


@pytest.mark.parametrize("learner", FITS)
def test_replay_and_fit(trials, learner):
    spec = LearnerSpec(learner=learner, scored="pair_position != 2")
    values = {name: value for name, value in VALUES.items() if name in spec.parameters}
    then = pd.read_csv(RELEASED / "replayed.csv")[learner]
    np.testing.assert_allclose(replay(trials, spec, **values)["p_target"], then, rtol=0, atol=1e-9)
    fit = fit_learner(trials, spec, population=False, heldout=False)
    assert fit.scored.sum() == FITS[learner]["trials"]
    # Along a flat ridge, a search may go a little further than it did then.
    assert -1e-3 < fit.nll - FITS[learner]["nll"] < 1e-5

"""Q-learning beside cpm-toolbox, on its own bandit data. Times are CPU seconds on one core.

CUELAB_CPM_PYTHON names an interpreter that has cpm-toolbox. By default, it is this one.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Finding, Speed
from scipy.special import expit, logsumexp
from scipy.stats import norm

from cuelab.analysis import LearnerSpec, fit_individuals, fit_learner

# cpm's RLRW has no lapse, and starts each of the four arms at one quarter.
SPEC = LearnerSpec(learner="q-learning", values={"lapse": 0, "Q0": 0.25})


def as_trials(data):
    left, right = (data[f"arm_{side}"].map("arm{}".format) for side in ("left", "right"))
    chose_right = data["response"] == 1
    return pd.DataFrame(
        {
            "participant": data["ppt"].astype(str),
            "cues": "",
            "outcomes": "",
            "options": left + "|" + right,
            "choice": right.where(chose_right, left),
            "reward": data["reward_right"].where(chose_right, data["reward_left"]),
        }
    )


def marginal_nll(data, population):
    """Of cpm's population, two truncated normal distributions, by the midpoint rule."""
    steps = (np.arange(100) + 0.5) / 100
    rate, exponent = (x.ravel() for x in np.meshgrid(steps, 10 * steps))
    prior = sum(
        norm.logpdf(x, population[name]["mean"], population[name]["sd"])
        for name, x in {"alpha": rate, "temperature": exponent}.items()
    )
    total = 0
    for _, rows in as_trials(data).groupby("participant"):
        Q, logs = {f"arm{arm}": 0.25 for arm in range(1, 5)}, 0
        for row in rows.itertuples():
            [other] = set(row.options.split("|")) - {row.choice}
            logs += np.log(expit(exponent * (Q[row.choice] - Q[other])))
            Q[row.choice] = Q[row.choice] + rate * (row.reward - Q[row.choice])
        total -= logsumexp(logs + prior) - logsumexp(prior)
    return total


def timed(function):
    result, times = function(), []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return result, np.median(times)


def compared(python, people):
    line = [python, Path(__file__).with_name("fitting_cpm.py"), str(people)]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    theirs = json.loads(subprocess.check_output(line, env=one_core).splitlines()[-1])
    data = pd.DataFrame(theirs["data"])
    trials, size = as_trials(data), f"{people} people, {len(data):,} choices"
    peer = f"cpm-toolbox {'with' if theirs['numba'] else 'without'} Numba"

    own, seconds = timed(lambda: fit_individuals(trials, SPEC))
    yield Speed(f"Each person's own fit, {size}", seconds, f"{peer}, two starts", theirs["alone"])
    behind = own["nll"] - theirs["nll"]
    yield Finding(
        "Their summed negative log-likelihood",
        f"{own['nll'].sum():.2f}; cpm's {sum(theirs['nll']):.2f}. For one person, ours is from "
        f"{behind.min():+.3f} to {behind.max():+.3f} beside cpm's",
    )
    fit, seconds = timed(lambda: fit_learner(trials, SPEC, heldout=False))
    yield Speed(f"A population, {size}", seconds, f"{peer}, three EM rounds", theirs["together"])
    result = f"{fit.marginal_nll:.2f}; cpm's {marginal_nll(data, theirs['population']):.2f}"
    yield Finding("Its negative log marginal likelihood", result)


def run(quick):
    python = os.environ.get("CUELAB_CPM_PYTHON", sys.executable)
    if subprocess.call(
        [python, "-c", "from importlib.util import find_spec as f; exit(not f('cpm'))"]
    ):
        yield Finding("Beside cpm-toolbox", "not measured: it is not installed")
        return
    for people in [10] if quick else [10, 200]:
        yield from compared(python, people)

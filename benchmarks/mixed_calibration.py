"""How often a true-null condition effect is rejected, and how often 95% intervals cover."""

from functools import partial

import numpy as np
from harness import Finding
from mixed_data import EXPERIMENT_1, EXPERIMENT_2, experiment_1, experiment_2

from cuelab.analysis.mixed.fitting import assume_model
from cuelab.analysis.parallel.runner import run_many


def blocking(people):
    """Table 3 of Nixon (2020) without its condition terms. The variances are assumed."""
    data = experiment_1(np.random.default_rng(0), people, trials=96)
    truth = {"(Intercept)": -0.13, "sizeoriginal": 1.35, "cuetone": 1.12}
    truth["sizeoriginal:cuetone"] = -0.71
    for rest in ("", ":sizeoriginal", ":cuetone", ":sizeoriginal:cuetone"):
        truth["conditionpretrained" + rest] = 0
    sds = {"participant": [1.0, 0.5], "item": 0.3}
    return assume_model(EXPERIMENT_1, data, truth, sds, {"participant": -0.4})


def order(people, frequent=2.9):
    """Table 4 without its order terms. The variances are assumed."""
    data = experiment_2(np.random.default_rng(0), people)
    truth = {"(Intercept)": 1.04, "frequencyb-high": frequent}
    truth |= {"ordernon-discriminative": 0, "ordernon-discriminative:frequencyb-high": 0}
    return assume_model(EXPERIMENT_2, data, truth, {"participant:frequency": 1.5, "item": 0.3})


def one_study(model, rng):
    fit = model.refit(model.simulate(rng))
    covered = np.abs(fit.params - model.params) < 1.959964 * fit.bse
    return [fit.converged, fit.separated, *covered]


def run(quick):
    runs = 40 if quick else 2000
    for name, model in {
        "Experiment 1, 179 people": blocking(179),
        "Experiment 2, 93 people": order(93),
        "Experiment 1, 24 people": blocking(24),
        "Experiment 2, 20 people, frequent words at 99.6%": order(20, frequent=4.5),
        "Experiment 2, 10 people, frequent words at 99.6%": order(10, frequent=4.5),
    }.items():
        studies = np.array(run_many(partial(one_study, model), runs, 0, label=name))
        converged, separated = studies[:, 0], studies[:, 1]
        coverage = studies[converged, 2:].mean(axis=0)
        # The condition effect is the second coefficient. It is 0, so a miss is a rejection.
        yield Finding(
            f"Mixed-model calibration: {name}, {runs:,} simulated studies",
            f"null condition effect rejected in {1 - coverage[1]:.1%}; intervals cover "
            f"{coverage.min():.1%} to {coverage.max():.1%}; {separated.mean():.0%} separated; "
            f"{(~converged).sum()} failed",
        )

"""Replay and fitting: speed beside pyndl and a plain Python fit, and recovery of populations."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import Finding, Speed, seconds
from scipy.optimize import minimize
from scipy.special import logit

from cuelab.analysis.fitting.fit import fit_learner
from cuelab.analysis.fitting.replaying import replay
from cuelab.analysis.fitting.spec import LearnerSpec
from cuelab.experiments.design.simulation import simulate
from cuelab.model.corpus.rule import corpus_learners
from cuelab.tables.trials import read_trials

RULES = corpus_learners()
MEDIANS = {"rate": 0.03, "exponent": 3.3, "lapse": 0.07}
SPREAD = 0.5


def sessions(trials):
    """Each person's trials as Python lists, made before any peer's clock starts."""
    return [
        [
            ([*filter(None, t.cues.split("+")), "background"], t.options.split("|"), t)
            for t in rows.itertuples()
        ]
        for _, rows in trials.groupby("participant", sort=False)
    ]


def pyndl_replay(people, rate):
    """pyndl has no replay, so it learns one event at a time. Returns each target's activation."""
    from pyndl import ndl

    activations = []
    for trials in people:
        weights = ndl.WeightDict()
        for cues, _, trial in trials:
            activations.append(sum(weights[trial.target][cue] for cue in cues))
            if trial.learn:
                event = cues, [trial.outcomes]
                weights = ndl.dict_ndl([event], 1.0, (rate, rate), weights=weights, inplace=True)
    return activations


def plain_nll(values, people):
    """The loop that a lab would write for the blocking paradigm."""
    rate, exponent, lapse = map(float, values)
    nll = 0.0
    for trials in people:
        weights = defaultdict(float)
        for cues, options, trial in trials:
            activation = {o: sum(weights[cue, o] for cue in cues) for o in options}
            strength = {o: max(a, 0) ** exponent for o, a in activation.items()}
            total = sum(strength.values())
            share = strength[trial.choice] / total if total else 0.5
            nll -= np.log(lapse / 2 + (1 - lapse) * share)
            for option in options if trial.learn else ():
                for cue in cues:
                    weights[cue, option] += rate * ((option == trial.outcomes) - activation[option])
    return nll


def speeds(n):
    trials = simulate("blocking", n, spread=SPREAD, **MEDIANS)
    people, size = sessions(trials), f"{n} people by 256 trials"
    ours = replay(trials, rate=0.03, activations=True)["activation"]
    start = time.perf_counter()
    theirs = pyndl_replay(people, 0.03)
    elapsed = time.perf_counter() - start
    yield Speed(
        f"Replay, {size}", seconds(lambda: replay(trials)), "pyndl, event by event", elapsed
    )
    yield Finding("Replay against pyndl", f"largest difference {np.abs(ours - theirs).max():.0e}")

    fit = fit_learner(trials)
    bounds = [(0.0001, 0.6), (0.2, 10), (0.001, 0.99)]
    start = time.perf_counter()
    plain = minimize(plain_nll, [0.1, 1, 0.1], (people,), "Nelder-Mead", bounds=bounds)
    elapsed = time.perf_counter() - start
    pooled = seconds(lambda: fit_learner(trials, population=False, heldout=False))
    yield Speed(f"Pooled fit, {size}", pooled, "Python loop, one Nelder-Mead run", elapsed)
    yield Finding("Pooled negative log-likelihood", f"{fit.nll:.2f}; the loop's {plain.fun:.2f}")
    yield Speed(
        f"Pooled, held-out and population fit, {size}", seconds(lambda: fit_learner(trials))
    )
    salient = LearnerSpec(salience=["tone", "vot"])
    yield Speed("The same with two saliences", seconds(lambda: fit_learner(trials, salient), 1))
    many = simulate("blocking", 10 * n, spread=SPREAD, **MEDIANS)
    yield Speed(f"The same without them, {10 * n:,} people", seconds(lambda: fit_learner(many), 1))
    rng = np.random.default_rng(0)
    yield Speed(f"Draw a cohort, {size}", seconds(lambda: fit.draw_choices(rng), 21))


def recovery(paradigm, n, studies):
    truth = np.array(
        [np.log(MEDIANS["rate"]), np.log(MEDIANS["exponent"]), logit(MEDIANS["lapse"])]
    )
    found = [
        fit_learner(simulate(paradigm, n, seed=seed, spread=SPREAD, **MEDIANS), heldout=False)
        for seed in range(studies)
    ]
    mean, sd, se = np.transpose([f.population[["mean", "sd", "mean_se"]] for f in found])
    for i, name in enumerate(MEDIANS):
        yield Finding(
            f"Population {name}, {studies} simulated {paradigm} studies of {n}",
            f"mean {mean[i].mean():.2f} ± {mean[i].std():.2f} (true {truth[i]:.2f}), "
            f"SD {sd[i].mean():.2f} ± {sd[i].std():.2f} (true {SPREAD}), "
            f"the mean's interval covers in {np.mean(abs(mean[i] - truth[i]) < 1.96 * se[i]):.0%}",
        )


def human(path):
    trials = read_trials(path)
    for learner in RULES:
        fit = fit_learner(trials, learner, population=False)
        values = ", ".join(f"{name} {value:.3f}" for name, value in fit.parameters.items())
        result = f"nll {fit.nll:.1f}, held out {fit.heldout_nll:.1f}, {values}"
        yield Finding(f"Human blocking data, {learner}", result)
    task = "Four learners on the human blocking data"
    yield Speed(task, seconds(lambda: [fit_learner(trials, learner) for learner in RULES], 1))
    command = [sys.executable, "-c", "from cuelab.cli.main import main; main()", "fit", str(path)]
    elapsed = seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    yield Speed(f"{task}, by `cuelab fit`", elapsed)


def run(quick):
    yield from speeds(8 if quick else 179)
    yield from recovery("order", 93, 3 if quick else 60)
    yield from recovery("blocking", 20 if quick else 179, 3 if quick else 30)
    if folder := os.environ.get("CUELAB_REFERENCE_DATA"):
        yield from human(Path(folder) / "kamin_blocking.csv")

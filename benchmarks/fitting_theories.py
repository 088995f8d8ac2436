"""Every learner at once: speed, and checks of the search and the integral for many parameters."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Finding, Speed, command
from scipy.optimize import differential_evolution
from scipy.special import logsumexp

from cuelab.analysis import fit_learner, fit_learners
from cuelab.analysis.fitting.fit import scored_responses
from cuelab.experiments import read_trials, simulate

SPREAD = 0.5
MEDIANS = {
    "kalman": {"prior": 0.05, "diffusion": 0.002, "exponent": 2.5, "lapse": 0.07},
    "pearce-kaye-hall": {
        "betaE": 0.06,
        "betaI": 0.05,
        "gamma": 0.2,
        "exponent": 2.5,
        "lapse": 0.07,
    },
}
RUGGED = "mackintosh", "pearce-kaye-hall", "le-pelley", "exit"
HUMAN = "inverse_base_rate", "kamin_blocking", "relearning_ratings", "bandit"


def speeds(n):
    fit_learners(simulate("blocking", 2), "all", population=False)  # Compiles every learner.
    for people in n, 2 * n:
        with TemporaryDirectory() as folder:
            simulate("blocking", people, out=Path(folder, "logs"))
            line = "fit", Path(folder, "logs"), "--learner", "all"
            task = f"`fit --learner all`, {people} people by 256 trials"
            yield Speed(f"{task}, `--pooled`", command(*line, "--pooled")[0])
            yield Speed(f"{task}, with populations", command(*line)[0])


def plain_monte_carlo(trials, fit, draws):
    """Each person's log marginal likelihood, from draws of the fitted population alone."""
    likelihood, rng = scored_responses(trials, fit.spec).likelihood, np.random.default_rng(0)
    people, logs = len(likelihood.counts), []
    rows = list(fit.population.itertuples())
    for _ in range(draws):
        point = {
            row.parameter: rng.normal(row.mean, row.sd, people).clip(
                *likelihood.bounds[row.parameter]
            )
            for row in rows
        }
        logs.append(-likelihood.nll(point))
    return logsumexp(logs, axis=0, b=1 / draws)


def populations(n, studies, draws):
    for learner, medians in MEDIANS.items():
        errors, sds = [], []
        for seed in range(studies):
            trials = simulate("blocking", n, seed=seed, learner=learner, spread=SPREAD, **medians)
            fit = fit_learner(trials, learner, heldout=False)
            found = fit.population.set_index("parameter").loc[list(medians)]
            errors.append(
                found["mean"] - [fit.spec.parameter(k).link(x) for k, x in medians.items()]
            )
            sds.append(found["sd"])
        each = zip(medians, np.mean(errors, 0), np.std(errors, 0), np.mean(sds, 0), strict=True)
        yield Finding(
            f"{learner}, {studies} simulated studies of {n}: error of the mean (SD, true {SPREAD})",
            "; ".join(
                f"{name} {bias:+.2f} ± {noise:.2f} ({sd:.2f})" for name, bias, noise, sd in each
            ),
        )
        plain = -plain_monte_carlo(trials, fit, draws).sum()
        result = f"{fit.marginal_nll:.1f}; by {draws:,} plain draws, {plain:.1f}"
        yield Finding("The last one's negative log marginal likelihood", result)


def evolved(trials, learner):
    """The best of differential evolution on everyone, with more points than a fit allows itself."""
    likelihood = scored_responses(trials, learner).likelihood
    return differential_evolution(
        lambda x: -likelihood.logs(dict(zip(likelihood.free, x, strict=True))).sum(),
        list(likelihood.bounds.values()),
        popsize=8,
        maxiter=70,
        recombination=0.9,
        tol=2e-5,
        polish=False,
        rng=0,
    ).fun


def human(path):
    trials = read_trials(path)
    if "excluded" in trials:
        trials = trials[trials["excluded"].fillna("") == ""]
    fits = fit_learners(trials, "all", population=False)
    ranks = ", ".join(f"{r.learner} {r.heldout_nll:.1f}" for r in fits.ranking.itertuples())
    yield Finding(f"{path.stem}, held out", ranks)
    nll = fits.learners.set_index("learner")["nll"]
    for learner in RUGGED if path.stem == HUMAN[0] else ():
        result = f"{nll[learner]:.1f}; by differential evolution, {evolved(trials, learner):.1f}"
        yield Finding(f"{path.stem}, {learner}", result)


def run(quick):
    yield from speeds(4 if quick else 179)
    yield from populations(*((12, 1, 500) if quick else (80, 5, 5000)))
    if not quick and (folder := os.environ.get("CUELAB_REFERENCE_DATA")):
        for name in HUMAN:
            yield from human(Path(folder, f"{name}.csv"))

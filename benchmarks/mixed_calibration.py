"""How often tests reject a true null, how often intervals cover, and what that costs in power."""

from functools import partial

import numpy as np
from harness import Finding
from mixed_cases import cases

from cuelab.analysis import fit_mixed, likelihood_ratio
from cuelab.analysis.parallel.runner import run_many


def one_study(case, model, rng):
    """Both p-values, and whether each tested contrast's interval and Wald's hold the truth."""
    fit = model.refit(model.simulate(rng))
    rows, truth = case.rows(fit.names), case.rows(model.names) @ model.params
    joint, each = fit.joint_test(rows), fit.test(rows)
    covered = (each.low < truth) & (truth < each.high)
    by_wald = np.abs(each.estimate - truth) < 1.959964 * each.se
    return joint.p, joint.p_wald, covered.mean(), by_wald.mean()


def studies(case, share, runs, seed):
    """Those of `runs` studies that have a test, with this share of the case's effect."""
    task = partial(one_study, case, case.model(share))
    results = np.array(run_many(task, runs, seed, label=case.name))
    return results[~np.isnan(results[:, 0])]


def default_test(case, runs, seed):
    null, real = studies(case, 0, runs, seed), studies(case, 1, runs // 4, seed + 1)
    size, power = (null[:, :2] < 0.05).mean(axis=0), (real[:, :2] < 0.05).mean(axis=0)
    # Each test at the level where it truly rejects 5% of these null studies.
    fair = (real[:, :2] < np.quantile(null[:, :2], 0.05, axis=0)).mean(axis=0)
    cover = real[:, 2:].mean(axis=0)
    return Finding(
        f"{case.family}: {case.name}",
        f"null rejected in {size[0]:.1%} of {len(null):,} (Wald {size[1]:.1%}); intervals cover a "
        f"real effect in {cover[0]:.1%} of {len(real):,} ({cover[1]:.1%}); power {power[0]:.0%} "
        f"({power[1]:.0%}), at equal size {fair[0]:.0%} ({fair[1]:.0%})",
    )


def one_bootstrap(model, refits, rng):
    """Whether the intervals of the last coefficient and of the first SD hold the truth."""
    table = model.refit(model.simulate(rng)).bootstrap(refits, int(rng.integers(2**31)))
    ends = table.iloc[len(model.names) - 1 :][:2]
    truth = np.array([model.params.iloc[-1], model.variances()["sd"][0]])
    return (ends["low"] <= truth).to_numpy() & (truth <= ends["high"]).to_numpy()


def bootstrap(case, runs, refits):
    task = partial(one_bootstrap, case.model(1), refits)
    effect, sd = np.mean(run_many(task, runs, 8000, label="Bootstraps"), axis=0)
    return Finding(
        f"bootstrap, {case.family}: {case.name}, {runs} studies of {refits} refits",
        f"intervals cover the effect in {effect:.1%}, and the SD in {sd:.1%}",
    )


def one_comparison(models, rng):
    response = models[0].simulate(rng)
    test = likelihood_ratio(*(model.refit(response) for model in models))
    return test[["p", "p_chi2"]].iloc[1].to_numpy()


def comparison(case, runs):
    """An effect between items and its random slope, added together."""
    data = case.data.assign(y=case.model(0).simulate(0))
    formulas = "y ~ (1|person) + (1|item)", "y ~ kind + (kind|person) + (1|item)"
    task = partial(one_comparison, [fit_mixed(formula, data) for formula in formulas])
    ours, theirs = (np.array(run_many(task, runs, 8001, label="Comparisons")) < 0.05).mean(axis=0)
    return Finding(
        f"likelihood_ratio of an effect with its slope, {case.name}, {runs:,} studies",
        f"null rejected in {ours:.1%} (chi-squared {theirs:.1%})",
    )


def run(quick):
    runs, every = 20 if quick else 2000, list(cases())
    for number, case in enumerate(every):
        yield default_test(case, runs, 7000 + 2 * number)
    yield comparison(every[1], runs // 2)
    yield bootstrap(every[0], runs // 10, 100)

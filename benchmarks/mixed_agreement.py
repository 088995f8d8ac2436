"""Agreement with lme4, lmerTest and ordinal on generated models, and on lme4's own data."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
from harness import Finding
from mixed_data import effects, fit_in_r, names
from scipy.special import expit

from cuelab.analysis import fit_mixed, glmer
from cuelab.model.errors import InputError

FORMULAS = [
    "y ~ x + (1|g)",
    "y ~ a*x + (1|g) + (1|h)",
    "y ~ a + x + (1+x|g)",
    "y ~ x + (0+x|g) + (1|h)",
    "y ~ a + x + (1+x||g)",
    "y ~ a*b + (1+a|g) + (1|h)",
    "y ~ a*b + (1|g:a) + (1|h)",
    "y ~ f + (1|school/g)",
    "y ~ x + (1|g) + (1|h) + (1|k)",
    "y ~ f + (1+f|g)",
    "y ~ a + (1+a|g) + (1+a|h)",
    "y ~ 0 + f + (0+a|g)",
    "cbind(hits, misses) ~ a + x + (1|g) + (1|h)",
    "y ~ a*x + (1+a*x|g)",
]
# Counts are for glmer alone. clmm needs an intercept; R's cannot read ||, and takes minutes over
# the last formula.
LINEAR = [formula for formula in FORMULAS if "cbind" not in formula]
ORDINAL = [formula for formula in LINEAR[:-1] if "~ 0" not in formula and "||" not in formula]
# It is slow over correlated slopes too, so the others come twice as often.
ORDINAL += [formula for formula in ORDINAL if "(1+" not in formula]
REAL = {
    "cbpp": "cbind(incidence, size - incidence) ~ period + (1|herd)",
    "VerbAgg": "r2 ~ Anger + Gender + btype + situ + (1|id) + (1|item)",
}


def predictors(rng, sizes=(8, 15, 30, 60), each=(6, 12, 24), items=(5, 12, 30)):
    """A table and a linear predictor of random size, imbalance and variances, a third of them 0."""
    groups, items = rng.choice(sizes), rng.choice(items)
    rows = groups * rng.choice(each)
    g = rng.choice(groups, rows, p=rng.dirichlet(np.full(groups, rng.choice([1, 50]))))
    h, k, f = (rng.integers(0, levels, rows) for levels in (items, 6, 3))
    a, b, x = rng.random(rows) < rng.choice([0.25, 0.5]), g % 2, rng.normal(size=rows)
    table = pd.DataFrame({"x": x * rng.choice([1, 3]) + rng.choice([0, 2])})
    for name, codes in {"g": g, "h": h, "k": k, "f": f, "a": 1 * a, "b": b}.items():
        table[name] = names(name, codes)
    table["school"] = names("s", g % 5)
    eta = rng.choice([-1, 0, 1, 2.5]) + rng.normal(0, 0.5, 4) @ np.array([a, b, x, f == 1])
    for column, group in [(1, g), (x / 2, g), (a, g), (1, h), (a / 2, h), (0.5, k), (1, g % 5)]:
        eta += column * effects(rng, group, rng.choice([0, 0, 0.3, 0.6, 1, 1.8]))
    return table, eta


def choices(number):
    rng = np.random.default_rng(number)
    table, eta = predictors(rng)
    totals = rng.integers(1, 12, len(eta))
    hits = rng.binomial(totals, expit(eta))
    table = table.assign(y=rng.binomial(1, expit(eta)), hits=hits, misses=totals - hits)
    return FORMULAS[number % len(FORMULAS)], table


def measures(number):
    """In units from hundredths to hundreds, and with little or much noise."""
    rng = np.random.default_rng([1, number])
    table, eta = predictors(rng)
    y = rng.normal(eta, rng.choice([0.2, 1, 3])) * rng.choice([0.01, 1, 300])
    return LINEAR[number % len(LINEAR)], table.assign(y=y)


def ratings(number):
    """From 2 to 7 categories of uneven width, some perhaps unused. R needs the tables small."""
    rng = np.random.default_rng([2, number])
    table, eta = predictors(rng, [8, 12], [8, 12], [5, 8])
    thresholds = np.sort(rng.normal(np.median(eta), 2, rng.choice([1, 2, 3, 4, 6])))
    y = 1 + np.searchsorted(thresholds, rng.logistic(eta))
    return ORDINAL[number % len(ORDINAL)], table.assign(y=y)


# Each peer's family, estimator, models and their number.
PEERS = {
    "lme4": ("binomial", "auto", choices, 238),
    "lme4 tight": ("binomial", "auto", choices, 238),
    "lmerTest": ("gaussian", "reml", measures, 130),
    "lmerTest ML": ("gaussian", "ml", measures, 52),
    "ordinal": ("ordinal", "auto", ratings, 126),
}


def differences(fit, theirs):
    """Our log-likelihood less R's, and the worst gaps: in estimates as shares of an SE, in SEs and
    in any degrees of freedom as shares of R's.
    """
    assert list(fit.params.index) == theirs["terms"]
    ours, se = fit.coefficients(), np.array(theirs["se"], dtype=float)
    return {
        "gain": fit.llf - theirs["llf"],
        "estimate": np.max(np.abs(ours["estimate"].to_numpy() - theirs["estimates"]) / se),
        "se": np.max(np.abs(ours["se"].to_numpy() / se - 1)),
        "df": np.max(np.abs(ours["df"].to_numpy() / theirs["df"] - 1)) if theirs["df"] else np.nan,
    }


def compare(package, quick=False):
    """A row for each model where maximum likelihood exists and R gave a result."""
    family, estimator, generate, models = PEERS[package]
    jobs, rows = [generate(number) for number in range(3 if quick else models)], {}
    for number, theirs in enumerate(fit_in_r([(package, *job) for job in jobs], keep=True)):
        try:
            fit = fit_mixed(*jobs[number], family, estimator=estimator)
        except InputError:
            assert not theirs or family == "binomial", f"only {package} fits model {number}"
            continue
        if theirs and not fit.separated:
            clean = theirs["clean"] and None not in theirs["se"]
            rows[number] = {"converged": fit.converged, "clean": clean} | differences(fit, theirs)
    return pd.DataFrame.from_dict(rows, orient="index")


def within(found):
    labels = {
        "estimate": "estimates within 1% of an SE",
        "se": "SEs within 1%",
        "df": "df within 1%",
    }
    return "; ".join(
        f"{label} in {(found[name] < 0.01).sum()} (worst {found[name].max():.1%})"
        for name, label in labels.items()
        if found[name].notna().any()
    )


def lme4_data(name):
    code = f"write.csv(lme4::{name}, row.names = FALSE)"
    text = subprocess.run(["Rscript", "-e", code], capture_output=True, check=True).stdout
    table = pd.read_csv(io.BytesIO(text))
    return table.assign(period=names("p", table["period"])) if "period" in table else table


def run(quick):
    if not shutil.which("Rscript"):
        return
    for package in PEERS:
        found = compare(package, quick)
        yield Finding(
            f"Log-likelihood against {package}, {len(found)} generated mixed models",
            f"worse by over 0.001 in {(~(found.gain >= -1e-3)).sum()} (lowest "
            f"{found.gain.min():+.1e}); better by over 0.001 in {(found.gain > 1e-3).sum()}; "
            f"{(~found.converged).sum()} reported as failed",
        )
        yield Finding(f"Estimates against {package}, all of those", within(found))
        clean = found[found.clean]
        yield Finding(
            f"Estimates against {package}, the {len(clean)} of those where it gives no warning",
            within(clean),
        )
    for name in ["cbpp"] if quick else REAL:
        job = REAL[name], lme4_data(name)
        for package in ("lme4", "lme4 tight"):
            gaps = differences(glmer(*job), *fit_in_r([(package, *job)]))
            yield Finding(
                f"{name} against {package}",
                f"log-likelihood {gaps['gain']:+.1e}; estimates within {gaps['estimate']:.2%} of "
                f"an SE; SEs within {gaps['se']:.2%}",
            )

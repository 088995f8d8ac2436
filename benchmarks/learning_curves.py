"""Learning curves against the paper's method and TEfits, and the adaptive-memory filter."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Finding, Speed, seconds
from scipy.optimize import minimize
from scipy.special import ndtr

from cuelab.analysis.curves.comparison import compare, fits_table
from cuelab.analysis.curves.fitting import Problem
from cuelab.analysis.curves.inference import robust_regression, transfer_tests
from cuelab.analysis.curves.likelihood import ACCURACY, CURVES, D_PRIME, MEASURES, RESPONSE
from cuelab.analysis.curves.records import split_records
from cuelab.analysis.report.curves.building import fit_curves
from cuelab.model.adaptive_memory import track_series

# Negative log-likelihoods from TEfits 0.80 on its own data set, for participants s1 to s4.
TEFITS = {
    "exponential": (143.9344, 136.3922, 128.7595, 113.5238),
    "power": (144.0616, 136.5613, 128.9511, 113.0727),
    "weibull": (143.7012, 136.1849, 128.7294, 113.0631),
}
SHAPES = {
    "exponential": lambda u, rate, extra: 2 ** (-u / 2**rate),
    "double-exponential": lambda u, rate, extra: (2 ** (-u / 2**rate) + 2 ** (-u / 2**extra)) / 2,
    "weibull": lambda u, rate, extra: 2 ** -((u / 2**rate) ** 2**extra),
    "power": lambda u, rate, extra: (u + 1) ** (-2 / rate),
    "power4": lambda u, rate, extra: ((u + 1 + extra) / (1 + extra)) ** (-2 / rate),
}
STRENGTHS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)


def run(quick):
    yield from against_tefits()
    yield from against_random_starts(*((20, 8) if quick else (200, 25)))
    yield from whole_studies(4 if quick else 82)
    yield from smoothing_bias(20 if quick else 200)
    yield from false_positives(10 if quick else 200)
    yield from filter_speed()


def against_tefits():
    file = Path(os.environ.get("CUELAB_REFERENCE_DATA", "")) / "anstrain.csv"
    if not file.is_file():
        return
    data = pd.read_csv(file)
    records = split_records(data[["subID"]], data["trialNum"], data["acc"], ACCURACY)
    gaps, times = [], []
    for curve, references in TEFITS.items():
        for record, reference in zip(records, references, strict=True):

            def fit(record=record, curve=curve):
                return Problem.of(record).fit(CURVES.index(curve))

            gaps.append(fit().nll - reference)
            times.append(seconds(fit, 5))
    yield Speed("One curve on anstrain, 250 trials (median)", statistics.median(times))
    yield Finding(
        "anstrain: negative log-likelihood less TEfits', 12 fits",
        f"{min(gaps):+.4f} to {max(gaps):+.4f}",
    )


def expectation(values, curve, measure, phase, u, stimulus):
    """The formulas in plain NumPy, with no code from cuelab."""

    def by_phase(name):
        return np.where(phase, values.get(f"generalisation_{name}", 0), values[name])

    extra = by_phase("rate2") if "rate2" in values else values.get("shape", values.get("prior"))
    left = SHAPES[curve](u, by_phase("rate"), extra)
    level = values["asymptote"] + (by_phase("start") - values["asymptote"]) * left
    if measure != "threshold":
        return level
    return 0.5 + 0.495 * (1 - 2.0204 ** -((stimulus / level) ** values["slope"]))


def bounds_of(curve, measure, phases, length, trials):
    low, high = (2, np.log2(2 * length)) if "power" in curve else (1.598, np.log2((length - 1) / 2))
    rate = (low, min(high, np.log(5 * length)))
    level = {"accuracy": (1e-6, 1 - 1e-6), "threshold": (5e-5, 1), "d-prime": (0, 5)}
    bounds = dict.fromkeys(("asymptote", "start"), level.get(measure, (-3, 4))) | {"rate": rate}
    bounds |= {"rate2": rate} if curve == "double-exponential" else {}
    if phases == 2:
        bounds |= {f"generalisation_{name}": bounds[name] for name in list(bounds)[1:]}
    bounds |= {"weibull": {"shape": (-2, 2)}, "power4": {"prior": (0, trials / 2)}}.get(curve, {})
    return bounds | ({"slope": (0.1, 10)} if measure == "threshold" else {})


def generated(number, rng):
    """A record from each curve and measure in turn. One in three has a generalisation phase."""
    curve, measure = CURVES[number % 5], MEASURES[number // 5 % 4]
    trials, phases = rng.choice([60, 240, 400]), 1 + (number % 3 == 0)
    length = trials if phases == 1 else trials * 3 // 4
    phase, u = np.divmod(np.arange(trials), length)
    bounds = bounds_of(curve, measure, phases, length, trials)
    level = (0.03, 0.45) if measure == "threshold" else (0.5, 1)
    usual = dict.fromkeys(("asymptote", "start", "generalisation_start"), level) | {"slope": (1, 4)}
    truth = {name: rng.uniform(*usual.get(name, limits)) for name, limits in bounds.items()}
    stimulus = rng.permutation(np.resize((0, 1) if measure == "d-prime" else STRENGTHS, trials))
    design = (curve, measure, phase, u, stimulus)
    mean = expectation(truth, *design)
    response = rng.normal(mean, 0.2) if measure == "continuous" else rng.random(trials) < mean
    keys = pd.DataFrame({"participant": ["simulated"] * trials})
    record = split_records(keys, u, response, MEASURES.index(measure), stimulus, phase)[0]
    return record, design, bounds


def random_starts(response, design, bounds, starts, rng):
    """The paper's method. A sine keeps parameters within bounds, and lets them reach one."""
    low, high = np.array(list(bounds.values())).T

    def nll(angles):
        values = dict(zip(bounds, low + (high - low) * np.sin(angles) ** 2, strict=True))
        mean = expectation(values, *design)
        if design[1] in ("accuracy", "threshold"):
            return -np.log(np.where(response, mean, 1 - mean)).sum()
        return len(mean) / 2 * (np.log(2 * np.pi * np.mean((response - mean) ** 2)) + 1)

    angles = np.arcsin(np.sqrt(rng.random((starts, len(bounds)))))
    return min(minimize(nll, x, method="BFGS", options={"gtol": 1e-3}).fun for x in angles)


def against_random_starts(records, starts):
    gaps, ours, theirs = [], 0.0, 0.0
    for number in range(records):
        rng = np.random.default_rng(number)
        record, design, bounds = generated(number, rng)
        curve = CURVES.index(design[0])
        fit = Problem.of(record).fit(curve)
        ours += seconds(lambda record=record, curve=curve: Problem.of(record).fit(curve), 1)
        smoothed = record.measure == D_PRIME
        response = fit.problem.points[:, RESPONSE] if smoothed else record.response
        start = time.perf_counter()
        gaps.append(fit.nll - random_starts(response, design, bounds, starts, rng))
        theirs += time.perf_counter() - start
    peer = f"SciPy's BFGS from {starts} random starts (the paper used 2,000)"
    yield Speed(f"{records} generated records, one curve each", ours, peer, theirs)
    gaps = np.array(gaps)
    yield Finding(
        f"Optimum against BFGS from {starts} random starts, to 0.01",
        f"as good or better on {(gaps <= 0.01).sum()} of {records} records, better on "
        f"{(gaps < -0.01).sum()}; largest shortfall {max(gaps.max(), 0):.3f}",
    )


def study(people, rng):
    """Exponential learners on 1,200 + 400 trials, who begin generalisation as they did training."""
    rows = np.arange(people * 1600)
    person, trial = np.divmod(rows, 1600)
    left = 2 ** -(trial % 1200 / 2 ** rng.uniform(5, 7.5, people)[person])
    strength = rng.choice(STRENGTHS, len(rows))
    seen = 0.5 + 0.495 * (1 - 2.0204 ** -((strength / (0.08 + 0.3 * left)) ** 2))
    return pd.DataFrame(
        {"participant": person, "trial": trial + 1, "strength": strength, "simulated": 1}
        | {"signal": rng.integers(0, 2, len(rows)), "seen": 1 * (rng.random(len(rows)) < seen)}
        | {"correct": 1 * (rng.random(len(rows)) < ndtr((2.2 - 1.9 * left) / 2))}
    )


def records_of(table, measure):
    keys, later = table[["participant"]], table["trial"] > 1200
    return split_records(keys, table["trial"], table["correct"], measure, table["signal"], later)


def whole_studies(people):
    table = study(people, np.random.default_rng(0))
    for measure, options in {
        "d′": {"response": "correct", "signal": "signal"},
        "threshold": {"response": "seen", "stimulus": "strength"},
    }.items():
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            fit_curves(table, generalisation="trial > 1200", out=out, **options)
            task = f"{people} people, 1,600 trials, five curves of {measure}, with the report"
            yield Speed(task, time.perf_counter() - start)


def smoothing_bias(people):
    records = records_of(study(people, np.random.default_rng(1)), D_PRIME)
    fits = fits_table([compare(record) for record in records])
    for column in ("weight", "adjusted_weight"):
        best = fits.loc[fits.groupby("participant")[column].idxmax(), "curve"]
        yield Finding(
            f"By-trial d′ of {people} exponential learners: best curve by {column}",
            f"exponential {(best == 'exponential').mean():.0%}, "
            f"Weibull {(best == 'weibull').mean():.0%}",
        )


def false_positives(studies):
    rng, found, differs = np.random.default_rng(2), [], []
    for _ in range(studies):
        records = records_of(study(20, rng), ACCURACY)
        fits = pd.DataFrame([Problem.of(record).fit(0).parameters for record in records])
        tests = transfer_tests(fits, pd.Series("all", fits.index), True, rng)
        found.append(tests["verdict"] == "found")
        (effect,) = robust_regression(fits["rate"].to_numpy(), np.arange(20) % 2, [], rng)
        differs.append(effect["p"] < 0.05)
    transfer, rate = np.mean(found, axis=0)
    yield Finding(
        f"False positives at 5%, {studies} studies of 20 people with no effect",
        f"immediate transfer {transfer:.1%}, learning to learn {rate:.1%}, "
        f"group difference in rate {np.mean(differs):.1%}",
    )


def filter_speed():
    rng = np.random.default_rng(0)
    track_series([0.0], 1)
    for period in (20, 20_000):
        samples = np.abs(np.arange(10**6) % (2 * period) - period) + rng.normal(size=10**6)
        took = seconds(lambda samples=samples: track_series(samples, 1))
        yield Speed(f"Adaptive memory, a million samples that turn every {period:,}", took)

"""Formula to tests, against glmm and R's packages; the command; refits; a million rows."""

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import mixed_data as simulated
import numpy as np
from harness import Finding, Speed, command, seconds
from mixed_data import EXPERIMENT_1, EXPERIMENT_2, RATINGS, TIMES, crossed, fit_in_r

from cuelab.analysis import fit_mixed, glmer

WIDE = "y ~ a + (1|participant) + (1|item)"
SLOPES = "y ~ a*b + (1+a|participant) + (1+a|item)"
MAXIMAL = "y ~ a + b + ab + (1+a+b+ab|participant) + (1+a+b+ab|item)"
INTERCEPTS = RATINGS.replace("1+role", "1")
PATIENCE = 90  # seconds for glmm
GLMM_SCRIPT = """import sys, glmm, pandas
print(glmm.fit(pandas.read_csv(sys.argv[1]), sys.argv[2], sys.argv[3]).summary())"""


def time_glmm(formula, table, family):
    import glmm

    start = time.perf_counter()
    fit = glmm.fit(table, formula, family)
    first = time.perf_counter() - start
    again = partial(glmm.fit, table, formula, family)
    return first if first > 1 else seconds(again, 7), fit.loglik


def against_glmm(task, table, ours, fit):
    """glmm runs in a process of its own, so that it can be stopped."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            job = pool.apply_async(time_glmm, (fit.formula, table, fit.family.name))
            theirs, llf = job.get(PATIENCE)
        except multiprocessing.TimeoutError:
            return Speed(task, ours, "glmm (stopped unfinished)", PATIENCE)
    assert fit.llf > llf - 1e-3, f"{task}: {fit.llf} against glmm's {llf}"
    return Speed(task, ours, "glmm", theirs)


def seconds_in_r(package, formula, table):
    """R takes minutes over all these, so each is timed once and its answer is kept."""
    return fit_in_r([(package, formula, table)], timed=True, keep=True)[0]["seconds"]


def choices(quick):
    """Each case's name, formula, table, and peers in R."""
    rng, both = np.random.default_rng(1), ["glmmTMB", "lme4"]
    yield "Experiment 1, 179 x 128", EXPERIMENT_1, simulated.experiment_1(rng), both
    yield "Experiment 2, 93 x 48", EXPERIMENT_2, simulated.experiment_2(rng), both
    if not quick:
        maximal = crossed(rng, 60, 48, 48, [1, 0.6, 0.5, 0.5]).eval("ab = a * b")
        yield "Experiment 1, 1,790 x 128", EXPERIMENT_1, simulated.experiment_1(rng, 1790), []
        yield "maximal, 60 people x 48 items", MAXIMAL, maximal, both[:1]
        yield "2,000 people x 50 of 1,000 items", WIDE, crossed(rng, 2000, 1000, 50, [1]), []


def measures(quick):
    for times in [1] if quick else [1, 10]:
        table = simulated.response_times(np.random.default_rng(1), 125 * times)
        yield f"response times, {125 * times:,} x 120", TIMES, table, ["lmerTest"]
        table = simulated.ratings(np.random.default_rng(1), 57 * times)
        yield f"ratings, {57 * times} x 8", RATINGS, table, ["lmerTest"]
        table = crossed(np.random.default_rng(1), 60 * times, 48, 48, [1, 0.6])
        yield f"slopes, {60 * times} people x 48 items", SLOPES, table, ["lmerTest"]


def ratings(quick):
    for people in [57] if quick else [57, 570]:
        table = simulated.ratings(np.random.default_rng(1), people)
        # R takes many minutes over the slopes of the larger table.
        yield f"slopes, {people} x 8", RATINGS, table, ["ordinal"] * (people == 57)
        yield f"intercepts, {people} x 8", INTERCEPTS, table, ["ordinal"]


def from_python(task, family, formula, table, packages):
    fit = fit_mixed(formula, table, family)
    repeats = 1 if len(table) > 50_000 and family == "binomial" else 7
    ours = seconds(lambda: fit_mixed(formula, table, family).coefficients(), repeats)
    if family != "ordinal":
        yield against_glmm(task, table, ours, fit)
    elif not packages:
        yield Speed(task, ours)
    for package in packages:
        yield Speed(task, ours, package, seconds_in_r(package, formula, table))


def from_the_command_line(task, family, formula, table, packages):
    """Start to finish. R's time is that of loading its package and the table, plus its fit's."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        ours = seconds(partial(command, "mixed", path, "--formula", formula, "--family", family))
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
        if family != "ordinal":
            script = [sys.executable, "-c", GLMM_SCRIPT, path, formula, family]
            yield Speed(task, ours, "a glmm script", seconds(partial(run, script)))
        elif not packages:
            yield Speed(task, ours)
        for package in packages[-1:]:
            code = f"p <- loadNamespace('{package}'); d <- read.csv(commandArgs(TRUE))"
            loading = seconds(partial(run, ["Rscript", "-e", code, path]), 1)
            yield Speed(task, ours, package, loading + seconds_in_r(package, formula, table))


def run(quick):
    with_r = not quick and shutil.which("Rscript")
    for name, family, cases, as_commands in [
        ("glmer", "binomial", choices, EXPERIMENT_1),
        ("lmer", "gaussian", measures, TIMES),
        ("clmm", "ordinal", ratings, RATINGS),
    ]:
        for case, formula, table, packages in cases(quick):
            job = family, formula, table, packages if with_r else []
            yield from from_python(f"{name}: {case}", *job)
            if formula == as_commands and not quick:
                yield from from_the_command_line(f"cuelab mixed, {family}: {case}", *job)
    rng = np.random.default_rng(2)
    for case, formula, table, _ in choices(quick=True):
        again = partial(refit, glmer(formula, table), rng)
        yield Speed(f"glmer, simulate and refit: {case}", seconds(again, 21))
    if not quick:
        table = simulated.experiment_1(rng, 7813)
        yield Speed("glmer: a million rows", seconds(partial(glmer, EXPERIMENT_1, table), 1))
        # A continuous predictor keeps rows from collapsing, which is the worst case.
        for name, formula in [("factors", EXPERIMENT_1), ("plus a number", EXPERIMENT_1 + " + x")]:
            memory = peak_megabytes(formula, table.assign(x=rng.normal(size=len(table))))
            yield Finding(f"glmer: a million rows, {name}", f"allocates {memory:.0f} MB")


def refit(fit, rng):
    return fit.refit(fit.simulate(rng)).coefficients()


def peak_megabytes(formula, table):
    tracemalloc.start()
    glmer(formula, table)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6

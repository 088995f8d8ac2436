"""The report's R script: its text, and where R has the package, the numbers that it prints."""

import re
import subprocess
from functools import cache
from shutil import which

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cuelab.analysis.comparison.models import Model
from cuelab.analysis.mixed.fitting import fit_mixed
from cuelab.analysis.plan_parts import Analysis
from cuelab.analysis.report.r_script import PACKAGES, write_r_script

ODD = '=1"); q("\\é'
CODING = {"references": {"block": 2, "cue": ODD}, "coding": {"block": "sum"}}
CASES = {
    "binomial": [
        "y ~ poly(scale(gappy), 2) + factor(block)*center(trial) + (1 + scale(trial) || person)",
        "word ~ cue:factor(block) + factor(block) + cue + late + (1 | person)",
        "cbind(hits, `repeat` - hits) ~ I(gappy - mean(gappy)) + trial + (1|person) + (1|trial)",
    ],
    "gaussian": [
        "log(rt) ~ factor(block) + block:log(`word\\length`) + (1 + factor(block) | person)",
        "-1000/rt ~ 0 + cue + I(-scale(gappy)^2) + (1 + late || factor(person))",
    ],
    "ordinal": [
        "rating ~ factor(block) + scale(gappy) + (1 | person)",
        "ordered(verdict) ~ late + (1 + center(trial) || person)",
    ],
}


@pytest.fixture(scope="module")
def data():
    """Simulated: 12 people do 24 trials, and some values are missing."""
    rng = np.random.default_rng(1)
    person, trial = np.divmod(np.arange(288), 24)
    effects = rng.normal(size=(12, 4))[person]
    eta = effects[:, 0] + effects[:, 1] * (trial - 12) / 9 + effects[:, 2] * (trial // 8 == 1)
    rating = np.digitize(rng.logistic(eta), [-1, 0, 1]) * 2
    return pd.DataFrame(
        {
            "person": person,
            "trial": trial,
            "block": trial // 8 + 1,
            "late": trial % 8 > 3,
            "cue": rng.choice(["NA", "<b>", ODD], 288),
            "gappy": np.where(rng.random(288) < 0.1, np.nan, rng.normal(size=288)),
            "word\\length": rng.integers(3, 9, 288),
            "y": np.where(trial == 3, np.nan, rating > 2),
            "word": np.where(rating > 2, "yes", "no"),
            "hits": rating,
            "repeat": 6,
            "rt": np.exp(6 + rng.normal(eta) / 9),
            "rating": rating,
            "verdict": pd.Categorical.from_codes(rating, list("gfedcba"), ordered=True),
        }
    )


def written(data, folder, family, formulas, **options):
    fits = [fit_mixed(formula, data, family, **CODING, **options) for formula in formulas]
    analyses = (Analysis(name=f"model{n}", formula=fit.formula) for n, fit in enumerate(fits))
    models = [Model(analysis, data, fit, []) for analysis, fit in zip(analyses, fits, strict=True)]
    write_r_script(models, folder / "r", simulated=True)
    return fits, (folder / "r/refit.R").read_text(encoding="ascii")


@cache
def r_has(package):
    check = ["Rscript", "-e", f"quit(status = !nzchar(system.file(package = '{package}')))"]
    return which("Rscript") and not subprocess.call(check)


@pytest.mark.parametrize("family", CASES)
def test_a_script_loads_one_package_and_holds_users_text_only_as_text(data, tmp_path, family):
    _, script = written(data, tmp_path, family, CASES[family])
    assert re.findall(r"library\((\w+)\)", script) == [PACKAGES[family]]
    assert 'q("' not in script and "The participants are simulated" in script
    assert not any("center(" in line for line in script.splitlines() if "as.formula" in line)


@pytest.mark.parametrize(("estimator", "flag"), [("auto", "TRUE"), ("ml", "FALSE")])
def test_a_linear_model_keeps_its_estimator(data, tmp_path, estimator, flag):
    _, script = written(data, tmp_path, "gaussian", ["rt ~ (1|person)"], estimator=estimator)
    assert f"lmer(formula, rows, REML = {flag}" in script


def test_incomplete_rows_come_only_if_a_scale_needs_them(data, tmp_path):
    written(data, tmp_path, "binomial", ["y ~ trial + (1|person)", "y ~ scale(trial) + (1|person)"])
    assert [len(pd.read_csv(tmp_path / f"r/model{n}.csv")) for n in (0, 1)] == [276, 288]


@pytest.mark.parametrize("family", CASES)
def test_r_finds_the_same_numbers(data, tmp_path, family):
    if not r_has(PACKAGES[family]):
        pytest.skip(f"needs R with {PACKAGES[family]}")
    fits, _ = written(data, tmp_path, family, CASES[family])
    printed = subprocess.check_output(["Rscript", "refit.R"], cwd=tmp_path / "r", text=True)
    for fit, part in zip(fits, re.split(r"\n model\d \n", printed)[1:], strict=True):
        width = 8 if family == "gaussian" else 6
        lines = part.splitlines()[1 : len(fit.params) + 1]
        numbers = np.array([line.split()[-width:] for line in lines], dtype=float)
        assert_allclose(numbers[:, 1], fit.params, rtol=1e-3)
        assert (np.abs(numbers[:, 0] - numbers[:, 1]) < 0.03 * fit.bse).all()
        assert_allclose(numbers[:, 2::2], numbers[:, 3::2], rtol=0.05, atol=2e-3)
        llf = float(re.search(r"Log-likelihood: \w+ (\S+), cuelab", part)[1])
        assert llf == pytest.approx(fit.llf, abs=0.02)

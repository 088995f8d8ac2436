"""Times and ratings in reports and power analyses, and evidence that an effect is absent."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuelab.analysis import Plan, power, write_report
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.report.findings import effect_findings
from cuelab.analysis.report.wording import interval
from cuelab.experiments import simulate
from cuelab.model import InputError

KEY = "ordernon-discriminative"


def timed(effect=0.0, crossover=0.0, people=24):
    """No choices. The two groups have the same noise, so their difference is exactly as given."""
    rng = np.random.default_rng(1)
    noise = (rng.normal(0, 0.1, (people // 2, 1)) + rng.normal(0, 0.1, (people // 2, 20))).ravel()
    table = pd.DataFrame(
        {"participant": np.repeat(range(people), 20), "cues": "A", "outcomes": "o"}
    )
    second, side = table["participant"] >= people // 2, np.resize([-1, 1], len(table))
    logs = np.tile(noise, 2) + second * (effect + crossover * side)
    return table.assign(
        group=np.where(second, "b", "a"),
        side=np.where(side > 0, "right", "left"),
        rt=np.exp(logs),
        rating=np.digitize(logs, [-0.1, 0, 0.1, 0.2]) + 1,
    )


def planned(formula, family="gaussian", **more):
    analysis = {"name": "main", "formula": formula, "family": family} | more
    return Plan.checked({"analyses": [analysis]}, "test")


def findings(trials, plan):
    return list(effect_findings(compare(take_sample(trials, None, plan))))


def test_a_report_on_times_alone_gives_the_classical_t_test(tmp_path):
    trials = timed(0.2)
    formula = "log(rt) ~ group + (1|participant)"
    tables = write_report(trials, tmp_path, formula=formula, family="gaussian")
    means = np.log(trials["rt"]).groupby(trials["participant"]).mean()
    test = stats.ttest_ind(means[12:], means[:12])
    row = tables["coefficients"].iloc[1]
    assert (row["p"], row["df"]) == pytest.approx((test.pvalue, 22), rel=1e-3)
    lead, details = tables["findings"].iloc[0]
    assert f"t(22) = {test.statistic:.2f}" in lead
    assert "Mean log(rt) was higher for b than for a" in lead
    assert "a ratio of 1.22" in details
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not [word for word in ("log-odds", "Wald", "replayed", "likely") if word in page]


def test_ratings_are_stated_on_their_own_scale():
    [(lead, details)] = findings(timed(0.2), planned("rating ~ group + (1|participant)", "ordinal"))
    assert "Mean rating was higher for b than for a" in lead
    one, other = map(float, details.split("an estimated ")[1].split(";")[0].split(" against "))
    assert [other, one] == pytest.approx(timed(0.2).groupby("group")["rating"].mean(), abs=0.2)


def test_a_curve_is_found_though_its_slope_at_the_mean_is_flat():
    trials = timed()
    trials["rt"] += ((trials.groupby("participant").cumcount() - 9.5) / 10) ** 2
    [(lead, *_)] = findings(trials, planned("rt ~ poly(trial, 2) + (1|participant)"))
    assert lead.startswith("An effect of trial was found (F(2, ")


@pytest.mark.parametrize(
    ("trials", "asked", "claimed"),
    [
        (timed(), {"smallest": 0.15}, True),
        (timed(), {"smallest": 0.02}, False),
        (timed(0.2), {"smallest": 0.15}, False),
        (timed(0, crossover=0.3), {"smallest": 0.15}, False),
        (timed(), {"prior_sd": 1}, False),
    ],
)
def test_no_effect_worth_having_is_said_only_when_every_cell_shows_it(trials, asked, claimed):
    effects = [{"factor": "group", "by": ["side"], **asked}]
    plan = planned("log(rt) ~ group*side + (1|participant)", effects=effects)
    [(lead, *details)] = findings(trials, plan)
    assert ("no effect worth having" in lead) == claimed
    assert ("favours no effect. That holds for any prior SD above" in details[-1]) == (
        "prior_sd" in asked
    )


def test_when_nothing_is_found_the_simple_effects_are_not_listed():
    first, _ = findings(timed(), planned("rt ~ group*side + (1|participant)"))
    assert not [line for line in first if line.startswith("At ")]
    assert any("None of its 2 simple effects" in line for line in first)


def test_a_bound_beside_zero_keeps_its_sign():
    assert interval(0.0012, 0.52, 2) == "0.001 to 0.520"
    assert interval(0.1, 0.52, 2) == "0.10 to 0.52"


def times_plan(**more):
    assumed = {
        "terms": {"(Intercept)": 0.1, KEY: 0.25},
        "sd": {"participant": [0.25], "Residual": [0.01]},
    }
    formula = "log(rt) ~ order + (1|participant)"
    return planned(formula, where="phase == 'test'", key=[KEY], assumed=assumed, **more)


def test_power_for_times_is_that_of_the_t_test():
    row = power("order", [10], truth="assumed", plan=times_plan(), runs=1000).iloc[0]
    critical, shift = stats.t.ppf(0.975, 8), np.sqrt(10 / 4)
    exact = stats.nct.sf(critical, 8, shift)
    assert row["power"] == pytest.approx(exact, abs=3 * np.sqrt(exact * (1 - exact) / 1000))


@pytest.mark.parametrize(("response", "family"), [("log(rt)", "gaussian"), ("rating", "ordinal")])
def test_power_from_a_pilot_centres_on_the_pilots_effect(response, family, tmp_path):
    pilot, rng = simulate("order", 12), np.random.default_rng(0)
    latent = rng.logistic(size=len(pilot)) + (pilot["order"] == "non-discriminative")
    latent += pilot["participant"].factorize()[0] % 3 / 2
    pilot = pilot.assign(rt=np.exp(latent), rating=np.digitize(latent, [0, 1, 2]))
    model = {"formula": f"{response} ~ order + scale(trial) + (1|participant)", "family": family}
    model |= {"where": "phase == 'test'"}
    table = power("order", [20], truth="pilot", pilot=pilot, runs=25, out=tmp_path, **model)
    plan = Plan(references={"order": "discriminative"}).with_flags(**model)
    fit = compare(take_sample(pilot.assign(choice=""), None, plan)).models[0].fit
    assert table["mean_estimate"][0] == pytest.approx(fit.params[KEY], abs=0.15)


def test_a_learner_cannot_be_the_truth_for_times():
    with pytest.raises(InputError, match=r"a learner gives no log\(rt\)"):
        power("order", [10], truth="model", plan=times_plan())

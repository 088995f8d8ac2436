"""Whole studies: the Python function, the command, and the main report's section."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.robust.robust_linear_model import RLM

from cuelab.analysis.curves.inference import huber_fits, robust_regression, transfer_tests
from cuelab.analysis.report.curves.building import fit_curves
from cuelab.analysis.report.curves.section import add_training_curves
from cuelab.analysis.report.page import Page
from cuelab.model.errors import InputError


def notes(series, **options):
    table = pd.concat(pd.DataFrame({"participant": k, "y": v}) for k, v in series.items())
    fits = fit_curves(table, "y", **options).fits
    return fits[fits["curve"] == "exponential"].set_index("participant")


def test_weights_are_schwarz_weights_of_the_bic(learners):
    fits = fit_curves(learners(), "correct").fits
    evidence = np.exp(-fits["bic"] / 2)
    size = fits["curve"].isin(["exponential", "power"]).map({True: 3, False: 4})
    np.testing.assert_allclose(fits["bic"], 2 * fits["nll"] + size * np.log(120))
    total = evidence.groupby(fits["participant"]).transform("sum")
    np.testing.assert_allclose(fits["weight"], evidence / total)


def test_rows_without_a_person_or_a_group_are_dropped_and_counted(learners, caplog):
    table = learners(people=4).rename(columns={"participant": "subject"})
    whole = fit_curves(table[:240], "correct", by="subject", group="level").fits
    table.loc[240:359, "subject"], table.loc[360:, "level"] = "NA", "#N/A"
    fits = fit_curves(table, "correct", by="subject", group="level").fits
    pd.testing.assert_frame_equal(fits, whole)
    assert "Dropped 120 of 480 rows: subject" in caplog.text
    assert "Dropped 120 of 360 rows: level" in caplog.text


def test_row_order_and_the_first_trial_number_change_nothing(learners):
    table = learners(1)
    moved = table.assign(trial=table["trial"] + 1000).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(fit_curves(table, "rt").fits, fit_curves(moved, "rt").fits)


@pytest.mark.parametrize("unit", [1e-300, 1e-3, 1e50])
def test_the_unit_of_a_continuous_measure_changes_nothing(learners, unit):
    table = learners(1)
    usual, scaled = (fit_curves(table.assign(rt=table["rt"] * u), "rt").fits for u in (1, unit))
    np.testing.assert_allclose(scaled["weight"], usual["weight"], atol=1e-6)
    np.testing.assert_allclose(scaled["start"] / unit, usual["start"], rtol=1e-4)


def test_flat_perfect_and_short_records_are_explained():
    fits = notes({"a": [1] * 30, "b": [0] * 30, "c": [0, 1], "d": [np.nan] * 30, "e": [0, 1] * 30})
    assert fits["note"].str.split(":").str[0].tolist() == [
        *("perfect", "flat", "too short", "too short", "no clear change")
    ]
    assert fits["asymptote"].iloc[:2].tolist() == [1, 0]
    assert fits["nll"].notna().tolist() == [False] * 4 + [True]


def test_the_exclusion_rule_looks_at_the_first_and_last_200_trials():
    def run(right):
        return [1] * right + [0] * (200 - right)

    # 113 of 200 is the fewest that a one-sided binomial test finds above chance.
    series = {"a": run(100) + run(0) + run(113), "b": run(100) + run(112), "c": run(180) + run(179)}
    fits = notes(series, exclude=True)
    assert fits["nll"].notna().tolist() == [True, False, False]
    assert "not above chance" in fits.loc["b", "note"]
    assert "less accurate" in fits.loc["c", "note"]
    assert notes(series)["nll"].notna().all()


def test_by_names_people_or_splits_their_trials(learners):
    table = learners().assign(half=lambda t: np.where(t["trial"] > 60, "late", "early"))
    named = fit_curves(table.rename(columns={"participant": "subID"}), "rt", by="subid").fits
    assert named["participant"].unique().tolist() == ["p00", "p01"]
    split = fit_curves(table, "rt", by="half").fits
    assert split.groupby(["participant", "half"])["trials"].first().tolist() == [60] * 4


def test_transfer_and_the_group_difference_are_found_where_they_were_put(learners):
    study = fit_curves(learners(16, 400), "rt", generalisation="trial > 300", by="level")
    transfer = study.transfer.query("test == 'immediate transfer'").set_index("group")
    assert transfer.loc["easy", "verdict"] == "found"
    assert transfer["mean"].tolist() == pytest.approx([-320, 0], abs=20)
    effect = study.groups.set_index("outcome").loc["change in start, as a share of learning"]
    assert effect["contrast"] == "hard - easy"
    assert effect["low"] < -0.8 < effect["high"] < -0.7
    assert effect["delta_r2"] > 0.9


def test_the_transfer_bound_is_one_sided():
    change = np.random.default_rng(0).normal(1, 2, 60)
    fits = pd.DataFrame({"start": 0, "rate": 0, "generalisation_start": change})
    fits["generalisation_rate"] = change
    tests = transfer_tests(fits, pd.Series(["all"] * 60), True, np.random.default_rng(0))
    margin = 1.645 * change.std() / 60**0.5
    assert tests["bound"].tolist() == pytest.approx(
        change.mean() + np.r_[-margin, margin], abs=0.01
    )
    assert tests["verdict"].tolist() == ["found", "not found"]


def test_resampled_regressions_match_statsmodels():
    rng = np.random.default_rng(0)
    designs, responses = rng.normal(size=(10, 40, 3)), rng.standard_t(2, (10, 40))
    expected = [RLM(y, x).fit().params for x, y in zip(designs, responses, strict=True)]
    np.testing.assert_allclose(huber_fits(designs, responses), expected, atol=1e-4)


def test_groups_that_all_sit_at_one_bound_do_not_differ():
    (effect,) = robust_regression(np.ones(12), np.arange(12) % 2, [], np.random.default_rng(0))
    assert [effect["estimate"], effect["p"], effect["delta_r2"]] == pytest.approx(
        [0, 1, 0], abs=1e-4
    )


def test_clear_data_favour_the_true_curve_out_of_sample_and_in_recovery(learners):
    study = fit_curves(learners(1, 300), "rt", cross_validate=10, recover=10)
    gain = study.fits.set_index("curve")["heldout_gain"]
    assert gain["exponential"] > gain["power"] + 5 > 10
    assert study.recovery[["exponential_recovered", "power_recovered"]].to_numpy().tolist() == [
        [1, 1]
    ]


@pytest.mark.parametrize(
    ("options", "measure", "column"),
    [
        (["--signal", "signal"], "d-prime", "adjusted_weight"),
        (["--stimulus", "strength"], "threshold", "slope"),
    ],
)
def test_the_command_writes_fits_and_a_report(cuelab, learners, tmp_path, options, measure, column):
    table = learners(2, 60).replace("p00", "<b>$x$</b>").assign(simulated=1)
    table.to_csv(tmp_path / "data.csv", index=False)
    checks = ["--cross-validate", 2, "--recover", 2, "--out", tmp_path / "out"]
    result = cuelab("curves", tmp_path / "data.csv", "--response", "correct", *options, *checks)
    assert f"Fitted 2 of 2 records (measure: {measure})" in result.stdout
    fits = pd.read_csv(tmp_path / "out/fits.csv")
    assert list(fits.columns[:5]) == ["participant", "curve", "nll", "bic", "weight"]
    assert fits[[column, "heldout_gain", "simulated"]].notna().all(axis=None)
    assert "are simulated" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    figure = (tmp_path / "out/figures/participants_01.svg").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x$&lt;/b&gt;" in figure


def test_a_report_is_written_when_nothing_can_be_fitted(learners, tmp_path):
    fit_curves(learners(2, 5), "correct", group="level", out=tmp_path)
    assert "fewer than 10 responses" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_trial_table_is_scored_from_its_choices(learners):
    table = learners()
    trials = table.assign(cues="a", outcomes="x", options="x|y")
    trials["choice"] = np.where(table["correct"], "x", "y")
    pd.testing.assert_frame_equal(fit_curves(trials).fits, fit_curves(table, "correct").fits)


def test_a_bad_cell_is_named_by_file_and_row(cuelab, tmp_path):
    (tmp_path / "data.csv").write_text("trial,y\n1,0\n2,oops\n", encoding="utf-8")
    result = cuelab("curves", tmp_path / "data.csv", "--response", "y", "--out", tmp_path / "out")
    assert result.returncode == 2
    assert "data.csv, row 3, column y: 'oops' is not a usable number" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"response": None}, "Name the column to fit"),
        ({"response": "corect"}, "corect"),
        ({"time": "level"}, "'easy' is not a usable number"),
        ({"signal": "strength"}, "neither 1 .signal. nor 0"),
        ({"signal": "signal", "stimulus": "strength"}, "not both"),
        ({"response": "rt", "stimulus": "strength"}, "neither 1 .right. nor 0"),
        ({"response": "rt", "exclude": True}, "--exclude needs right and wrong"),
        ({"generalisation": "trial > 0"}, "leaves no training"),
        ({"group": "signal"}, "more than one value of signal"),
        ({"group": "level", "by": "signal"}, "need one record a participant"),
        ({"time": "strength"}, "occurs earlier in the same record"),
        ({"recover": -1}, "--recover must be"),
        ({"chance": 1}, "--chance must be"),
    ],
)
def test_mistakes_are_named(learners, options, message):
    with pytest.raises(InputError, match=message):
        fit_curves(learners(), **{"response": "correct"} | options)


def test_the_report_section_sets_people_beside_their_models(learners):
    trials = learners(12).assign(phase="training").rename(columns={"correct": "chose_target"})
    predictions = {"guessing": np.full(len(trials), 0.5), "never wrong": np.ones(len(trials))}
    pages = Page("one"), Page("again")
    for page in pages:
        add_training_curves(page, trials, predictions, ["level"])
    table = pages[0].tables["training_curves"]
    pd.testing.assert_frame_equal(table, pages[1].tables["training_curves"])
    assert table["choices_of"].tolist() == ["observed", *predictions] * 2
    assert table["asymptote"].tolist() == pytest.approx([0.95, 0.5, 1] * 2, abs=0.1)
    assert list(pages[0].figures) == ["training_curves"]


def test_the_report_section_is_left_out_without_choices(learners):
    page = Page("none")
    add_training_curves(page, learners().assign(phase="training", chose_target=np.nan), {}, [])
    assert page.blocks == []


def test_those_whom_the_plan_excludes_are_left_out():
    choices = np.random.default_rng(0).choice(["a", "b"], 90)
    trials = pd.DataFrame({"participant": np.repeat(["kept", "left", "pilot"], 30)}).assign(
        cues="c", outcomes="a", options="a|b", choice=choices
    )
    who = trials["participant"]
    study = fit_curves(trials.assign(pilot=(who == "pilot") * 1, complete=(who != "left") * 1))
    assert set(study.fits["participant"]) == {"kept"}
    assert list(study.excluded["reason"]) == ["incomplete", "pilot"]

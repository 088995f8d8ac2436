import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from cuelab.analysis import Plan, load_plan, power
from cuelab.analysis.parallel import runner
from cuelab.analysis.power.runs import _power
from cuelab.analysis.power.sample_sizes import sample_sizes
from cuelab.analysis.report.power.page import summary
from cuelab.experiments import read_table, simulate
from cuelab.model import InputError


@pytest.mark.parametrize(("paradigm", "n", "runs"), [("order", 93, 200), ("blocking", 179, 25)])
def test_the_published_truth_has_the_papers_error_and_its_closed_form_power(paradigm, n, runs):
    analysis = load_plan(paradigm).analyses[0]
    estimate, se = analysis.published.terms[analysis.key[0]]
    [row] = power(paradigm, [n], runs=runs).to_dict("records")
    assert row["mean_se"] == pytest.approx(se, rel=0.06)
    assert row["mean_estimate"] == pytest.approx(estimate, abs=3.5 * se / np.sqrt(runs))
    closed_form = norm.sf(1.96 - abs(estimate) / se)
    assert row["power"] == pytest.approx(closed_form, abs=3.5 * 0.5 / np.sqrt(runs))


def test_a_null_is_found_about_one_time_in_twenty_and_is_a_scale_of_zero():
    null, zero = (power("order", [60], runs=200, **o) for o in ({"truth": "null"}, {"scale": 0}))
    assert 0.01 <= null["power"][0] <= 0.11
    assert null["power"].equals(zero["power"])


def test_a_learner_that_is_blind_to_order_has_no_power():
    options = {"truth": "model", "runs": 50, "rate": 0.05, "exponent": 3}
    assert power("order", [40], **options)["power"][0] > 0.8
    assert power("order", [40], learner="counts", **options)["power"][0] < 0.2


def test_one_person_is_no_pilot_for_a_population():
    with pytest.raises(InputError, match="one person cannot show how people differ"):
        power("order", [40], truth="model", pilot=simulate("order", 1))


def test_a_pilot_supplies_the_effect_or_the_learner():
    pilot = simulate("order", 40, rate=0.05, exponent=3, lapse=0.1)
    fitted, learner = (
        power("order", [40], truth=truth, pilot=pilot, runs=25)["mean_estimate"][0]
        for truth in ("pilot", "model")
    )
    assert fitted < -0.5
    assert learner == pytest.approx(fitted, abs=0.6)


def test_a_point_does_not_depend_on_the_others_asked_for():
    alone, among = power("order", [20], runs=30), power("order", [10, 20], runs=30)
    pd.testing.assert_frame_equal(alone, among.tail(1).reset_index(drop=True))


def test_the_command_draws_a_curve_for_each_settings_file(tmp_path, cuelab):
    flags = []
    for name, trials in (("short", 2), ("long", 16)):
        (tmp_path / f"{name}.toml").write_text(f"test_trials = {trials}", encoding="utf-8")
        flags += ["--settings", tmp_path / f"{name}.toml"]
    out = tmp_path / "out"
    result = cuelab("power", "order", "-n", "20,40", "--runs", 25, "--out", out, *flags)
    assert result.returncode == 0, result.stderr
    table = read_table(out / "power.csv")
    assert list(table)[:7] == ["participants", "term", "power", "low", "high", "runs", "failed"]
    assert table["trials"].tolist() == [132, 132, 216, 216]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "are simulated" in page
    assert "s assumption: uncorrelated" in page


def test_where_many_fits_fail_there_is_no_power_figure():
    plan = load_plan("order")
    few, many = (_power(np.array([[n, 45, 0, 0, 0, 0.0]]), plan, 100) for n in (90, 89))
    assert (few["power"][0], few["failed"][0]) == (0.5, 10)
    assert many[["power", "low", "high"]].isna().all().all()
    table = many.assign(participants=8, truth="published", settings="default", failure="")
    assert "no power is given" in summary(table)[-1]


def test_sample_sizes_interpolate_a_z_tests_power_exactly():
    n = np.array([25, 100, 400])
    curve = {"participants": n, "power": norm.cdf(0.22 * np.sqrt(n) - 1.96)}
    sizes = sample_sizes(pd.DataFrame(curve).assign(settings="default", term="x"))
    assert sizes["smallest_tried"].tolist() == [400, 400]
    assert sizes["interpolated"].tolist() == [163, 218]


@pytest.mark.parametrize(
    ("paradigm", "options", "message"),
    [
        ("order", {"truth": "hope"}, "published, assumed, model, pilot"),
        ("order", {"truth": "pilot"}, "needs --pilot"),
        ("order", {"rate": 0.1}, "need --truth model"),
        ("order", {"runs": 0}, "--runs"),
        ("order", {"participants": [3]}, "at least 4"),
        ("reversal", {}, "no published estimates"),
    ],
)
def test_mistakes_are_named(paradigm, options, message):
    with pytest.raises(InputError, match=message):
        power(paradigm, **{"participants": [20]} | options)


def test_when_every_run_fails_the_cause_is_given(tmp_path, cuelab):
    plan = 'format_version = 2\n[[analyses]]\nname = "main"\nkey = ["x"]\n'
    plan += 'formula = "chose_target ~ order + (1|paradigm)"'
    (tmp_path / "plan.toml").write_text(plan, encoding="utf-8")
    options = ["--truth", "model", "--runs", 3, "--plan", tmp_path / "plan.toml"]
    result = cuelab("power", "order", "-n", 8, *options, "--out", tmp_path / "out")
    assert "only one level" in result.stdout
    assert "only one level" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


SCRIPT = """
from pathlib import Path
from cuelab.experiments import Option, Trial

GROUPS = ["a", "b"]

def schedule(settings, group, seed):
    taught = Path(__file__).with_suffix(".txt").read_text()[GROUPS.index(group)]
    options = (Option("x", "lever"), Option("y", "lever"))
    return [Trial(phase="main", outcomes=taught, target="x", options=options)] * 8
"""


def test_a_run_does_not_continue_from_a_design_that_has_since_been_edited(tmp_path, monkeypatch):
    monkeypatch.setenv("CUELAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(runner, "SHORT_SECONDS", 0)
    (tmp_path / "mine.py").write_text(SCRIPT, encoding="utf-8")
    analysis = {"name": "main", "formula": "chose_target ~ group + (1|participant)"}
    plan = Plan.checked({"analyses": [analysis | {"key": ["groupb"]}]}, "test")

    def run(taught, batches, edit=None):
        def here(task, waiting):
            for batch in waiting[:batches]:
                yield [(index, task(item)) for index, item in batch]
            if edit:
                (tmp_path / "mine.txt").write_text(edit, encoding="utf-8")
            if batches:
                raise KeyboardInterrupt

        monkeypatch.setattr(runner, "on_cores", here)
        (tmp_path / "mine.txt").write_text(taught, encoding="utf-8")
        return power(tmp_path / "mine.py", [16], truth="model", plan=plan, runs=125, lapse=0.5)

    with pytest.raises(KeyboardInterrupt):
        run("xy", 3)
    assert run("xx", None)["power"][0] < 0.15
    assert run("xy", None)["power"][0] > 0.9
    with pytest.raises(InputError, match="edited while it ran"):
        run("xy", None, edit="xx")

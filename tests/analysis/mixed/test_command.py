import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cuelab.analysis import glmer
from cuelab.model.errors import InputError

FORMULA = "y ~ group*size + (1|participant)"


@pytest.fixture
def path(table, tmp_path):
    table.rename(columns=str.title).to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_any_table_is_fitted(cuelab, table, path, tmp_path):
    options = "--where", "x > 0", "--reference", "size=small", "--sum", "Group"
    result = cuelab("mixed", path, "--formula", FORMULA, *options, "--out", tmp_path / "out.csv")
    assert result.returncode == 0 and "size = small" in result.stdout
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written.columns[:5]) == ["term", "estimate", "se", "z", "p"]
    fit = glmer(FORMULA, table[table.x > 0], references={"size": "small"}, coding={"group": "sum"})
    assert list(written["term"]) == list(fit.params.index)
    assert_allclose(written["estimate"], fit.params, atol=1e-6)


def test_a_trial_table_is_scored_and_labelled(cuelab, table, tmp_path):
    choice = table["y"].map({0: "b", 1: "a"})
    trials = table.assign(cues="c", outcomes="a", options="a|b", choice=choice, simulated=1)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    formula = FORMULA.replace("y ~", "chose_target ~")
    result = cuelab("mixed", tmp_path / "trials.csv", "--formula", formula)
    assert result.stdout.startswith("These data are simulated.")
    assert f"Log-likelihood {glmer(FORMULA, table).llf:.3f}" in result.stdout


def test_a_failed_fit_writes_nothing(cuelab, ceiling, tmp_path):
    ceiling.to_csv(tmp_path / "data.csv", index=False)
    options = "--formula", FORMULA, "--estimator", "ml", "--out", tmp_path / "out.csv"
    result = cuelab("mixed", tmp_path / "data.csv", *options)
    assert result.returncode == 2 and "Separation" in result.stderr
    assert not (tmp_path / "out.csv").exists()


def test_mistakes_end_in_one_message(cuelab, path):
    before = path.read_bytes()
    for options, message in [
        (["--formula", "y ~ colour + (1|item)"], "no column 'colour'"),
        (["--formula", FORMULA, "--reference", "size"], "COLUMN=LEVEL"),
        (["--formula", FORMULA, "--direction", "positive"], "needs --prior-sd"),
        (["--formula", FORMULA, "--out", path], path.name),
    ]:
        result = cuelab("mixed", path, *options)
        assert result.returncode == 2 and message in result.stderr
    assert path.read_bytes() == before


def test_those_whom_the_plan_excludes_are_left_out(cuelab, table, tmp_path):
    pilot = table["participant"] == table["participant"].iloc[0]
    table.assign(cues="c", outcomes="a", pilot=pilot * 1).to_csv(tmp_path / "t.csv", index=False)
    result = cuelab("mixed", tmp_path / "t.csv", "--formula", FORMULA)
    assert "Excluded: 1 (pilot)." in result.stdout
    assert f"Log-likelihood {glmer(FORMULA, table[~pilot]).llf:.3f}" in result.stdout


def test_na_in_a_factor_is_missing_as_in_r(cuelab, table, tmp_path):
    table = table.assign(size=table["size"].mask(table.index < 9))
    table.to_csv(tmp_path / "t.csv", index=False, na_rep="NA")
    result = cuelab("mixed", tmp_path / "t.csv", "--formula", FORMULA)
    assert f"Log-likelihood {glmer(FORMULA, table).llf:.3f}" in result.stdout


@pytest.mark.parametrize("kind", [str, object])
def test_numbers_with_a_typo_do_not_become_a_factor(table, kind):
    table = table.assign(block=pd.Series(table.index % 3).astype(kind))
    table.loc[:40, "block"] = "l"
    with pytest.raises(InputError, match="holds numbers, but also 'l'"):
        glmer("y ~ block + (1|participant)", table)
    assert "blockl" in glmer("y ~ block + (1|participant)", table, references={"block": 0}).params


def test_the_response_cannot_predict_itself(table):
    with pytest.raises(InputError, match="both sides"):
        glmer("y ~ y + (1|participant)", table)


def test_terms_equivalence_and_bayes_factors_are_printed_and_written(cuelab, table, path, tmp_path):
    options = "--terms", "--smallest", "0.5", "--prior-sd", "1", "--direction", "positive"
    result = cuelab("mixed", path, "--formula", FORMULA, *options, "--out", tmp_path / "out.csv")
    fit, written = glmer(FORMULA, table), pd.read_csv(tmp_path / "out.csv")
    assert f"{fit.term_tests()['F'][2]:.2f}" in result.stdout and "positive effect" in result.stdout
    assert_allclose(written["p_equivalence"], fit.equivalence(0.5)["p_equivalence"], rtol=1e-3)
    assert_allclose(written["bf10"], fit.bayes_factor(1, "positive")["bf10"], rtol=1e-3)

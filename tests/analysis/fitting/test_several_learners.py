"""Learners fitted side by side, of which some diverge or do not suit the trials."""

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import LearnerSpec, fit_learner, fit_learners, replay
from cuelab.analysis.fitting.diverging import support_and_divergence
from cuelab.analysis.fitting.replaying import sessions_of
from cuelab.analysis.fitting.spec import as_specs, with_all, with_parameters
from cuelab.model import InputError
from cuelab.model.learners import LEARNERS
from cuelab.tables.trials import as_trials

VHW = LearnerSpec(learner="van-hamme-wasserman", background=False)


@pytest.fixture(scope="module")
def linked():
    """Four cues meet once and are then trained apart, which makes a high kappa diverge."""
    rng = np.random.default_rng(0)
    lessons = [("A+B+C+D", "x"), *[("A", "x"), ("B", "x"), ("C", "x"), ("D", "y")] * 100]
    rows = [
        (f"p{person}", cues, outcome, "x|y", outcome if rng.random() < 0.85 else "xy"[t % 2])
        for person in range(6)
        for t, (cues, outcome) in enumerate(lessons)
    ]
    columns = ["participant", "cues", "outcomes", "options", "choice"]
    return as_trials(pd.DataFrame(rows, columns=columns))


def test_each_persons_divergence_is_that_of_a_replay(linked):
    kappas, expected = np.array([0, 0.3, 0.45, 0.6, 0.8, 1]), []
    for kappa in kappas:
        try:
            expected.append(replay(linked, VHW, rate=0.3, kappa=kappa) is None)
        except InputError:
            expected.append(True)
    sessions, values = sessions_of(linked, VHW), {"rate": 0.3, "kappa": kappas}
    diverged = support_and_divergence(sessions, values, np.arange(len(linked)))[1]
    assert diverged.tolist() == expected and 0 < sum(expected) < 6


def test_a_fit_and_its_cohorts_step_round_divergence(linked):
    fit = fit_learner(linked, VHW)
    at_kappa_0 = fit_learner(linked, LearnerSpec(background=False), population=False)
    assert fit.nll <= at_kappa_0.nll + 0.5  # Kappa's least value is 0.001.
    assert fit.heldout_nll < fit.nll + 20 and np.isfinite(fit.heldout_probabilities).all()
    fit._population.moments.update(rate=(-1.3, 0.1), kappa=(-1, 1))
    assert (fit.draw_choices(np.random.default_rng(0)) >= 0).all()


def test_a_learner_that_cannot_be_fitted_says_why_and_stops_no_other(linked):
    runaway = VHW.model_copy(update={"values": {"rate": 0.3, "kappa": 1}})
    fits = fit_learners(linked, [runaway, "q-learning", "counts", "rescorla-wagner"])
    reasons = fits.unfitted.set_index("learner")["reason"]
    assert "diverges" in reasons[VHW.label] and "no column reward" in reasons["q-learning"]
    assert (
        set(fits.ranking["learner"])
        == set(fits.selection["learner"])
        == set(fits.learners["learner"])
        == {"counts", "rescorla-wagner"}
    )
    assert fits.ranking["heldout_nll"].tolist() == pytest.approx(
        sorted(fits.learners["heldout_nll"])
    )
    assert fits.evidence.groupby("participant")["best"].sum().tolist() == [1] * 6
    with pytest.raises(InputError, match="diverges"):
        fit_learners(linked, [runaway])


def test_all_adds_the_built_in_learners_to_those_named():
    own = LearnerSpec(label="mine")
    assert [spec.label for spec in as_specs([own, "all"])] == ["mine", *LEARNERS]
    assert with_all([own], ["all"]) == ["mine", *LEARNERS]
    with pytest.raises(InputError, match="Two learners are called counts"):
        as_specs(["counts", LearnerSpec(learner="counts", swap=True)])


def test_a_parameter_is_fixed_or_freed_in_the_learners_that_have_it():
    specs = as_specs(["counts", "q-learning"])
    counts, q = with_parameters(specs, {"lapse": 0.1, "Q0": 1}, ["stickiness"])
    assert counts.free_names() == ["exponent"] and counts.values == {"lapse": 0.1}
    assert set(q.free_names()) == {"rate", "exponent", "stickiness"}
    with pytest.raises(InputError, match="no parameter called sticky"):
        with_parameters(specs, {}, ["sticky"])

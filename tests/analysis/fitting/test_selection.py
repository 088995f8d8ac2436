import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import LearnerSpec, fit_learner, select_learners
from cuelab.analysis.fitting.selection import select_by_evidence
from cuelab.experiments import simulate
from cuelab.model import InputError

EVIDENCE = -pd.DataFrame(
    {"a": [10, 12, 9, 14, 11, 10], "b": [12, 13, 13, 12, 14, 11], "c": [13, 15, 12, 15, 12, 14]}
)


@pytest.mark.parametrize(
    ("prior", "counts", "exceedance", "risk", "protected"),
    [
        # From groupBMC 1.0, run to convergence.
        (None, [6.108638, 0.55112, 0.340242], [0.992661, 0.004996, 0.002342], 0.254688, 0.824738),
        (1, [6.077166, 1.851223, 1.071611], [0.936004, 0.049236, 0.01476], 0.318989, 0.743759),
    ],
)
def test_reference_values(prior, counts, exceedance, risk, protected):
    found = select_by_evidence(EVIDENCE, prior)
    assert (found.table["frequency"] * sum(counts)).tolist() == pytest.approx(counts, abs=2e-6)
    assert found.table["exceedance"].tolist() == pytest.approx(exceedance, abs=1e-6)
    assert found.omnibus_risk == pytest.approx(risk, abs=1e-6)
    assert found.table["protected_exceedance"][0] == pytest.approx(protected, abs=1e-6)
    assert found.table["best_for"].tolist() == [5, 1, 0]


@pytest.mark.parametrize(("people", "learners"), [(2, 14), (30, 5), (3000, 3)])
def test_exceedance_agrees_with_draws_from_the_dirichlet(people, learners):
    rng = np.random.default_rng(people)
    table = select_by_evidence(pd.DataFrame(rng.normal(-900, 5, (people, learners)))).table
    winners = rng.dirichlet(table["frequency"] * (people + 1), 40_000).argmax(axis=1)
    drawn = np.bincount(winners, minlength=learners) / len(winners)
    assert table["exceedance"].tolist() == pytest.approx(drawn, abs=0.01)


def test_evidence_that_hardly_differs_protects_no_winner():
    evidence = pd.DataFrame(np.random.default_rng(0).normal([0.02, 0, 0], 0.02, (50, 3)))
    assert select_by_evidence(evidence).table["protected_exceedance"].max() < 0.5


def test_missing_evidence_is_refused():
    with pytest.raises(InputError, match="finite number"):
        select_by_evidence(EVIDENCE.where(EVIDENCE > -15))


def test_a_mixture_of_two_kinds_of_people_is_found():
    kinds, values = {"rescorla-wagner": 12, "counts": 6}, {"exponent": 4, "lapse": 0.05}
    trials = pd.concat(
        simulate("blocking", n, learner=name, rate=0.1, spread=0.2, **values).assign(
            participant=lambda t, name=name: name + t["participant"]
        )
        for name, n in kinds.items()
    )
    fits = [fit_learner(trials, name, heldout=False) for name in kinds]
    found = select_learners(fits)
    assert found.table["frequency"].tolist() == pytest.approx([2 / 3, 1 / 3], abs=0.12)
    best = found.people.query("best")
    assert np.mean([row.participant.startswith(row.learner) for row in best.itertuples()]) > 0.85
    # Six means and SDs are paid for as by BIC.
    assert fits[0].log_evidence.sum() == pytest.approx(-fits[0].marginal_nll - 3 * np.log(18))
    other_trials = fit_learner(trials, LearnerSpec(scored="phase == 'test'"), heldout=False)
    assert select_learners([fits[1], other_trials]) is None

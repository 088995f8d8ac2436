"""From a user's choice of truth to its parameters."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ...tables.trials import (
    as_trials,
    read_people,
    read_trials,
    score_choices,
)
from ..comparison.models import fit_analysis
from ..exclusions import exclude
from ..fitting.fit import fit_learner
from ..fitting.spec import choose_specs
from ..mixed.formula import parse_formula
from ..plan import Plan
from ..scores import scoring_counted
from .truths import LearnerTruth, ModelTruth


def pilot_trials(pilot: str | Path | pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A pilot's trials, with the plan's exclusions except the one of pilots."""
    rules = plan.model_copy(update={"exclude": plan.exclude.model_copy(update={"pilots": False})})
    if isinstance(pilot, pd.DataFrame):
        return exclude(as_trials(pilot), None, rules)[0]
    return exclude(read_trials(pilot), read_people(pilot), rules)[0]


def model_truth(
    plan: Plan, pilot: pd.DataFrame | None, scale: float, assumed: bool = False
) -> ModelTruth:
    """The model as fitted to `pilot`, `assumed` or published, with the key terms times `scale`."""
    analysis = plan.analyses[0]
    formula = parse_formula(analysis.formula)
    if pilot is not None:
        model = fit_analysis(analysis, score_choices(pilot), plan)
        if model.fit is None:
            raise InputError(
                f"The plan's model cannot be fitted to the pilot. {model.tried[-1][1]}"
            )
        truth = ModelTruth.fitted(model.fit)
    elif assumed:
        if not analysis.assumed:
            raise InputError("--truth assumed needs [analyses.assumed], with its terms and sd.")
        truth = ModelTruth(formula, analysis.assumed.terms, analysis.assumed.sd, {})
    elif (paper := analysis.published) and paper.sd:
        terms = {term: estimate for term, (estimate, _) in paper.terms.items()}
        truth = ModelTruth(formula, terms, paper.sd, {})
    else:
        raise InputError(
            "The plan has no published estimates with SDs. Use --truth assumed with "
            "[analyses.assumed], --truth pilot with --pilot DATA, or a learner with --truth model."
        )
    scaled = {
        term: b * scale if term in analysis.key else b for term, b in truth.coefficients.items()
    }
    return replace(truth, coefficients=scaled)


def learner_truth(
    plan: Plan,
    pilot: pd.DataFrame | None,
    learner: str | Path | None,
    values: Mapping[str, float],
    spread: float,
) -> LearnerTruth:
    """One of the plan's learners or any other, with given parameters or those of `pilot`."""
    names = [str(learner or plan.learners[0].label)]
    [spec] = choose_specs(plan.learners, names, default_scored=plan.scored)
    if pilot is not None:
        if values:
            raise InputError("Give either a --pilot or the learner's parameters, not both.")
        if pilot["participant"].nunique() < 2:
            raise InputError(
                "A --pilot of one person cannot show how people differ. Fit them with `cuelab "
                "fit`, and give their parameters with --value and your own --spread."
            )
        return LearnerTruth(
            spec, {}, spread, fit_learner(pilot, scoring_counted([spec], pilot)[0], heldout=False)
        )
    return LearnerTruth(spec, spec.checked_values(spec.values | dict(values)), spread)

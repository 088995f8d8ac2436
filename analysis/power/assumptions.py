"""From a user's choice of truth to its parameters, and the words that state them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ...model.learner import value_of
from ...tables.trials import (
    as_trials,
    is_simulated,
    read_people,
    read_trials,
    score_choices,
)
from ..comparison.models import fit_analysis
from ..exclusions import exclude
from ..fitting.fit import fit_learner
from ..fitting.spec import LearnerSpec, as_spec
from ..plan import Plan
from .truths import LearnerTruth, ModelTruth

TRUTHS = ("published", "model", "pilot", "null")


def pilot_trials(pilot: str | Path | pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """A pilot's trials, with the plan's exclusions except the one of pilots."""
    rules = plan.model_copy(update={"exclude": plan.exclude.model_copy(update={"pilots": False})})
    if isinstance(pilot, pd.DataFrame):
        return exclude(as_trials(pilot), None, rules)[0]
    return exclude(read_trials(pilot), read_people(pilot), rules)[0]


def model_truth(
    plan: Plan, pilot: pd.DataFrame | None, scale: float
) -> tuple[ModelTruth, list[str]]:
    """The mixed model as published or as fitted to `pilot`, with the key terms times `scale`."""
    analysis = plan.analyses[0]
    if pilot is not None:
        model = fit_analysis(analysis, score_choices(pilot), plan)
        if model.fit is None:
            raise InputError(
                f"The plan's model cannot be fitted to the pilot. {model.tried[-1][1]}"
            )
        truth = ModelTruth.fitted(model.fit)
        words = [
            f"Effects and variances are those of {_pilot(pilot)}. Their uncertainty is not "
            "included, and a small pilot's effect can be far off: try a smaller --scale too."
        ]
    elif (paper := analysis.published) and paper.sd:
        terms = {term: estimate for term, (estimate, _) in paper.terms.items()}
        truth = ModelTruth(analysis.formula, terms, paper.sd, {})
        words = [
            f"Fixed effects are those of {paper.source}. Published effects tend to be too large: "
            "try a smaller --scale too.",
            "The random effects are an assumption, not the paper's. They are uncorrelated, and the "
            "built-in plans have SDs chosen to reproduce the published standard errors.",
        ]
    else:
        raise InputError(
            "The plan has no published estimates with SDs. Use --truth model, or give a --pilot."
        )
    scaled = {
        term: b * scale if term in analysis.key else b for term, b in truth.coefficients.items()
    }
    if scale != 1:
        words.append(f"The key terms are multiplied by {scale:g}; the other terms are kept.")
    words += [
        "Fixed effects: " + ", ".join(f"{term} {b:z.3f}" for term, b in scaled.items()) + ".",
        "SDs: "
        + "; ".join(f"{g} {', '.join(f'{sd:.3g}' for sd in sds)}" for g, sds in truth.sds.items())
        + ".",
        "Every trial that the model can use gets a usable response: none is missed or dropped.",
    ]
    return replace(truth, coefficients=scaled), words


def learner_truth(
    plan: Plan,
    pilot: pd.DataFrame | None,
    learner: str | None,
    values: Mapping[str, float],
    spread: float,
) -> tuple[LearnerTruth, list[str]]:
    """One of the plan's learners or any other, with given parameters or those of `pilot`."""
    own: dict[str | None, LearnerSpec] = {spec.label: spec for spec in plan.learners}
    spec = own.get(learner) or (as_spec(learner) if learner else plan.learners[0])
    if pilot is not None:
        if values:
            raise InputError("Give either a --pilot or the learner's parameters, not both.")
        fit = fit_learner(pilot, spec, heldout=False)
        people = (
            f"{r['parameter']} {r['median']:.3g} (SD {r['sd']:.2f})"
            for _, r in fit.population.iterrows()
        )
        words = f"Choices come from {spec.label} as fitted to {_pilot(pilot)}: {', '.join(people)}."
        return LearnerTruth(spec, {}, spread, fit), [words, "SDs are on the log or logit scale."]
    given = spec.checked_values(spec.values | dict(values))
    names = [name for name in spec.parameter_names() if name not in ("rate_absent", "limit")]
    medians = ", ".join(
        f"{name} {value_of(given, name):g}" for name in dict.fromkeys([*names, *given])
    )
    return LearnerTruth(spec, values, spread), [
        f"Choices come from {spec.label}. The median participant has {medians}.",
        f"Participants differ, with an SD of {spread:g} on the log or logit scale.",
    ]


def _pilot(trials: pd.DataFrame) -> str:
    kind = "simulated pilot" if is_simulated(trials) else "pilot"
    return f"a {kind} of {trials['participant'].nunique()} participants"

"""What a power analysis took to be true, in words."""

from collections.abc import Iterator

import pandas as pd

from ....tables.trials import is_simulated
from ...plan import Plan
from ...power.truths import LearnerTruth, ModelTruth, Study, sample_schedules
from ..wording import count, listing


def assumptions(
    truth: ModelTruth | LearnerTruth,
    study: Study,
    pilot: pd.DataFrame | None,
    scale: float,
    assumed: bool,
) -> Iterator[str]:
    """A sentence or two for each assumption."""
    source, plan = "", study.plan
    if pilot is not None:
        kind = "simulated pilot" if is_simulated(pilot) else "pilot"
        source = f"a {kind} of {count(pilot['participant'].nunique(), 'participant')}"
    schedules = sample_schedules(study.paradigm, study.settings)
    if isinstance(truth, LearnerTruth):
        yield from _learner(truth, source, schedules)
    else:
        yield from _model(truth, plan, source, scale, assumed)
    if rules := [f'"{reason}"' for reason in plan.exclude.unless]:
        yield (
            f"No simulated participant is excluded for {listing(rules)}. The numbers are of those "
            "who remain, so recruit more."
        )
    applied = study.rules_on_design(schedules)
    for reason in plan.exclude.trials:
        yield (
            f'Simulated trials are left out for "{reason}", as in a report.'
            if reason in applied
            else f'No simulated trial is left out for "{reason}", so a real study will have fewer.'
        )


def _model(truth: ModelTruth, plan: Plan, pilot: str, scale: float, assumed: bool) -> Iterator[str]:
    if pilot:
        yield (
            f"Effects and variances are those of {pilot}. Their uncertainty is not included, and a "
            "small pilot's effect can be far off: try a smaller --scale too."
        )
    elif assumed:
        yield "All effects and SDs are the plan's assumption. Random effects are uncorrelated."
    elif paper := plan.analyses[0].published:
        yield (
            f"Fixed effects are those of {paper.source}. Published effects tend to be too large: "
            "try a smaller --scale too."
        )
        yield "The random effects are the plan's assumption: uncorrelated, with the SDs below."
    if scale != 1:
        yield f"The key terms are multiplied by {scale:g}; the other terms are kept."
    effects = (f"{term} {value:z.3f}" for term, value in truth.coefficients.items())
    sds = (f"{group} {', '.join(f'{sd:.3g}' for sd in own)}" for group, own in truth.sds.items())
    yield f"Fixed effects: {', '.join(effects)}."
    yield f"SDs: {'; '.join(sds)}."
    yield "Every trial that the model can use gets a usable response: none is missed or dropped."


def _learner(truth: LearnerTruth, pilot: str, schedules: pd.DataFrame) -> Iterator[str]:
    label = truth.spec.label
    if truth.fitted:
        rows = truth.fitted.population.to_dict("records")
        people = (f"{r['parameter']} {r['median']:.3g} (SD {r['sd']:.2f})" for r in rows)
        yield f"Responses come from {label} as fitted to {pilot}: {', '.join(people)}."
        yield "SDs are on each parameter's link scale, such as log or logit."
    else:
        medians = ", ".join(f"{name} {value:g}" for name, value in truth.medians(schedules).items())
        yield f"Responses come from {label}. The median participant has {medians}."
        yield f"Participants differ, with an SD of {truth.spread:g} on each parameter's link scale."

"""What the predictions rest on: the design, the parameters, and the rules for a verdict."""

from collections.abc import Sequence

import pandas as pd

from ....experiments.design.design import Design
from ...predictions.theorists import Theorist
from ...predictions.verdicts import DRAWS, NEARLY_ALL, ORDERS, SMALLEST_EFFECT
from ..page import Page
from ..wording import listing


def add_design(page: Page, design: Design) -> None:
    """The trials as they were read, and all else that the design says."""
    settings = design.settings
    table = pd.DataFrame(
        {
            "group": group,
            "phase": phase,
            "trials": str(mixture),
            "order": ("shuffled" if mixture.shuffled else "written") * (len(mixture.types) > 1),
            "response": settings.phases[phase].response if phase in settings.phases else "",
        }
        for group in design.groups
        for phase, mixture in design.phases_of(group).items()
    )
    responses = any("response" in phase.model_fields_set for phase in settings.phases.values())
    unwanted = ["group"] * (len(design.groups) == 1) + ["response"] * (not responses)
    page.table(table.drop(columns=unwanted), "+ is the outcome US, - its absence, and # a probe.")
    cues = settings.cues
    stimuli = [f"{k} is {v}" for k, v in cues.items()] if isinstance(cues, dict) else cues
    outcomes = [f"{name} is “{label}”" for name, label in settings.outcomes.items()]
    lines = [f"Question: “{settings.question}”"] * bool(settings.question)
    lines += [f"Outcomes: {listing(outcomes)}."] if outcomes else []
    lines += [f"Stimuli: {listing(stimuli)}."] if stimuli else []
    if lines:
        page.bullets(lines, "What people would see, which no learner does")


def add_method(page: Page, theorists: Sequence[Theorist], shuffled: bool, seed: int) -> None:
    """The section on how the predictions were made."""
    page.heading("How these were made")
    backgrounds = [
        one.name for one in theorists if len(next(one.learner.sees([("cue", "")])).cues) > 1
    ]
    page.bullets(
        [
            "A response is the activation of an outcome, read before the trial teaches anything. "
            "No rule turns it into a choice or a rating, and the theories' scales differ: "
            "compare their directions, more than their sizes.",
            f"Trials are shuffled within blocks. Each value is the mean over {ORDERS} orders "
            f"(seed {seed}, in mirrored pairs), and a verdict needs its whole 95% interval."
            if shuffled
            else "Learning trials come in the order written, so the values have no sampling error.",
            f"A contrast of less than {SMALLEST_EFFECT:g} counts as no effect.",
            f"Each verdict was tried again with {DRAWS} sets of parameters from the plausible "
            f"ranges below, which are our assumptions. It holds if at least {NEARLY_ALL:.0%} of "
            "the sets agree, and only near the defaults if under half do. "
            "A set agrees unless it diverges or its interval rules the verdict out.",
            f"There is a background cue for {listing(backgrounds)}."
            if backgrounds
            else "There is no background cue.",
        ]
    )
    table = pd.DataFrame({"learner": one.name, "values": _values(one)} for one in theorists)
    page.table(table, "Parameters, with the plausible range of those that were varied.")


def _values(theorist: Theorist) -> str:
    notes = dict.fromkeys(theorist.given, " (given)")
    notes |= {name: f" ({low:g} to {high:g})" for name, (low, high) in theorist.ranges.items()}
    return ", ".join(f"{n} {value:g}{notes.get(n, '')}" for n, value in theorist.values.items())

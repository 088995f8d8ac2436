"""`recover`, and the findings, tables and figures of a recovery analysis."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from ...experiments.design.paradigm import load_paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...experiments.design.simulation import cohort
from ...model.responses import has_ratings
from ...tables.outputs import output_folder
from ..fitting.spec import LearnerSpec, choose_specs, with_all
from ..plan import Plan, load_plan
from ..power.recovery import Design, Ranges, Recovery, simulate_studies, unsuited
from .figures import COLOURS, new_figure
from .page import Page
from .recovery_findings import (
    CONFUSED,
    GOOD,
    POOR,
    learner_findings,
    parameter_findings,
    trade_offs,
)
from .wording import count

MOST_POINTS = 1500
PANELS_ACROSS = 4
# Two confusion matrices fit side by side with up to this many learners.
FEW_LEARNERS = 6


class RecoveryReport(Recovery):
    """The tables of a `Recovery`, and their meaning in words."""

    @property
    def findings(self) -> list[str]:
        """What the design can and cannot separate or identify: learners, then parameters."""
        return learner_findings(self) + parameter_findings(self)


def recover(
    paradigm: str | Path,
    n: int = 40,
    *,
    runs: int = 20,
    seed: int = 0,
    settings: str | Path | ParadigmSettings | None = None,
    plan: str | Path | Plan | None = None,
    learners: Sequence[str] | str | None = None,
    ranges: Ranges | None = None,
    spread: float = 0.5,
    cluster: str | None = None,
    out: str | Path | None = None,
) -> RecoveryReport:
    """Let each learner generate `runs` studies of `n` people, and fit every learner to each.

    Parameters
    ----------
    paradigm, settings
        A paradigm's name or script, and a TOML file that changes its settings.
    plan, learners
        A plan (default: the paradigm's), and which learners to take (default: the plan's),
        or "all".
    ranges
        The lowest and highest median of a parameter across studies, in place of ours.
    spread
        How much people differ within a study: the SD on the link scale.
    cluster
        The address of a Dask scheduler, to use in place of this machine's cores.
    out
        A folder for the report.
    """
    inputs = [paradigm, settings, plan]
    loaded = load_paradigm(paradigm)
    settings = loaded.settings(settings)
    trials = cohort(loaded, settings, range(len(loaded.groups)))
    plan = load_plan(plan, trials)
    names = with_all(plan.learners, [learners] if isinstance(learners, str) else learners)
    specs = choose_specs(plan.learners, names, default_scored=plan.scored)
    left_out = unsuited(trials, specs)
    specs = [spec for spec in specs if spec.label not in left_out]
    assumed = n, runs, seed, spread, ranges or {}
    design = Design(loaded, settings, specs, *assumed, has_ratings(trials), left_out)
    with output_folder(out, inputs, "recover") as folder:
        recovery = RecoveryReport(**vars(simulate_studies(design, cluster)))
        if folder:
            recovery_page(recovery).write(folder)
    return recovery


def recovery_page(recovery: RecoveryReport) -> Page:
    """The report."""
    design = recovery.design
    page = Page(f"Parameter and model recovery: {design.paradigm.name}", simulated=True)
    page.text(
        f"Each learner generated {design.runs} studies of {count(design.n, 'participant')}, and "
        f"every learner was fitted to each (seed {design.seed}). With that many, a share "
        f"near one half has a standard error of {0.5 / np.sqrt(design.runs):.0%}."
    )
    page.heading("Findings")
    if sentences := learner_findings(recovery):
        page.bullets(sentences, "Can it tell the learners apart?")
    page.bullets(parameter_findings(recovery), "Can it identify their parameters?")
    page.text(
        f"By our conventions, two learners are not separated if either wins {CONFUSED:.0%} of the "
        f"other's studies. A parameter is identified if true and fitted values correlate at {GOOD} "
        f"or more, and not at all below {POOR}. Correlations depend on the assumptions below: a "
        "wider range or spread raises them."
    )
    if len(design.specs) > 1:
        page.heading("Which learner wins")
        caption = (
            "The share of each learner's studies that each learner won. Ties are split. A design "
            "that separates them all fills only the outlined cells."
        )
        page.figure(_confusion_figure(recovery.confusion), caption, "confusion")
        caption = (
            "By held-out likelihood. The chance that a winner is right assumes that each of these "
            "learners is equally likely beforehand."
        )
        page.table(_verdicts(recovery.confusion), caption)
        page.save_table(recovery.confusion, "confusion")
    page.heading("True against fitted parameters")
    caption = (
        "Correlation, bias and RMSE are those of the population's mean, across studies. The person "
        "correlation is within studies. All are on the link scales listed under Assumptions."
    )
    page.table(recovery.parameters, caption, "parameters")
    specs = {spec.label: spec for spec in design.specs}
    for number, (learner, studies) in enumerate(recovery.studies.groupby("learner", sort=False), 1):
        people = recovery.people[recovery.people["learner"] == learner]
        caption = f"{learner}. Large points are studies' medians; small ones, participants."
        figure = _parameter_figure(specs[str(learner)], studies, people)
        page.figure(figure, caption, f"parameters_{number}")
    caption = "Correlations between the errors of two parameters, across studies."
    page.table(trade_offs(recovery), caption, "trade_offs")
    page.save_table(recovery.studies, "studies")
    page.heading("Assumptions")
    ranges = [
        (spec.label, name, *ends, spec.parameter(name).scale)
        for spec in design.specs
        for name, ends in design.ranges_of(spec).items()
    ]
    caption = (
        "Each study's medians were drawn evenly from these ranges, on the scale named. "
        f"Participants differed about them with an SD of {design.spread:g}. No rate was allowed to "
        "exceed the stable limit. These are assumptions, and come from no paper."
    )
    columns = ["learner", "parameter", "low", "high", "scale"]
    page.table(pd.DataFrame(ranges, columns=columns), caption, "ranges")
    settings = design.settings.model_dump(exclude={"instructions"})
    page.text("Settings: " + ", ".join(f"{name} = {value}" for name, value in settings.items()))
    return page


def _verdicts(confusion: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for label, studies in confusion.groupby("generating", sort=False):
        won = studies.set_index("fitted").sort_values("heldout", ascending=False, kind="stable")
        rivals = won["heldout"].drop(label).loc[lambda shares: shares > 0].head(3)
        taken_for = ", ".join(f"{name} ({share:.0%})" for name, share in rivals.items())
        own, right = won["heldout"][label], won["inversion"][label]
        rows.append((label, f"{own:.0%}", "" if np.isnan(right) else f"{right:.0%}", taken_for))
    columns = ["learner", "wins its own studies", "is right when it wins", "is taken for"]
    return pd.DataFrame(rows, columns=columns)


def _confusion_figure(confusion: pd.DataFrame) -> Figure:
    labels = list(confusion["generating"].unique())
    if len(labels) <= FEW_LEARNERS:
        figure, axes = new_figure(1, 2, sharey=True, figsize=(9.0, 2.2 + 0.45 * len(labels)))
    else:
        figure, axes = new_figure(2, 1, figsize=(9.0, 3.6 + 0.56 * len(labels)))
    titles = {"heldout": "By held-out likelihood, as in a report", "bic": "By BIC"}
    for axis, (criterion, title) in zip(axes.flat, titles.items(), strict=True):
        shares = confusion[criterion].to_numpy().reshape(len(labels), len(labels))
        axis.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else "black"
            text = f"{share:.0%}" if share or row == column else ""
            axis.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
        for place in range(len(labels)):
            axis.add_patch(Rectangle((place - 0.5, place - 0.5), 1, 1, fill=False, linewidth=0.8))
        axis.set_xticks(range(len(labels)), labels, rotation=30, ha="right", rotation_mode="anchor")
        axis.set_yticks(range(len(labels)), labels)
        axis.set(title=title, xlabel="winner")
    for axis in axes[:, 0]:
        axis.set_ylabel("generating learner")
    return figure


def _parameter_figure(spec: LearnerSpec, studies: pd.DataFrame, people: pd.DataFrame) -> Figure:
    names = list(studies["parameter"].unique())
    rows = -(-len(names) // PANELS_ACROSS)
    across = -(-len(names) // rows)
    figure, axes = new_figure(
        rows, across, figsize=(9.0, 0.4 + rows * (0.5 + 7.5 / max(3, across)))
    )
    for axis in axes.flat[len(names) :]:
        axis.remove()
    for axis, name in zip(axes.flat, names, strict=False):
        parameter = spec.parameter(name)
        layers = (people, 4, COLOURS[5], 0.4), (studies, 22, COLOURS[0], 1.0)
        for table, area, colour, alpha in layers:
            shown = table[table["parameter"] == name].head(MOST_POINTS)
            true, fitted = parameter.unlink(shown[["true", "fitted"]].to_numpy(float).T)
            axis.scatter(true, fitted, area, colour, alpha=alpha, linewidths=0)
        scale = "linear" if parameter.scale == "identity" else "log"
        axis.set(xscale=scale, yscale=scale, title=name, xlabel="true", box_aspect=1)
        ends = min(axis.get_xlim() + axis.get_ylim()), max(axis.get_xlim() + axis.get_ylim())
        axis.plot(ends, ends, color=COLOURS[7], linewidth=0.8, zorder=0)
        axis.set(xlim=ends, ylim=ends)
        if scale == "linear":
            continue
        steps = [1] if ends[1] / ends[0] > 100 else [1, 3]
        steps = [1, 2, 3, 5, 7] if ends[1] / ends[0] < 8 else steps
        ticks = [step * 10.0**power for power in range(-6, 4) for step in steps]
        for side in (axis.xaxis, axis.yaxis):
            side.set_major_locator(FixedLocator(ticks))
            side.set_minor_locator(NullLocator())
            side.set_major_formatter(StrMethodFormatter("{x:g}"))
    for axis in axes[:, 0]:
        axis.set_ylabel("fitted")
    return figure

"""`recover`, and the findings, tables and figures of a recovery analysis."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from ...experiments.design.paradigm import load_paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...experiments.design.simulation import cohort
from ...tables.outputs import output_folder
from ..fitting.spec import LearnerSpec, choose_specs
from ..plan import Plan, load_plan
from ..power.recovery import Design, Ranges, Recovery, simulate_studies
from .figures import COLOURS, new_figure
from .page import Page
from .wording import count, listing

# Our conventions. Two learners are confused if one wins this share of the other's studies.
CONFUSED = 0.2
# Correlations of true with fitted values: below the first is no recovery, from the second is good.
POOR, GOOD = 0.5, 0.8
TRADE_OFF = 0.7
MOST_POINTS = 1500


class RecoveryReport(Recovery):
    """The tables of a `Recovery`, and their meaning in words."""

    @property
    def findings(self) -> list[str]:
        """What the design can and cannot separate or identify: learners, then parameters."""
        return _learner_findings(self) + _parameter_findings(self)


def recover(
    paradigm: str | Path,
    n: int = 40,
    *,
    runs: int = 20,
    seed: int = 0,
    settings: str | Path | ParadigmSettings | None = None,
    plan: str | Path | Plan | None = None,
    learners: Sequence[str] | None = None,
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
        A plan (default: the paradigm's), and which learners to take (default: the plan's).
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
    plan = load_plan(plan, cohort(loaded, settings, [0]))
    specs = choose_specs(plan.learners, learners, default_scored=plan.scored)
    design = Design(loaded, settings, specs, n, runs, seed, spread, ranges or {})
    with output_folder(out, inputs, "recover") as folder:
        recovery = RecoveryReport(**vars(simulate_studies(design, cluster)))
        if folder:
            recovery_page(recovery).write(folder)
    return recovery


def _learner_findings(recovery: Recovery) -> list[str]:
    specs = recovery.design.specs
    won = recovery.confusion.set_index(["generating", "fitted"])["heldout"].to_dict()
    sentences, confused = [], set()
    for first, second in combinations(specs, 2):
        a, b = first.label, second.label
        if max(won[a, b], won[b, a]) >= CONFUSED:
            confused |= {a, b}
            nested = " One is a special case of the other." if _nested(first, second) else ""
            sentences.append(
                f"This design cannot reliably separate {a} from {b}. Of the studies that {a} "
                f"generated, {b} won {won[a, b]:.0%}; the reverse happened in {won[b, a]:.0%}."
                + nested
            )
    for label in (spec.label for spec in specs if spec.label not in confused and len(specs) > 1):
        verdict = "tells" if won[label, label] >= 1 - CONFUSED else "cannot reliably tell"
        sentences.append(
            f"This design {verdict} {label} from the others: it won {won[label, label]:.0%} of "
            "its own studies."
        )
    return sentences


def _nested(first: LearnerSpec, second: LearnerSpec) -> bool:
    extras = {"label", "free", "salience", "values"}
    free = set(first.free_names()), set(second.free_names())
    alike = first.model_dump(exclude=extras) == second.model_dump(exclude=extras)
    return alike and (free[0] < free[1] or free[1] < free[0])


def _parameter_findings(recovery: Recovery) -> list[str]:
    sentences = []
    for learner, table in recovery.parameters.groupby("learner", sort=False):
        clauses = []
        for column, whom in (("correlation", "a group"), ("person_correlation", "one person")):
            r = table.set_index("parameter")[column]
            verdicts = {
                "cannot identify {}": r[r < POOR],
                "identifies {} only roughly": r[(r >= POOR) & (r < GOOD)],
                "identifies {}": r[r >= GOOD],
            }
            said = [
                verdict.format(listing(f"{name} (r = {x:z.2f})" for name, x in found.items()))
                for verdict, found in verdicts.items()
                if len(found)
            ]
            if said:
                clauses.append(f"For {whom}, the design {'; it '.join(said)}.")
        sentences.append(f"{learner}: {' '.join(clauses)}")
    # With few studies, chance alone gives high correlations: ask for three standard errors too.
    least = max(TRADE_OFF, np.tanh(3 / np.sqrt(recovery.design.runs - 3)))
    for row in trade_offs(recovery).to_dict("records"):
        if abs(row["correlation"]) >= least:
            sentences.append(
                f"{row['learner']}: {row['parameter']} and {row['other']} trade off. Their errors "
                f"correlate at {row['correlation']:.2f}."
            )
    return sentences


def trade_offs(recovery: Recovery) -> pd.DataFrame:
    """The correlation across studies between the errors of each two parameters."""
    rows = []
    studies = recovery.studies.assign(error=recovery.studies["fitted"] - recovery.studies["true"])
    for learner, table in studies.groupby("learner", sort=False):
        errors = table.pivot(index="run", columns="parameter", values="error").corr()
        rows += [(learner, a, b, errors[a][b]) for a, b in combinations(errors.columns, 2)]
    return pd.DataFrame(rows, columns=["learner", "parameter", "other", "correlation"])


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
    page.bullets(recovery.findings)
    page.text(
        f"By our conventions, two learners are not separated if either wins {CONFUSED:.0%} of the "
        f"other's studies. A parameter is identified if true and fitted values correlate at {GOOD} "
        f"or more, and not at all below {POOR}. Correlations depend on the assumptions below: a "
        "wider range or spread raises them."
    )
    if len(design.specs) > 1:
        page.heading("Which learner wins")
        caption = "The share of each learner's studies that each learner won. Ties are split."
        page.figure(_confusion_figure(recovery.confusion), caption, "confusion")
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


def _confusion_figure(confusion: pd.DataFrame) -> Figure:
    labels = list(confusion["generating"].unique())
    figure, axes = new_figure(1, 2, sharey=True, figsize=(9.0, 2.2 + 0.45 * len(labels)))
    titles = {"heldout": "By held-out likelihood, as in a report", "bic": "By BIC"}
    for axis, (criterion, title) in zip(axes[0], titles.items(), strict=True):
        shares = confusion[criterion].to_numpy().reshape(len(labels), len(labels))
        axis.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else "black"
            axis.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
        axis.set_xticks(range(len(labels)), labels, rotation=25, ha="right")
        axis.set_yticks(range(len(labels)), labels)
        axis.set(title=title, xlabel="winner")
    axes[0, 0].set_ylabel("generating learner")
    return figure


def _parameter_figure(spec: LearnerSpec, studies: pd.DataFrame, people: pd.DataFrame) -> Figure:
    names = list(studies["parameter"].unique())
    size = (9.0, 0.9 + 7.5 / max(3, len(names)))
    figure, axes = new_figure(1, len(names), figsize=size)
    for axis, name in zip(axes[0], names, strict=True):
        parameter = spec.parameter(name)
        layers = (people, 4, COLOURS[5], 0.4), (studies, 22, COLOURS[0], 1.0)
        for table, area, colour, alpha in layers:
            rows = table[table["parameter"] == name].head(MOST_POINTS)
            true, fitted = parameter.unlink(rows[["true", "fitted"]].to_numpy(float).T)
            axis.scatter(true, fitted, area, colour, alpha=alpha, linewidths=0)
        scale = "linear" if parameter.scale == "identity" else "log"
        axis.set(xscale=scale, yscale=scale, title=name, xlabel="true", box_aspect=1)
        ends = min(axis.get_xlim() + axis.get_ylim()), max(axis.get_xlim() + axis.get_ylim())
        axis.plot(ends, ends, color=COLOURS[7], linewidth=0.8, zorder=0)
        axis.set(xlim=ends, ylim=ends)
        if scale == "linear":
            continue
        steps = [1] if ends[1] / ends[0] > 100 else [1, 3]
        ticks = [step * 10.0**power for power in range(-4, 3) for step in steps]
        for side in (axis.xaxis, axis.yaxis):
            side.set_major_locator(FixedLocator(ticks))
            side.set_minor_locator(NullLocator())
            side.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes[0, 0].set_ylabel("fitted")
    return figure

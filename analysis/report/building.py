"""From a trial table to the report that compares its people with the learners."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...model.own_learner import is_script
from ...tables.outputs import output_folder
from ...tables.trials import read_people, read_trials
from ..comparison.study import Comparison, compare, take_sample
from ..plan import Plan, plan_to_report
from .course_sections import add_curves, add_rates, add_weights
from .findings import effect_findings
from .learner_findings import learner_findings
from .learner_sections import add_learners
from .model_sections import add_models
from .page import Page
from .plots import styles_for
from .provenance import add_methods, add_participants
from .r_script import write_r_script


def write_report(
    data: str | Path | pd.DataFrame,
    out: str | Path,
    *,
    plan: str | Path | Plan | None = None,
    learners: Sequence[str | Path] | str | Path = (),
    formula: str | None = None,
    family: str | None = None,
    where: str | None = None,
    seed: int = 0,
    people: pd.DataFrame | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Compare people with learners, and write `report.html` with its figures and tables.

    Parameters
    ----------
    data
        A trial table: a file, a folder of logs, or a DataFrame.
    plan
        A TOML file or a built-in plan's name. By default, the plan of the data's paradigm.
        Without any plan, every learner that suits the data is ranked.
    learners
        In place of the plan's: labels in it, names, paths of scripts, or "all".
    formula, where
        One mixed model in place of the plan's, and a query for the mixed models' rows.
    family
        That of `formula`: binomial (the default), gaussian or ordinal.
    people
        Each participant's answers. By default, those in the data's `people/` folder.
    cluster
        The address of a Dask scheduler.

    Returns
    -------
    dict
        Each table under `tables/`, by name. `findings` holds the sentences that open the page.
    """
    names = [learners] if isinstance(learners, str | Path) else learners
    with output_folder(out, [data, plan, *filter(is_script, names)], "report") as folder:
        if not isinstance(data, pd.DataFrame):
            people = read_people(data, encoding=encoding) if people is None else people
            data = read_trials(data, encoding=encoding)
        hashes = {**data.attrs.get("inputs", {}), **getattr(people, "attrs", {}).get("inputs", {})}
        plan = plan_to_report(plan, data, names).with_flags(formula, where, family)
        hashes |= {str(own): hashlib.sha256(own.source).hexdigest() for own in plan.scripts}
        sample = take_sample(data, people, plan)
        del data  # a large study is not held twice
        page = _page(compare(sample, seed, cluster), hashes, folder)
    return page.tables


def _page(comparison: Comparison, inputs: Mapping[str, str], folder: Path) -> Page:
    plan, contest = comparison.plan, comparison.contest
    untitled = not contest.fits and plan.title == Plan().title
    title = "Mixed models of the responses" if untitled else plan.title
    page, styles = Page(title, comparison.simulated), styles_for(contest.shown)
    findings = [*effect_findings(comparison), *learner_findings(comparison)]
    page.heading("Findings")
    for lead, *details in findings:
        page.bullets(details, lead)
    sentences = [(lead, " ".join(details)) for lead, *details in findings]
    page.save_table(pd.DataFrame(sentences, columns=["finding", "details"]), "findings")
    add_participants(page, comparison)
    add_rates(page, comparison, styles)
    add_models(page, comparison, styles)
    add_learners(page, comparison, styles)
    if contest.fits:
        add_weights(page, comparison)
        add_curves(page, comparison)
    add_methods(page, comparison, inputs)
    page.write(folder)
    write_r_script(comparison.models, folder / "lme4", comparison.simulated)
    applied = plan.without_scripts().model_dump_json(indent=1)
    (folder / "plan.json").write_text(applied, encoding="utf-8")
    return page

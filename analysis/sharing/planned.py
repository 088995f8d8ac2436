"""What a plan needs of the data, and the part of it that may be shared."""

from ...model.errors import InputError
from ...tables.columns import bare_name
from ...tables.problems import notice
from ...tables.query import query_columns
from ..mixed.formula import parse_formula
from ..plan import Plan, built_in_plans, load_plan
from ..scores import columns_of


def shareable(plan: Plan) -> Plan:
    """The plan without what may tell of a person: typed exclusions, their scores, and own notes."""
    built_in = {a.note for name in built_in_plans() for a in load_plan(name).analyses}
    for script in plan.scripts:
        notice(f"Left out of the plan: the learner {script}, since a plan runs no code.")
    values = plan.without_scripts().model_dump()
    values["exclude"] |= {"unless": {}, "participants": {}}
    used = set().union(*planned_columns(plan.model_copy(update={"scores": {}})))
    values["scores"] = {name: s for name, s in values["scores"].items() if bare_name(name) in used}
    for analysis in values["analyses"]:
        if analysis["note"] not in {"", *built_in}:
            notice(f"Left out of the plan: your note on the analysis {analysis['name']!r}.")
            analysis["note"] = ""
    return Plan.model_validate(values)


def planned_columns(plan: Plan) -> tuple[set[str], set[str], set[str]]:
    """Bare names of the columns that analyses read, that group rows, and that are also tested."""
    read = {*plan.references, *(name for query in plan.queries for name in query_columns(query))}
    read = read.union(*map(columns_of, [*plan.scores.values(), *plan.exclude.trials.values()]))
    if "participant" in map(bare_name, read):
        raise InputError(
            "A query or reference in the plan names participants, whose IDs will change. "
            "To leave people out, list them under [exclude.participants]."
        )
    texts = [*plan.trial_by_trial, *(text for a in plan.analyses for text in a.formulas)]
    formulas = [parse_formula(text) for text in texts]
    read |= {n for f in formulas for n in f.columns if n in f.predictors or n not in f.groupers}
    read |= {name for rates in plan.rates for name in (rates.x, *rates.panels)}
    return (
        {bare_name(name) for name in (*read, *plan.groups, *plan.coding)},
        {bare_name(name) for formula in formulas for name in formula.groupers},
        {bare_name(name) for analysis in plan.analyses for name in analysis.also_test},
    )

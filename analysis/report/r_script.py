"""An R script, with its data, that refits a report's models in lme4."""

from pathlib import Path

import jinja2
import pandas as pd

from ...tables.columns import find_column
from ...tables.writer import write_table
from ..comparison.models import Model, term_text, terms_text
from ..mixed.results import MixedFit


def write_r_script(models: list[Model], folder: Path, simulated: bool) -> None:
    """Write refit.R into `folder`, and for each model the rows and columns that it used."""
    folder.mkdir()
    described = []
    for model in models:
        if fit := model.fit:
            used = model.data[fit.used]
            columns = {name: used[find_column(used, name)] for name in fit.design.formula.columns}
            write_table(pd.DataFrame(columns), folder / f"{model.analysis.name}.csv")
            described.append(_describe(model.analysis.name, fit))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["r"] = _r_string
    script = templates.get_template("refit.R.j2").render(models=described, simulated=simulated)
    (folder / "refit.R").write_text(script, encoding="utf-8")


def _describe(name: str, fit: MixedFit) -> dict[str, object]:
    design = fit.design
    formula = design.formula
    parts, independent = [terms_text(formula.fixed)], {}
    for number, term in enumerate(formula.random, start=1):
        group = term_text(term.group)
        if term.correlated:
            parts.append(f"({terms_text(term.terms)} | {group})")
            continue
        # lme4's || leaves a factor's contrasts correlated, so each becomes a column of numbers.
        independent[f"slope{number}."] = _code(f"~ {terms_text(term.terms)}")
        width = sum(component.term is term for component in design.components)
        parts += [f"(0 + slope{number}.{column + 1} | {group})" for column in range(width)]
    levels = {name: list(factor.levels) for name, factor in design.factors.items()}
    if design.response_levels:
        levels[formula.response] = list(design.response_levels)
    return {
        "name": name,
        "formula": _code(f"{formula.text.partition('~')[0]}~ {' + '.join(parts)}"),
        "numbers": [n for n in formula.columns if n not in (*levels, *formula.groupers)],
        "levels": levels,
        "factors": design.factors,
        "independent": independent,
        "fit": fit,
    }


def _code(formula: str) -> str:
    """In R, unlike in cuelab's formulas, a backslash between backticks is an escape."""
    return formula.replace("\\", "\\\\")


def _r_string(text: str) -> str:
    """An R string literal in plain ASCII, which no text can break out of."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'

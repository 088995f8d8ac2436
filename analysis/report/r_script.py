"""An R script, with its data, that refits a report's models in lme4, lmerTest or ordinal."""

from collections.abc import Iterable
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from ...tables.writer import write_table
from ..comparison.models import Model
from ..mixed.coding import get_column
from ..mixed.expressions import Expression, quoted
from ..mixed.formula import Formula, Term
from ..mixed.functions import BY_COLUMN, FACTORS, OPERATORS, SUMMARIES
from ..mixed.results import MixedFit

PACKAGES = {"binomial": "lme4", "gaussian": "lmerTest", "ordinal": "ordinal"}


def write_r_script(models: list[Model], folder: Path, simulated: bool) -> None:
    """Write refit.R into `folder`, and for each model the rows and columns that it used."""
    folder.mkdir()
    described = []
    for model in models:
        if fit := model.fit:
            rows = _rows(model.data, fit)
            flags = dict.fromkeys(rows.select_dtypes([bool, "boolean"]), "Int64")
            write_table(rows.astype(flags), folder / f"{model.analysis.name}.csv")
            described.append(_describe(model.analysis.name, fit, rows))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"r": _r_string, "strings": _r_strings, "numbers": _r_numbers}
    script = templates.get_template("refit.R.j2").render(models=described, simulated=simulated)
    (folder / "refit.R").write_text(script, encoding="utf-8")


def _rows(data: pd.DataFrame, fit: MixedFit) -> pd.DataFrame:
    """Incomplete rows come too if they count towards a centre, scale or polynomial."""
    formula = fit.design.formula
    rows = pd.DataFrame({name: get_column(data, name) for name in formula.columns})
    functions = {part.function for v in formula.variables.values() for part in v.parts()}
    return rows if functions & BY_COLUMN.keys() else rows[fit.used]


def _describe(name: str, fit: MixedFit, rows: pd.DataFrame) -> dict[str, object]:
    design, formula = fit.design, fit.design.formula
    gaps = {column for column in formula.columns if rows[column].isna().any()}
    code = {name: _in_r(variable, gaps) for name, variable in formula.variables.items()}
    variables = formula.variables_in(formula.terms)
    factors = [
        (_factor_column(v), v.columns[0], design.factors[v.columns[0]])
        for v in variables
        if v.name in design.predictors.categorical
    ]
    numeric = [(v.name,) for v in variables if v.name not in design.predictors.categorical]
    left, words = formula.response_columns, design.response_levels
    right, independent = _right_side(fit, code)
    return {
        "name": name,
        "package": PACKAGES[fit.family.name],
        "formula": f"{_left_side(formula, fit.family.name, gaps)} ~ {right}",
        "words": {left[0]: _as_written(words, rows[left[0]])} if words else {},
        "factors": [(*each, _as_written(each[2].levels, rows[each[1]])) for each in factors],
        "numbers": formula.columns_in(numeric) + ([] if words else left),
        "groups": [name for name in formula.groupers if name not in formula.predictors],
        "independent": independent,
        "fit": fit,
        "table": fit.coefficients(),
        "sds": fit.variances().query("other == ''"),
    }


def _left_side(formula: Formula, family: str, gaps: set[str]) -> str:
    variable = formula.variables[formula.response]
    left = quoted(variable.columns[0]) if variable.function in FACTORS else _in_r(variable, gaps)
    if formula.failures:
        return f"cbind({left}, {quoted(formula.failures)})"
    if formula.totals:
        return f"cbind({left}, {quoted(formula.totals)} - {left})"
    return f"ordered({left})" if family == "ordinal" else left


def _right_side(fit: MixedFit, code: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The right of the formula, and the formulas of any columns that R must make first."""
    formula = fit.design.formula

    def written(terms: Iterable[Term]) -> str:
        return " + ".join(":".join(code[name] for name in term) or "1" for term in terms)

    # The order in which the user first named the variables decides that of the coefficients.
    spaced = {sign: f" {sign} " for sign in "+-*"}
    fixed = "".join(
        code[token[1:-1]] if token[0] == "`" else spaced.get(token, token)
        for token in formula.fixed_tokens
    )
    parts, independent = [fixed.removeprefix("1 + ")], {}
    for number, term in enumerate(formula.random, start=1):
        slopes, group = "0 + " * (() not in term.terms) + written(term.terms), written([term.group])
        if term.correlated:
            parts.append(f"({slopes} | {group})")
            continue
        # lme4's || leaves a factor's contrasts correlated, so each becomes a column of numbers.
        independent[f"slope{number}."] = f"~ {slopes}"
        width = sum(component.term is term for component in fit.design.components)
        parts += [f"(0 + slope{number}.{column + 1} | {group})" for column in range(width)]
    return " + ".join(parts), independent


def _in_r(expression: Expression, gaps: set[str]) -> str:
    """R code with cuelab's values, even where the columns in `gaps` have missing ones."""
    function = expression.function
    if not function:
        return expression.text
    if function in FACTORS:
        return quoted(_factor_column(expression))
    options = {name: _in_r(argument, gaps) for name, argument in expression.arguments.items()}
    x = options.pop("x")
    if function == "(":
        return f"({x})"
    if function in OPERATORS:
        return f"{x} {function} {options['y']}" if options else function + x
    if function in ("center", "centre"):
        function, options = "scale", {"scale": "FALSE"}
    elif function in SUMMARIES:
        options = {"na.rm": "TRUE"}
    elif function == "poly" and gaps & set(expression.columns):
        x, degree = f"c({x})", options.get("degree", 1)
        options["coefs"] = f'attr(poly(na.omit({x}), {degree}), "coefs")'
    return f"{function}({', '.join([x, *map(' = '.join, options.items())])})"


def _factor_column(variable: Expression) -> str:
    """R's factor() would undo the coding, so `factor(block)` becomes a column of that name."""
    return variable.name.replace("`", "")


def _as_written(levels: Iterable[str], column: pd.Series) -> list[str]:
    """Levels as the table's cells spell them."""
    flags = {"FALSE": "0", "TRUE": "1"} if column.dtype.kind == "b" else {}
    return [flags.get(level, level.strip()) for level in levels]


def _r_string(text: str) -> str:
    """An R string literal in plain ASCII, which no text can break out of."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'


def _r_strings(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_r_string, texts))})"


def _r_numbers(values: Iterable[float]) -> str:
    return f"c({', '.join(f'{value:.7g}' if np.isfinite(value) else 'NA' for value in values)})"

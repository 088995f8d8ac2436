"""A fit in words and tables, for a terminal or a notebook."""

import textwrap
from collections.abc import Callable
from html import escape

import pandas as pd

from . import inference
from .model import FittedModel, Model
from .notes import notes

METHODS = {"ml": "maximum likelihood", "reml": "REML", "penalised": "penalised likelihood"}
TESTS = "p is a t test on df degrees of freedom. p_wald takes the variances as known."
LEFT = ("group", "term", "correlations", "verdict")


def as_text(fit: FittedModel) -> str:
    parts = ["\n".join(_heading(fit))]
    parts += [table_as_text(title, table) for title, table in _tables(fit).items()]
    return "\n\n".join([*parts, "\n".join(textwrap.fill(note, 100) for note in _footing(fit))])


def assumed_as_text(model: Model) -> str:
    fixed = pd.DataFrame({"term": model.names, "value": model.estimates})
    return "\n\n".join(
        [
            f"{model.family.title}, with assumed values\nFormula: {model.formula}",
            table_as_text("Random effects", _random_effects(model)),
            table_as_text(f"Fixed effects, in {model.family.scale}", fixed),
        ]
    )


def table_as_text(title: str, table: pd.DataFrame) -> str:
    """Any table of tests, in the style of a fit's summary."""
    return f"{title}\n{_aligned(_as_words(table))}"


def as_html(fit: FittedModel) -> str:
    parts = [f"<p>{'<br>'.join(map(escape, _heading(fit)))}</p>"]
    for title, table in _tables(fit).items():
        parts += [f"<p><strong>{title}</strong></p>", table.to_html(index=False, border=0)]
    return "\n".join([*parts, f"<p>{'<br>'.join(map(escape, _footing(fit)))}</p>"])


def _heading(fit: FittedModel) -> list[str]:
    linear = fit.family.residual_sd(fit.extras) is not None
    method = METHODS[fit.method] + ("" if linear else " (Laplace approximation)")
    groups = ", ".join(f"{name} {levels:,}" for name, levels in fit.groups.items())
    lines = [
        f"{fit.family.title}, by {method}",
        f"Formula: {fit.formula}",
        f"Rows: {fit.nobs:,}. Groups: {groups}.",
    ]
    references = [
        f"{name} = {factor.reference}" + (" (sum coding: -1)" if factor.coding == "sum" else "")
        for name, factor in fit.design.factors.items()
    ]
    if references:
        lines.append(f"Reference levels: {', '.join(references)}")
    if words := fit.design.response_levels:
        codes = (f"{word} is {code}" for code, word in enumerate(words, fit.family.first_code))
        lines.append(f"Response: {', '.join(codes)}")
    if fit.converged and fit.method == "reml":
        lines.append(f"REML criterion {-2 * fit.llf:.3f}")
    elif fit.converged:
        lines.append(f"Log-likelihood {fit.llf:.3f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}")
    return lines


def _footing(fit: FittedModel) -> list[str]:
    return [TESTS] * fit.converged + notes(fit)


def _tables(fit: FittedModel) -> dict[str, pd.DataFrame]:
    """The tables with their numbers as text. A failed fit has none."""
    if not fit.converged:
        return {}
    columns = ["term", "estimate", "se", "low", "high", "z", "df", "p", "p_wald"]
    return {
        "Random effects": _random_effects(fit),
        f"Fixed effects, in {fit.family.scale}, with 95% intervals": _as_words(
            inference.coefficients(fit).filter(columns)
        ),
    }


def _random_effects(model: Model) -> pd.DataFrame:
    random, rows = model.variances(), []
    pairs = random[random["other"] != ""]
    for group, term, sd in random.loc[random["other"] == "", ["group", "term", "sd"]].to_numpy():
        earlier = pairs.loc[(pairs["group"] == group) & (pairs["other"] == term), "correlation"]
        correlations = " ".join(f"{value:5.2f}" for value in earlier.dropna())
        rows.append((group, term, _number(sd**2), _number(sd), correlations))
    table = pd.DataFrame(rows, columns=["group", "term", "variance", "sd", "correlations"])
    return table if len(pairs) else table.drop(columns="correlations")


def _as_words(table: pd.DataFrame) -> pd.DataFrame:
    """Each number as its column is usually written, and nothing where there is none."""
    styles: dict[str, Callable[[float], str]] = {"df": "{:.1f}".format}
    styles |= dict.fromkeys(["z", "F"], "{:.2f}".format)
    styles |= dict.fromkeys(["p", "p_wald", "p_equivalence"], _p)
    styles |= dict.fromkeys(["bf10", "prior_sd_low", "prior_sd_high"], "{:.3g}".format)
    written = {
        name: ["" if pd.isna(value) else styles.get(name, _number)(value) for value in table[name]]
        for name in map(str, table.select_dtypes(float))
    }
    return table.assign(**written).astype(str)


def _p(value: float) -> str:
    return "<0.0001" if value < 1e-4 else f"{value:.4f}"


def _number(value: float) -> str:
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e6 else f"{value:.2e}"


def _aligned(table: pd.DataFrame) -> str:
    columns = []
    for name, column in table.items():
        cells = [str(name), *column]
        justify = str.ljust if name in LEFT else str.rjust
        columns.append([justify(cell, max(map(len, cells))) for cell in cells])
    return "\n".join(("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True))

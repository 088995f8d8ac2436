"""What a reader must know about a fit: dropped rows, separation, boundaries and convergence."""

from itertools import combinations

import numpy as np

from ...tables.problems import listing
from .coding import distinct
from .design import Component, Design
from .model import FittedModel
from .separation import name_cells
from .significance import LEAST_DF, t_tests

MOST_NAMED_CELLS = 6
# Log-odds that vary this much put nearly every group at floor or ceiling.
HUGE_SD = 5.0


def notes(fit: FittedModel) -> list[str]:
    """What a reader must know about the fit. The last sentence is the verdict."""
    design, found = fit.design, []
    if fit.dropped:
        rows = len(fit.response)
        found.append(f"Dropped {fit.dropped:,} of {rows:,} rows for missing values.")
    if fit.separated:
        totals, cells = design.by_pattern(fit.totals), []
        for boundary, sides in enumerate(fit.family.sides(design)):
            if (marks := fit.separation[boundary]).any():
                above = np.nan_to_num(fit.family.above(fit.response[design.usable], boundary))
                cells += name_cells(
                    design, marks, design.by_pattern(design.by_cell(above)), totals, sides
                )
        cells = list(dict.fromkeys(cells))
        if len(cells) > MOST_NAMED_CELLS:
            cells[MOST_NAMED_CELLS:] = [f"and so on in {len(cells) - MOST_NAMED_CELLS} more cells"]
        found.append(f"Separation: {'; '.join(cells)}.")
    if fit.penalised:
        reason = "Maximum likelihood has no finite answer, so the" if fit.separated else "The"
        found.append(f"{reason} estimates are penalised by Jeffreys' prior (Firth 1993).")
    found += _design_notes(design, fit.totals)
    if not fit.converged:
        return [*found, f"The fit failed: {fit.result.failure}. No tests are shown."]
    _, root = design.unpack(fit.parameters)
    residual = fit.family.residual_sd(fit.extras)
    for component in design.components:
        own = root[component.rows, component.rows]
        if residual is None and np.linalg.norm(own, 2) > HUGE_SD:
            found.append(
                f"The variance by {component.group} is so large that most of its levels are at "
                "floor or ceiling. The Laplace approximation is poor there, so do not rely on the "
                "estimates."
            )
        found += _boundary_notes(component, own / (residual or 1))
    untested = t_tests(fit, np.eye(len(fit.names))).df < LEAST_DF
    if untested.any():
        found.append(
            f"There is no test of {listing(np.array(fit.names)[untested])}: the fixed effects use "
            "up every level of a grouping factor, and leave no degrees of freedom. Take that "
            "random term out of the formula, or collect more levels."
        )
    return [*found, "The fit converged."]


def _design_notes(design: Design, totals: np.ndarray) -> list[str]:
    found, seen = [], totals > 0
    with_intercept = {c.group for c in design.components if () in c.term.terms}
    for component in design.components:
        term, group = component.term, component.group
        responses = np.bincount(component.codes, totals)
        if responses.max() == 1:
            found.append(
                f"Each {group} has only one response, so the data do not determine its variance."
            )
            continue
        for name in design.formula.columns_in(term.terms):
            if name in design.factors and not term.correlated:
                found.append(
                    f"With || a factor's contrasts vary independently by {group}; lme4 does that "
                    "only for numeric columns."
                )
            pairs = distinct([component.codes, design.values[name]])[0][seen]
            if group in with_intercept and len(np.unique(pairs)) == np.count_nonzero(responses) > 0:
                found.append(
                    f"{name} never varies within one {group}, so the data do not determine its "
                    "random slope. Take that out of the formula."
                )
    for first, second in combinations(design.components, 2):
        levels = distinct([first.codes, second.codes])[0].max()
        if set(first.names) & set(second.names) and levels == second.codes.max():
            found.append(
                f"{first.group} and {second.group} group the rows alike, so only the sum of their "
                "variances is determined."
            )
    return list(dict.fromkeys(found))


def _boundary_notes(component: Component, root: np.ndarray) -> list[str]:
    group, names = component.group, component.names
    spreads = np.linalg.svd(root, compute_uv=False)
    rank = np.count_nonzero(spreads > 1e-4)
    found = []
    factor = component.transform @ root
    zero = [name for name, row in zip(names, factor, strict=True) if not row.any()]
    if zero:
        found.append(f"The variance of {', '.join(zero)} by {group} is estimated as zero.")
    elif rank < len(names) == 2:
        sign = "+" if factor[0] @ factor[1] > 0 else "-"
        found.append(
            f"The correlation of {' and '.join(names)} by {group} is estimated as {sign}1."
        )
    elif rank < len(names):
        found.append(
            f"The {len(names)} random effects by {group} are perfectly correlated in some "
            f"combination: the estimates vary in only {rank} of {len(names)} directions."
        )
    return found

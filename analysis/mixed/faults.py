"""Why a model matrix cannot be fitted, in words that name the cell or the columns at fault.

Nothing here runs unless something is wrong.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product

import numpy as np

from ...tables.problems import listing
from .coding import dependent_columns, distinct, triangle
from .predictors import Predictors
from .terms import Term

MOST_NAMED_CELLS = 3


def why_not_estimable(
    predictors: Predictors,
    terms: Sequence[Term],
    values: Mapping[str, np.ndarray],
    counts: np.ndarray,
    role: str,
) -> str:
    """A clause on the first of `terms` whose columns repeat earlier ones, where `counts` > 0."""
    formula, used = predictors.formula, counts > 0
    values = {name: column[used] for name, column in values.items()}
    if counts.sum() < 1:
        return "no row has a response"
    matrix, names, owners = predictors.matrix(terms, values, int(used.sum()))
    if counts.sum() < len(names):
        return f"{len(names)} {role}s cannot be estimated from {counts.sum():.0f} responses"
    r = triangle(matrix, counts[used])
    lengths = np.linalg.norm(r, axis=0)
    j = next(iter(dependent_columns(r)), int(np.argmin(np.abs(r.diagonal()) / (lengths + 1e-300))))
    shares = np.abs(np.linalg.solve(r[:j, :j], r[:j, j])) * lengths[:j]
    partners = np.flatnonzero(shares > 1e-7 * lengths[j])
    term, others = owners[j], list(dict.fromkeys(owners[k] for k in partners))
    head = f"the {role} {':'.join(term)} cannot be estimated"
    for name in formula.columns_in([term, *others]):
        if name not in predictors.factors and np.ptp(values[name]) == 0:
            twin = ", so it is collinear with (Intercept)" if others == [()] else ""
            return (
                f"the {role} of {name} cannot be estimated: it is {values[name][0]:g} in every row "
                f"used{twin}. Take it out of the formula"
            )
    if cause := _thin_cells(predictors, formula.columns_in([term]), values):
        return f"{head}: {cause}. Take that term out of the formula, or merge or leave out levels"
    # A factor is named once, and not by each of its contrasts.
    repeated = [names[k] if owners[k] == term else ":".join(owners[k]) for k in partners]
    if repeated := list(dict.fromkeys(filter(None, repeated))):
        return (
            f"{head}: in the rows used it is collinear with {listing(repeated)}. Take one of them "
            "out of the formula"
        )
    return f"{head}: it is the same in every row used. Take it out of the formula"


def _thin_cells(
    predictors: Predictors, columns: list[str], values: Mapping[str, np.ndarray]
) -> str:
    """The largest cells of one term that have no rows, or in which one of its numbers is fixed."""
    discrete = [name for name in columns if predictors.is_discrete(name, values[name])]
    for size in range(1, len(discrete) + 1):
        for names in combinations(discrete, size):
            if empty := list(islice(_empty_cells(predictors, names, values), MOST_NAMED_CELLS + 1)):
                more = ", or some other cells" if empty[MOST_NAMED_CELLS:] else ""
                return f"no row used has {', or '.join(empty[:MOST_NAMED_CELLS])}{more}"
            cell, examples = distinct(values[name] for name in names)
            for number, (code, row) in product(set(columns) - set(discrete), enumerate(examples)):
                if np.ptp(values[number][cell == code]) == 0:
                    place = predictors.cell_name({name: values[name][row] for name in names})
                    return f"{number} is {values[number][row]:g} in every row used where {place}"
    return ""


def _empty_cells(
    predictors: Predictors, names: Sequence[str], values: Mapping[str, np.ndarray]
) -> Iterator[str]:
    _, examples = distinct(values[name] for name in names)
    found = set(zip(*(values[name][examples] for name in names), strict=True))
    factors = predictors.factors
    axes = [range(len(factors[n].levels)) if n in factors else np.unique(values[n]) for n in names]
    for cell in product(*axes):
        if cell not in found:
            yield predictors.cell_name(dict(zip(names, cell, strict=True)))

"""lme4's formulas, read as data: columns, operators and listed functions. Nothing is run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from ...model.errors import InputError
from .expressions import NAME, NUMBER, Expression, quoted, read_expression
from .functions import FACTORS, Transform
from .terms import OPERATORS, POWERS, Term, expand

TOKEN = re.compile(rf"{NAME}|{NUMBER}|\|\||\*\*|\S")
COUNTS = re.compile(rf"cbind\(\s*({NAME})\s*,\s*({NAME})\s*(?:-\s*({NAME})\s*)?\)")
WORD = r"""(?:"[^"]*"|'[^']*')"""
WORDS_IN_ORDER = re.compile(
    rf"(?:ordered|factor)\(\s*({NAME})\s*,\s*(?:levels\s*=\s*)?"
    rf"c\(\s*({WORD}(?:\s*,\s*{WORD})+)\s*\)\s*(?:,\s*ordered\s*=\s*T(?:RUE)?\s*)?\)"
)
WORDS_EXAMPLE = "ordered(rating, levels = c('never', 'sometimes', 'often'))"
MOST_TOKENS = 1000


@dataclass(frozen=True)
class RandomTerm:
    """One `(terms | group)`, or `(terms || group)` if the terms are not `correlated`."""

    terms: tuple[Term, ...]
    group: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """A parsed formula. For counts, `response` holds successes, beside `failures` or `totals`.

    The response and the terms name `variables`, such as `x` or `log(x)`. A design's formula has
    also `learned` its data's centres, scales and polynomials, and keeps them for any other data.
    """

    text: str
    response: str
    failures: str | None
    totals: str | None
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]
    fixed_tokens: list[str] = field(compare=False)  # as written, with each variable in backticks
    variables: Mapping[str, Expression] = field(compare=False)
    order: tuple[str, ...] = ()  # of a response in words, from the lowest, if the formula gives it
    learned: dict[str, Transform] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return self.text

    @property
    def terms(self) -> list[Term]:
        """The fixed effects and random slopes."""
        return [*self.fixed, *(term for random in self.random for term in random.terms)]

    @property
    def predictors(self) -> list[str]:
        """The columns in fixed effects and random slopes."""
        return self.columns_in(self.terms)

    @property
    def groupers(self) -> list[str]:
        """The columns in grouping factors."""
        return self.columns_in(random.group for random in self.random)

    @property
    def response_columns(self) -> list[str]:
        """The columns left of the ~."""
        counts = filter(None, [self.failures, self.totals])
        return [*self.variables[self.response].columns, *counts]

    @property
    def columns(self) -> list[str]:
        """Every column that the formula names."""
        return list(dict.fromkeys([*self.response_columns, *self.predictors, *self.groupers]))

    def variables_in(self, terms: Iterable[Term]) -> list[Expression]:
        return [self.variables[name] for name in dict.fromkeys(n for term in terms for n in term)]

    def columns_in(self, terms: Iterable[Term]) -> list[str]:
        """The columns that `terms` are made from."""
        return list(dict.fromkeys(c for v in self.variables_in(terms) for c in v.columns))

    def column_of(self, name: str) -> str:
        """`block` for `factor(block)`. Any other name stays as it is."""
        variable = self.variables.get(name)
        return variable.columns[0] if variable and variable.function in FACTORS else name

    def term_text(self, term: Term) -> str:
        """A term as a formula spells it. A name that is new to this one is taken for a column."""
        return ":".join(self.variables[n].text if n in self.variables else quoted(n) for n in term)

    def terms_text(self, terms: Sequence[Term]) -> str:
        """Terms, written out again as part of a formula."""
        return " + ".join(["1" if () in terms else "0", *map(self.term_text, filter(None, terms))])

    def rewritten(self, text: str) -> "Formula":
        """Another formula, with this one's centres, scales and polynomials."""
        return replace(parse_formula(text), learned=self.learned)


def parse_formula(text: str | Formula) -> Formula:
    """Read a formula such as ``correct ~ order*log(frequency) + (1 + order | participant)``.

    It may hold column names (in backticks if they have spaces), 0, 1, ``~ + - * : / | || ( )``,
    the functions of `functions.py`, and on the left ``cbind(successes, failures)``,
    ``cbind(successes, total - successes)`` or ``ordered(rating, levels = c("low", "high"))``.
    """
    if isinstance(text, Formula):
        return text
    try:
        left, tilde, right = text.partition("~")
        if not tilde:
            raise ValueError("it needs a ~ between the response and the predictors")
        left, order = _without_order(left.strip())
        response, failures, totals = _response(left)
        variables = {response.name: response}
        fixed, random = _split(_tokens(right, variables))
        random = tuple(_grouped_by_columns(term, variables) for term in random)
        sides = response.name, failures, totals, expand(fixed), random
        formula = Formula(text.strip(), *sides, fixed, variables, order)
        if set(response.columns) <= {*formula.predictors, *formula.groupers}:
            raise ValueError(f"{response.columns[0]} stands on both sides of the ~")
        return formula
    except ValueError as error:
        shown = text if len(text) < 300 else f"{text[:300]}..."
        raise InputError(f"Cannot read the formula {shown!r}: {error}.") from None


def _without_order(text: str) -> tuple[str, tuple[str, ...]]:
    """`rating` and its words, from `ordered(rating, levels = c("low", "high"))`."""
    if not (found := WORDS_IN_ORDER.fullmatch(text)):
        if re.match(r"(ordered|factor)\(.*,", text):
            raise ValueError(f"give a response's words in quotes and in order: {WORDS_EXAMPLE}")
        return text, ()
    words = [word[1:-1] for word in re.findall(WORD, found[2])]
    if len(set(words)) < len(words) or "" in words:
        raise ValueError("each of the response's levels must be a word, and be listed once")
    return found[1], tuple(words)


def _response(text: str) -> tuple[Expression, str | None, str | None]:
    """The response, and for counts the column of failures or that of totals."""
    if (counts := COUNTS.fullmatch(text)) and counts[3] in (None, counts[1]):
        successes, other = read_expression([counts[1]]), counts[2].strip("`")
        return (successes, None, other) if counts[3] else (successes, other, None)
    tokens = TOKEN.findall(text)
    if "(" in tokens or len({token for token in tokens if re.fullmatch(NAME, token)}) == 1:
        response = None if tokens[0] == "cbind" else read_expression(tokens)
        if response and response.function != "poly":
            return response, None, None
    raise ValueError(
        "left of ~ must stand one column, a function such as log(rt) or I(after - before), or "
        "cbind(successes, failures)"
    )


def _tokens(text: str, variables: dict[str, Expression]) -> list[str]:
    """The operators and variables of a right side. Each variable is added to `variables`."""
    pieces, tokens = TOKEN.findall(text), []
    if len(pieces) > MOST_TOKENS:
        raise ValueError("it is too long")
    while pieces:
        if tokens[-1:] == [")"] and "".join(pieces[:2]) in POWERS:
            pieces[:2] = ["".join(pieces[:2])]
        if pieces[0] in OPERATORS:
            tokens.append(pieces.pop(0))
            continue
        if not re.fullmatch(NAME, pieces[0]):
            raise ValueError(
                f"{pieces[0]!r} is not allowed between terms, which take only 0, 1 and "
                "+ - * : / | || ( ) and (a + b)^2; put arithmetic inside I(), as in I(x^2)"
            )
        length = _call_length(pieces) if pieces[1:2] == ["("] else 1
        variable, pieces = read_expression(pieces[:length]), pieces[length:]
        if variable.function.endswith("ordered"):
            raise ValueError(f"{variable.text} can only be a response; use factor() or poly()")
        if variables.setdefault(variable.name, variable).text != variable.text:
            raise ValueError(f"{variable.name} is both a column and a function; rename the column")
        tokens.append(f"`{variable.name}`")
    return tokens


def _call_length(tokens: list[str]) -> int:
    """How many of the tokens belong to the call that they begin with."""
    depths = _depths(tokens)
    if 0 not in depths[1:]:
        raise ValueError("its brackets do not match")
    length = depths.index(0, 1) + 1
    if {"|", "||"} & set(tokens[:length]):
        raise ValueError(f"a + is missing between {tokens[0]} and the random term")
    return length


def _depths(tokens: list[str]) -> list[int]:
    """How many brackets are open after each token."""
    return list(accumulate((token == "(") - (token == ")") for token in tokens))


def _grouped_by_columns(term: RandomTerm, variables: dict[str, Expression]) -> RandomTerm:
    """A grouping column is a factor already, so `factor(item)` is `item`."""
    columns = []
    for variable in map(variables.__getitem__, term.group):
        if variable.function not in ("", *FACTORS):
            raise ValueError(f"a grouping factor must be a column, not {variable.text}")
        column = variable.arguments.get("x", variable)
        columns.append(variables.setdefault(column.name, column).name)
    return replace(term, group=tuple(columns))


def _split(tokens: list[str]) -> tuple[list[str], list[RandomTerm]]:
    """The tokens of the fixed part, and the random terms."""
    summands: list[list[str]] = [["+"]]
    depth = 0
    for token in tokens:
        if depth == 0 and token in ("+", "-"):
            summands.append([])
        summands[-1].append(token)
        depth += (token == "(") - (token == ")")
        if depth < 0:
            break
    if depth:
        raise ValueError("its brackets do not match")
    fixed, random = ["1"], []
    for summand in summands[1:] if summands[0] == ["+"] else summands:
        bars = [place for place, token in enumerate(summand) if token in ("|", "||")]
        if not bars:
            fixed += summand
            continue
        depths = _depths(summand)
        if len(bars) > 1 or summand[0] != "+" or depths[bars[0]] != 1 or 0 in depths[1:-1]:
            raise ValueError("add each random term by itself, as in + (1 | participant)")
        terms = expand(summand[2 : bars[0]])
        groups = [group for group in expand(summand[bars[0] + 1 : -1]) if group]
        if not terms or not groups:
            raise ValueError(f"the random term {''.join(summand[1:]).replace('`', '')} is empty")
        # lme4 calls the inner factor of a/b "b:a".
        order = -1 if "/" in summand[bars[0] :] else 1
        random += [RandomTerm(terms, g[::order], summand[bars[0]] == "|") for g in groups[::order]]
    if not random:
        raise ValueError("it has no random term, such as (1 | participant)")
    return fixed, random

"""Multiplying out a formula's operators, as R's `terms` does.

A token is one of `OPERATORS`, or a variable's name in backticks. Faults raise ValueError.
"""

from collections import deque
from collections.abc import Iterable

Term = tuple[str, ...]  # the names of an interaction's variables; () is the intercept
Terms = list[frozenset[str]]

POWERS = {f"^{order}": order for order in range(2, 10)}
OPERATORS = {"+", "-", "*", ":", "/", "(", ")", "|", "||", "0", "1", *POWERS}
MOST_TERMS, MOST_DEPTH = 10_000, 50
MISPLACED = "an operator or a column name is missing or misplaced"


def expand(tokens: list[str]) -> tuple[Term, ...]:
    """The terms by their order of interaction, each with its variables as first mentioned."""
    reader = _Reader(tokens)
    terms = reader.sum_until("") if tokens else []
    places = dict.fromkeys(token[1:-1] for token in tokens if token not in OPERATORS)
    named = [tuple(name for name in places if name in term) for term in terms]
    return tuple(sorted([()] * reader.intercept + named, key=len))


class _Reader:
    """A method for each level of precedence. The last 0 or 1, wherever it is, sets `intercept`."""

    def __init__(self, tokens: list[str]) -> None:
        self.rest, self.intercept = deque([*tokens, ""]), True

    def sum_until(self, end: str, adding: bool = True, depth: int = 0) -> Terms:
        if depth > MOST_DEPTH:
            raise ValueError("it is too deeply nested")
        terms = []
        while True:
            plus = True
            while self.rest[0] in ("+", "-"):
                plus ^= self.rest.popleft() == "-"
            if self.rest[0] in ("0", "1"):
                self.intercept = (self.rest.popleft() == "1") == (plus == adding)
            elif plus:
                terms = _unique(terms + self.product(adding, depth))
            else:
                removed = set(self.product(not adding, depth))
                terms = [term for term in terms if term not in removed]
            if self.rest[0] not in ("+", "-"):
                break
        if self.rest.popleft() != end:
            raise ValueError(MISPLACED)
        return terms

    def product(self, adding: bool, depth: int) -> Terms:
        left = self.interaction(adding, depth)
        while self.rest[0] in ("*", "/"):
            operator, right = self.rest.popleft(), self.interaction(adding, depth)
            if operator == "*":
                left = _unique(left + right + _crossed(left, right))
            else:
                left = _unique(left + _crossed([frozenset().union(*left)], right))
        return left

    def interaction(self, adding: bool, depth: int) -> Terms:
        left = self.operand(adding, depth)
        while self.rest[0] == ":":
            self.rest.popleft()
            left = _crossed(left, self.operand(adding, depth))
        return left

    def operand(self, adding: bool, depth: int) -> Terms:
        token = self.rest.popleft()
        if token.startswith("`"):
            return [frozenset([token[1:-1]])]
        if token != "(":
            raise ValueError(MISPLACED)
        terms = inner = self.sum_until(")", adding, depth + 1)
        if self.rest[0] in POWERS:
            if len(inner) < 2:
                raise ValueError("^ crosses a sum of terms; for a square, write I(x^2)")
            for _ in range(POWERS[self.rest.popleft()] - 1):
                terms = _crossed(inner, terms)
        return terms


def _crossed(left: Terms, right: Terms) -> Terms:
    if len(left) * len(right) > MOST_TERMS:
        raise ValueError("it crosses too many columns")
    return _unique(one | other for one in left for other in right)


def _unique(terms: Iterable[frozenset[str]]) -> Terms:
    return list(dict.fromkeys(terms))

"""A formula's variables, such as `x` or `scale(log(x + 1))`: read, named as in R, and evaluated.

The text becomes a tree whose every node is a column, a number or an entry of `functions.py`.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from inspect import signature
from typing import Any

import numpy as np

from ...model.errors import InputError
from .functions import BY_COLUMN, BY_ROW, FACTORS, FUNCTIONS, OPERATORS, SUMMARIES, Transform

NAME = r"`[^`]+`|[^\W\d][\w.]*"
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?"
MOST_TOKENS = 100
LARGEST_VALUE = 1e30
# How tightly each operator binds. A sign binds between * and ^.
BINDING, SIGN = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}, 3
STRAIGHT = {"+", "-", "(", "I", "as.numeric", "scale", "center", "centre"}
SWITCHES = {"TRUE": True, "T": True, "FALSE": False, "F": False}
RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?"
)
OTHER_NAMES = {"ln": "log", "c": "factor", "i": "I", "z": "scale", "zscore": "scale"}
OTHER_NAMES |= {"standardize": "scale", "standardise": "scale", "relevel": "factor"}


@dataclass(frozen=True)
class Expression:
    """A `column`, a constant `value`, or a `function` of `arguments`, which R prints as `text`."""

    text: str
    column: str = ""
    value: Any = None
    function: str = ""
    arguments: Mapping[str, "Expression"] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """What terms and coefficients call it."""
        return self.column or self.text

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(part.column for part in self.parts() if part.column))

    @property
    def varies(self) -> bool:
        """Whether it has a value for each row, and not one for all."""
        inner = any(argument.varies for argument in self.arguments.values())
        return bool(self.column) or (inner and self.function not in SUMMARIES)

    def parts(self) -> Iterator["Expression"]:
        """Itself, and everything inside it."""
        yield self
        for argument in self.arguments.values():
            yield from argument.parts()

    def degree(self, column: str) -> int:
        """0 if it ignores `column`, 1 if it is a straight line in it, and more if it is curved."""
        if not (self.function and self.varies):
            return int(self.column == column)
        x, *others = (argument.degree(column) for argument in self.arguments.values())
        if self.function == "*":
            return x + sum(others)
        if self.function == "poly":
            degree = self.arguments.get("degree")
            return 2 * x if degree and degree.value != 1 else x
        if self.function in STRAIGHT or (self.function == "/" and not any(others)):
            return max([x, *others])
        return 2 * max([x, *others])

    def evaluate(
        self, columns: Mapping[str, np.ndarray], learned: dict[str, Transform], needed: Any = True
    ) -> Any:
        """Its value on each row; a polynomial has a row of them for each degree.

        Centres, scales and polynomials come from `learned`. Any that it lacks are taken from
        `columns`, and added. A value that does not exist, such as the log of 0, is an error on the
        rows that are `needed`, and missing on the others.
        """
        if not self.function:
            return columns[self.column] if self.column else self.value
        given = {name: a.evaluate(columns, learned, needed) for name, a in self.arguments.items()}
        with np.errstate(all="ignore"):
            if self.function in BY_COLUMN:
                if self.text not in learned:
                    learned[self.text] = self._learn(**given)
                result = learned[self.text](given["x"])
            else:
                result = (OPERATORS | BY_ROW)[self.function](**given)
        missing = np.isnan(sum(given.values())) if self.varies else np.False_
        exists = (np.abs(result) <= LARGEST_VALUE) & ~missing
        wrong: Any = np.atleast_2d(~exists & ~missing & needed).any(axis=0)
        if wrong.any():
            raise InputError(self._why_no_value(columns, given, wrong))
        return np.where(exists, result, np.nan)

    def _learn(self, x: np.ndarray, **options: Any) -> Transform:
        try:
            if np.isnan(x).all():
                raise ValueError("{x} has no values")
            return BY_COLUMN[self.function](x[~np.isnan(x)], **options)
        except ValueError as error:
            cause = str(error).format(x=self.arguments["x"].text)
            raise InputError(f"Cannot compute {self.text}: {cause}.") from None

    def _why_no_value(
        self, columns: Mapping[str, np.ndarray], given: dict[str, Any], wrong: np.ndarray
    ) -> str:
        row = int(wrong.argmax())
        x, *others = (np.take(value, row, mode="clip") for value in given.values())
        if self.function.startswith("log") and x <= 0:
            cause = "0 and negative numbers have no log"
        elif self.function in ("sqrt", "^") and x < 0 and not any(y % 1 == 0 for y in others):
            cause = "negative numbers have no root"
        elif self.function in ("/", "^", "scale") and 0 in (x, *others):
            cause = "it divides by 0"
        else:
            cause = "the result is too large, or is not a number"
        if not self.varies:
            return f"Cannot compute {self.text}: {cause}."
        example = " and ".join(f"{name} is {columns[name][row]:g}" for name in self.columns)
        rows = f"{wrong.sum():,} rows, such as one" if wrong.sum() > 1 else "the row"
        return (
            f"Cannot compute {self.text} on {rows} where {example}: {cause}. Leave such values "
            "out, or change the formula."
        )


def quoted(name: str) -> str:
    """A column's name as a formula must spell it, here and in R."""
    plain = re.fullmatch(r"[^\W\d_][\w.]*", name) and not RESERVED.fullmatch(name)
    return name if plain else f"`{name}`"


def read_expression(tokens: Sequence[str]) -> Expression:
    """Raises ValueError, with the reason, for anything but arithmetic and the listed functions."""
    if len(tokens) > MOST_TOKENS:
        raise ValueError(f"{''.join(tokens[:6])}... is too long or too deeply nested")
    rest = deque([*("^" if token == "**" else token for token in tokens), ""])
    whole = _arithmetic(rest)
    _expect(rest, "")
    for part in whole.parts():
        if part is not whole and part.function in ("poly", *FACTORS):
            raise ValueError(f"{part.text} cannot stand inside {whole.text}")
    if not whole.varies:
        raise ValueError(f"{whole.text} would be the same in every row")
    return whole


def _arithmetic(rest: deque[str], weakest: int = 1) -> Expression:
    """Operands, joined by operators that bind at least as tightly as `weakest`."""
    left = _operand(rest)
    while BINDING.get(rest[0], 0) >= weakest:
        operator = rest.popleft()
        right = _arithmetic(rest, BINDING[operator] + (operator != "^"))
        text = (operator if operator in "/^" else f" {operator} ").join([left.text, right.text])
        left = Expression(text, function=operator, arguments={"x": left, "y": right})
    return left


def _operand(rest: deque[str]) -> Expression:
    token = rest.popleft()
    if token in ("+", "-"):
        inner = _arithmetic(rest, SIGN)
        return Expression(token + inner.text, function=token, arguments={"x": inner})
    if token == "(":
        inner = _arithmetic(rest)
        _expect(rest, ")")
        return Expression(f"({inner.text})", function=token, arguments={"x": inner})
    if re.fullmatch(NUMBER, token):
        value = np.float64(token.removesuffix("L"))
        return Expression(_as_r_prints(value), value=value)
    if not re.fullmatch(NAME, token):
        raise _misplaced(token)
    if rest[0] == "(":
        return _call(token, rest)
    return Expression(quoted(token.strip("`")), column=token.strip("`"))


def _call(function: str, rest: deque[str]) -> Expression:
    if function not in FUNCTIONS:
        raise _unknown(function)
    unnamed, named, texts = [], {}, []
    while not texts or rest[0] == ",":
        rest.popleft()
        if texts and function in FACTORS:
            raise ValueError(
                f"{function}() takes only a column; give its reference level beside the formula"
            )
        key = rest.popleft() if len(rest) > 1 and rest[1] == "=" else ""
        if key:
            rest.popleft()
        argument = _arithmetic(rest)
        if texts and argument.column in SWITCHES:
            argument = Expression(argument.column, value=SWITCHES[argument.column])
        texts.append(f"{key} = {argument.text}" if key else argument.text)
        if key:
            named[key.replace(".", "_")] = argument
        else:
            unnamed.append(argument)
    _expect(rest, ")")
    text, takes = f"{function}({', '.join(texts)})", signature(FUNCTIONS[function])
    try:
        arguments = takes.bind(*unnamed, **named).arguments
    except TypeError:
        arguments = {}
    x, options = arguments.get("x"), list(arguments.values())[1:]
    if (
        x is None
        or len(arguments) < len(texts)
        or any(option.varies for option in options)
        or (function in BY_COLUMN and not x.varies)
        or (function in FACTORS and not x.column)
    ):
        more = [f"{name.replace('_', '.')} = ..." for name in list(takes.parameters)[1:]]
        raise ValueError(f"{text} must have the form {function}({', '.join(['column', *more])})")
    return Expression(text, function=function, arguments=arguments)


def _expect(rest: deque[str], token: str) -> None:
    if rest[0] != token:
        raise _misplaced(rest[0])
    rest.popleft()


def _misplaced(token: str) -> ValueError:
    if token in ("", "(", ")", ",", *BINDING) or re.fullmatch(f"{NAME}|{NUMBER}", token):
        return ValueError("a bracket, an operator or an argument is missing or misplaced")
    return ValueError(
        f"{token!r} is not allowed in a function, which takes columns, numbers and + - * / ^; "
        "for anything else, add a column to the table"
    )


def _unknown(function: str) -> ValueError:
    plain = function.lower().removeprefix("np.")
    near = get_close_matches(OTHER_NAMES.get(plain, plain), FUNCTIONS, n=1)
    hint = f" Did you mean {near[0]}()?" if near else ""
    return ValueError(
        f"{function}() is not a function that formulas know.{hint} They know "
        f"{', '.join(FUNCTIONS)}. For anything else, add a column to the table"
    )


def _as_r_prints(value: float) -> str:
    """15 digits, in scientific notation if that is shorter."""
    value = float(f"{value:.15g}")
    plain = np.format_float_positional(value, trim="-")
    return min(plain, np.format_float_scientific(value, trim="-"), key=len)

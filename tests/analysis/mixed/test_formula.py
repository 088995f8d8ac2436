import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.analysis.mixed.formula import parse_formula
from cuelab.model.errors import InputError


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("(1|g)", [""]),
        ("a*b*c + (1|g)", ["", "a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]),
        ("(1|g) + b:a + a", ["", "a", "b:a"]),
        ("a + b:a + (1|g)", ["", "a", "a:b"]),
        ("(a + b)*c - a:c + (1|g)", ["", "a", "b", "c", "b:c"]),
        ("a/b + (1|g)", ["", "a", "a:b"]),
        ("(a + b)/c:d + (1|g)", ["", "a", "b", "a:b:c:d"]),
        ("(a + b + c)^2 + (1|g)", ["", "a", "b", "c", "a:b", "a:c", "b:c"]),
        ("a*b - (b + 1) + (1|g)", ["a", "a:b"]),
        ("0 + a + (1|g)", ["a"]),
        ("-1 + a + (1|g)", ["a"]),
        ("a + (1|g) - 1", ["a"]),
        ("`word length` + log.freq + größe + (1|g)", ["", "word length", "log.freq", "größe"]),
    ],
)
def test_fixed_terms_come_in_the_order_of_r(right, terms):
    assert [":".join(term) for term in parse_formula(f"y ~ {right}").fixed] == terms


def test_every_column_is_listed():
    formula = parse_formula("cbind(hits, misses) ~ a + (x || school/child)")
    assert formula.response == "hits"
    assert set(formula.columns) == {"hits", "misses", "a", "x", "school", "child"}
    assert [term.group for term in formula.random] == [("child", "school"), ("school",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y", "needs a ~"),
        ("y + z ~ (1|g)", "left of ~"),
        ("y ~ x", "no random term"),
        ("y ~ {x} + (1|g)", "'{' is not allowed"),
        ("y ~ 2*x + (1|g)", "'2' is not allowed"),
        ("y ~ x^2 + (1|g)", r"I\(x\^2\)"),
        ("y ~ (x)^2 + (1|g)", r"I\(x\^2\)"),
        ("y ~ x:1 + (1|g)", "missing or misplaced"),
        ("y ~ " + "(" * 400 + "x" + ")" * 400 + " + (1|g)", "too deeply"),
        ("ordered(y, levels = c(low, high)) ~ (1|g)", "in quotes"),
        ("ordered(y, levels = c('low', 'low')) ~ (1|g)", "listed once"),
        ("y ~ x + (1|g", "brackets"),
        ("y ~ x + 1|g", "each random term by itself"),
        ("y ~ x*(1|g)", "each random term by itself"),
        ("y ~ (1|g)*(x)", "each random term by itself"),
        ("y ~ x + (0|g)", "is empty"),
        ("y ~ x z + (1|g)", "missing or misplaced"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvwx") + " + (1|g)", "too many"),
        ("y ~ " + ":".join(f"(a{n}+b{n}+c{n}+d{n})" for n in range(11)) + " + (1|g)", "too many"),
    ],
)
def test_a_bad_formula_gets_a_plain_message(text, message):
    with pytest.raises(InputError, match=message):
        parse_formula(text)


@given(st.lists(st.sampled_from([*"ab01+-*:/()|", "||", "^2", "(1|g)"]), max_size=9))
def test_any_tokens_are_read_or_refused(tokens):
    try:
        formula = parse_formula(f"y ~ {' '.join(tokens)} + (1|h)")
    except InputError as error:
        assert "Cannot read the formula" in str(error)
    else:
        assert set(formula.columns) <= set("yabgh")

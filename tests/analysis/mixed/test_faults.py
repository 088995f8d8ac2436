"""One culprit is planted among innocent predictors, and the message must name it alone."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from cuelab.analysis import clmm, glmer, lmer
from cuelab.analysis.mixed.separation import separated_patterns
from cuelab.model.errors import InputError

INNOCENT = ["voice", "hand", "age", "noise", "late"]
COLUMNS = [*INNOCENT, "cue", "size", "dose", "delay", "odd"]


def study(seed):
    """Simulated coin flips, and predictors that have nothing to do with them."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 400))
    return pd.DataFrame(
        {
            "person": rng.integers(12, size=n),
            "y": rng.integers(2, size=n).astype(float),
            "voice": rng.choice(["v1", "v2", "v3"], n),
            "hand": rng.choice(["left", "right"], n),
            "age": rng.integers(18, 70, n),
            "noise": rng.normal(1000, 0.1, n),
            "late": rng.integers(2, size=n),
            "cue": rng.choice(["nasal", "tone", "vowel"], n),
            "size": rng.choice(["large", "small"], n),
            "dose": rng.lognormal(size=n),
            "delay": rng.normal(size=n),
            "odd": 1 * (np.arange(n) == rng.integers(n)),
        }
    )


def message(seed, terms, change):
    data = study(seed)
    terms = np.random.default_rng(seed).permutation([*INNOCENT, *terms.split(" + ")])
    try:
        fit = glmer(f"y ~ {' + '.join(terms)} + (1|person)", change(data))
    except InputError as error:
        return str(error)
    return fit.notes[0]


def answers(value, where):
    return lambda d: d.assign(y=d["y"].mask(d.eval(where), d.eval(value) * 1.0))


PLANTED = {
    "a level": ("cue", answers("1", "cue == 'tone'"), "cue", "are 1 where cue = tone."),
    "a reference": ("cue*size", answers("0", "cue == 'nasal'"), "cue", "0 where cue = nasal."),
    "a cell": (
        "cue*size",
        answers("1", "cue == 'nasal' and size == 'small'"),
        "cue size",
        "are 1 where cue = nasal and size = small.",
    ),
    "one row": ("odd", answers("1", "odd == 1"), "odd", "the only response is 1 where odd = 1."),
    "two causes": ("odd + cue", answers("1", "cue == 'tone'"), "cue", "where cue = tone"),
    "a number": ("dose", answers("dose > 1", "y == y"), "dose", "follow exactly from dose."),
    "a function": ("poly(delay, 2)", answers("delay**2 > 1", "y == y"), "delay", "from delay."),
    "a sum": ("dose + delay", answers("dose + delay > 1", "y == y"), "dose delay", "together."),
    "a number in a cell": (
        "dose*size",
        answers("dose > 1", "size == 'small'"),
        "dose size",
        "follow exactly from dose where size = small.",
    ),
    "an empty cell": (
        "cue*size",
        lambda d: d.query("cue != 'nasal' or size != 'large'"),
        "cue size",
        "no row used has cue = nasal and size = large.",
    ),
    "a cell without responses": (
        "cue*size",
        lambda d: d.assign(y=d["y"].mask(d.eval("cue == 'tone' and size == 'small'"))),
        "cue size",
        "no row used has cue = tone and size = small.",
    ),
    "a constant": ("dose", lambda d: d.assign(dose=0.1), "dose", "it is 0.1 in every row"),
    "zeros": ("log(dose)", lambda d: d.assign(dose=1), "dose", "it is 1 in every row"),
    "a constant in a cell": (
        "dose*size",
        lambda d: d.assign(dose=d["dose"].mask(d["size"] == "large", 2)),
        "dose size",
        "dose is 2 in every row used where size = large.",
    ),
    "a copy": ("dose + delay", lambda d: d.eval("dose = 3 - 2*delay"), "dose delay", "collinear"),
    "a total": (
        "dose + delay + odd",
        lambda d: d.eval("odd = dose + delay"),
        "dose delay odd",
        "collinear",
    ),
    "a factor in a factor": (
        "cue + size",
        lambda d: d.assign(size=np.where(d["cue"] == "tone", "large", "small")),
        "cue size",
        "collinear",
    ),
    "no values": ("dose", lambda d: d.assign(dose=np.nan), "dose", "No row has a value in dose."),
    "values in one level": (
        "dose + size",
        lambda d: d.assign(dose=d["dose"].where(d["size"] == "small")),
        "dose size",
        "No row of its other levels has a value in dose.",
    ),
    "one group": ("(1|odd)", lambda d: d.assign(odd=0), "odd", "has only one level"),
    "one row a level": ("(1|odd)", lambda d: d.assign(odd=d.index), "odd", "only one response"),
    "a slope between people": (
        "(1+dose*size|person)",
        lambda d: d.assign(dose=d["person"] ** 2),
        "dose",
        "dose never varies within one person",
    ),
    "a lone slope between people": (
        "(0+dose|person)",
        lambda d: d.assign(dose=d["person"] % 2 - 0.5),
        "dose",
        "dose never varies within one person",
    ),
    "a constant slope": (
        "(0+dose|person)",
        lambda d: d.assign(dose=0),
        "dose",
        "term for person, the random effect of dose",
    ),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", PLANTED)
def test_the_culprit_is_named_and_nothing_else(kind, seed):
    terms, change, culprits, words = PLANTED[kind]
    text = message(seed, terms, change)
    named = {name for name in COLUMNS if re.search(rf"\b{name}", text)}
    # The odd row is a second cause, unless it lies in the separated level.
    assert named - ({"odd"} if kind == "two causes" else set()) == set(culprits.split()), text
    assert words in text


def test_two_causes_are_both_named():
    data = study(0).assign(odd=lambda d: 1 * (d.index == (d["cue"] == "nasal").idxmax()))
    fit = glmer("y ~ age + odd + hand + cue + (1|person)", answers("1", "cue == 'tone'")(data))
    assert re.fullmatch(
        r"Separation: the only response is . where odd = 1; all \d+ .* 1 where cue = tone\.",
        fit.notes[0],
    )


def test_a_refit_names_the_cell_that_lost_its_responses():
    data = study(0)
    fit = glmer("y ~ age + cue*size + (1|person)", data)
    for lost, cell in [
        ("cue == 'tone'", "tone."),
        ("cue == 'nasal' and size == 'small'", "nasal and"),
    ]:
        refit = fit.refit(data["y"].mask(data.eval(lost)))
        assert not refit.converged and f"no row used has cue = {cell}" in refit.notes[-1]


def test_too_few_rows_blame_no_predictor():
    with pytest.raises(InputError, match=r"^5 fixed effects cannot be estimated from 4 responses"):
        glmer("y ~ age + noise + dose + delay + (1|person)", study(0).head(4))


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_separated_rows_are_found_however_narrow_the_margin(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([100, 1000, 5000]))
    inside, dose = np.arange(n) % 2, rng.lognormal(size=n)
    x = np.column_stack([np.ones(n), inside, dose, inside * dose, rng.normal(size=n)])
    y = np.where(inside, dose > 1, rng.integers(2, size=n))
    assert_array_equal(separated_patterns(x, y, np.ones(n)), inside * (2 * y - 1))
    # One wrong answer on each side of the line ends the separation.
    ends = np.flatnonzero(inside)[np.argsort(dose[inside == 1])[[n // 8, -n // 8]]]
    y[ends] = 1 - y[ends]
    assert not separated_patterns(x[:, :4], y, np.ones(n)).any()


@pytest.mark.parametrize(
    ("tone", "others", "words"),
    [([5], [1, 2, 3, 4, 5], "are 5 where"), ([4, 5], [1, 2, 3], "are 4 or more where")],
)
def test_separated_ratings_are_put_down_to_their_level(tone, others, words):
    data, rng = study(1), np.random.default_rng(1)
    ratings = [rng.choice(tone if cue == "tone" else others) for cue in data["cue"]]
    fit = clmm("y ~ age + hand + cue + noise + (1|person)", data.assign(y=ratings))
    assert f"{words} cue = tone" in fit.notes[0]
    assert not any(name in fit.notes[0] for name in INNOCENT)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("I(delay*1000 + dose) + dose", "exactly from delay, dose"),
        ("(1|row)", "random effects by row"),
    ],
)
def test_a_linear_model_without_residuals_names_the_cause(more, words):
    data = study(1).eval("y = delay").assign(row=lambda d: d.index)
    with pytest.raises(InputError, match=words) as error:
        lmer(f"y ~ age + hand + {more} + (1|person)", data)
    assert not set(re.findall(r"\w+", str(error.value))) & set(INNOCENT)

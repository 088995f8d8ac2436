"""Each learner against other programs' figures, closed forms, and what must hold of them all."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model.learner import Learner
from cuelab.model.learners import LEARNERS, theory_of
from cuelab.model.limits import Divergence, TooLarge
from cuelab.model.sessions import Sessions

OF_OUTCOMES = [name for name in LEARNERS if theory_of(name).learns_from == "outcomes"]


def trained(learner, *phases, size=1.0, options="", **settings):
    """A phase is a number of rounds, then trials such as "AB>x". A last row teaches nothing."""
    trials = [t.partition(">") for rounds, *types in phases for t in types * rounds]
    cues, outcomes = ["+".join(t[0]) for t in trials] + [""], [t[2] for t in trials] + [""]
    n = len(trials)
    offers = [*options, ""] if options else [""] * (n + 1)
    learner = Learner(learner=learner, **{"background": False, **settings})
    further = {"lambda_share": [size] * (n + 1)}
    return Sessions(cues, outcomes, offers, [1] * n + [0], [0], learner, further)


def final(sessions, cues, outcome="x", **values):
    return sessions.activation(values, [("+".join(cues), outcome)])[-1, 0]


BLOCKING = (10, "A>x"), (10, "AB>x")
INHIBITION = ((10, "A>x", "AB"),)
PATTERNING = ((10, "A>x", "B>x", "AB"),)
PREDICTIVENESS = (10, "AX>u", "BX>v", "AY>u", "BY>v"), (3, "AX>x", "BY>y")


@pytest.mark.parametrize(
    ("program", "learner", "design", "cues", "theirs"),
    [
        ("calmr", "mackintosh", BLOCKING, "B", 0.3777885751),
        ("calmr", "mackintosh", PREDICTIVENESS, "A", 0.6381359305),
        ("calmr", "pearce-kaye-hall", BLOCKING, "B", 0.2570014983),
        ("calmr", "pearce-kaye-hall", INHIBITION, "B", -0.0114822819),
        ("calmr", "pearce-kaye-hall", PREDICTIVENESS, "X", 0.0884682985),
        ("PALMS", "le-pelley", BLOCKING, "B", 0.0968608256),
        ("PALMS", "unique-cue", PATTERNING, "AB", 0.1429265116),
        ("learnSim", "pearce", BLOCKING, "B", 0.2471176962),
        ("learnSim", "pearce", PATTERNING, "AB", 0.3145549866),
        ("KTD", "kalman", ((10, "C>x"), (10, "AB>x")), "B", 0.4845201690),
        ("KTD", "kalman", (*BLOCKING, (10, "A")), "B", 0.4756073219),
        ("catlearn", "exit", BLOCKING, "B", 0.2035252539),
        ("catlearn", "exit", PREDICTIVENESS, "A", 0.5120403473),
        ("catlearn", "exit", ((10, *["AB>y"] * 3, "AC>x"),), "BC", 0.6788467782),
    ],
)
def test_other_programs_give_the_same_activation(program, learner, design, cues, theirs):
    assert final(trained(learner, *design), cues) == pytest.approx(theirs, abs=1e-9)


def test_attention_is_calmrs_and_is_missing_where_a_theory_has_none():
    pairs = [("A+B", "B"), ("A", "B")]
    attention = trained("pearce-kaye-hall", *BLOCKING).attention({}, pairs)
    np.testing.assert_allclose(attention[[0, -1]], [[0.9, np.nan], [0.1877882556, np.nan]])
    assert np.isnan(trained("kalman", *BLOCKING).attention({}, pairs)).all()


def test_exits_attention_has_a_norm_of_one():
    pairs = [("A+B", cue) for cue in ("A", "B", "(background)")]
    attention = trained("exit", *INHIBITION).attention({"P": 3.0}, pairs)
    np.testing.assert_allclose((attention**3).sum(axis=1), 1)
    assert attention[-1, 1] > attention[0, 1]


def test_le_pelley_after_a_negative_error_by_hand():
    first = 0.9 * 0.9 * 0.3 * 0.8
    sigma = 0.2 * 0.8 + 0.8 * 0.9
    second = first - 0.9 * sigma * 0.1 * (1 + first) * first
    alpha, sigma = 0.9 + 0.1 * (first - 2 * first), 0.2 * first + 0.8 * sigma
    third = second + alpha * sigma * 0.3 * (1 - second) * (0.8 - second)
    assert final(trained("le-pelley", (1, "A>x", "A", "A>x")), "A") == pytest.approx(third)


def test_backward_blocking_has_its_closed_form_and_spares_a_cue_never_paired():
    sessions = trained("van-hamme-wasserman", (10, "AB>x", "CD>x"), (10, "A>x"))
    each = (1 - 0.6**10) / 2
    assert final(sessions, "B") == pytest.approx(each - 0.5 * (1 - each) * (1 - 0.8**10))
    assert final(sessions, "D") == pytest.approx(each)


def test_the_background_links_no_cues():
    sessions = trained("van-hamme-wasserman", (5, "A>x"), (5, "B>x"), background=True)
    assert np.ptp(sessions.weights({}, [("A", "x")])[5:]) == 0


def test_kalman_without_diffusion_is_ridge_regression():
    x = np.tile([[1, 0, 0], [1, 1, 0], [0, 1, 1]], (4, 1))
    ridge = np.linalg.solve(x.T @ x + np.eye(3) / 2, x.T @ np.tile([1, 0, 1], 4))
    sessions = trained("kalman", (4, "A>x", "AB", "BC>x"))
    assert [final(sessions, cue, prior=2, diffusion=0) for cue in "ABC"] == pytest.approx(ridge)


def test_pearce_generalises_by_similarity_with_any_salience():
    sessions, learned = trained("pearce", (10, "AB>x")), 1 - 0.8**10
    assert final(sessions, "ACD", d=3) == pytest.approx(learned * 6**-1.5)
    assert final(sessions, "A", salience_A=1.5) == pytest.approx(learned * 1.5 / 2.5)


NAMES = st.lists(st.sampled_from("abcdef"), max_size=3, unique=True).map("+".join)
OPTIONS = st.sampled_from(["", "x|y", "z|x|(nothing)", "a|b"])
ROW = st.tuples(NAMES, st.sampled_from(["", "x", "y", "x+z", "a"]), OPTIONS, st.booleans())
PERSON = st.lists(ROW, min_size=1, max_size=12)


@pytest.mark.parametrize("name", OF_OUTCOMES)
@given(PERSON, PERSON, st.booleans())
def test_nobodys_numbers_depend_on_anyone_else(name, one, other, background):
    learner = Learner(learner=name, background=background)
    alone = Sessions(*zip(*one, strict=True), [0], learner)
    together = Sessions(*zip(*other, *one, strict=True), [0, len(other)], learner)
    among = together.support({})[len(other) :, : alone.width]
    np.testing.assert_allclose(among, alone.support({}), atol=1e-12)


@pytest.mark.parametrize("name", OF_OUTCOMES)
def test_asking_teaches_nothing_and_salience_and_size_have_effects(name):
    sessions = trained(name, *BLOCKING)
    pairs = [("A+C", "x"), ("A+B", "x"), ("B", "x")]
    assert sessions.activation({}, pairs)[-1, 2] == pytest.approx(final(sessions, "B"))
    assert final(sessions, "B", salience_B=0.5) != pytest.approx(final(sessions, "B"))
    assert 0 < final(trained(name, *BLOCKING, size=0.25), "A") < final(sessions, "A")


def test_half_an_outcome_is_half_of_lambda_and_is_not_absent():
    half = trained("rescorla-wagner", (10, "A>x"), size=0.5)
    assert final(half, "A", rate=0.2, rate_absent=0) == pytest.approx(0.5 * (1 - 0.8**10))


@pytest.mark.parametrize("name", ["rescorla-wagner", "mackintosh"])
def test_an_outcome_that_is_not_on_offer_can_be_left_alone(name):
    design, options = ((5, "A>x"), (5, "A>z")), ["x|y"] * 5 + ["z|w"] * 5
    narrowed = trained(name, *design, options=options, absent="offered")
    assert final(narrowed, "A") == final(trained(name, design[0]), "A")
    assert final(trained(name, *design, options=options), "A") < final(narrowed, "A")
    assert final(trained(name, *design, absent="offered"), "A") == final(
        trained(name, *design), "A"
    )


def test_options_that_never_occur_narrow_the_outcomes_too():
    sessions = trained("rescorla-wagner", (1, "A>x", "A"), options=["x|y", "z|w"], absent="offered")
    assert final(sessions, "A", rate=0.5) == 0.5


def test_divergence_at_a_stable_rate_is_reported():
    sessions = trained("van-hamme-wasserman", (1, "ABCD>x"), (200, "A>x", "B>x", "C>x", "D"))
    assert abs(final(sessions, "A", kappa=0.2)) < 2
    with pytest.raises(Divergence, match="far beyond lambda"):
        final(sessions, "A")


def test_exit_stays_finite_at_the_corners_of_its_bounds():
    sessions = trained("exit", (30, "AB>x", "AC>y", "A", ">x", "B>y"))
    fitted = [p for p in sessions.learner.theory.parameters if p.bounds]
    for corner in np.ndindex(*[2] * len(fitted)):
        values = {p.name: p.bounds[end] for p, end in zip(fitted, corner, strict=True)}
        assert np.isfinite(final(sessions, "BC", **values))


@pytest.mark.parametrize("name", ["kalman", "pearce", "exit", "van-hamme-wasserman"])
def test_too_many_cues_for_one_person_are_refused_but_not_for_many(name):
    columns = [f"c{i}" for i in range(5001)], *[[cell] * 5001 for cell in ("x", "", 1)]
    with pytest.raises(TooLarge, match=f"meets 5,002 cues, and {name} can take"):
        Sessions(*columns, [0], Learner(learner=name))
    assert Sessions(*columns, range(0, 5001, 50), Learner(learner=name)).participants == 101


@pytest.mark.parametrize("name", LEARNERS[5:])
def test_plausible_ranges_hold_the_default_and_lie_within_the_bounds(name):
    for p in theory_of(name).parameters:
        if p.bounds:
            assert p.bounds[0] <= p.plausible[0] <= p.default <= p.plausible[1] <= p.bounds[1]

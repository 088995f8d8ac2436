"""The numbers and orderings that the papers state."""

import numpy as np
import pytest
from pytest import approx

from cuelab.analysis.report.examples import hoppe, nixon, sequences
from cuelab.model import activation, equilibrium, luce, swap


def ends(panels, last=1):
    """Each panel's weights by name, averaged over the last trials."""
    means = (panel[-last:].mean("trial").squeeze() for panel in panels.values())
    return [mean.to_series().to_dict() for mean in means]


def test_nixon_2_pretraining_blocks_nasality():
    control, blocking = (panel.squeeze() for panel in nixon.blocking().values())
    assert control[300] == blocking[300] == 0
    assert control[-1] == approx(0.5 * (1 - 0.98**300))
    assert blocking[-1] == approx(0.99**300 * control[-1].item())


def test_nixon_8_only_cues_compete():
    squares_first, circle_first = ends(nixon.unlearning())
    assert squares_first == approx({"red": 2 / 3, "blue": 1 / 3, "yellow": -1 / 3}, abs=0.01)
    assert circle_first == approx({"red": 1, "blue": 1, "yellow": 0}, abs=0.01)


def test_nixon_order_matters_most_for_rare_words():
    high, low = (p[:, -500:].mean("trial").values for p in nixon.order_effect().values())
    assert min(high[0], low[0]) > 0.95
    assert [high[1], low[1]] == approx([1.5 / 1.75, 0.5 / 1.25], abs=0.03)


def test_hoppe_2_the_tone_depends_on_trial_order():
    panels = hoppe.trial_order()
    assert [end["tone"] for end in ends(panels)] == approx([0, 0, 0.5], abs=0.02)
    assert [end["light"] for end in ends(panels)] == approx([1, 1, 1], abs=0.02)
    random, blocked, _ = (panel.sel(cues="tone").max() for panel in panels.values())
    assert blocked < 0.01 < 0.2 < random


def test_hoppe_3_frequency_cancels():
    with_light, every_pair = ends(hoppe.cue_frequency())
    assert with_light == approx({"light": 2 / 3, "loud tone": 1 / 3, "soft tone": 1 / 3}, abs=0.01)
    assert list(every_pair.values()) == approx([0.5] * 3, abs=0.01)


def test_hoppe_4_weights_are_conditional_probabilities():
    full, positive = ends(hoppe.outcome_competition(), 2000)
    assert full == approx({"food": 2 / 3, "water": 1 / 3}, abs=0.02)
    assert positive == approx({"food": 1, "water": 1}, abs=0.01)


def test_hoppe_5_and_6_only_the_full_rule_discounts_size():
    found = ends(hoppe.both_competitions() | hoppe.label_first(), 1500)
    names = "big", "small", "barking", "tail-wagging", "hopping"
    expected = [
        [0.4, 0.4, 0.6, 0.6, -0.4],
        [0.5, 0.5, 0.5, 0.5, 0],
        [1, 2 / 3, 1, 1, 0],
        [1 / 3, 2 / 3, 1 / 3, 2 / 3, 0],
    ]
    np.testing.assert_allclose([[end[n] for n in names] for end in found], expected, atol=0.03)


@pytest.mark.parametrize(
    ("animals", "label", "exemplar", "paper", "exact"),
    [
        (hoppe.ANIMALS_1, "dog", "small+barking", 0.25, 1 / 4),
        (hoppe.ANIMALS_1, "dog", "small+hopping", 0.17, 1 / 6),
        (hoppe.ANIMALS_2, "dog", "small+barking", 0.06, 1 / 15),
        (hoppe.ANIMALS_2, "rabbit", "small+barking", 0.29, 3 / 10),
    ],
)
def test_hoppe_7_and_8_choice_probabilities(animals, label, exemplar, paper, exact):
    objects_first, labels_first = hoppe.asymmetry(animals).values()
    for features, species, _ in animals:
        support = objects_first.sel(events=features)
        assert luce(support)[support.outcomes == species] == approx(1, abs=0.01)
    exemplars = labels_first.events.values.tolist()
    settled = equilibrium(swap(animals)).rename(cues="outcomes", outcomes="cues")
    simulated, at_equilibrium = (
        luce(support.sel(outcomes=label))[exemplars.index(exemplar)]
        for support in (labels_first, activation(settled, exemplars))
    )
    assert simulated == approx(paper, abs=0.02)
    assert at_equilibrium == approx(exact)


def test_hoppe_9_negative_patterning_needs_a_configural_cue():
    elements, *configural = (p.loc[["food", "water"]] for p in hoppe.negative_patterning().values())
    np.testing.assert_allclose(elements[0], elements[1], atol=0.1)
    for panel in configural:
        np.testing.assert_allclose(panel, [[1, 1, 0], [0, 0, 1]], atol=0.02)


def test_a_shift_register_learns_shuffles_but_not_exclusive_or():
    shuffles, exclusive_or = sequences.sequence_tasks().values()
    assert (shuffles[0, 1:] > 0.3).all()
    np.testing.assert_allclose(exclusive_or[0], 0.5, atol=0.02)
    assert exclusive_or[1, 2] > 0.6


def test_a_moving_window_finds_the_words_in_order():
    (support,) = sequences.speech_stream().values()
    winners = dict.fromkeys(support.idxmax("outcomes").values)
    assert list(winners) == ["children", "paint", "yellow", "boats"]

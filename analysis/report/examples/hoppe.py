"""Figs. 2 to 9 of Hoppe et al. (2022). Each function returns the panels of one figure."""

from xarray import DataArray

from ....model import activation, configural, learn, learn_over_trials, shuffled, swap

ANIMALS_1 = [
    ("big+tail-wagging", "dog", 1000),
    ("small+barking", "dog", 1000),
    ("small+tail-wagging", "dog", 1000),
    ("small+hopping", "rabbit", 1000),
]
ANIMALS_2 = [
    ("big+tail-wagging", "dog", 9000),
    ("small+barking", "dog", 1000),
    ("big+long-eared", "rabbit", 1000),
    ("small+hopping", "rabbit", 9000),
]


def trial_order() -> dict[str, DataArray]:
    light, both = ("light", "food", 1000), ("light+tone", "food", 1000)
    orders = {
        "Random order": shuffled([light, both]),
        "Light first": [light, both],
        "Compound first": [both, light],
    }
    return {name: learn_over_trials(events, "light+tone") for name, events in orders.items()}


def cue_frequency() -> dict[str, DataArray]:
    with_light = [("light+loud tone", "food", 1500), ("light+soft tone", "food", 500)]
    every_pair = [*with_light, ("loud tone+soft tone", "food", 1000)]
    cues = ["light", "loud tone", "soft tone"]
    return {
        "Each tone meets the light": learn_over_trials(shuffled(with_light), cues),
        "Every cue meets every other": learn_over_trials(shuffled(every_pair), cues),
    }


def outcome_competition() -> dict[str, DataArray]:
    events = shuffled([("light", "food", 2000), ("light", "water", 1000)])
    return {
        learner: learn_over_trials(events, outcomes="food+water", learner=learner)
        for learner in ("rescorla-wagner", "positive-only")
    }


def both_competitions() -> dict[str, DataArray]:
    return {
        learner: learn_over_trials(shuffled(ANIMALS_1), outcomes="dog", learner=learner)
        for learner in ("rescorla-wagner", "positive-only", "no-cue-competition")
    }


def label_first() -> dict[str, DataArray]:
    return {"Label first": learn_over_trials(swap(shuffled(ANIMALS_1)), cues="dog")}


def asymmetry(animals: list[tuple[str, str, int]]) -> dict[str, DataArray]:
    exemplars = [features for features, _, _ in animals]
    objects_first = learn(shuffled(animals))
    # Turned around, these weights sum over an exemplar's features, as activation does for cues.
    labels_first = learn(swap(shuffled(animals))).rename(cues="outcomes", outcomes="cues")
    return {
        "Object first: the object activates labels": activation(objects_first, exemplars),
        "Label first: the label activates objects": activation(labels_first, exemplars),
    }


def negative_patterning() -> dict[str, DataArray]:
    stimuli = [("light", "food", 2000), ("tone", "food", 2000), ("light+tone", "water", 2000)]
    codings = {
        "Elements": stimuli,
        "Configural cue": list(configural(stimuli, elements=False)),
        "Both": list(configural(stimuli)),
    }
    return {name: activation(learn(shuffled(events)), events) for name, events in codings.items()}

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


def asymmetry(animals: list[tuple[str, str, int]]) -> dict[str, DataArray]:
    exemplars = [features for features, _, _ in animals]
    objects_first = learn(shuffled(animals))
    # Turned around, these weights sum over an exemplar's features, as activation does for cues.
    labels_first = learn(swap(shuffled(animals))).rename(cues="outcomes", outcomes="cues")
    return {
        "Object first: the object activates labels": activation(objects_first, exemplars),
        "Label first: the label activates objects": activation(labels_first, exemplars),
    }


def trial_order() -> dict[str, DataArray]:
    """Fig. 2: the order of trials.

    The same trials in three orders. The tone gains weight and loses it, is blocked, or keeps half.
    """
    light, both = ("light", "food", 1000), ("light+tone", "food", 1000)
    orders = {
        "Random order": shuffled([light, both]),
        "Light first": [light, both],
        "Compound first": [both, light],
    }
    return {name: learn_over_trials(events, "light+tone") for name, events in orders.items()}


def cue_frequency() -> dict[str, DataArray]:
    """Fig. 3: cue competition cancels frequency.

    The loud tone is more frequent than the soft one, yet they end with the same weight.
    """
    with_light = [("light+loud tone", "food", 1500), ("light+soft tone", "food", 500)]
    every_pair = [*with_light, ("loud tone+soft tone", "food", 1000)]
    cues = ["light", "loud tone", "soft tone"]
    return {
        "Each tone meets the light": learn_over_trials(shuffled(with_light), cues),
        "Every cue meets every other": learn_over_trials(shuffled(every_pair), cues),
    }


def outcome_competition() -> dict[str, DataArray]:
    """Fig. 4: outcome competition.

    Weights approach the outcomes' probabilities. Without learning from absent outcomes, both rise
    to 1.
    """
    events = shuffled([("light", "food", 2000), ("light", "water", 1000)])
    return {
        learner: learn_over_trials(events, outcomes="food+water", learner=learner)
        for learner in ("rescorla-wagner", "positive-only")
    }


def both_competitions() -> dict[str, DataArray]:
    """Fig. 5: both kinds of competition.

    Weights to dog. Only the full rule finds that size says less about the species than barking and
    tail-wagging do. Lines that coincide have different dashes.
    """
    return {
        learner: learn_over_trials(shuffled(ANIMALS_1), outcomes="dog", learner=learner)
        for learner in ("rescorla-wagner", "positive-only", "no-cue-competition")
    }


def label_first() -> dict[str, DataArray]:
    """Fig. 6: the label comes first.

    Weights from dog approach each feature's probability among dogs.
    """
    return {"Label first": learn_over_trials(swap(shuffled(ANIMALS_1)), cues="dog")}


def first_asymmetry() -> dict[str, DataArray]:
    """Fig. 7: asymmetry in the first dog-rabbit example.

    Objects first, each animal activates just its own label. Labels first, dog also activates the
    rabbit, which is small like most dogs.
    """
    return asymmetry(ANIMALS_1)


def second_asymmetry() -> dict[str, DataArray]:
    """Fig. 8: asymmetry in the second dog-rabbit example.

    Labels first, the rare animals are misclassified: dog activates the big rabbit more than the
    small dog.
    """
    return asymmetry(ANIMALS_2)


def negative_patterning() -> dict[str, DataArray]:
    """Fig. 9: negative patterning.

    Light or tone brings food, and both together bring water. The elements alone cannot tell the
    outcomes apart. A configural cue can, with or without them.
    """
    stimuli = [("light", "food", 2000), ("tone", "food", 2000), ("light+tone", "water", 2000)]
    codings = {
        "Elements": stimuli,
        "Configural cue": list(configural(stimuli, elements=False)),
        "Both": list(configural(stimuli)),
    }
    return {name: activation(learn(shuffled(events)), events) for name, events in codings.items()}

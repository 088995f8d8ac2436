"""Experiment 2 of Nixon (2020): are tones learned better when the word comes before the picture?"""

import random

from pydantic import Field

from ..stimuli.words import Word
from .design.schedule import Cell, Option, ParadigmSettings, Trial

NAME = "order"
GROUPS = ("discriminative", "non-discriminative")
PILOT = {"frequent_trials": 3, "rare_trials": 1, "test_trials": 1}
COLUMNS = {
    "order": "Discriminative (word first) or non-discriminative (picture first) training.",
    "frequency": "How often the word occurs in training.",
    "token": "Which recording of the word was played.",
    "picture": "The picture shown.",
}

# Fig. 7: each picture's frequent word and its rare one. Only the tone tells them apart reliably.
WORDS = {
    "high": {
        "yellow-triangle": ("tshe", "low"),
        "red-circle": ("o", "high"),
        "blue-square": ("phe", "falling"),
    },
    "low": {
        "yellow-triangle": ("phe", "high-checked"),
        "red-circle": ("tshe", "rising"),
        "blue-square": ("o", "low-checked"),
    },
}


class Settings(ParadigmSettings):
    # From the paper.
    onset_interval: float = Field(1.2, ge=0, le=10)
    picture_duration: float = Field(1.0, gt=0, le=10)
    pause: float = Field(1.0, ge=0, le=10)
    tokens: int = Field(2, ge=1, le=10)
    # Assumed. Counts are per word, and keep the paper's 75% to 25%.
    frequent_trials: int = Field(30, ge=1, le=1000)
    rare_trials: int = Field(10, ge=1, le=1000)
    test_trials: int = Field(8, ge=1, le=1000)
    option_interval: float = Field(0.9, gt=0, le=10)
    instructions: dict[str, str] = {
        "training": "You will hear words in a new language, and see the shapes that they mean. "
        "Listen and look, then click inside the frame to fly on.",
        "test": "Night has fallen. You will see a shape and hear three words, each with its own "
        "key. Click the key of the word that means the shape.",
    }


def schedule(settings: Settings, group: str, seed: int) -> list[Trial]:
    """One participant's trials: training in the group's order, then the same test for all."""
    rng = random.Random(seed)
    counts = {"high": settings.frequent_trials, "low": settings.rare_trials}
    training = [
        _training_trial(settings, group, frequency, picture, i % settings.tokens + 1)
        for frequency in WORDS
        for picture in WORDS[frequency]
        for i in range(counts[frequency])
    ]
    test = [
        _test_trial(settings, group, frequency, picture, i % settings.tokens + 1, rng)
        for frequency in WORDS
        for picture in WORDS[frequency]
        for i in range(settings.test_trials)
    ]
    rng.shuffle(training)
    rng.shuffle(test)
    return training + test


def _training_trial(
    settings: Settings, order: str, frequency: str, picture: str, token: int
) -> Trial:
    word = Word(*WORDS[frequency][picture], token=token)
    word_first = order == "discriminative"
    heard, seen = _features(word), f"shape={picture}"
    return Trial(
        phase="training",
        cues=heard if word_first else seen,
        outcomes=seen if word_first else heard,
        word=word,
        word_onset=0 if word_first else settings.onset_interval,
        picture=picture,
        picture_onset=settings.onset_interval if word_first else 0,
        picture_duration=settings.picture_duration,
        pause=settings.pause,
        columns=_columns(order, frequency, picture, word, competitor=""),
    )


def _test_trial(
    settings: Settings, order: str, frequency: str, picture: str, token: int, rng: random.Random
) -> Trial:
    words = {shape: Word(*word, token=token) for shape, word in WORDS[frequency].items()}
    # The competitor has the syllable that this picture took in the other set of words.
    other_syllable, _ = WORDS["low" if frequency == "high" else "high"][picture]
    competitor = next(word for word in words.values() if word.syllable == other_syllable)
    return Trial(
        phase="test",
        cues=f"shape={picture}",
        learn=False,
        target=_features(words[picture]),
        picture=picture,
        options=tuple(Option(_features(w), word=w) for w in rng.sample([*words.values()], 3)),
        option_interval=settings.option_interval,
        night=True,
        pause=settings.pause,
        columns=_columns(order, frequency, picture, words[picture], _features(competitor)),
    )


def _features(word: Word) -> str:
    return f"syllable={word.syllable}+tone={word.tone}"


def _columns(
    order: str, frequency: str, picture: str, word: Word, competitor: str
) -> dict[str, Cell]:
    return {
        "competitor": competitor,
        "order": order,
        "frequency": frequency,
        "item": word.item,
        "token": word.token,
        "picture": picture,
    }

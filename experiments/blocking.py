"""Experiment 1 of Nixon (2020): does a speech cue learned first block a second one?"""

import random
from typing import Self

from pydantic import Field, model_validator

from ..stimuli.catalogue import PICTURES
from ..stimuli.words import OTHER_SYLLABLES, STOP_SYLLABLES, Word
from .design.schedule import Option, ParadigmSettings, Trial

# Table 2: the cues that mark the diminutive in pre-training, training and test.
GROUPS = {
    "blocking-nasal": (["tone"], ["tone", "nasal"], ["nasal"]),
    "control-nasal": (["vot"], ["tone", "nasal"], ["nasal"]),
    "blocking-tone": (["nasal"], ["tone", "nasal"], ["tone"]),
    "control-tone": (["vot"], ["tone", "nasal"], ["tone"]),
}
FEATURES = {"tone": "tone=high", "nasal": "vowel=nasal", "vot": "vot=long"}
PILOT = {"pretraining_syllables": 1, "training_syllables": 1, "test_syllables": 1}
COLUMNS = {
    "condition": "Blocking or control pre-training.",
    "cue": "The cue that is tested.",
    "size": "The size that the word stands for.",
    "syllable": "The word's syllable.",
    "picture": "The picture shown.",
    "pair_position": "1 or 2 within two adjacent trials with the same picture, otherwise 0.",
}


class Settings(ParadigmSettings):
    # From the paper.
    picture_delay: float = Field(0.2, ge=0, le=10)
    diminutive_scale: float = Field(0.45, gt=0, lt=1)
    pause: float = Field(1.0, ge=0, le=10)
    # Assumed, to fit the paper's 64 syllables and 128 pictures.
    pretraining_syllables: int = Field(20, ge=1, le=len(STOP_SYLLABLES))
    training_syllables: int = Field(20, ge=1)
    test_syllables: int = Field(24, ge=1)
    pictures_per_syllable: int = Field(2, ge=1, le=20)
    instructions: dict[str, str] = {
        "pretraining": "You will hear a word in a new language, and see two pictures. "
        "Click the picture that the word means. At first you will have to guess. "
        "A right answer turns green and your creature flies on. A wrong one turns red.",
        "training": "Here come some new words. Click the picture that each word means.",
        "test": "Night has fallen. Go on clicking the picture that each word means. "
        "You will no longer see whether you were right.",
    }

    @model_validator(mode="after")
    def _enough_syllables(self) -> Self:
        if self.training_syllables + self.test_syllables > len(OTHER_SYLLABLES):
            raise ValueError(
                f"training_syllables and test_syllables can add up to {len(OTHER_SYLLABLES)} at "
                "most; raise pictures_per_syllable for more trials"
            )
        return self


def schedule(settings: Settings, group: str, seed: int) -> list[Trial]:
    """One participant's trials. Everyone meets the same syllables and pictures, in a new order."""
    rng = random.Random(seed)
    condition, test_cue = group.split("-")
    syllables = {
        "pretraining": STOP_SYLLABLES[: settings.pretraining_syllables],
        "training": OTHER_SYLLABLES[: settings.training_syllables],
        "test": OTHER_SYLLABLES[-settings.test_syllables :],
    }
    trials: list[Trial] = []
    for phase, cues in zip(syllables, GROUPS[group], strict=True):
        pairs = [
            (syllable, PICTURES[(len(trials) // 2 + i) % len(PICTURES)])
            for i, syllable in enumerate(syllables[phase] * settings.pictures_per_syllable)
        ]
        for (syllable, picture), size, pair_position in _arrange(pairs, phase != "test", rng):
            added = cues if size == "diminutive" else []
            tone = "high" if "tone" in added else "mid"
            word = Word(syllable, tone, nasal="nasal" in added, long_vot="vot" in added)
            options = [
                Option("size=original", picture),
                Option("size=diminutive", picture, settings.diminutive_scale),
            ]
            rng.shuffle(options)
            trials.append(
                Trial(
                    phase=phase,
                    cues="+".join(FEATURES[cue] for cue in added),
                    outcomes="" if phase == "test" else f"size={size}",
                    learn=phase != "test",
                    target=f"size={size}",
                    word=word,
                    options=tuple(options),
                    options_onset=settings.picture_delay,
                    feedback=phase != "test",
                    night=phase == "test",
                    pause=settings.pause,
                    columns={
                        "condition": condition,
                        "cue": test_cue,
                        "size": size,
                        "item": word.item,
                        "syllable": syllable,
                        "picture": picture,
                        "pair_position": pair_position,
                    },
                )
            )
    return trials


def _arrange(
    pairs: list[tuple[str, str]], adjacent: bool, rng: random.Random
) -> list[tuple[tuple[str, str], str, int]]:
    """Each pair in both sizes, shuffled. If `adjacent`, the first half keeps its pairs together.

    The number is the position within an adjacent pair, 1 or 2, and 0 on every other trial.
    """
    sizes = ["original", "diminutive"]
    pairs = rng.sample(pairs, len(pairs))
    half = len(pairs) // 2 if adjacent else 0
    together = [
        (pair, size, position)
        for pair in pairs[:half]
        for position, size in enumerate(rng.sample(sizes, 2), start=1)
    ]
    apart = [(pair, size, 0) for pair in pairs[half:] for size in sizes]
    rng.shuffle(apart)
    return together + apart

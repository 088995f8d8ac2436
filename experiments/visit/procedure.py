"""A visit: consent, sound check, instructions, trials and breaks, questions, debriefing."""

import random
import statistics
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby

from ...model.errors import InputError
from ...stimuli.sound import rms
from ..design.schedule import Trial
from .booking import Booking, sound_check_word
from .player import Materials, Player, Stopped
from .presentation import Presentation, lay_out
from .session import Session
from .settings import Question

COUNTS, COUNT_SPACING = (1, 2, 3, 4), 0.7


def conduct(booking: Booking, player: Player) -> str:
    """See one visit through; return how it ended.

    Nothing is stored until the participant has agreed, and has heard the words.
    """
    settings, wording, robot = booking.station, booking.station.wording, booking.record.simulated
    lengths = {word: sound.end - sound.lead for word, sound in booking.stimuli.sounds.items()}
    laid_out = {g: [lay_out(t, lengths) for t in trials] for g, trials in booking.schedules.items()}
    everything = [one for presentations in laid_out.values() for one in presentations]
    materials = Materials(
        settings, [*booking.instructions.values()], booking.stimuli, everything, robot
    )
    with closing(player):
        try:
            equipment = player.open(materials)
            if booking.resumes:
                player.read(wording.welcome_back, wording.go_on)
            elif player.read(wording.consent, wording.agree, wording.decline) == 1:
                with suppress(Stopped):
                    player.read(wording.declined, wording.close)
                return "declined"
            tries = _check_sound(booking, player)
            with booking.started(equipment | {"sound_checks": tries}) as session:
                _run_trials(booking, session, laid_out[session.record.group], player)
                questions = {} if robot else settings.asked()
                session.finish({name: player.ask(q) for name, q in questions.items()})
        except Stopped as reason:
            return f"stopped ({reason})"
        with suppress(Stopped):
            player.read(wording.debriefing, wording.close)
    return "finished"


def breaks(trials: Sequence[Trial], every: int) -> set[int]:
    """The trials before which a break comes: `every` apart in a phase, but not near its end."""
    found, first = set[int](), 0
    for _, phase in groupby(trials, key=lambda trial: trial.phase):
        end = first + len(list(phase))
        found.update(range(first + every, end - every // 4, every) if every else [])
        first = end
    return found


def _run_trials(
    booking: Booking, session: Session, presentations: list[Presentation], player: Player
) -> None:
    trials, first, wording = session.trials, session.done, booking.station.wording
    rests = breaks(trials, booking.station.break_every)
    if session.record.simulated:
        choices = booking.robot_choices[session.record.group]
        presentations = [
            replace(one, robot_choice=choice)
            for one, choice in zip(presentations, choices, strict=True)
        ]
    for index, presentation in enumerate(presentations[first:], start=first):
        trial = presentation.trial
        player.set_scene(trial, index / len(trials))
        text = wording.rest if index in rests else None
        if index == first or trial.phase != trials[index - 1].phase:
            text = booking.instructions.get(trial.phase)
        if text:
            player.read(text, wording.go_on)
        response = player.present(presentation)
        if response.option not in presentation.targets:
            raise InputError(
                f"The player answered trial {index + 1} with {response.option!r}, "
                f"and must return one of {list(presentation.targets)}."
            )
        session.append(response)
        player.follow_up(presentation, response, session.done / len(trials))
    player.set_scene(None, 1.0)


def _check_sound(booking: Booking, player: Player) -> int:
    """Have the participant count words until every round is right; return the tries it took."""
    wording, rounds = booking.station.wording, booking.station.sound_check_rounds
    words, session = booking.stimuli.sounds.values(), booking.session
    only_questions_left = session and session.done == len(session.trials)
    if booking.record.simulated or not words or not rounds or only_questions_left:
        return 0
    word = sound_check_word()
    gain = statistics.median(rms(other.speech) for other in words) / rms(word.speech)
    word = replace(word, samples=word.samples * gain)
    question = Question(text=wording.how_many, choices={str(n): str(n) for n in COUNTS})

    def counts_right() -> bool:
        """A round lasts as long whatever the count, so the screen gives nothing away."""
        count = random.SystemRandom().choice(COUNTS)
        sounds = [(i * COUNT_SPACING, word) for i in range(count)]
        player.listen(wording.listen, sounds, max(COUNTS) * COUNT_SPACING)
        return player.ask(question) == str(count)

    tries = 1
    player.read(wording.sound_check, wording.go_on)
    while not all(counts_right() for _ in range(rounds)):
        player.read(wording.sound_failed, wording.go_on)
        tries += 1
    return tries

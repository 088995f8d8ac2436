"""Presenting one trial after another, on time."""

import math
from typing import assert_never

from PIL import Image

from ...tables.record import Timing
from ..design.elements import Picture
from ..visit.player import Materials, Response
from ..visit.presentation import Card, Drawing, Key, Presentation, Verdict, View
from .rooftops import Rooftops
from .screen import Click, Placed, Screen, Sprite, now
from .speaker import Speaker

# A trial is planned at least this long before its start, in which to draw its first view,
# and at most this long, over which the screen's refreshes can still be foreseen.
LEAST_NOTICE, MOST_NOTICE = 0.05, 1.5
ROBOT_RT = 0.25


class Stage:
    """Shows any of a visit's trials, whose pictures it loads beforehand."""

    def __init__(
        self, screen: Screen, speaker: Speaker | None, theme: Rooftops, materials: Materials
    ) -> None:
        self._screen, self._speaker, self._theme = screen, speaker, theme
        self._stimuli = materials.stimuli
        self._feedback_duration = materials.settings.feedback_duration
        views = (
            v for p in materials.presentations for v in [*p.views.values(), *p.feedback.values()]
        )
        needed = {(drawing, box.width) for view in views for drawing, box in view}
        self._sprites: dict[tuple[Drawing, float], Sprite] = {
            key: screen.sprite(self._paint(*key)) for key in needed
        }
        # The first drawing of anything is slow, so it happens here, unseen.
        screen.draw([(sprite, 0, 0) for sprite in self._sprites.values()])
        screen.window.clearBuffer()
        self._began = now()
        self._free: float | None = None  # When the pause ends; None if a page has come since.
        self._answered, self._attempt = 0.0, 1

    def _paint(self, drawing: Drawing, size: float) -> Image.Image:
        artist = self._screen.artist
        match drawing:
            case Picture():
                return artist.picture(self._stimuli.pictures[drawing.name], size)
            case Card():
                return artist.card(size, size)
            case Key():
                return artist.key(size, drawing.lit)
            case Verdict():
                return artist.verdict(size, drawing.right)
            case _:
                assert_never(drawing)

    def interrupt(self) -> None:
        """Have a whole pause come before the next trial, as after a page."""
        self._free = None

    def present(self, plan: Presentation) -> Response:
        """Run a trial up to its feedback. It can be stopped only until it has been answered."""
        speaker = self._speaker if plan.words else None
        start = self._schedule(plan, speaker)
        try:
            option, click, opened, shown = self._play(plan, start, speaker)
        except Exception:
            self._attempt += now() >= start
            if speaker:
                speaker.stop()
            raise
        self._answered = self._show(plan.feedback.get(option, []))
        over = self._answered + self._feedback_duration * bool(plan.feedback)
        self._free = max(over, start + plan.words_end) + plan.trial.pause

        errors = [shown[moment] - start - moment for moment in plan.views]
        late_frames = sum(error > self._screen.frames.tolerance for error in errors)
        if played := speaker.finish() if speaker else None:
            errors.append(played.onset - start - plan.words[0].onset)
        timing = Timing(
            trial_onset=start - self._began,
            word_onset=played.onset - start if played else None,
            picture_onset=None if plan.picture_onset is None else shown[plan.picture_onset] - start,
            options_onset=None if plan.options_onset is None else shown[plan.options_onset] - start,
            timing_error=max(errors, key=abs),
            rt_uncertainty=click.time - click.earliest,
            late_frames=late_frames,
            audio_dropouts=played.dropouts if played else 0,
        )
        attempt, self._attempt = self._attempt, 1
        return Response(option, click.time - opened, timing, attempt)

    def follow_up(self, plan: Presentation, response: Response) -> None:
        """The theme reacts during feedback, or else in the first half of the pause."""
        if plan.feedback:
            feedback, right = plan.feedback[response.option], response.option == plan.right
            end = self._answered + self._feedback_duration
            self._theme.react(right, self._placed(feedback), end)
        else:
            self._theme.react(None, [], (now() + (self._free or 0)) / 2)
        self._show([])

    def _schedule(self, plan: Presentation, speaker: Speaker | None) -> float:
        """Choose the trial's start so that its picture falls on a frame, and book its words."""
        screen = self._screen
        free = now() + plan.trial.pause if self._free is None else self._free
        if speaker:
            speaker.load([(s.onset, self._stimuli.sounds[s.word]) for s in plan.words])
        flipped = self._show([])
        if free - now() > MOST_NOTICE:
            for _ in screen.ticks(free - MOST_NOTICE, step=0.005):
                screen.check_stop()
            flipped = self._show([])
        screen.forget_clicks()
        picture = (plan.options_onset or 0) if plan.picture_onset is None else plan.picture_onset
        earliest = max(free, now() + LEAST_NOTICE + (speaker.notice if speaker else 0))
        start = screen.frames.next_after(earliest + picture, flipped) - picture
        if speaker:
            speaker.play(start + plan.words[0].onset)
        return start

    def _play(
        self, plan: Presentation, start: float, speaker: Speaker | None
    ) -> tuple[int | None, Click, float, dict[float, float]]:
        """Show each view when it is due, and take the first click after the trial's opening.

        Returns the option, its click, when clicks began to count, and when each view appeared.
        """
        screen, robot = self._screen, plan.robot_choice
        targets = {i: box for i, box in plan.targets.items() if robot in (None, i) or i is None}
        opened = math.inf if plan.opens in plan.views else start + plan.opens

        def answer() -> tuple[int | None, Click] | None:
            if robot is not None:
                screen.click_for_robot(next(iter(targets.values())), opened + ROBOT_RT)
            if speaker:
                speaker.watch()
            found = screen.first_click(targets, opened)
            if not found:
                screen.check_stop()
            return found

        shown = {}
        for moment, view in plan.views.items():
            screen.draw(self._theme.scenery() + self._placed(view))
            for _ in screen.ticks(start + moment - screen.frames.head_start):
                answer()
            shown[moment] = screen.flip()
            if moment == plan.opens:
                opened = shown[moment]
        option, click = next(found for _ in screen.idle() if (found := answer()))
        return option, click, opened, shown

    def _show(self, view: View) -> float:
        self._screen.draw(self._theme.scenery() + self._placed(view))
        return self._screen.flip()

    def _placed(self, view: View) -> Placed:
        return [(self._sprites[drawing, box.width], box.x, box.y) for drawing, box in view]

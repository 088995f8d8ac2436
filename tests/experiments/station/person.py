"""A participant who knows only what the rig's screen shows and its speaker plays."""

import itertools
import json
import random
import time
import zlib

from .rig import ACCENT, GREEN, LIT, PALE, RED, Recorder, count_sounds, wait_for


class Person:
    """Clicks through one run of `process`. `seen(name)` is called on each kind of screen."""

    def __init__(self, rig, process, log, seen=lambda name: None):
        self.rig, self.process, self.log, self.seen = rig, process, log, seen
        self.ears, self._heard = Recorder(rig), 0

    def wait(self, condition, what):
        def checked():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, self.process.output()
            return value

        return wait_for(checked, what, step=0.03)

    def rows(self):
        return self.log.read_bytes().count(b"\n") - 1 if self.log.exists() else 0

    def wait_for_a_row(self):
        rows = self.rows()
        self.wait(lambda: self.rows() > rows, "a trial in the log")

    def press(self, name, button=0, colour=ACCENT):
        """Read a page, and click a button."""

        def ready():
            before = self._glance()
            if not (self.rig.is_page() and (buttons := self.rig.patches(colour))):
                return None
            time.sleep(0.4)  # A page ignores clicks at first.
            return self._glance() == before and (before, buttons)

        before, buttons = self.wait(ready, name)
        self.seen(name)
        self._click_until(buttons[button], lambda: self._glance() != before, name)

    def choose(self, name, choice):
        self.press(name, choice, PALE)
        self.press(f"{name}-chosen", -1)

    def count_words(self, error=0):
        """One round of the sound check, which the page before it has just started."""
        self.wait(lambda: len(self.rig.patches(PALE)) == 4, "the sound check's question")
        self.choose("how-many", (count_sounds(self.heard()) - 1 + error) % 4)

    def answer(self, card, cards, name="trial"):
        """Click one of `cards` cards until the trial is in the log."""
        rows = self.rows()
        found = self.wait(lambda: len(seen := self.rig.cards()) == cards and seen, name)
        self.seen(name)
        self._click_until(found[card], lambda: self.rows() > rows, name, patience=0.7)
        self.wait(lambda: not self.verdict(), "the end of the feedback")

    def heard(self):
        """The recording since this was last asked."""
        samples = self.ears.samples(self._heard)
        self._heard += len(samples)
        return samples

    def verdict(self):
        """The colour of the frame around the card that was clicked, if there is one."""
        return next((colour for colour in (GREEN, RED) if self.rig.patches(colour, 0.4)), None)

    def _click_until(self, where, done, what, patience=5, presses=1):
        last = -patience

        def attempt():
            nonlocal last
            if done():
                return True
            if time.monotonic() - last > patience:
                self.rig.click(*where[:2], presses)
                last = time.monotonic()
            return False

        self.wait(attempt, f"a click on {what} to count")

    def _glance(self):
        step = self.rig.height // 240
        return zlib.crc32(self.rig.pixels[::step, ::step].tobytes())


class Lifelike(Person):
    """Goes through a whole visit as people do: slowly, and not only where they are meant to.

    Thinking takes from 0.2 to `think` seconds, and `first` on the first trial. Each later trial has
    one lapse, in turn. A page between trials is left alone for `away` seconds.
    """

    def __init__(self, rig, process, log, seed, first=20, think=20, away=130):
        super().__init__(rig, process, log)
        self.rng, self.first, self.think, self.away = random.Random(seed), first, think, away
        self.clicked, self.thought, self.escaped = [], [], []
        lapses = [self._click_beside, self._hold_a_key, self._press_escape, self._hide_window]
        self._lapses = itertools.cycle(self.rng.sample(lapses, len(lapses)))

    def visit(self):
        """From consent to debriefing, with one round of the sound check if there are words."""
        self.press("consent")
        self.wait(self._pass_sound_check, "the start")
        planned = json.loads(self.log.with_suffix(".json").read_bytes())["planned_trials"]
        self.press("instructions")
        while self.rows() < planned:
            if self.wait(self._look, "a trial or a page") == "page":
                time.sleep(self.away)
                self.press("break or instructions")
            else:
                self._trial()
        while self.wait(lambda: isinstance(seen := self._look(), str) and seen, "a page") != "page":
            self.choose("question", self.rng.randrange(len(self.rig.patches(PALE))))
        self.press("debriefing")

    def assert_logged_faithfully(self, trials):
        """`trials` is this person's finished log, as read for analysis."""
        assert trials["trial"].tolist() == list(range(1, len(self.clicked) + 1))
        assert set(trials["complete"]) == {1} and set(trials["run"]) == {1}
        for trial, side in zip(trials.itertuples(), self.clicked, strict=True):
            assert trial.choice == trial.options.split("|")[side], trial
            assert trial.attempt == 1 + (trial.trial in self.escaped), trial
            assert trial.rt > self.thought[trial.trial - 1] - 2, trial  # Some open 1.8 s late.

    def _pass_sound_check(self):
        seen = self._look()
        if self.log.exists():  # It is written before the first instructions appear.
            return True
        if seen == "question":
            self.count_words()
        elif seen == "page":
            self.heard()
            self.press("sound check")

    def _look(self):
        """A page's kind, or a trial's options. One glance can catch a screen as it changes."""
        first = self._on_screen()
        time.sleep(0.1)
        return first == self._on_screen() and first

    def _on_screen(self):
        if self.rig.is_page():
            return "question" if self.rig.patches(PALE) else self.rig.patches(ACCENT) and "page"
        cards = [] if self.verdict() or self.rig.patches(LIT, 0.1) else self.rig.cards()
        return len(cards) != 3 and [card for card in cards if abs(card[1] - cards[-1][1]) < 10]

    def _trial(self):
        rows = self.rows()
        if rows:
            next(self._lapses)()
        options = self.wait(self._look, "the options")
        seconds = 0.2 * (self.think / 0.2) ** self.rng.random() if rows else self.first
        time.sleep(seconds)
        side, presses = self.rng.randrange(len(options)), self.rng.choice([1, 2])
        self._click_until(options[side], lambda: self.rows() > rows, "a trial", 2, presses)
        self.clicked.append(side)
        self.thought.append(seconds)
        self.wait(lambda: not self.verdict(), "the end of the feedback")

    def _click_beside(self):
        for x, y in [(10, 10), (self.rig.width // 2, self.rig.height - 20)]:
            self.rig.click(x, y)

    def _hold_a_key(self):
        self.rig.xdotool("keydown", "space", "sleep", 0.8, "keyup", "space")

    def _press_escape(self):
        self.rig.xdotool("keydown", "Escape", "sleep", 0.8, "keyup", "Escape")
        self.press("go on")
        self.escaped.append(self.rows() + 1)

    def _hide_window(self):
        """As a screen saver does, which leaves the window to draw itself again."""
        self.rig.xdotool(
            "search", "--name", "^cuelab$", "windowunmap", "--sync", "windowmap", "--sync"
        )

"""Whole visits through the public entry, by a player that has no screen."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cuelab.experiments import (
    Player,
    Response,
    Stopped,
    read_people,
    read_trials,
    run_session,
    session_status,
)
from cuelab.experiments.design.schedule import stimuli_of
from cuelab.experiments.visit.folder import read_record
from cuelab.experiments.visit.session import stored_schedule
from cuelab.model import InputError
from cuelab.stimuli.library import collect

ROOT = Path(__file__).parents[3]
RELEASED = ROOT / "tests" / "released" / "0.1.0"


class Screenless(Player):
    """Takes the first of everything, counts words rightly, and notes what it met."""

    def __init__(self, trials=1000, deaf_rounds=0):
        self.met, self.trials, self.deaf_rounds, self.heard = [], trials, deaf_rounds, None

    def read(self, text, *buttons):
        self.met.append(text.split()[0].strip(".,"))
        return 0

    def listen(self, text, sounds, seconds):
        self.heard = str(len(sounds)) if self.deaf_rounds <= 0 else "nothing"
        self.deaf_rounds -= 1

    def ask(self, question):
        self.met.append("?")
        heard, self.heard = self.heard, None
        return heard or next(iter(question.choices))

    def present(self, presentation):
        if self.met.count("trial") == self.trials:
            raise Stopped("tired")
        self.met.append("trial")
        return Response(next(iter(presentation.targets)), 0.5)

    def close(self):
        self.met.append("closed")


def test_a_visit_comes_in_order_and_its_log_says_what_was_not_measured(study):
    text = "frequent_trials = 1\nrare_trials = 1\ntest_trials = 1\nstation.break_every = 3"
    study.settings.write_text(text, encoding="utf-8")
    player = Screenless(deaf_rounds=1)
    outcome = run_session("order", "p1", study.data, settings=study.settings, player=player)
    phase = "trial trial trial Time trial trial trial"
    assert " ".join(player.met) == (
        f"Welcome First ? That ? ? ? You {phase} Night {phase} ? ? ? That closed"
    )
    assert (outcome.ended, outcome.trials) == ("finished", 12)
    assert all(line.endswith(",1,1,,,,,,,,") for line in outcome.log.read_text("utf-8").split()[1:])
    assert session_status(study.data)["mistimed_trials"].tolist() == [0]
    assert read_people(study.data)["native_language"].tolist() == ["English"]
    assert read_record(study.data / "p1.json").runs[0].equipment == {"sound_checks": 2}


def test_general_trials_are_stored_and_resumed(study, tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        "from cuelab.experiments import Picture, Speech, Trial\n"
        "from cuelab.stimuli.words import Word\n"
        "def schedule(settings, group, seed):\n"
        "    elements = [Speech(Word('ta'), 1), Picture('lever', 0, 0.5), Picture('owl', 0.5)]\n"
        "    return [Trial('x', word=Word('pa'), elements=elements)] * 3\n",
        encoding="utf-8",
    )
    assert run_session(script, "p1", study.data, player=Screenless(1)).ended == "stopped (tired)"
    run_session(script, "p1", study.data, player=Screenless(), confirm=bool)
    trials = read_trials(study.data)
    assert trials["run"].tolist() == [1, 2, 2] and set(trials["sounds"]) == {"pa_mid_1|ta_mid_1"}
    record = read_record(study.data / "p1.json")
    assert len(record.stimuli) == 4 and len(stored_schedule(study.data, record)[0].timeline()) == 4


def test_a_response_that_the_trial_does_not_offer_is_not_logged(study):
    player = Screenless()
    player.present = lambda presentation: Response(-1, 0.5)
    with pytest.raises(InputError, match=r"must return one of \[0, 1\]"):
        run_session("reversal", "p1", study.data, player=player)
    assert session_status(study.data)["trials"].tolist() == [0]


@pytest.mark.parametrize(("name", "who"), [("blocking", "p4"), ("order", "p1"), ("reversal", "p1")])
def test_a_session_that_0_1_0_left_unfinished_resumes_and_finishes(tmp_path, name, who):
    data = shutil.copytree(RELEASED / "station" / name, tmp_path / name)
    record, before = read_record(data / f"{who}.json"), (data / f"{who}.csv").read_bytes()
    schedule = stored_schedule(data, record)
    old = json.loads((data / "schedules" / f"{who}.json").read_bytes())
    assert old["format_version"] == 1
    assert [(t.picture, t.night, t.elements) for t in schedule] == [
        (t["picture"], t["night"], ()) for t in old["trials"]
    ]
    # Another machine synthesises other bytes, so the record is given this machine's hashes.
    hashes = collect(*stimuli_of(schedule)).hashes
    assert hashes.keys() == record.stimuli.keys()
    stored = json.loads((data / f"{who}.json").read_bytes()) | {"stimuli": hashes}
    (data / f"{who}.json").write_text(json.dumps(stored), encoding="utf-8")

    settings = RELEASED / f"{name}.toml"
    outcome = run_session(name, who, data, settings=settings, confirm=bool, player=Screenless())
    assert outcome.ended == "finished" and outcome.log.read_bytes().startswith(before)
    trials = read_trials(data).query("participant == @who")
    assert trials["cues"].tolist() == [t["cues"] for t in old["trials"]]
    assert set(trials["complete"]) == {1} and set(trials["run"]) == {1, 2}


def test_the_manuals_player_runs_with_no_library_for_a_screen(tmp_path):
    manual = (ROOT / "docs" / "station.md").read_text(encoding="utf-8")
    player = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    lacking = dict.fromkeys(["psychopy", "psychtoolbox", "pyglet", "PyQt6"])
    code = f"import sys; sys.modules.update({lacking})\n{player}"
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, input="0\n" * 20, text=True, check=True
    )
    assert read_trials(tmp_path / "data" / "pilots")["choice"].tolist() == ["lever=left"] * 8

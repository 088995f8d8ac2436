"""Whole visits in a real window with real sound, answered by xdotool and watched from outside."""

import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

import numpy as np
import pytest

from cuelab.analysis.fitting.replaying import replay
from cuelab.experiments.design.paradigm import built_in_paradigms
from cuelab.experiments.design.schedule import stimuli_of
from cuelab.experiments.visit.folder import read_record
from cuelab.experiments.visit.session import stored_schedule
from cuelab.stimuli.library import collect
from cuelab.tables.trials import read_people, read_trials

from .person import Lifelike, Person
from .rig import GREEN, RED, Rig, match

QUICK = "[station]\nfeedback_duration = 0.1\nsound_check_rounds = 0\nask = []\n"
BLOCKING = """
pretraining_syllables = 1
training_syllables = 1
test_syllables = 1
pictures_per_syllable = 1
pause = 0.8
[station]
sound_check_rounds = 1
feedback_duration = 0.2
[station.questions.native_language]
text = "מה שפת האם שלך?"
choices.English = "אנגלית"
"""
ORDER = """
frequent_trials = 1
rare_trials = 1
test_trials = 1
onset_interval = 0.3
picture_duration = 0.2
option_interval = 0.55
pause = 0.8
"""


def start(rig, paradigm, *flags, settings=None, **options):
    if settings is not None:
        (rig.folder / "study.toml").write_text(settings, encoding="utf-8")
    arguments = "--participant", "p1", "--data", "data", "--settings", "study.toml", *flags
    process = rig.cuelab("run", paradigm, *arguments, **options)
    return Person(rig, process, rig.folder / "data" / "p1.csv")


def ended(person):
    person.process.wait(120)
    return person.process.returncode, person.process.output()


def not_root():
    """Root hides PsychoPy's crashes. It keeps only its access to files, for Python's own."""
    if os.getuid():
        return []
    user = ["--reuid=65534", "--regid=65534", "--clear-groups"]
    return ["setpriv", *user, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]


def assert_logged_words_were_played(data, recordings):
    """Of all the session's words, the logged ones fit each trial's recording best, in order."""
    schedule = stored_schedule(data, read_record(data / "p1.json"))
    sounds = collect(stimuli_of(schedule)[0], []).sounds
    trials = read_trials(data)
    whole = trials["audio_dropouts"] == 0  # A busy machine can cut a word, and the log says so.
    assert whole.mean() >= 0.5
    for logged, recording in compress(zip(trials["sounds"], recordings, strict=True), whole):
        fits = {word.name: match(recording, sound.speech) for word, sound in sounds.items()}
        best = sorted(fits, key=fits.get, reverse=True)[: logged.count("|") + 1]
        assert sorted(best, key=lambda name: fits[name][1]) == logged.split("|"), fits
        assert all(fits[name][0] > 0.6 for name in best), fits


def test_a_whole_visit_of_blocking_by_a_user_who_is_not_root(rig):
    data, recordings = rig.folder / "data", []
    rig.folder.chmod(0o755)
    person = start(rig, "blocking", settings=BLOCKING, before=not_root())
    person.press("consent")
    person.press("sound check")
    person.count_words(error=1)
    person.press("sound check failed")
    assert not data.exists()
    person.count_words()

    smaller = []
    for number in range(6):
        if number % 2 == 0:
            person.press("instructions")
        cards = person.wait(lambda: len(cards := rig.cards()) == 2 and cards, "two pictures")
        ink = [np.sum(rig.pixels[y - 150 : y + 150, x - 150 : x + 150] != 255) for x, y, _ in cards]
        side = number // 2 % 2
        smaller.append(ink[side] < ink[1 - side])
        person.answer(side, cards=2)
        recordings.append(person.heard())
    for question, choice in {"language": 2, "country": 6, "gender": 3}.items():
        person.choose(question, choice)
    person.press("debriefing")

    assert ended(person)[0] == 0
    trials = read_trials(data)
    assert (trials["choice"] == "size=diminutive").tolist() == smaller
    assert_logged_words_were_played(data, recordings)
    assert read_people(data).values.tolist() == [["p1", "English", "other", "undisclosed"]]
    assert replay(trials)["p_choice"].iloc[0] == 0.5
    (run,) = read_record(data / "p1.json").runs
    assert run.equipment["sound_checks"] == 2 and "ALSA" in run.equipment["audio_device"]
    assert (data / "p1.csv").stat().st_uid != 0


def test_a_lifelike_person_finishes_every_built_in_paradigm(rig):
    """Side by side, since they mostly wait. The first trial of each takes over four seconds."""
    station = "[station]\nfeedback_duration = 0.2\nsound_check_rounds = 0\nask = ['gender']\n"
    studies = {
        "blocking": BLOCKING.split("[station]")[0] + station,
        "order": ORDER + station,
        "reversal": "period = 3\nperiods = 2\n" + station + "break_every = 3",
    }
    assert studies.keys() == built_in_paradigms().keys()

    def sit(name, rig):
        (rig.folder / "study.toml").write_text(studies[name], encoding="utf-8")
        process = rig.cuelab("run", name, "--participant", "p1", "--settings", "study.toml")
        person = Lifelike(rig, process, rig.folder / "data" / "p1.csv", name, 5, 0.6, away=4)
        person.visit()
        assert ended(person)[0] == 0
        return person

    with Rig() as second, Rig() as third, ThreadPoolExecutor(3) as pool:
        for person in pool.map(sit, studies, [rig, second, third]):
            person.assert_logged_faithfully(read_trials(person.log.parent))


def test_order_is_stopped_by_escape_and_resumed_once_the_assistant_confirms(rig):
    data, recordings = rig.folder / "data", []

    def phase(person, trials, card, cards):
        person.press("instructions")
        for _ in range(trials):
            person.answer(card, cards)
            recordings.append(person.heard())

    person = start(rig, "order", settings=ORDER + QUICK)
    person.press("consent")
    phase(person, 3, card=0, cards=1)
    rig.xdotool("key", "Escape")
    person.press("stop", button=1)
    code, output = ended(person)
    assert code == 1 and "stopped (Escape)" in output and "3 of 12 trials" in output

    code, output = ended(start(rig, "order", typed="\n"))
    assert code == 2 and "has done 3 of 12 trials" in output and "not resumed" in output

    person = start(rig, "order", typed="y\n")
    person.press("welcome back")
    phase(person, 3, card=0, cards=1)
    phase(person, 6, card=2, cards=4)
    person.press("debriefing")

    assert ended(person)[0] == 0
    trials = read_trials(data)
    assert trials["run"].tolist() == [1] * 3 + [2] * 9
    test = replay(trials).query("phase == 'test'")
    assert test["choice"].tolist() == [options.split("|")[1] for options in test["options"]]
    assert test["p_target"].between(0, 1).all()
    assert_logged_words_were_played(data, recordings)
    assert [run.interruption for run in read_record(data / "p1.json").runs] == ["Escape", None]


def test_reversal_ignores_held_early_and_stray_clicks_and_marks_each_answer(rig):
    settings = "period = 3\nperiods = 1\npause = 1\n" + QUICK.replace("0.1", "2")
    person = start(rig, "reversal", settings=settings, PULSE_SERVER="unix:no-speaker-needed")
    person.press("consent")
    person.press("instructions")
    verdicts = []
    for side in (0, 1):
        cards = person.wait(lambda: not person.verdict() and rig.cards(), "the levers")
        rig.click(640, 290)  # Between the levers.
        rig.xdotool("mousemove", *cards[side][:2], "click", 3, "click", 4)
        time.sleep(0.5)
        assert person.rows() == side
        # A click, an early one for the next trial, and a press that is held into that trial.
        rig.xdotool("mouseup", 1, "click", 1, "click", 1, "mousedown", 1)
        verdicts.append(person.wait(person.verdict, "feedback"))
    rig.xdotool("mouseup", 1)

    person.wait(lambda: not person.verdict() and rig.cards(), "the levers")
    rig.xdotool("key", "Escape")
    person.press("go on", button=0)
    person.answer(0, cards=2)
    person.press("debriefing")

    assert ended(person)[0] == 0
    trials = read_trials(rig.folder / "data")
    assert trials["choice"].tolist() == ["lever=left", "lever=right", "lever=left"]
    assert verdicts == [GREEN if right else RED for right in trials.eval("choice == target")[:2]]
    assert (trials["rt"][:2] > 0.5).all() and trials["attempt"].tolist() == [1, 1, 2]


def test_declining_on_the_last_page_of_a_long_consent_stores_nothing(rig):
    person = start(rig, "reversal", settings=f"[station.wording]\nconsent = '{'Word ' * 200}'")
    person.press("first page")
    person.press("decline", button=1)
    person.press("goodbye")
    assert ended(person) == (0, "p1 declined. Nothing was stored.\n")
    assert not (rig.folder / "data").exists()


def test_the_robot_resumes_by_itself_after_sigkill_and_sigterm(rig):
    (rig.folder / "study.toml").write_text("period = 8\nperiods = 2\npause = 0\n" + QUICK, "utf-8")
    for number in (signal.SIGKILL, signal.SIGTERM):
        robot = start(rig, "reversal", "--robot")
        robot.wait_for_a_row()
        robot.process.send_signal(number)
        assert ended(robot)[0] != 0
    code, output = ended(start(rig, "reversal", "--robot"))
    assert code == 0 and "p1 (simulated) finished" in output
    trials = read_trials(rig.folder / "data")
    assert trials["trial"].tolist() == list(range(1, 17)) and set(trials["simulated"]) == {1}
    assert (replay(trials)["p_choice"] > 0).all()
    runs = json.loads((rig.folder / "data" / "p1.json").read_text(encoding="utf-8"))["runs"]
    assert [run["interruption"] for run in runs] == ["killed, or lost power", "SIGTERM", None]


def test_the_manuals_own_paradigm_runs_at_the_station_and_in_simulation(rig, cuelab):
    manual = (Path(__file__).parents[3] / "docs" / "station.md").read_text(encoding="utf-8")
    script = rig.folder / "my_paradigm.py"
    script.write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    process = rig.cuelab("run", script, "--robot", "--pilot")
    assert process.wait(120) == 0, process.output()
    assert cuelab("simulate", script, "-n", 2, "--out", rig.folder / "simulated").returncode == 0
    run, simulated = (read_trials(rig.folder / name) for name in ("robot-data/pilots", "simulated"))
    assert len(run) == 2 and set(simulated.columns) <= set(run.columns)
    assert set(run["cues"]) == set(simulated["cues"])


def test_a_speaker_that_goes_away_stops_the_run_and_its_trial_is_not_logged(rig):
    person = start(rig, "blocking", settings=BLOCKING.replace("rounds = 1", "rounds = 0"))
    person.press("consent")
    person.press("instructions")
    person.answer(0, cards=2)
    person.answer(0, cards=2)
    rig.sink.kill()
    person.press("instructions")
    with pytest.raises(AssertionError, match="the speaker stopped working"):
        person.answer(0, cards=2)
    assert person.rows() == 2


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"DISPLAY": None}, "No window could be opened"),
        ({"ALSA_CONFIG_PATH": os.devnull, "PULSE_SERVER": "unix:none"}, "No speaker was found"),
        ({}, "no speaker called 'x'"),
    ],
)
def test_without_a_display_or_the_speaker_there_is_one_message(rig, broken, message):
    settings = BLOCKING.replace("[station]", "[station]\nspeaker = 'x'")
    code, output = ended(start(rig, "blocking", "--pilot", settings=settings, **broken))
    assert code == 2 and message in output and output.count("\n") == 1
    assert not (rig.folder / "data").exists()


def test_check_reports_each_part_and_what_to_do(rig):
    (rig.folder / "file").touch()
    process = rig.cuelab("check", "--data", "file/data")
    assert process.wait(120) == 2
    for line in (
        r"ok +display +1280 by 720",
        r"ok +speakers found .*'pulse \(ALSA\)'",
        r"(ok|warning) +speaker +'",
        r"refresh rate",
        r"dropped frames",
        r"failed +data folder .*Choose another --data folder",
    ):
        assert re.search(line, process.output()), process.output()

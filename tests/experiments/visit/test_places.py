"""Assignment to groups, and the commands that manage it."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.experiments import Response
from cuelab.experiments.station import running
from cuelab.experiments.visit.places import assign_group
from cuelab.experiments.visit.status import abandon_session, session_status
from cuelab.model.errors import InputError
from cuelab.tables.record import Timing
from cuelab.tables.trials import read_trials

GROUPS = ["a", "b", "c", "d"]


@given(st.integers(1, 4), st.lists(st.integers(0, 2**31), min_size=1, max_size=13))
def test_groups_never_differ_by_more_than_one(tmp_path_factory, size, seeds):
    folder, counts = tmp_path_factory.mktemp("places"), dict.fromkeys(GROUPS[:size], 0)
    for number, seed in enumerate(seeds):
        counts[assign_group(folder, f"p{number}", GROUPS[:size], seed)] += 1
        assert max(counts.values()) - min(counts.values()) <= 1


def test_blocks_come_in_many_orders(tmp_path):
    groups = [assign_group(tmp_path, f"p{i}", GROUPS, i) for i in range(60)]
    assert len({tuple(groups[i : i + 4]) for i in range(0, 60, 4)}) > 7


def test_stations_that_start_together_never_share_a_place(tmp_path):
    with ThreadPoolExecutor(8) as stations:
        groups = stations.map(lambda i: assign_group(tmp_path, f"p{i}", GROUPS, 0), range(80))
    assert Counter(groups) == dict.fromkeys(GROUPS, 20)
    assert len({path.read_bytes() for path in (tmp_path / "places").iterdir()}) == 80


def test_a_place_taken_just_before_a_crash_is_kept_for_its_id_and_later_freed(tmp_path):
    group = assign_group(tmp_path, "p1", ["a", "b"], 1)
    assert {assign_group(tmp_path, "P1", ["a", "b"], seed) for seed in range(5)} == {group}
    (claim,) = (tmp_path / "places").iterdir()
    assert assign_group(tmp_path, "p2", ["a", "b"], 1) != group
    os.utime(claim, (0, 0))
    assert assign_group(tmp_path, "p3", ["a", "b"], 2) == group
    assert all(path.name.startswith("1-") for path in (tmp_path / "places").iterdir())


def test_only_an_abandoned_place_is_refilled(study, cuelab):
    group = study.sit("p1", 2).record.group
    assert [study.sit(name).record.group for name in ("p2", "p3", "p4")].count(group) == 1
    assert cuelab("abandon", study.data, "P1", "--yes").returncode == 0
    assert study.sit("p5").record.group == group
    assert len(read_trials(study.data).query("participant == 'p1' and complete == 0")) == 2
    with pytest.raises(InputError, match="p1 was abandoned"):
        study.book("p1")


def test_abandoning_asks_first_and_spares_finished_and_running_sessions(study, cuelab, monkeypatch):
    study.sit("p1")
    study.sit("p2", 1)
    monkeypatch.setattr("builtins.input", lambda question: "")
    for name, message in {"p1": "finished", "p2": "not abandoned", "p3": "no session"}.items():
        result = cuelab("abandon", study.data, name)
        assert result.returncode == 2 and message in result.stderr
    with study.book("p2").started({}), pytest.raises(InputError, match="being run"):
        abandon_session(study.data, "p2")
    assert session_status(study.data)["status"].tolist() == ["finished", "unfinished"]


def test_pilots_are_short_and_marked_take_no_place_and_stay_out_of_the_data(study):
    pilots = [study.sit(None, pilot=True, settings=None) for _ in range(2)]
    assert [(p.record.participant, p.record.group, p.done) for p in pilots] == [
        ("pilot001", "left-first", 8),
        ("pilot002", "right-first", 8),
    ]
    assert not list(study.data.rglob("places"))
    study.sit("p1")
    assert set(read_trials(study.data)["participant"]) == {"p1"}
    assert set(read_trials(study.data / "pilots")["pilot"]) == {1}


def test_status_counts_groups_and_names_the_incomplete_and_the_mistimed(study, cuelab):
    with study.book("p1").started({}) as session:
        for timing in (Timing(timing_error=-0.02), Timing(audio_dropouts=1), Timing()):
            session.append(Response(0, 0.5, timing))
    lines = [line.split() for line in cuelab("status", study.data).stdout.splitlines()]
    (empty,) = set(session.record.groups) - {session.record.group}
    assert [session.record.group, "0", "1", "0"] in lines and [empty, "0", "0", "0"] in lines
    assert ["p1", "unfinished", "3", "6", "0"] in lines
    assert ["p1", "2", "3", "20.0"] in lines


def test_status_of_simulated_logs_says_so_and_an_empty_folder_is_an_error(cuelab, tmp_path):
    result = cuelab("status", tmp_path)
    assert result.returncode == 2 and "no sessions" in result.stderr
    cuelab("simulate", "reversal", "-n", 2, "--out", tmp_path / "sim")
    assert "(simulated: 2)" in cuelab("status", tmp_path / "sim").stdout


def test_without_the_station_extra_status_works_and_run_says_what_to_install(study):
    study.sit("p1")
    extra = ["psychopy", "psychtoolbox", "pyglet", "PyQt6", "parselmouth", "soundfile"]
    code = f"import sys; sys.modules.update(dict.fromkeys({extra})); import cuelab.cli.main as m"

    def without(*arguments):
        command = [sys.executable, "-c", f"{code}; m.main()", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=study.data.parent)

    assert "sessions: 1" in without("status", "data").stdout
    for result in (without("run", "order", "--robot"), without("check")):
        assert result.returncode == 2
        assert result.stderr.count("\n") == 1 and "cuelab[station]" in result.stderr


def test_on_a_python_that_psychopy_lacks_the_station_says_which_to_use(monkeypatch):
    monkeypatch.setattr(running, "sys", SimpleNamespace(version_info=(3, 13, 1)))
    with pytest.raises(InputError, match=r"Python 3\.11 or 3\.12"), running.station_libraries():
        raise ModuleNotFoundError(name="psychopy")

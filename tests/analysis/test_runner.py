import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster
from joblib import cpu_count

from cuelab.analysis.parallel import runner
from cuelab.model import InputError

RUNS = 60


@pytest.fixture(autouse=True)
def long_work(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "SHORT_SECONDS", 0)
    monkeypatch.setenv("CUELAB_CACHE", str(tmp_path / "cache"))


def expected(seed):
    return [runner.random_stream(seed, run).random() for run in range(RUNS)]


def slow_draw(seconds):
    def draw(rng):
        time.sleep(seconds)
        return rng.random(), os.getpid()

    return draw


def test_results_depend_on_the_seed_and_not_on_who_ran_them(tmp_path):
    here, helped = os.getpid(), tmp_path / "helped"

    def draw(rng):
        if os.getpid() != here:
            helped.touch()
        time.sleep(0 if helped.exists() else 0.3)
        return rng.random()

    assert runner.run_many(draw, RUNS, 7, label="") == expected(7) != expected(8)
    assert helped.exists() == (cpu_count() > 1)


def test_an_interrupted_run_continues_from_its_finished_work(tmp_path):
    log, stop = tmp_path / "log", tmp_path / "stop"

    def task(item):
        if item == 45 and stop.exists():
            while len(list((tmp_path / "cache").rglob("output.pkl"))) < 15:
                time.sleep(0.05)
            raise KeyboardInterrupt
        with log.open("a", encoding="utf-8") as file:
            file.write(f"{item}\n")
        return item * item

    stop.touch()
    with pytest.raises(KeyboardInterrupt):
        runner.run_each(task, range(RUNS), label="")
    kept = sorted((tmp_path / "cache").rglob("output.pkl"))
    kept[0].write_bytes(kept[0].read_bytes()[:-3])
    stop.unlink()
    log.unlink()
    assert runner.run_each(task, range(RUNS), label="") == [item**2 for item in range(RUNS)]
    assert len(log.read_text(encoding="utf-8").split()) < RUNS - 10
    assert not list((tmp_path / "cache").rglob("output.pkl"))


SCRIPT = """
from cuelab.experiments.design.schedule import ParadigmSettings

class Settings(ParadigmSettings):
    length: int = 1

def schedule(settings, group, seed):
    return []
"""
NAME_THE_CHECKPOINT = """
import pathlib
from cuelab.analysis import load_plan
from cuelab.analysis.parallel import runner
from cuelab.experiments.design.paradigm import load_paradigm

for _ in range(2):
    paradigm = load_paradigm("mine.py")
    print(runner.fingerprint((paradigm, paradigm.settings(), load_plan("order"))))
    pathlib.Path("mine.py").write_text(pathlib.Path("mine.py").read_text() + "# edited")
"""


def test_a_new_process_finds_the_checkpoint_unless_the_script_was_edited(tmp_path):
    names = []
    for hash_seed in "12":
        (tmp_path / "mine.py").write_text(SCRIPT, encoding="utf-8")
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-c", NAME_THE_CHECKPOINT]
        names.append(subprocess.check_output(command, cwd=tmp_path, env=environment).split())
    assert names[0] == names[1]
    assert names[0][0] != names[0][1]


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        killed = []

        def kill_midway():
            deadline = time.monotonic() + 60
            while len(list(tmp_path.rglob("output.pkl"))) < 4 and time.monotonic() < deadline:
                time.sleep(0.02)
            killed.append(len(list(tmp_path.rglob("output.pkl"))))
            victim.kill()

        killer = threading.Thread(target=kill_midway)
        killer.start()
        results = runner.run_many(
            slow_draw(0.08), RUNS, 7, label="", cluster=cluster.scheduler_address
        )
        killer.join()
        assert not victim.is_running()
    assert 4 <= killed[0] < 45
    assert [value for value, _ in results] == expected(7)
    assert len({process for _, process in results} - {os.getpid()}) >= 2


def test_a_bad_cluster_address_is_a_plain_error():
    with pytest.raises(InputError, match="--cluster"):
        runner.run_each(abs, range(20), label="", cluster="nonsense://127.0.0.1")


LONG_WORK = """
import pathlib, time, os
from cuelab.analysis.parallel import runner

def task(item):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(0.1 if item < 3 else 60)

runner.run_each(task, range(100), label="")
"""


@pytest.mark.skipif(cpu_count() < 2, reason="one core has no workers")
def test_no_worker_outlives_a_parent_that_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", LONG_WORK], cwd=tmp_path) as parent:
        deadline = time.monotonic() + 90
        while len(list(tmp_path.glob("*.pid"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.1)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()

    def living():
        with suppress(psutil.NoSuchProcess):
            return [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE]
        return True

    deadline = time.monotonic() + 30
    while living() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(children) >= 2
    assert living() == []

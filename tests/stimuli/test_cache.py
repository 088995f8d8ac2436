import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cuelab.stimuli
from cuelab.stimuli.cache import cached
from cuelab.stimuli.library import collect
from cuelab.stimuli.words import STOP_SYLLABLES, Word


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CUELAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_file_is_made_once(cache):
    first = cached("a", lambda: b"first")
    assert cache in first.parents
    assert cached("a", lambda: b"second").read_bytes() == b"first"


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:9000], lambda b: b[:-1] + b"x"])
def test_a_damaged_file_is_made_again(cache, damage):
    before = collect([Word("pa")], [])
    [path] = before.files.values()
    path.write_bytes(damage(path.read_bytes()))
    assert collect([Word("pa")], []).hashes == before.hashes


def test_processes_that_fill_the_cache_at_once_get_the_same_whole_files(cache):
    code = (
        "from cuelab.stimuli.library import collect; from cuelab.stimuli.words import *;"
        "print(flush=True); input();"
        "print(collect(map(Word, STOP_SYLLABLES), ['dog', 'creature']).hashes)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    printed = {child.communicate(timeout=120)[0].strip() for child in children}
    found = collect(map(Word, STOP_SYLLABLES), ["dog", "creature"])
    assert printed == {str(found.hashes)} and len(found.hashes) == 23


def test_a_change_to_the_synthesis_is_heard_at_once(cache, tmp_path):
    folder = Path(cuelab.stimuli.__file__).parent
    shutil.copytree(folder.parent / "model", tmp_path / "changed" / "model")
    copy = shutil.copytree(folder, tmp_path / "changed" / "stimuli")
    source = (copy / "phonetics.py").read_text(encoding="utf-8")
    (copy / "phonetics.py").write_text(source.replace("= 0.48", "= 0.58"), encoding="utf-8")
    assert collect([Word("pa")], []).sounds[Word("pa")].duration == 0.5
    code = (
        "from changed.stimuli.library import collect, Word;"
        "print(collect([Word('pa')], []).sounds[Word('pa')].duration)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert float(subprocess.check_output([sys.executable, "-c", code], env=environment)) == 0.6


def test_a_cache_that_cannot_be_written_is_one_problem(cache):
    cache.write_bytes(b"")
    [problem] = collect([Word("pa"), Word("ta")], []).problems
    assert "CUELAB_CACHE" in problem

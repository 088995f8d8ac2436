"""Output replaces earlier output, whole or not at all, and nothing else."""

import json
from pathlib import Path

import pytest

from cuelab.model.errors import InputError
from cuelab.tables.outputs import output_file, output_folder


def write(out, files, command="report"):
    with output_folder(out, command=command) as folder:
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".cuelab")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}


def test_a_rerun_replaces_the_earlier_run_and_leaves_other_files(tmp_path):
    out = tmp_path / "new" / "out"
    write(out, {"a": b"1", "figures/b": b"1"})
    (out / "notes").write_bytes(b"mine")
    write(out, {"a": b"2"})
    assert contents(out) == {"a": b"2", "notes": b"mine"}


def test_another_commands_results_are_not_replaced(tmp_path):
    write(tmp_path, {"a": b"1", "inner/b": b"1"}, "simulate")
    for out in (tmp_path, tmp_path / "inner"):
        with pytest.raises(InputError, match="is a result of `cuelab simulate`"):
            write(out, {"b": b"2"}, "power")
    write(tmp_path / "new", {"b": b"2"}, "power")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "inner" / "b").read_bytes() == b"1"


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / "out") as folder:
        (folder / "a").write_bytes(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("step", range(6))
def test_a_failure_at_any_move_restores_the_earlier_run(tmp_path, monkeypatch, step):
    write(tmp_path, {"a": b"1", "b": b"1"})
    replace, steps = Path.replace, iter(range(100))

    def locked(source, target):
        if next(steps) == step:
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        write(tmp_path, {"a": b"2", "c": b"2"})
    assert contents(tmp_path) == {"a": b"1", "b": b"1"}
    write(tmp_path, {"a": b"3"})
    assert contents(tmp_path) == {"a": b"3"}


def test_a_file_of_the_users_is_not_replaced(tmp_path):
    (tmp_path / "a").write_bytes(b"mine")
    with pytest.raises(InputError, match="not written by cuelab"):
        write(tmp_path, {"a": b"1", "b": b"1"})
    with pytest.raises(InputError, match="a folder is needed"):
        write(tmp_path, {"a/b": b"1"})
    with pytest.raises(InputError, match="not written by cuelab"):
        output_file(tmp_path / "a").__enter__()
    assert contents(tmp_path) == {"a": b"mine"}


def test_refusals_come_before_the_work(tmp_path):
    write(tmp_path, {"a": b"1", "logs/b": b"1"})
    for inputs in ([tmp_path], [tmp_path / "logs" / ".." / "a"], [None, tmp_path / "logs"]):
        with pytest.raises(InputError, match="is an input"):
            output_folder(tmp_path, inputs).__enter__()
    with pytest.raises(InputError, match="among the input tables"):
        output_file(tmp_path / "replay.csv", [tmp_path]).__enter__()
    with pytest.raises(InputError, match=r"writes no \.xlsx"):
        output_file(tmp_path / "replay.xlsx").__enter__()
    (tmp_path / "a").write_bytes(b"edited")
    with pytest.raises(InputError, match="changed since"):
        output_folder(tmp_path).__enter__()


def test_inputs_are_whatever_a_command_was_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        with output_folder("order", ["order", {"a": 1}, None], "simulate") as folder:
            (folder / "p1.csv").write_bytes(b"1")
    with pytest.raises(InputError, match="is an input"):
        output_folder("order", ["order"], "report").__enter__()
    with pytest.raises(InputError, match="is an input"):
        output_file("order/p1.csv", ["order/p1.csv"]).__enter__()
    with output_folder(None, ["order"]) as folder, output_file(None) as file:
        assert folder is file is None


def test_a_single_file(tmp_path):
    path = tmp_path / "weights.nc"
    for content in (b"1", b"2"):
        with output_file(path) as temporary:
            assert temporary.suffix == ".nc"
            temporary.write_bytes(content)
    assert path.read_bytes() == b"2"
    with pytest.raises(InputError, match="changed since"), output_file(path) as temporary:
        temporary.write_bytes(b"3")
        path.write_bytes(b"edited meanwhile")
    assert path.read_bytes() == b"edited meanwhile"


def test_output_within_output_can_be_rerun_either_way(tmp_path):
    write(tmp_path, {"inner/a": b"1"})
    write(tmp_path / "inner", {"a": b"2"})
    write(tmp_path, {"inner/a": b"3"})
    assert contents(tmp_path) == {"inner": False, "inner/a": b"3"}


def test_a_list_cannot_claim_files_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    write(out, {"a": b"1"})
    (tmp_path / "a").write_bytes(b"1")
    digest = json.loads((out / ".cuelab").read_bytes())["files"]["a"]
    (out / ".cuelab").write_text(json.dumps({"files": {"../a": digest}}), encoding="utf-8")
    write(out, {"b": b"1"})
    assert (tmp_path / "a").exists()

import os
import subprocess
import sys

from cuelab.model.compiling import compiled

SOURCE = """
STEP = {step}

def helper(x):
    return [x + STEP * {factor} for _ in range(2)][0]

def outer(x):
    return helper(x)
"""


def test_a_constant_or_a_helper_that_changes_is_compiled_afresh(tmp_path):
    # The file stays unchanged, as the loop's does when only a learner is edited.
    (tmp_path / "loop.py").touch()
    results = []
    for step, factor in (1, 1), (2, 1), (2, 3):
        names = {"__name__": "cuelab.model"}
        exec(compile(SOURCE.format(step=step, factor=factor), tmp_path / "loop.py", "exec"), names)
        results.append(compiled(names["outer"])(10))
    assert results == [11, 12, 16]


def test_code_is_kept_in_our_cache_folder_if_numbas_own_cannot_be_written(tmp_path):
    # A file in a folder's place stops even a user who may write anywhere.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(
        "from cuelab.model.compiling import compiled\n"
        "def twice(x):\n    return 2 * x\n"
        "print(compiled(twice)(4))"
    )
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "__pycache__"))
    env = os.environ | homes | {"NUMBA_CACHE_DIR": "", "CUELAB_CACHE": str(tmp_path / "cache")}
    done = subprocess.run([sys.executable, tmp_path / "loop.py"], env=env, capture_output=True)
    assert done.stdout.strip() == b"8", done.stderr
    assert sys.platform == "win32" or list(tmp_path.glob("cache/compiled/**/*.nbi"))

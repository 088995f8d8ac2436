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

import os

import pytest

from .rig import Rig, missing_programs


@pytest.fixture
def rig():
    if missing := missing_programs():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"The station's tests need {', '.join(missing)}; scripts/test installs them.")
    with Rig() as rig:
        yield rig

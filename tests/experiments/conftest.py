import pytest


@pytest.fixture(scope="session", autouse=True)
def stimulus_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUELAB_CACHE", str(tmp_path_factory.mktemp("stimuli")))
        yield

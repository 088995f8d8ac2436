from types import SimpleNamespace

import pytest

from cuelab.experiments import Response
from cuelab.experiments.visit.booking import Booking
from cuelab.tables.record import Timing

SHORT = "period = 3\nperiods = 2\n"


@pytest.fixture
def study(tmp_path):
    """A data folder, and sessions of a six-trial reversal task that need no window."""
    data, settings = tmp_path / "data", tmp_path / "study.toml"
    settings.write_text(SHORT, encoding="utf-8")

    def book(participant, paradigm="reversal", **options):
        return Booking(paradigm, participant, data, **{"settings": settings} | options)

    def sit(participant, trials=None, **options):
        """Answer `trials` trials and leave, or answer them all and finish."""
        with book(participant, **options).started({}) as session:
            for _ in session.trials[session.done :][:trials]:
                session.append(Response(0, 0.5, Timing(timing_error=0.001)))
            if trials is None:
                session.finish({"native_language": "English"})
        return session

    return SimpleNamespace(data=data, settings=settings, book=book, sit=sit)

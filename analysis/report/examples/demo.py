"""The whole job on simulated participants."""

from pathlib import Path

from ....experiments.design.simulation import simulate
from ....tables.outputs import output_folder
from ..building import write_report

PARTICIPANTS = {"blocking": 179, "order": 93}


def demo(out: str | Path) -> list[Path]:
    """Simulate both of Nixon's (2020) experiments at her sample sizes, and report on each."""
    with output_folder(out, command="demo") as folder:
        for name, participants in PARTICIPANTS.items():
            simulate(name, participants, out=folder / name / "data")
            write_report(folder / name / "data", folder / name)
    return [Path(out, name, "report.html") for name in PARTICIPANTS]

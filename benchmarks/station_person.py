"""Slow, lifelike people go through every built-in paradigm in a window, from outside its process.

    python benchmarks/station_person.py FOLDER

Each thinks for 0.2 to 20 s and walks away for over two minutes at every break. The sessions are
shortened and run side by side, which takes about ten minutes. Their choices are random, and the
station cannot tell that they are no people: the logs in FOLDER are not marked as simulated.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cuelab.experiments import read_trials

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "experiments"))
from station.person import Lifelike
from station.rig import Rig

# For each paradigm, a person for every group, and the settings.
STUDIES = {
    "blocking": (4, "pretraining_syllables = 3\ntraining_syllables = 2\ntest_syllables = 2"),
    "order": (2, "frequent_trials = 3\nrare_trials = 1\ntest_trials = 2"),
    "reversal": (2, "period = 6\nperiods = 3"),
}
STATION = "\n[station]\nbreak_every = 8\nsound_check_rounds = 1\n"


def sit(paradigm, number, folder):
    data, name = folder / paradigm, f"p{number}"
    with Rig() as rig:
        (rig.folder / "study.toml").write_text(STUDIES[paradigm][1] + STATION, encoding="utf-8")
        options = "--participant", name, "--data", data, "--settings", "study.toml"
        process = rig.cuelab("run", paradigm, *options)
        person = Lifelike(rig, process, data / f"{name}.csv", seed=f"{paradigm} {number}")
        person.visit()
        assert process.wait(60) == 0, process.output()
    trials = read_trials(person.log)
    person.assert_logged_faithfully(trials)
    print(f"{paradigm} {name}: {len(trials)} trials, the slowest in {trials['rt'].max():.1f} s")


if __name__ == "__main__":
    (folder,) = (Path(name).resolve() for name in sys.argv[1:])
    people = [(name, i + 1, folder) for name, (count, _) in STUDIES.items() for i in range(count)]
    with ThreadPoolExecutor(len(people)) as pool:
        for session in [pool.submit(sit, *person) for person in people]:
            session.result()

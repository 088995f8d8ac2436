"""Balanced assignment to groups, by permuted blocks.

A block has one place for each group. A participant draws at random among the free places of the
first block that has any. A place is taken by creating its file, which only one station can do.
When its holder is abandoned, the next holder creates the place's next file: none is ever removed.
"""

import os
import random
import time
from collections.abc import Sequence
from pathlib import Path

from ...tables.record import Record
from .folder import read_records

# A station that died between taking a place and writing the record loses it after these seconds.
UNUSED_PLACE_EXPIRES = 3600


def assign_group(folder: Path, participant: str, groups: Sequence[str], seed: int) -> str:
    """Claim a free place for `participant`, whose ID is reserved; return its group."""
    places = folder / "places"
    places.mkdir(parents=True, exist_ok=True)
    claims = _latest_claims(places)
    for (_, group), (_, path) in claims.items():
        if _holder(path) == participant.lower():
            return groups[group - 1]

    records = read_records(folder)
    # Not the schedule's own stream of numbers, so that group and trial order are independent.
    rng = random.Random(f"place {seed}")
    block = 0
    while True:
        block += 1
        for group in rng.sample(range(1, len(groups) + 1), len(groups)):
            turn, path = claims.get((block, group), (0, None))
            if path and _is_held(path, records):
                continue
            try:
                with (places / f"{block}-{group}-{turn + 1}.txt").open("xb", 0) as file:
                    file.write(participant.encode("ascii"))
                    os.fsync(file.fileno())
            except FileExistsError:
                continue
            return groups[group - 1]


def _latest_claims(places: Path) -> dict[tuple[int, int], tuple[int, Path]]:
    """For each (block, group) that was ever taken: how often, and its newest file."""
    files = sorted(
        (tuple(map(int, path.stem.split("-"))), path)
        for path in places.glob("*-*-*.txt")
        if path.stem.replace("-", "").isdecimal()
    )
    return {(numbers[0], numbers[1]): (numbers[2], path) for numbers, path in files}


def _holder(claim: Path) -> str:
    return claim.read_text(encoding="latin-1").lower()


def _is_held(claim: Path, records: dict[str, Record]) -> bool:
    if record := records.get(_holder(claim)):
        return record.status != "abandoned"
    return time.time() - claim.stat().st_mtime < UNUSED_PLACE_EXPIRES

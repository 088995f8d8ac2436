"""Weights on disk: netCDF as pyndl reads it, or CSV with a row per cue."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from struct import pack
from typing import TYPE_CHECKING

import numpy as np

from ..model.corpus.encoding import Track, untracked
from ..model.corpus.weights import Matrix, check_memory
from ..model.errors import InputError
from .outputs import output_file
from .writer import csv_line

if TYPE_CHECKING:
    from xarray import DataArray

FORMAT_VERSION = 1
# netCDF's codes for types, and for the lists in a header.
_CHAR, _INT, _DOUBLE, _DIMENSIONS, _VARIABLES, _ATTRIBUTES = 2, 4, 6, 10, 11, 12


def save_weights(weights: DataArray, path: str | Path) -> None:
    """Write `.nc`, which `load_weights` and pyndl read, or `.csv` with a row per cue."""
    write = writer_for(path)
    with output_file(path) as temporary:
        write(Matrix.of(weights), temporary, untracked)


def load_weights(path: str | Path) -> DataArray:
    """Read netCDF weights, as cuelab or pyndl saved them."""
    from netCDF4 import Dataset
    from xarray import load_dataarray
    from xarray.backends import NetCDF4DataStore

    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file.")
    check_memory(3 * Path(path).stat().st_size // 8, f"The weights in {path}")
    try:  # From memory, because on disk a file that was cut short opens, padded with zeros.
        file = Dataset("weights", memory=Path(path).read_bytes())
        weights = load_dataarray(NetCDF4DataStore(file))
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{path} is not a whole netCDF (.nc) file of weights.") from None
    if weights.attrs.get("format_version", 1) != FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer cuelab. Upgrade to read it.")
    return Matrix.of(weights, str(path)).labelled()


def writer_for(path: str | Path) -> Callable[[Matrix, Path, Track], None]:
    """The function that writes the format that `path` names."""
    try:
        return {".nc": _write_netcdf, ".csv": _write_csv}[Path(path).suffix.lower()]
    except KeyError:
        raise InputError(f"{path}: a file of weights must end in .nc or .csv.") from None


def _write_netcdf(weights: Matrix, path: Path, track: Track) -> None:
    """The classic format with 64-bit offsets, which every netCDF reader opens.

    With xarray's `to_netcdf`, `cuelab learn` took 3.5 times as long on 20 events (0.8 s), and 22%
    longer on 200,000 events with 8,000 cues and 4,000 outcomes. With SciPy's `netcdf_file` it took
    at least a third longer on both, and twice the memory. The netCDF4 library can fail on a
    Windows path with letters outside ASCII, and holds a second matrix if it writes to memory.
    """
    outcomes, cues = (np.char.encode(names, "utf-8") for names in (weights.outcomes, weights.cues))
    sizes = {"outcomes": len(outcomes), "outcomes_bytes": outcomes.itemsize}
    sizes |= {"cues": len(cues), "cues_bytes": cues.itemsize}
    labels = [_padded(outcomes.tobytes()), _padded(cues.tobytes())]
    own = weights.attrs | {"format_version": FORMAT_VERSION}
    variables = [
        ("outcomes", (0, 1), {"_Encoding": "utf-8"}, _CHAR, len(labels[0])),
        ("cues", (2, 3), {"_Encoding": "utf-8"}, _CHAR, len(labels[1])),
        ("weights", (0, 2), own, _DOUBLE, 8 * weights.values.size),
    ]

    def header(start: int) -> bytes:
        parts = [b"CDF\x02", pack(">3I", 0, _DIMENSIONS, len(sizes))]
        parts += [_text(name) + pack(">I", size) for name, size in sizes.items()]
        parts.append(pack(">4I", 0, 0, _VARIABLES, len(variables)))
        for name, dimensions, attributes, kind, size in variables:
            parts += [_text(name), pack(">5I", 2, *dimensions, _ATTRIBUTES, len(attributes))]
            parts += [_text(key) + _attribute(value) for key, value in attributes.items()]
            parts.append(pack(">IIQ", kind, min(size, 2**32 - 1), start))
            start += size
        return b"".join(parts)

    with path.open("wb") as file:
        file.writelines([header(start=len(header(0))), *labels])
        for first in range(0, len(weights.values), 16):
            file.write(weights.values[first : first + 16].astype(">f8", order="C").data)


def _attribute(value: object) -> bytes:
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "biuf":
        return pack(">I", _CHAR) + _text(str(value))
    is_int = numbers.dtype.kind != "f" and (np.abs(numbers) < 2**31).all()
    kind, dtype = (_INT, ">i4") if is_int else (_DOUBLE, ">f8")
    return pack(">II", kind, numbers.size) + numbers.astype(dtype).tobytes()


def _text(text: str) -> bytes:
    return pack(">I", len(encoded := text.encode("utf-8"))) + _padded(encoded)


def _padded(content: bytes) -> bytes:
    return content + b"\0" * (-len(content) % 4)


def _write_csv(weights: Matrix, path: Path, track: Track) -> None:
    for names in weights.cues, weights.outcomes:
        if len({name.strip() for name in names}) < len(names):
            raise InputError("Some names differ only in spaces at their ends. Save them as .nc.")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_line(["cue", *weights.outcomes]))
        for i, cue in track(enumerate(weights.cues), "Writing", len(weights.cues)):
            file.write(csv_line([cue, *weights.values[:, i].tolist()]))

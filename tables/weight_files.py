"""Weights on disk: netCDF as pyndl reads it, or CSV with a row per cue."""

from __future__ import annotations

from collections.abc import Callable
from os import SEEK_END
from pathlib import Path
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
    """The classic format, which every netCDF reader opens. Its last variable has no size limit.

    xarray would write the same, but is slow to import, and its SciPy engine copies the matrix.
    """
    from netCDF4 import Dataset

    with Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.set_fill_off()
        contents = []
        for side, names in {"outcomes": weights.outcomes, "cues": weights.cues}.items():
            encoded = np.array([name.encode("utf-8") for name in names])
            file.createDimension(side, len(names))
            file.createDimension(f"{side}_bytes", encoded.itemsize)
            variable = file.createVariable(side, "S1", (side, f"{side}_bytes"))
            variable.setncattr("_Encoding", "utf-8")
            contents.append((variable, encoded[:, None].view("S1")))
        # Without room kept in the header, adding attributes would move the whole matrix.
        file.setncattr("room", " " * (1000 + len(str(weights.attrs))))
        variable = file.createVariable("weights", "f8", ("outcomes", "cues"))
        file.delncattr("room")
        variable.setncatts(weights.attrs | {"format_version": FORMAT_VERSION})
        for target, values in contents:
            target[:] = values
    # The matrix ends the file, as big-endian numbers. The library is several times slower at this.
    with path.open("r+b") as file:
        file.seek(-8 * weights.values.size, SEEK_END)
        for first in range(0, len(weights.values), 16):
            file.write(weights.values[first : first + 16].astype(">f8", order="C").data)


def _write_csv(weights: Matrix, path: Path, track: Track) -> None:
    for names in weights.cues, weights.outcomes:
        if len({name.strip() for name in names}) < len(names):
            raise InputError("Some names differ only in spaces at their ends. Save them as .nc.")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(csv_line(["cue", *weights.outcomes]))
        for i, cue in track(enumerate(weights.cues), "Writing", len(weights.cues)):
            file.write(csv_line([cue, *weights.values[:, i].tolist()]))

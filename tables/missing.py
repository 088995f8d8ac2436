"""Marks that programs write for a missing value. They become empty cells, and are counted."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from .problems import listing, notice

_PROGRAMS = "NA N/A n/a <NA> NaN nan NaT None NULL null"
_SPREADSHEETS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #FIELD! "
    "#NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? "
    "#¡NUM! #VALOR! #VALORE! #RIF! #NOME? #N/B #DEEL/0! #WAARDE! #VERW! #NAAM? "
    "#GETTING_DATA #BLOCKED! #BUSY! #CONNECT! #PYTHON! #UNKNOWN! #Н/Д #ЗНАЧ! #ДЕЛ/0! #ССЫЛКА! #ИМЯ?"
)
MARKS = frozenset(f"{_PROGRAMS} {_SPREADSHEETS}".split()) | {f"Err:{n}" for n in range(501, 541)}
MISSING = MARKS | {""}


class Tally(Counter[tuple[str, str]]):
    """How often each column holds each mark."""

    def tell(self) -> None:
        """Report the counts, if there are any."""
        if found := [f"{n:,} {mark!r} in {column}" for (column, mark), n in self.items() if n]:
            notice(f"Read as missing: {listing(found, 30)}.")


def without_marks(
    table: pd.DataFrame, tally: Tally, but: Collection[str] = (), marks: Collection[str] = MARKS
) -> pd.DataFrame:
    """`table` with empty cells for the marks in its columns of text, `but` for some columns."""
    table = table.copy(deep=False)
    for place, (name, dtype) in enumerate(table.dtypes.items()):
        if name in but or dtype.kind != "O":
            continue
        column = table.iloc[:, place]
        text = column if dtype == "str" else column.astype("str")
        cells = text.unique().tolist()
        if found := [cell for cell in cells if isinstance(cell, str) and cell.strip() in marks]:
            marked = text.isin(found)
            tally.update({(str(name), str(m)): n for m, n in text[marked].value_counts().items()})
            kept = column.mask(marked, "") if column.dtype == "str" else column.mask(marked)
            table.isetitem(place, kept.infer_objects().array)
    return table

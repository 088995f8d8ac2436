"""The numbers of participants at which a power curve reaches its targets."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

TARGETS = (0.8, 0.9)


def sample_sizes(table: pd.DataFrame) -> pd.DataFrame:
    """The smallest number tried that reaches each target, and an estimate between those tried."""
    rows = []
    for (settings, term), curve in table.dropna(subset="power").groupby(
        ["settings", "term"], sort=False
    ):
        # A z statistic grows with the root of the sample size, so on these scales power is a line.
        roots, probits = (
            np.sqrt(curve["participants"].to_numpy()),
            ndtri(curve["power"].to_numpy().clip(0.001, 0.999)),
        )
        for target in TARGETS:
            reached = np.flatnonzero(curve["power"] >= target)
            first = reached[0] if len(reached) else None
            tried = None if first is None else curve["participants"].iloc[first]
            between = None
            if first:
                pair = slice(first - 1, first + 1)
                between = np.ceil(np.interp(ndtri(target), probits[pair], roots[pair]) ** 2)
            rows.append((settings, term, f"{target:.0%}", tried, between))
    columns = ["settings", "term", "power", "smallest_tried", "interpolated"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], "Int64"))

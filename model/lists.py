"""Many short lists of numbers in two arrays, which compiled code can take."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np


class Lists(NamedTuple):
    """Lists, end to end. List `i` is `items[edges[i]:edges[i + 1]]`."""

    items: np.ndarray
    edges: np.ndarray


def listed(lists: Lists, i: int) -> np.ndarray:
    """List `i`."""
    return lists.items[lists.edges[i] : lists.edges[i + 1]]


def as_lists(lists: Sequence[Sequence[Any]], dtype: Any = np.uint32) -> Lists:
    """Unsigned numbers spare compiled code a test for negative indices."""
    edges = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return Lists(np.array(list(chain.from_iterable(lists)), dtype), edges)


def taken(lists: Lists, which: np.ndarray) -> tuple[Lists, np.ndarray]:
    """The lists numbered in `which`, and for each of their items its list's place in `which`."""
    lengths = np.diff(lists.edges)[which]
    edges, places = np.append(0, np.cumsum(lengths)), np.arange(len(which)).repeat(lengths)
    items = lists.items[np.arange(len(places)) + (lists.edges[which] - edges[:-1])[places]]
    return Lists(items, edges), places

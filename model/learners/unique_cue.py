"""Rescorla-Wagner with unique cues (Wagner and Rescorla 1972; Rescorla 1973).

Each compound of two or more cues brings one more cue, its own, which learns like any other. The
background is no part of a compound.
"""

from dataclasses import replace

import numpy as np

from ..parameters import LIMIT, RATE, RATE_ABSENT
from ..theory import Theory
from .rescorla_wagner import predict, start, update

# The plausible range, and the bounds of a fit, are our assumptions.
PARAMETERS = [replace(RATE, default=0.2, plausible=(0.05, 0.4)), RATE_ABSENT, LIMIT]

THEORY = Theory(PARAMETERS, start, predict, update, load=np.add, configural=True)

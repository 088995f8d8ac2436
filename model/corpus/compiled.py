"""The training loop, compiled. It is plain Python, as a small job is over before Numba can load."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba import config, njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import carray

from ..compiling import compiled
from ..theory import Theory
from . import blocks
from .blocks import WIDTH, Work

THREADS: int = config.NUMBA_NUM_THREADS  # pyright: ignore[reportAttributeAccessIssue]

# Inlined this early, the theory's loops have a known length and keep their sums in registers.
_inlined: Any = njit(inline="always")
learn_block = _inlined(blocks.learn_block)
predict = update = None


@cache
def compiled_loop(theory: Theory) -> Callable[..., bool]:
    """As `learn_plainly` with this theory, but compiled."""
    own = {"predict": _inlined(theory.predict), "update": _inlined(theory.update)}
    return compiled(FunctionType(_learn_on_stack.__code__, globals() | own))


def _learn_on_stack(weights: np.ndarray, work: Work) -> bool:
    """On the stack, the compiler knows that the activations overlap no weight."""
    width = weights.shape[1]
    if width == WIDTH:  # The same call twice, so that one has a known length.
        present, activation = carray(_stack(), WIDTH), carray(_stack(), WIDTH)
        return learn_block(predict, update, present, activation, weights, work)
    present, activation = carray(_stack(), width), carray(_stack(), width)
    return learn_block(predict, update, present, activation, weights, work)


def _allocate(context: Any, builder: Any, *_: Any) -> Any:
    return cgutils.alloca_once(builder, context.get_data_type(types.float64), WIDTH)


_stack: Any = intrinsic(lambda typing_context: (types.CPointer(types.float64)(), _allocate))

"""The training loop, compiled. It is plain Python, as a small job is over before Numba can load."""

from collections.abc import Callable
from typing import Any

from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import carray

from ..compiling import UNCOUNTED, compiled_with
from ..theory import Theory
from .blocks import WIDTH, learn_block

THREADS: int = config.NUMBA_NUM_THREADS  # pyright: ignore[reportAttributeAccessIssue]
UNCOUNTED.add(learn_block)


def compiled_loop(theory: Theory) -> Callable[..., bool]:
    """As `learn_plainly` with this theory, but compiled."""
    return compiled_with(_on_stack, theory)


@intrinsic
def _stack(typing_context: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), WIDTH)

    return types.CPointer(types.float64)(), generate


def _on_stack(start: Any, predict: Any, update: Any, weights: Any, work: Any) -> bool:
    """On the stack, the compiler knows that activations overlap no weight, and uses registers."""
    width = weights.shape[1]
    if width == WIDTH:  # The same call twice: loops of a known length compile to faster code.
        present, activation = carray(_stack(), WIDTH), carray(_stack(), WIDTH)
        return learn_block(predict, update, present, activation, weights, work)
    present, activation = carray(_stack(), width), carray(_stack(), width)
    return learn_block(predict, update, present, activation, weights, work)

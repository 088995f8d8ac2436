"""The learning rule and the training loop, compiled.

They are written as plain Python, because a small job is over sooner than Numba can load.
"""

from collections.abc import Callable
from typing import Any

from numba import config, njit, types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable
from numba.np.numpy_support import carray

from .. import rules
from . import blocks

THREADS: int = config.NUMBA_NUM_THREADS  # pyright: ignore[reportAttributeAccessIssue]

update = register_jitable(inline="always")(rules.update)


@intrinsic
def _stack(typing_context: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), blocks.WIDTH)

    return types.CPointer(types.float64)(), generate


@overload(blocks.scratch, inline="always")
def _scratch_on_stack() -> Callable[[], Any]:
    """On the stack, the compiler knows that the errors overlap no weight, and uses registers."""
    return lambda: carray(_stack(), blocks.WIDTH)  # pyright: ignore[reportCallIssue]


learn_block = njit(cache=True, nogil=True)(blocks.learn_block)

"""Arrays whose references compiled code need not count. Counting costs more than most rules do."""

from typing import Any, TypeVar

from numba import types
from numba.extending import intrinsic, overload

T = TypeVar("T")


def borrowed(value: T) -> T:
    """The same array, or tuple of them.

    Use it only on a function's own arguments, which its caller keeps alive, and return none of it.
    """
    return value


def _without_owner(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):  # An array's first field points to the owner of its memory.
        return builder.insert_value(value, value.type.elements[0](None), 0)
    parts: Any = kind if isinstance(kind, types.BaseTuple) else ()
    for n, part in enumerate(parts):
        bare = _without_owner(builder, part, builder.extract_value(value, n))
        value = builder.insert_value(value, bare, n)
    return value


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bare = _without_owner(builder, signature.return_type, arguments[0])
    context.nrt.incref(builder, signature.return_type, bare)  # For parts that are no arrays.
    return bare


_borrow: Any = intrinsic(lambda typing_context, value: (value(value), _generate))
overload(borrowed, jit_options={"forceinline": True})(lambda value: lambda value: _borrow(value))

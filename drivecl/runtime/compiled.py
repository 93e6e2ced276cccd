"""numba's settings for the loops that drivecl spends its time in."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit
from numba.extending import intrinsic


def borrowing[Function: Callable[..., None]](function: Function) -> Function:
    """Compile a function that makes no array, and so need not count references to those that it is given.

    The counting is atomic, and would take about a tenth of the time of drawing a frame.
    """
    options: dict[str, Any] = {
        "cache": True,
        "nogil": True,
        "fastmath": True,
        "error_model": "numpy",
        "_nrt": False,
    }
    return cast(Function, njit(**options)(function))


def in_llvm(typing: Callable[..., Any]) -> Callable[..., Any]:
    """A function for compiled code. `typing` gets the arguments' types, and gives a signature and emitter."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typing))

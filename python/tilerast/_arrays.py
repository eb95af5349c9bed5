"""From whatever users have to NumPy's arrays of the right type and shape."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cuda
from ._notices import warn

Array = NDArray[Any]
# Anything with the buffer protocol, `__array__` or DLPack, or nested lists.
ArrayLike = Any
# A length, or the name of one that may be anything.
Shape = tuple[int | str, ...]


class Frozen:
    """A base for what has been checked and handed to the library, where a change would go unnoticed."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"the {name} of a {type(self).__name__} cannot be changed: make a new one")
        super().__setattr__(name, value)


def numbers(given: ArrayLike, name: str) -> Array:
    """`given` as an array of real numbers. It is not copied if the host has it."""
    array = given if type(given) is np.ndarray else _converted(given, name)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, and not {type(given).__name__} of dtype {array.dtype}")
    return array


def _converted(given: ArrayLike, name: str) -> Array:
    if _cuda.holds(given):
        return _cuda.download(_cuda.tensor_of(given), name)
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        return np.ma.filled(given if given.dtype.kind == "f" else given.astype(np.float64), np.nan)
    if hasattr(given, "detach") and hasattr(given, "cpu"):
        # PyTorch hands over no tensor that has gradients or is on another device, and NumPy has no bfloat16.
        given = given.detach().cpu()
        given = given.float() if "bfloat" in str(given.dtype) else given
    if hasattr(given, "to_numpy") and hasattr(given, "isna") and np.asarray(given).dtype == object:
        # The nullable columns of pandas become objects unless they are asked for floats.
        with contextlib.suppress(TypeError, ValueError):
            return np.asarray(given.to_numpy(np.float64, na_value=np.nan))
    try:
        has_only_dlpack = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
        array = np.from_dlpack(given) if has_only_dlpack else np.asarray(given)
    except (ValueError, BufferError, RuntimeError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from error
    # NumPy works `dtype.name` out in Python each time, which is slow.
    return array.astype(np.float32) if array.dtype.type.__name__ == "bfloat16" else array


def check_shape(shape: tuple[int, ...], name: str, *allowed: Shape) -> None:
    for wanted in allowed:
        if len(wanted) == len(shape) and all(type(side) is str or side == found for side, found in zip(wanted, shape)):
            return
    wordings = ["(" + ", ".join(map(str, wanted)) + ("," if len(wanted) == 1 else "") + ")" for wanted in allowed]
    raise ValueError(f"{name} has the shape {shape}, and must be {' or '.join(wordings)}")


def shaped(given: ArrayLike, name: str, *allowed: Shape) -> Array:
    array = numbers(given, name)
    # An empty list has no columns to count.
    if array.shape == (0,) and len(allowed[0]) == 2 and isinstance(allowed[0][1], int):
        array = array.reshape(0, allowed[0][1])
    check_shape(array.shape, name, *allowed)
    return array


def float_type(array: Array) -> type[np.floating[Any]]:
    """The narrower of the library's two floats that holds the numbers of an array."""
    return np.float32 if array.dtype.kind == "f" and array.dtype.itemsize <= 4 else np.float64


def owned(array: Array, dtype: Any) -> Array:
    """A contiguous copy that nobody can change."""
    copy = np.array(array, dtype, order="C")
    copy.flags.writeable = False
    return copy


def finite(given: ArrayLike, name: str, *allowed: Shape) -> Array:
    """A copy in float64, of which no number may be NaN or infinite."""
    array = owned(shaped(given, name, *allowed), np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has numbers that are not finite")
    return array


def transforms(given: ArrayLike, name: str, *leading: Shape) -> Array:
    """Affine transforms as 4x4 matrices, which may have been given without their last row."""
    array = finite(given, name, *[(*axes, rows, 4) for axes in leading for rows in (4, 3)])
    last_row = np.array([0.0, 0.0, 0.0, 1.0])
    if array.shape[-2] == 3:
        return owned(np.concatenate([array, np.broadcast_to(last_row, (*array.shape[:-2], 1, 4))], axis=-2), np.float64)
    if array.size and abs(array[..., 3, :] - last_row).max() > 1e-5:
        raise ValueError(f"the last row of {name} must be 0, 0, 0, 1: is it transposed?")
    return array


def levels(array: Array, name: str) -> Array:
    """Colours as bytes. Floats run from 0 to 1, and integers to 255, but for uint16, which may use all its range."""
    if array.dtype == np.uint8 or array.size == 0:
        return array.astype(np.uint8, copy=False)
    low, high = array.min(), array.max()
    if array.dtype.kind in "fb":
        # Arithmetic often leaves a colour just outside.
        if not -0.01 <= low <= high <= 1.01:
            raise ValueError(
                f"{name} runs from {low} to {high}; floats must be from 0 to 1, so give uint8 for 0 to 255"
            )
        return np.asarray(np.clip(array.astype(np.float32) * 255 + 0.5, 0, 255).astype(np.uint8))
    if array.dtype.kind == "u" and array.dtype.itemsize == 2 and high > 255:
        return np.asarray((array >> 8).astype(np.uint8))
    if not 0 <= low <= high <= 255:
        raise ValueError(f"{name} runs from {low} to {high}, and integers must be from 0 to 255")
    return array.astype(np.uint8)


def colors(given: ArrayLike, count: int) -> Array:
    """A colour for each of `count` things, from one for each or one for all. Alpha is not used."""
    array = shaped(given, "colors", (count, 3), (count, 4), (3,), (4,))
    if array.dtype.kind == "i" and array[..., :3].max(initial=0) == 1:
        warn(["colors is all but black, as integers run to 255: give floats, such as 1.0, for 0 to 1"])
    return np.broadcast_to(levels(array[..., :3], "colors"), (count, 3))


def whole(given: object, name: str, low: int, high: int) -> int:
    if isinstance(given, bool) or not isinstance(given, int | np.integer):
        raise TypeError(f"{name} must be an integer, and not {given!r}")
    if not low <= given <= high:
        raise ValueError(f"{name} is {given}, and must be from {low} to {high}")
    return int(given)


def index(given: object, name: str, count: int) -> int:
    """A place among `count` things. A negative one counts from the end."""
    if count == 0:
        raise ValueError(f"{name} is {given!r}, but there is none")
    return whole(given, name, -count, count - 1) % count


def number(given: object, name: str) -> float:
    return float(shaped(given, name, ()))

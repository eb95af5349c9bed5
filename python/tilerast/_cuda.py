"""Arrays in CUDA's memory: ours, and those of other libraries."""

from __future__ import annotations

import contextlib
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

# DLPack's codes.
CUDA, CUDA_MANAGED = 2, 13
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
BFLOAT16 = (4, 16)
LEGACY_DEFAULT_STREAM = 1


class CudaArray:
    """An image in CUDA's memory, for `torch.from_dlpack`, `cupy.from_dlpack` or `jax.numpy.from_dlpack`.

    It is finished, so any stream may use it at once. Tensors that are made of it share its memory, and keep it alive.
    """

    def __init__(self, image: _native.CudaImage, dtype: np.dtype[Any], stored: tuple[int, ...], shape: tuple[int, ...]):
        self._image = image
        # An opaque picture is stored with its alpha, and shown without.
        self._strides = tuple(math.prod(stored[axis + 1 :]) for axis in range(len(stored)))
        self.dtype = dtype
        self.shape = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._image.device()

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a CudaArray is only shared where it is; numpy() copies it to the host")
        return self._image.export((TYPE_CODES[self.dtype.kind], 8 * self.dtype.itemsize), self.shape, self._strides)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "strides": tuple(stride * self.dtype.itemsize for stride in self._strides),
            "data": (self._image.address(), False),
            "stream": None,
        }

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        return np.ascontiguousarray(download(tensor_of(self), "the image"))

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        raise TypeError("a CudaArray is not copied to the host by accident: call its numpy()")

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a CudaArray cannot be pickled: call its numpy()")

    def __repr__(self) -> str:
        return f"CudaArray({self.shape}, {self.dtype}, cuda:{self._image.device()})"


def holds(given: Any) -> bool:
    """Whether `given` is an array in CUDA's memory."""
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
        return False
    # JAX names no device for a sharded array, nor PyTorch for one that DLPack does not know. NumPy can read both.
    with contextlib.suppress(BufferError, ValueError):
        return given.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED)
    return False


def tensor_of(given: Any) -> _native.CudaTensor:
    torch = sys.modules.get("torch")
    # A sparse tensor goes this way to be refused, with a message that names its layout.
    if torch is None or not isinstance(given, torch.Tensor) or given.layout != torch.strided:
        return _native.CudaTensor(given.__dlpack__(stream=LEGACY_DEFAULT_STREAM))
    # This is far quicker than `__dlpack__`, and takes a tensor of any device. It orders no stream: we wait for all.
    return _native.CudaTensor(torch.utils.dlpack.to_dlpack(given.detach().resolve_neg()))


def is_float32(tensor: _native.CudaTensor) -> bool:
    return tensor.dtype == (TYPE_CODES["f"], 32)


def download(tensor: _native.CudaTensor, name: str) -> NDArray[Any]:
    code, bits = tensor.dtype
    kind = "u" if tensor.dtype == BFLOAT16 else {code: kind for kind, code in TYPE_CODES.items()}.get(code)
    if kind is None:
        raise TypeError(f"{name} must be real numbers")
    low, high = tensor.span()
    span = np.empty(high - low, np.uint8)
    tensor.download(span)
    size = bits // 8
    array: NDArray[Any] = np.ndarray(
        tensor.shape, f"{kind}{size}", span, -low, [size * step for step in tensor.strides]
    )
    # A bfloat16 is the upper half of a float32.
    return (array.astype(np.uint32) << 16).view(np.float32) if tensor.dtype == BFLOAT16 else array


def ordinal_of(device: object) -> tuple[bool, int | None]:
    """Whether `device` is CUDA, and its number if it has one. PyTorch's devices are taken by their names."""
    kind, _, ordinal = ("cpu" if device is None else str(device)).partition(":")
    if kind not in ("cpu", "cuda") or not (ordinal == "" or ordinal.isdecimal()):
        raise ValueError(f"device is {device!r}, and must be None, 'cpu', 'cuda' or such as 'cuda:1'")
    return kind == "cuda", int(ordinal) if ordinal else None

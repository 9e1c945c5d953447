"""One adapter for each array library. A library is imported only once its arrays turn up."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._linear_map import LinearMap

_NATIVE = frozenset(map(np.dtype, "fdFD"))


class Adapter(Protocol):
    def to_host(self, array: Any, name: str) -> Any:
        """The array as NumPy can read it."""

    def copy_on_gpu(self, array: Any) -> Any:
        """A private copy of an array on a GPU, or None unless it holds plain floats or doubles."""

    def multiply(self, matrix: LinearMap, x: Any) -> Any:
        """matrix @ x, as the same kind of array on the same device."""


@functools.cache
def vector_types(
    matrix: np.dtype[Any], given: np.dtype[Any]
) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The type in which the library reads x, and that of the product with a dense matrix."""
    read = library_type(given, np.result_type(matrix.char.lower(), given), "x")
    return read, np.result_type(matrix, read)


def library_type(given: np.dtype[Any], for_reals: np.dtype[Any], name: str) -> np.dtype[Any]:
    if given.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, not {given}")
    for candidate in (given.newbyteorder("="), for_reals):
        if candidate in _NATIVE and (candidate.kind == "c") == (given.kind == "c"):
            return candidate
    return np.dtype(complex if given.kind == "c" else float)


def as_numpy(array: Any, name: str) -> NDArray[Any]:
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise ValueError(f"{name} has masked entries; fill or remove them first")
    return np.asarray(array.toarray() if scipy.sparse.issparse(array) else array)


class NumPy:
    def to_host(self, array: Any, name: str) -> Any:
        return array

    def copy_on_gpu(self, array: Any) -> Any:
        return None

    def multiply(self, matrix: LinearMap, x: Any) -> Any:
        if type(x) is not np.ndarray:
            x = as_numpy(x, "x")
        read, written = vector_types(matrix.dtype, x.dtype)
        # DLPack counts strides in elements, which a field of a record array need not fit.
        if x.dtype != read or not x.flags.aligned or any(s % x.itemsize for s in x.strides):
            x = np.array(x, read, order="C")
        y = np.empty(matrix._product_shape(x.shape), written)
        if (guess := matrix._first_guess()) is not None:
            y[...] = host_copy(guess, "x0")
        matrix._apply(x, y)
        return y


class CuPy:
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")

    def to_host(self, array: Any, name: str) -> Any:
        return array.get()

    def copy_on_gpu(self, array: Any) -> Any:
        with array.device:
            return array.copy() if array.dtype.char in "fd" else None

    def multiply(self, matrix: LinearMap, x: Any) -> Any:
        read, written = vector_types(matrix.dtype, x.dtype)
        with x.device as device:
            x = x.astype(read, copy=False)
            y = self.cupy.empty(matrix._product_shape(x.shape), written)
            if (guess := matrix._first_guess()) is not None:
                y[...] = self.cupy.asarray(guess)
            stream = self.cupy.cuda.get_current_stream().ptr
            # -1: no synchronisation, since the product runs on the stream that made the arrays.
            matrix._apply(x.__dlpack__(stream=-1), y.__dlpack__(stream=-1), device.id, stream)
        return y


@functools.cache
def adapter_for(kind: type) -> Adapter:
    def is_a(module: str, *names: str) -> bool:
        loaded = sys.modules.get(module)
        return loaded is not None and any(issubclass(kind, getattr(loaded, n)) for n in names)

    if is_a("torch", "Tensor"):
        from ._torch import Torch

        return Torch()
    if is_a("jax", "Array") or is_a("jax.core", "Tracer"):
        from ._jax import Jax

        return Jax()
    return CuPy() if is_a("cupy", "ndarray") else NumPy()


def host_copy(value: Any, name: str) -> NDArray[Any]:
    """A private copy of a number, vector or matrix, in a type that the library takes."""
    kind: type = type(value)
    array = as_numpy(adapter_for(kind).to_host(value, name), name)
    if array.ndim > 2 or array.shape[1:] == (0,):
        raise ValueError(f"{name} has shape {array.shape}, but must be (), (n,) or (n, k), k > 0")
    return np.array(array, library_type(array.dtype, np.dtype(float), name), order="C")


def gpu_of(value: Any) -> str | None:
    kind, index = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (0, 0)
    return f"cuda:{index}" if kind == 2 else None  # 2 is DLPack's kDLCUDA.


def points_copy(value: Any, name: str, tree_device: str | None) -> Any:
    """Points stay on the GPU that builds a tree of them, which is quicker than fetching them."""
    kind: type = type(value)
    if tree_device is not None and gpu_of(value) == tree_device and value.ndim in (1, 2):
        copy = adapter_for(kind).copy_on_gpu(value) if min(value.shape) > 0 else None
        if copy is not None:
            return copy
    return host_copy(value, name)

"""A SciPy LinearOperator that takes any library's arrays."""

from __future__ import annotations

from typing import Any, Protocol, TypeVar

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ._arrays import adapter_for

Map = TypeVar("Map", bound="LinearMap")


class Engine(Protocol):
    """What does the work for a map, its transpose and its adjoint."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    device_index: int

    @property
    def revision(self) -> int:
        """Changes whenever the entries do."""

    def apply(self, x: object, y: object, operation: int, stream: int) -> None:
        """On a GPU it need only enqueue the work."""

    def wait(self) -> None:
        """Returns when that work is complete."""


class LinearMap(LinearOperator):  # type: ignore[misc]
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def _attach(self, engine: Engine, transposed: bool, conjugated: bool) -> None:
        super().__init__(engine.dtype, engine.shape[::-1] if transposed else engine.shape)
        self._engine = engine
        self._transposed = transposed
        self._conjugated = conjugated and engine.dtype.kind == "c"
        self._operation = 1 + self._conjugated if transposed else 0  # As in pairmat_operation.
        # The library has no operation for A.T.H, so that one conjugates its vectors.
        self._conjugates_vectors = self._conjugated and not transposed

    @classmethod
    def _view(cls: type[Map], engine: Engine, transposed: bool, conjugated: bool) -> Map:
        view = object.__new__(cls)
        view._attach(engine, transposed, conjugated)
        return view

    def __reduce__(self) -> tuple[Any, ...]:
        return self._view, (self._engine, self._transposed, self._conjugated)

    @property
    def device(self) -> str:
        """Where products run: "cpu" or "cuda:N"."""
        index = self._engine.device_index
        return "cpu" if index < 0 else f"cuda:{index}"

    def matmat(self, x: Any) -> Any:
        """The product with a vector or a matrix, as the same kind of array."""
        kind: type = type(x)
        adapter = adapter_for(kind)
        if self._conjugates_vectors:
            plain = self._view(self._engine, transposed=False, conjugated=False)
            return adapter.multiply(plain, conjugate(x)).conj()
        return adapter.multiply(self, x)

    def rmatmat(self, x: Any) -> Any:
        return self.H.matmat(x)

    # SciPy's own versions would turn every array into NumPy's.
    matvec = _matvec = _matmat = matmat
    rmatvec = _rmatvec = _rmatmat = rmatmat

    def dot(self, x: Any) -> Any:
        return super().dot(x) if isinstance(x, _COMPOSABLE) else self.matmat(x)

    def __matmul__(self, x: Any) -> Any:
        return super().__matmul__(x) if isinstance(x, _COMPOSABLE) else self.matmat(x)

    def __rmatmul__(self, x: Any) -> Any:
        x = x if hasattr(x, "ndim") else np.asarray(x)
        return self.T.matmat(x.T).T if x.ndim == 2 else self.T.matmat(x)

    def _transpose(self: Map) -> Map:
        return self._view(self._engine, not self._transposed, self._conjugated)

    def _adjoint(self: Map) -> Map:
        return self._view(self._engine, not self._transposed, not self._conjugated)

    T = property(_transpose, doc="The transpose, which shares this object's state.")
    H = property(_adjoint, doc="The adjoint, which shares this object's state.")

    def _product_shape(self, given: tuple[int, ...], name: str = "x") -> tuple[int, ...]:
        rows, columns = self.shape
        if not 0 < len(given) < 3 or given[0] != columns:
            raise ValueError(f"{name} has shape {tuple(given)}, not ({columns},) or ({columns}, k)")
        return (rows,) if len(given) == 1 else (rows, given[1])

    def _first_guess(self) -> Any:
        """What the result must hold before `_apply`, if anything."""
        return None

    def _apply(self, x: object, y: object, gpu: int | None = None, stream: int = 0) -> None:
        if gpu is not None and gpu != self._engine.device_index:
            raise ValueError(f"the array is on cuda:{gpu}, but the operator is on {self.device}")
        self._engine.apply(x, y, self._operation, stream)


_COMPOSABLE = (LinearOperator, int, float, complex, np.number)


def conjugate(x: Any) -> Any:
    return x.conj() if hasattr(x, "conj") else np.conj(x)

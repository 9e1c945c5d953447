"""The operator as a SciPy LinearOperator that takes any library's arrays."""

from __future__ import annotations

import dataclasses
import json
import operator
import os
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator

from ._arrays import adapter_for, host_copy
from ._setup import Setup, Shared, choice, host_copies, split_correction

_DERIVATIVES = (None, "normal", "gradient", "value_and_gradient")  # As in pairmat_derivative.
_METHODS = ("auto", "exact", "multipole")  # As in pairmat_method.


@dataclasses.dataclass(frozen=True)
class Validation:
    """A comparison with the CPU reference. It is true if it passed."""

    passed: bool
    error: float
    bound: float
    rounding_error: float
    rows_checked: int
    worst_row: int

    def __bool__(self) -> bool:
        return self.passed


class Operator(LinearOperator):  # type: ignore[misc]
    """diag(left) @ K @ diag(weights) + diag(shift) + correction, K[i, j] = kernel(p_i, q_j).

    `kernel` is a built-in's name, an expression or a C++ file. `points` has a row for each source
    q, and `targets` for each p. The precision follows the points' dtype unless it is given.

    Products are exact sums unless `tolerance` allows a relative error. Then `method="auto"` takes
    the fastest method that keeps it, with the set-up weighed against `applies` products (100).
    """

    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def __init__(
        self,
        kernel: str | os.PathLike[str],
        points: Any,
        *,
        params: Mapping[str, Any] | None = None,
        targets: Any = None,
        attributes: Mapping[str, Any] | None = None,
        target_attributes: Mapping[str, Any] | None = None,
        weights: Any = None,
        left: Any = None,
        shift: Any = None,
        correction: Any = None,
        correction_replaces: bool = False,
        at_zero: str | float | None = None,
        target_derivative: Literal["normal", "gradient", "value_and_gradient"] | None = None,
        source_derivative: Literal["normal"] | None = None,
        precision: Literal["double", "single"] | None = None,
        device: Any = "auto",
        tolerance: float | None = None,
        method: Literal["auto", "exact", "multipole"] = "auto",
        applies: int | None = None,
    ) -> None:
        arrays = host_copies(dict(targets=targets, weights=weights, left=left, shift=shift))
        arrays["points"] = host_copy(points, "points")
        if precision is None:
            common = np.result_type(arrays["points"], arrays.get("targets", arrays["points"]))
            precision = "single" if common == np.float32 else "double"
        if device == "auto" and hasattr(points, "__dlpack_device__"):
            kind, index = points.__dlpack_device__()
            device = f"cuda:{index}" if kind == 2 else device  # 2 is DLPack's kDLCUDA.
        row_offsets, columns = split_correction(correction, arrays)
        setup = Setup(
            kernel=os.fspath(kernel),
            at_zero="" if at_zero is None else str(at_zero),
            device=str(device),
            single=choice("precision", precision, ("double", "single")) == 1,
            derivatives=(
                choice("target_derivative", target_derivative, _DERIVATIVES),
                choice("source_derivative", source_derivative, _DERIVATIVES[:2]),
            ),
            arrays=arrays,
            params=host_copies(params),
            attributes=host_copies(attributes),
            target_attributes=host_copies(target_attributes),
            row_offsets=row_offsets,
            columns=columns,
            replaces=bool(correction_replaces),
            tolerance=0.0 if tolerance is None else float(tolerance),
            method=choice("method", method, _METHODS),
            applies=0 if applies is None else operator.index(applies),
        )
        self._attach(Shared(setup), transposed=False, conjugated=False)
        if correction is not None and correction.shape != self.shape:
            raise ValueError(f"correction has shape {correction.shape}, but A has {self.shape}")

    def _attach(self, shared: Shared, transposed: bool, conjugated: bool) -> None:
        rows, columns, is_complex, self._device_index = shared.core.shape()
        code = "f" if shared.setup.single else "d"
        dtype = np.dtype(code.upper() if is_complex else code)
        super().__init__(dtype, (columns, rows) if transposed else (rows, columns))
        self._shared = shared
        self._transposed = transposed
        self._conjugated = conjugated and is_complex
        self._operation = 1 + self._conjugated if transposed else 0  # As in pairmat_operation.
        # The library has no operation for A.T.H, so that one conjugates its vectors.
        self._conjugates_vectors = self._conjugated and not transposed

    def __reduce__(self) -> tuple[Any, ...]:
        return _view, (self._shared, self._transposed, self._conjugated)

    def __repr__(self) -> str:
        kernel = self._shared.setup.kernel
        return f"<pairmat.Operator {kernel!r}, {self.shape}, {self.dtype}, on {self.device}>"

    @property
    def device(self) -> str:
        """Where products run: "cpu" or "cuda:N"."""
        return "cpu" if self._device_index < 0 else f"cuda:{self._device_index}"

    def describe(self) -> dict[str, Any]:
        """The kernel, parameters, device, method, tolerance, precision and coincident points."""
        description: dict[str, Any] = json.loads(self._shared.core.describe())
        return description

    def diagonal(self) -> NDArray[Any]:
        values = np.empty(min(self.shape), self.dtype)
        self._shared.core.diagonal(values)
        return values.conj() if self._conjugated else values

    def entries(self, rows: ArrayLike, columns: ArrayLike) -> NDArray[Any]:
        """The dense block at these rows and columns, as `dense[np.ix_(rows, columns)]` gives."""
        down, across = map(_indices, np.ix_(np.asarray(rows), np.asarray(columns)), self.shape)
        block = np.empty((len(down), len(across)), self.dtype)
        if block.size and self._transposed:
            self._shared.core.entries(across, down, block.T)
        elif block.size:
            self._shared.core.entries(down, across, block)
        return block.conj() if self._conjugated else block

    def set_params(self, params: Mapping[str, Any]) -> None:
        """Changes these parameters and keeps the others. It compiles nothing."""
        values = host_copies(params)
        self._shared.core.set_parameters(values)
        self._shared.setup.params |= values
        self._shared.revision += 1

    def move_points(
        self,
        points: Any = None,
        *,
        targets: Any = None,
        attributes: Mapping[str, Any] | None = None,
        target_attributes: Mapping[str, Any] | None = None,
    ) -> None:
        """Gives the same number of points new coordinates or attributes."""
        arrays = host_copies(dict(points=points, targets=targets))
        of_sources, of_targets = host_copies(attributes), host_copies(target_attributes)
        self._shared.core.move_points(arrays, of_sources, of_targets)
        self._shared.setup.arrays |= arrays
        self._shared.setup.attributes |= of_sources
        self._shared.setup.target_attributes |= of_targets
        self._shared.revision += 1

    def validate(
        self, x: Any = None, y: Any = None, *, max_points: int = 0, seed: int = 0, bound: float = 0
    ) -> Validation:
        """Compares `self @ x`, or `y` if it is given, with the CPU reference.

        By default x is random, as many rows are checked as take seconds, and the bound is the
        tolerance, or without one 1e-13 in double precision and 1e-5 in single.
        """
        given = host_copies(dict(x=x, y=y))
        if self._conjugates_vectors:
            given = {name: vector.conj() for name, vector in given.items()}
        x, y = given.get("x"), given.get("y")
        check = self._shared.core.validate
        return Validation(*check(x, y, self._operation, max_points, seed, bound))

    def matmat(self, x: Any) -> Any:
        """The product with a vector or a matrix, as the same kind of array."""
        kind: type = type(x)
        adapter = adapter_for(kind)
        if self._conjugates_vectors:
            plain = _view(self._shared, transposed=False, conjugated=False)
            return adapter.multiply(plain, x.conj() if hasattr(x, "conj") else np.conj(x)).conj()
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

    def _transpose(self) -> Operator:
        return _view(self._shared, not self._transposed, self._conjugated)

    def _adjoint(self) -> Operator:
        return _view(self._shared, not self._transposed, not self._conjugated)

    T = property(_transpose, doc="The transpose, which shares this operator's state.")
    H = property(_adjoint, doc="The adjoint, which shares this operator's state.")

    def _product_shape(self, given: tuple[int, ...]) -> tuple[int, ...]:
        rows, columns = self.shape
        if not 0 < len(given) < 3 or given[0] != columns:
            raise ValueError(f"x has shape {tuple(given)}, not ({columns},) or ({columns}, k)")
        return (rows,) if len(given) == 1 else (rows, given[1])

    def _apply(self, x: object, y: object, gpu: int | None = None, stream: int = 0) -> None:
        if gpu is not None and gpu != self._device_index:
            raise ValueError(f"x is on cuda:{gpu}, but the operator is on {self.device}")
        self._shared.core.apply(x, y, self._operation, stream)


_COMPOSABLE = (LinearOperator, int, float, complex, np.number)


def _view(shared: Shared, transposed: bool, conjugated: bool) -> Operator:
    view: Operator = object.__new__(Operator)
    view._attach(shared, transposed, conjugated)
    return view


def _indices(given: NDArray[Any], count: int) -> NDArray[np.int64]:
    if given.size and (given.min() < -count or given.max() >= count):
        raise IndexError(f"indices from {given.min()} to {given.max()}, for a side of {count}")
    if given.size and given.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers or booleans, not {given.dtype}")
    return given.ravel().astype(np.int64) % max(count, 1)

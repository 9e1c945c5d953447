"""Solves as products with the inverse, so that they share the array libraries' adapters."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._linear_map import LinearMap, conjugate
from ._operator import Operator, require_operator
from ._preconditioner import Preconditioner
from ._setup import choice, count_from

_SOLVERS = ("auto", "cg", "minres", "gmres")  # As in pairmat_solver.
_PRECONDITIONING = ("auto", "never", "always")  # As in pairmat_preconditioning.

Callback = Callable[[int, float], bool | None]


@dataclasses.dataclass(frozen=True, eq=False)
class Report:
    """How a solve went. It is true if it converged.

    `residual` is the largest |b - A @ x| / |b| of the columns, recomputed for the x returned.
    `history` has what the callback saw, and `details` all that the library reports.
    """

    converged: bool
    outcome: str
    solver: str
    iterations: int
    residual: float
    seconds: float
    history: NDArray[np.float64] = dataclasses.field(repr=False)
    details: dict[str, Any] = dataclasses.field(repr=False)

    def __bool__(self) -> bool:
        return self.converged


class NotConverged(RuntimeError):
    """`x` is the best iterate, or None if the solve was one for a derivative."""

    def __init__(self, message: str, x: Any, report: Report) -> None:
        super().__init__(message, x, report)
        self.x = x
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class Solves:
    """The first is the caller's. Any later one finds a derivative for PyTorch."""

    def __init__(
        self, A: Operator, guess: Any, callback: Callback | None, options: dict[str, Any]
    ) -> None:
        self.shared = shared = A._engine
        self.shape, self.dtype, self.device_index = shared.shape, shared.dtype, shared.device_index
        self.guess, self.callback, self.options = guess, callback, options
        self.first: tuple[Report, str] | None = None

    @property
    def revision(self) -> int:
        return self.shared.revision

    def apply(self, x: object, y: object, operation: int, stream: int) -> None:
        converged, iterations, residual, seconds, history, text, message = self.shared.core.solve(
            x, y, operation, self.guess is not None, self.callback, **self.options
        )
        details = json.loads(text)
        outcome, solver = details["outcome"], details["solver"]
        report = Report(converged, outcome, solver, iterations, residual, seconds, history, details)
        self.guess = self.callback = None
        if self.first is None:
            self.first = report, message
        elif not converged:
            raise NotConverged(f"in the solve for a derivative: {message}", None, report)

    def wait(self) -> None:
        """A solve is complete when it returns."""


class Inverse(LinearMap):
    _engine: Solves

    def _first_guess(self) -> Any:
        return self._engine.guess


def solve(
    A: Operator,
    b: Any,
    *,
    rtol: float | None = None,
    x0: Any = None,
    max_iterations: int | None = None,
    solver: Literal["auto", "cg", "minres", "gmres"] = "auto",
    restart: int | None = None,
    preconditioner: Preconditioner | Literal["auto", "never", "always"] = "auto",
    plain_products: bool = False,
    callback: Callback | None = None,
) -> tuple[Any, Report]:
    """Returns x with |b - A @ x| <= rtol |b| in each column, as b's kind of array, and a report.

    Otherwise it raises NotConverged, which holds the best iterate. `rtol` is by default 1e-8, or
    1e-4 in single precision. `callback(iterations, residual)` follows each product with A, and
    stops the solve by returning True. It must not use A.
    """
    require_operator(A)
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"A has shape {A.shape}, but a solve needs a square matrix")
    if rtol is not None and not 0 < rtol < 1:
        raise ValueError(f"rtol is {rtol}, but must be above 0 and below 1")
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, not {type(callback).__name__}")
    b = b if hasattr(b, "dtype") else np.asarray(b)
    shape = A._product_shape(b.shape, "b")
    if 0 in shape[1:]:
        raise ValueError(f"b has shape {shape}, with no right-hand side")
    options = dict(
        rtol=float(rtol or 0),
        max_iterations=count_from(1, "max_iterations", max_iterations),
        solver=choice("solver", solver, _SOLVERS),
        restart=count_from(1, "restart", restart),
        plain_products=bool(plain_products),
        **_preconditioning(preconditioner),
    )
    solves = Solves(A, None if x0 is None else _guess(x0, A, b), callback, options)
    x = Inverse._view(solves, A._transposed, A._conjugated).matmat(b)
    assert solves.first is not None
    report, message = solves.first
    if not report.converged:
        raise NotConverged(message, x, report)
    return x, report


def _preconditioning(given: object) -> dict[str, Any]:
    if isinstance(given, Preconditioner):
        return dict(preconditioning=0, preconditioner=given._engine.core)
    if not isinstance(given, str):
        raise TypeError(
            f"preconditioner must be a pairmat.Preconditioner or one of {_PRECONDITIONING}, "
            f"not {type(given).__name__}"
        )
    when = choice("preconditioner", given, _PRECONDITIONING)
    return dict(preconditioning=when, preconditioner=None)


def _guess(x0: Any, A: Operator, b: Any) -> Any:
    def is_complex(array: Any) -> bool:
        return "complex" in str(array.dtype)  # Each library has dtypes of its own.

    x0 = x0 if hasattr(x0, "dtype") else np.asarray(x0)
    if tuple(x0.shape) != tuple(b.shape):
        raise ValueError(f"x0 has shape {tuple(x0.shape)}, but b has {tuple(b.shape)}")
    if is_complex(x0) and not (is_complex(A) or is_complex(b)):
        raise TypeError("x0 is complex, but A and b are real")
    return conjugate(x0) if A._conjugates_vectors else x0

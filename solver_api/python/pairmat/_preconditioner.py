"""An approximate inverse of an operator, for other libraries' solvers and for repeated solves."""

from __future__ import annotations

import json
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._linear_map import LinearMap
from ._operator import Operator, require_operator
from ._setup import count_from


class Factors:
    revision = 0

    def __init__(self, A: Operator, neighbours: int, landmarks: int, definite: bool) -> None:
        shared = A._engine
        self.shape, self.dtype, self.device_index = shared.shape, shared.dtype, shared.device_index
        self.core = _core.Preconditioner(shared.core, neighbours, landmarks, definite)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Preconditioner cannot be pickled; pickle its operator, and build it anew"
        )

    def apply(self, x: object, y: object, operation: int, stream: int) -> None:
        self.core.apply(x, y, operation, stream)

    def wait(self) -> None:
        # Its calls are ordered, and one with host vectors returns only when it is complete.
        self.apply(np.zeros(self.shape[1], self.dtype), np.empty(self.shape[0], self.dtype), 0, 0)


class Preconditioner(LinearMap):
    """M with M @ A near the identity. It is Hermitian if A is, and SciPy takes it as `M=`.

    `neighbours` bounds the points in a row of its sparse factor, and `landmarks` counts the points
    that all rows share; by default it sizes itself. `definite` makes it positive definite even if
    A is not, as MINRES needs. It does not follow later changes to A, but serves after small ones.
    """

    _engine: Factors

    def __init__(
        self,
        A: Operator,
        *,
        neighbours: int | None = None,
        landmarks: int | None = None,
        definite: bool = False,
    ) -> None:
        require_operator(A)
        # To the library 0 means its own choice, and a negative count none.
        shared = -1 if landmarks == 0 else count_from(0, "landmarks", landmarks)
        factors = Factors(A, count_from(1, "neighbours", neighbours), shared, bool(definite))
        self._attach(factors, A._transposed, A._conjugated)

    def __repr__(self) -> str:
        return f"<pairmat.Preconditioner {self.shape}, {self.dtype}, on {self.device}>"

    def describe(self) -> dict[str, Any]:
        """Its kind, sizes, memory and set-up time."""
        description: dict[str, Any] = json.loads(self._engine.core.describe())
        return description

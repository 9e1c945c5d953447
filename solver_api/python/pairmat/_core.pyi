from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Indices = NDArray[np.int64]
_Arrays = Mapping[str, NDArray[Any]]

version: str

def describe() -> str: ...
def pairs_within(
    radius: float, sources: NDArray[Any], targets: NDArray[Any], /
) -> tuple[_Indices, _Indices]: ...

class Operator:
    def __init__(
        self,
        kernel: str,
        at_zero: str,
        device: str,
        single: bool,
        derivatives: tuple[int, int],
        arrays: _Arrays,
        parameters: _Arrays,
        source_attributes: _Arrays,
        target_attributes: _Arrays,
        row_offsets: _Indices,
        columns: _Indices,
        replaces: bool,
        tolerance: float,
        method: int,
        applies: int,
        /,
    ) -> None: ...
    def apply(self, x: object, y: object, operation: int, stream: int, /) -> None: ...
    def validate(
        self, x: object, y: object, operation: int, max_points: int, seed: int, bound: float
    ) -> tuple[bool, float, float, float, int, int]: ...
    def solve(
        self,
        b: object,
        x: object,
        operation: int,
        has_guess: bool,
        callback: Callable[[int, float], object] | None,
        rtol: float,
        max_iterations: int,
        solver: int,
        restart: int,
        plain_products: bool,
        preconditioning: int,
        preconditioner: Preconditioner | None,
    ) -> tuple[bool, int, float, float, NDArray[np.float64], str, str]: ...
    def shape(self) -> tuple[int, int, bool, int]: ...
    def describe(self) -> str: ...
    def move_points(self, arrays: _Arrays, sources: _Arrays, targets: _Arrays, /) -> None: ...
    def set_parameters(self, values: _Arrays, /) -> None: ...
    def diagonal(self, out: NDArray[Any], /) -> None: ...
    def entries(self, rows: _Indices, columns: _Indices, out: NDArray[Any], /) -> None: ...

class Preconditioner:
    def __init__(self, a: Operator, neighbours: int, landmarks: int, definite: bool, /) -> None: ...
    def apply(self, x: object, y: object, operation: int, stream: int, /) -> None: ...
    def describe(self) -> str: ...

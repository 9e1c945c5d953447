"""What an operator is made from. A copy is kept, so that the operator can be pickled."""

from __future__ import annotations

import dataclasses
import json
import operator
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _core
from ._arrays import host_copy, points_copy

Arrays = dict[str, NDArray[Any]]


def host_copies(values: Mapping[str, Any] | None) -> Arrays:
    return {name: host_copy(v, name) for name, v in (values or {}).items() if v is not None}


def clouds(points: Any, targets: Any, tree_device: str | None) -> dict[str, Any]:
    given = dict(points=points, targets=targets).items()
    return {name: points_copy(v, name, tree_device) for name, v in given if v is not None}


def choice(name: str, value: object, choices: tuple[object, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {choices}")
    return choices.index(value)


def count_from(least: int, name: str, value: int | None) -> int:
    """For None it is 0, the library's default."""
    if value is not None and operator.index(value) < least:
        raise ValueError(f"{name} is {value}, but must be at least {least}")
    return 0 if value is None else min(int(value), 2**31 - 1)


@dataclasses.dataclass
class Setup:
    kernel: str
    at_zero: str
    device: str
    single: bool
    derivatives: tuple[int, int]
    arrays: dict[str, Any]
    params: Arrays
    attributes: Arrays
    target_attributes: Arrays
    row_offsets: NDArray[np.int64]
    columns: NDArray[np.int64]
    replaces: bool
    tolerance: float
    method: int
    applies: int

    def __post_init__(self) -> None:
        if "\0" in self.kernel + self.at_zero:
            raise ValueError("the kernel holds a null character, where C would cut it short")


def split_correction(matrix: Any, arrays: Arrays) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the pattern over points, and puts each pair's block of values into `arrays`."""
    if matrix is None:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if not scipy.sparse.issparse(matrix):
        raise TypeError(f"correction must be a SciPy sparse matrix, not {type(matrix).__name__}")
    counts = len(arrays.get("targets", arrays["points"])), len(arrays["points"])
    block = tuple(max(side // max(n, 1), 1) for side, n in zip(matrix.shape, counts, strict=True))
    if matrix.shape != (block[0] * counts[0], block[1] * counts[1]):
        raise ValueError(f"correction has shape {matrix.shape}, for {counts} targets and sources")
    blocks = matrix.tobsr(block)
    arrays["correction"] = host_copy(blocks.data.reshape(-1, block[0] * block[1]), "correction")
    return blocks.indptr.astype(np.int64), blocks.indices.astype(np.int64)


class Shared:
    """The library's operator, which A, A.T and A.H share."""

    def __init__(self, setup: Setup, kernel_source: str | None = None) -> None:
        self.setup = setup
        self.revision = 0
        fields = list(vars(setup).values())
        if kernel_source is None:
            self.core = _core.Operator(*fields)
        else:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder) / Path(setup.kernel).name
                file.write_text(kernel_source, encoding="utf-8")
                self.core = _core.Operator(str(file), *fields[1:])
        rows, columns, is_complex, self.device_index = self.core.shape()
        self.shape = rows, columns
        code = "f" if setup.single else "d"
        self.dtype: np.dtype[Any] = np.dtype(code.upper() if is_complex else code)

    def apply(self, x: object, y: object, operation: int, stream: int) -> None:
        self.core.apply(x, y, operation, stream)

    def wait(self) -> None:
        # Calls on one operator are ordered, and this one returns only when it is complete.
        if min(self.shape) > 0:
            first = np.zeros(1, np.int64)
            self.core.entries(first, first, np.empty((1, 1), self.dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        # A kernel file travels as text: where it is unpickled, the path may hold something else.
        description = json.loads(self.core.describe())
        from_file = description["kernel_form"] == "file"
        on_host = dataclasses.replace(self.setup, arrays=host_copies(self.setup.arrays))
        return Shared, (on_host, description["kernel_source"] if from_file else None)

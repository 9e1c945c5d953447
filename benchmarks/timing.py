"""Times pairmat and its peers on the same data, and checks every timed result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pairmat
import torch
from cases import Case, checked_error
from harness import seconds
from pykeops.torch import Genred


@dataclass
class Timed:
    seconds: float
    error: float
    y: Any


class Work:
    """One product, with its vectors on `device`."""

    def __init__(self, case: Case, sources: Any, targets: Any = None, device: str = "cuda") -> None:
        self.case, self.sources, self.targets, self.device = case, sources, targets, device
        self.rows = len(sources if targets is None else targets)
        self.pairs = self.rows * len(sources)
        self.x = torch.from_numpy(case.vector(len(sources), str(sources.dtype))).to(device)

    def ours(self, kernel: str = "", vectors_on: str = "") -> Timed:
        case = self.case
        A = pairmat.Operator(
            kernel or case.kernel,
            self.sources,
            params=case.parameters,
            targets=self.targets,
            device=self.device,
        )
        x = self.x.to(vectors_on or self.device)
        elapsed = seconds(lambda: A @ x)
        y = A @ x
        return Timed(elapsed, checked_error(A, x, y), y)

    def points(self) -> tuple[Any, Any]:
        q = torch.from_numpy(self.sources).to(self.device)
        return q if self.targets is None else torch.from_numpy(self.targets).to(self.device), q

    def keops_calls(self) -> list[Callable[[], Any]]:
        p, q = self.points()
        x = (torch.view_as_real(self.x) if self.case.is_complex else self.x).reshape(len(q), -1)
        names = [f"p=Vi({p.shape[1]})", f"q=Vj({p.shape[1]})", f"x=Vj({x.shape[1]})"]
        backends = ["GPU_1D"] + ["GPU_2D"] * (len(p) <= 32768 and p.shape[1] == 3)

        def call(formula: str, backend: str) -> Callable[[], Any]:
            op = Genred(formula, names, axis=1)
            return lambda: op(p, q, x, backend=backend)

        return [
            call(formula, backend)
            for formula in self.case.keops
            for backend in (backends if self.device == "cuda" else ["CPU"])
        ]

    def peer(self, calls: list[Callable[[], Any]], ours: Timed) -> float:
        """The fastest call's time. Each must agree with pairmat's checked result."""
        y = (torch.view_as_real(ours.y) if self.case.is_complex else ours.y).flatten()
        for call in calls:
            difference = (self.case.factor * call().flatten() - y).norm() / y.norm()
            if not difference < 1e-3:
                raise RuntimeError(f"a peer differs by {difference} on {self.case.name}")
        return min(seconds(call) for call in calls)

    def keops(self, ours: Timed) -> float:
        return self.peer(self.keops_calls(), ours)

    def cdist(self, ours: Timed) -> float:
        """The Gaussian from torch.cdist, in blocks of rows."""
        p, q = self.points()

        def product() -> Any:
            blocks = (torch.cdist(rows, q).square_().neg_().exp_() for rows in p.split(4096))
            return torch.cat([block @ self.x for block in blocks])

        return self.peer([product], ours)

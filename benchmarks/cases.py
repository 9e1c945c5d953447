"""The work that both pairmat and KeOps are given."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pairmat
from numpy.typing import NDArray

R2, D = "SqDist(p,q)", "(p-q)"
R = f"({R2}*Rsqrt({R2}))"
SIDE = 8.0


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str
    parameters: dict[str, float]
    keops: list[str]  # Equivalent formulas, of which the fastest counts.
    expression: str = ""  # The built-in's formula as a user would type it.
    factor: float = 1  # pairmat's result over KeOps's.
    components: int = 1
    vectors: int = 1
    is_complex: bool = False

    def vector(self, points: int, real: str) -> NDArray[np.generic]:
        width = self.vectors * (2 if self.is_complex else 1)
        values = np.random.default_rng(2).normal(size=(points * self.components, width))
        x = values.astype(real)
        return x.view(np.result_type(real, np.complex64)) if self.is_complex else x


def checked_error(A: pairmat.Operator, x: Any, y: Any) -> float:
    """Against the CPU reference on sampled rows. Raises above the precision's bound."""
    validation = A.validate(x, y, max_points=48)
    if not validation:
        raise RuntimeError(f"{A} is wrong: {validation}")
    return validation.error


def gaussian(vectors: int = 1) -> Case:
    return Case(
        "gaussian" + (f" x{vectors}" if vectors > 1 else ""),
        "gaussian",
        {"lengthscale": math.sqrt(0.5)},
        [f"Exp(-{R2})*x"],
        "exp(-r2/(2*lengthscale^2))",
        vectors=vectors,
    )


def matern(vectors: int = 1) -> Case:
    return Case(
        "matern32" + (f" x{vectors}" if vectors > 1 else ""),
        "matern32",
        {"lengthscale": math.sqrt(3)},
        [f"(IntCst(1)+{r})*Exp(-{r})*x" for r in (R, f"Sqrt({R2})")],
        "(1+sqrt(3)*r/lengthscale)*exp(-sqrt(3)*r/lengthscale)",
        vectors=vectors,
    )


LAPLACE = Case("laplace", "laplace", {}, [f"Rsqrt({R2})*x"], "1/(4*pi*r)", 1 / (4 * math.pi))
HELMHOLTZ = Case(
    "helmholtz",
    "helmholtz",
    {"k": 1},
    [f"ComplexMult(ComplexExp1j({R}),x)*Rsqrt({R2})"],
    "exp(1i*k*r)/(4*pi*r)",
    1 / (4 * math.pi),
    is_complex=True,
)
STOKESLET = Case(
    "stokeslet",
    "stokeslet",
    {},
    [f"Rsqrt({R2})*(x+{D}*(({D}|x)*Square(Rsqrt({R2}))))"],
    factor=1 / (8 * math.pi),
    components=3,
)
LONG_FORMULA = Case(
    "long formula",
    "(1 + a*r + (a*r)^2/3)*exp(-a*r)*cos(b*r) + exp(-r2/2)/sqrt(1 + r2)",
    {"a": 1, "b": 1},
    [
        f"((IntCst(1)+{r}+{R2}*IntInv(3))*Exp(-{r})*Cos({r})"
        f"+Exp(-{R2}*IntInv(2))*Rsqrt(IntCst(1)+{R2}))*x"
        for r in (R, f"Sqrt({R2})")
    ],
)
TABLE = [LAPLACE, gaussian(), matern(), HELMHOLTZ, STOKESLET, gaussian(16), matern(16)]


def cube(count: int, real: str, dimension: int = 3, seed: int = 1) -> NDArray[np.floating]:
    """Uniform points. In many dimensions the cube shrinks, so that entries stay near 1/e."""
    side = SIDE if dimension == 3 else math.sqrt(6 / dimension)
    return (side * np.random.default_rng(seed).random((count, dimension))).astype(real)


def clusters(count: int, real: str) -> NDArray[np.floating]:
    """Forty clusters whose widths span a factor of 100, with a tenth of the points repeated."""
    random = np.random.default_rng(3)
    which = random.integers(40, size=count)
    widths = np.geomspace(0.01, 1, 40)[which, None]
    points = SIDE * random.random((40, 3))[which] + widths * random.normal(size=(count, 3))
    points[: count // 10] = points[random.integers(count // 10, count, size=count // 10)]
    return points.astype(real)

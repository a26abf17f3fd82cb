"""Boxes, and the whole space as the box without walls."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan import _arguments
from hannan._jit import larger, smaller, state
from hannan._vectors import Vector
from hannan.domains.domain import MAX_DIMENSION, Domain


class Box(Domain):
    """The points between `lower` and `upper`. Either may be one number for all coordinates.

    Examples:
        >>> Box(0, [1, 2]).project([3, -1])
        array([1., 0.])
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        low, high = _arguments.floats(lower, "lower"), _arguments.floats(upper, "upper")
        self.d = _arguments.count(max(low.size, high.size), "the length of lower and upper")
        self.lower = _arguments.vector(np.full(self.d, low) if low.ndim == 0 else low, self.d, "lower")
        self.upper = _arguments.vector(np.full(self.d, high) if high.ndim == 0 else high, self.d, "upper")
        self.widths = self.upper - self.lower
        if self.widths.min() < 0:
            raise ValueError(f"lower is above upper in coordinate {self.widths.argmin()}")
        self.center = self.lower + self.widths / 2
        self.diameter = float(np.hypot.reduce(self.widths))
        self.projector = BoxProjector(self.lower, self.upper)

    def __repr__(self) -> str:
        return f"Box({self.lower}, {self.upper})"

    def lowest(self, losses: Vector) -> Vector:
        return np.minimum(losses * self.lower, losses * self.upper).sum(axis=-1)

    def farthest(self, origin: Vector, weights: Vector) -> float:
        return float(weights @ np.maximum(origin - self.lower, self.upper - origin) ** 2)


class Reals(Domain):
    """All of ℝᵈ. Default step sizes behave as if the diameter were 1."""

    def __init__(self, d: int) -> None:
        self.d = _arguments.count(d, "d", most=MAX_DIMENSION)
        self.center = np.zeros(self.d)
        self.diameter = math.inf
        self.widths = np.full(self.d, math.inf)
        self.projector = BoxProjector(np.empty(0), np.empty(0))

    def __repr__(self) -> str:
        return f"Reals({self.d})"

    def lowest(self, losses: Vector) -> Vector:
        return np.where(losses.any(axis=-1), -math.inf, 0.0)

    def farthest(self, origin: Vector, weights: Vector) -> float:
        return math.inf


@state
class BoxProjector(NamedTuple):
    """The whole space has no walls: its two vectors are empty."""

    lower: Vector
    upper: Vector

    def project(self, y: Vector, steps: Vector | None) -> None:
        for i in range(len(self.lower)):
            y[i] = smaller(larger(y[i], self.lower[i]), self.upper[i])

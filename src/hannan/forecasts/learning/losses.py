"""The losses by which forecasts are judged, as functions of the error: the forecast less the outcome."""

from typing import NamedTuple

import numpy as np

from hannan._jit import larger, state
from hannan._vectors import Vector

LOSSES = ("square", "absolute", "percentage", "pinball")


@state
class Loss(NamedTuple):
    """The error's square, or else a V with these slopes. A relative error is a share of the outcome."""

    squared: bool
    relative: bool
    over: float
    under: float

    def value(self, error: float) -> float:
        return error * error if self.squared else larger(self.over * error, -self.under * error)

    def slope(self, error: float, noise: float) -> float:
        """The derivative. An error within the noise is rounding, and has none."""
        if abs(error) <= noise:
            return 0.0
        if self.squared:
            return 2.0 * error
        return self.over if error > 0.0 else -self.under


def named(name: str, quantile: float | None) -> Loss:
    over, under = (1.0, 1.0) if quantile is None else (1.0 - quantile, quantile)
    return Loss(name == "square", name == "percentage", over, under)


def errors(loss: Loss, forecasts: Vector, outcome: Vector) -> Vector:
    """For whole arrays, which broadcast."""
    return (forecasts - outcome) / np.abs(outcome) if loss.relative else forecasts - outcome


def values(loss: Loss, error: Vector) -> Vector:
    """For whole arrays."""
    return error * error if loss.squared else np.maximum(loss.over * error, -loss.under * error)

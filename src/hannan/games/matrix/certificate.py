"""The bounds that two mixed strategies prove."""

import math

from hannan._jit import exact_kernel
from hannan._vectors import Vector
from hannan.games.rounding import ROUNDING

FIGURES = ("value", "lower", "upper", "gap", "tolerance")


@exact_kernel
def conclude(row: Vector, by_row: Vector, by_column: Vector, offset: float, size: float, out: Vector) -> None:
    """Write the FIGURES, from each action's payoff less `offset`, and add the offset back to the payoffs."""
    lower, upper, value = math.inf, -math.inf, 0.0
    for j in range(len(by_column)):
        lower = lower if lower <= by_column[j] else by_column[j]
        value += 0.0 * by_column[j]  # Lets a NaN through.
        by_column[j] += offset
    for i in range(len(by_row)):
        upper = upper if upper >= by_row[i] else by_row[i]
        value += row[i] * by_row[i]
        by_row[i] += offset
    if not abs(value) < math.inf:
        lower, upper, value = -math.inf, math.inf, 0.0
    upper = upper if upper >= lower else lower
    value = lower if value < lower else upper if value > upper else value
    out[0], out[1], out[2] = value + offset, lower + offset, upper + offset
    out[3], out[4] = upper - lower, ROUNDING * size if size < math.inf else 0.0

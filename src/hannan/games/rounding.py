"""When a gap counts as exact to rounding."""

import math

from hannan._jit import exact_kernel, larger, smaller
from hannan._vectors import Vector

# A gap is exact to rounding within this share of the payoffs that matter.
ROUNDING = 1e-12
_RARITY = 1e4


@exact_kernel
def size_that_matters(size: float, replies: Vector, weights: Vector) -> float:
    """The payoff against which rounding is measured. All are distances from the offset.

    It is the largest in play, but no more than a multiple of the best responses' mean, or else their least.
    Otherwise a huge penalty that is met with a tiny probability would excuse any error.

    Args:
        size: The largest payoff where two played actions meet.
        replies: The payoffs of both players' best responses against some actions.
        weights: Those actions' probabilities.
    """
    mean, least = 0.0, math.inf
    for k in range(len(weights)):
        if weights[k] > 0.0 and replies[k] > 0.0:
            size, least = larger(size, replies[k]), smaller(least, replies[k])
            mean += replies[k] * weights[k]
    return smaller(size, larger(_RARITY * mean, least))

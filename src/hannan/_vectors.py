"""Compiled arithmetic on vectors, shared by every rule. Python may call these too."""

import math

import numpy as np
from numpy.typing import NDArray

from hannan._jit import kernel, larger, smaller

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]

_LOG2_E = 1 / math.log(2)
# Taylor coefficients of 2**f, lowest first: exact to rounding for |f| <= 1/2.
_EXP2_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(13))


@kernel
def fill(out: Vector, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@kernel
def assign(out: Vector, source: Vector, factor: float) -> None:
    """out = factor · source"""
    for i in range(len(out)):
        out[i] = factor * source[i]


@kernel
def rescale(out: Vector, factor: float) -> None:
    """out *= factor. `assign` would see that its vectors overlap, and not vectorise."""
    for i in range(len(out)):
        out[i] *= factor


@kernel
def accumulate(out: Vector, source: Vector, factor: float) -> None:
    """out += factor · source"""
    for i in range(len(out)):
        out[i] += factor * source[i]


@kernel
def blend(out: Vector, source: Vector, share: float) -> None:
    """out = (1 − share) · out + share · source"""
    for i in range(len(out)):
        out[i] = (1.0 - share) * out[i] + share * source[i]


@kernel
def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def total(values: Vector) -> float:
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@kernel
def smallest(values: Vector) -> float:
    result = math.inf
    for i in range(len(values)):
        result = smaller(result, values[i])
    return result


@kernel
def magnitude(values: Vector) -> float:
    """The largest absolute entry, or infinity if any entry is not finite."""
    result, finite = 0.0, True
    for i in range(len(values)):
        finite &= abs(values[i]) < math.inf
        result = larger(result, abs(values[i]))
    return result if finite else math.inf


@kernel
def ratio(numerator: float, denominator: float) -> float:
    """A quotient in which anything over 0 is 0. The learners need no epsilon besides."""
    return numerator / denominator if denominator != 0.0 else 0.0


@kernel
def exp(x: float) -> float:
    """e**x for x < 709, flushed to 0 below 1e-307. Unlike the C library's, it lets a loop vectorise."""
    power = larger(x * _LOG2_E, -1023.0)
    whole = np.rint(power)
    fraction = power - whole
    # Estrin's scheme: short loops wait on the length of this chain, not on its width.
    c, square = _EXP2_SERIES, fraction * fraction
    fourth = square * square
    low = (c[0] + c[1] * fraction) + (c[2] + c[3] * fraction) * square
    middle = (c[4] + c[5] * fraction) + (c[6] + c[7] * fraction) * square
    high = (c[8] + c[9] * fraction) + (c[10] + c[11] * fraction) * square + c[12] * fourth
    series = low + (middle + high * fourth) * fourth
    two_to_the_whole = np.int64((np.int64(whole) + 1023) << 52).view(np.float64)
    return series * two_to_the_whole if power > -1020.0 else 0.0

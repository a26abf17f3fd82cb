"""Compiled passes over a dense matrix."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hannan._jit import exact_kernel, kernel, larger, smaller
from hannan._vectors import Offsets, Vector

Array = NDArray[Any]

_CACHE_LINE = 64
_WORTH_ALIGNING = 4096
_TERMS_PER_SUM = 8192
_FEW = 16


def aligned(length: int, dtype: DTypeLike) -> Array:
    """An empty vector that starts on a cache line, so that wide loads do not straddle two."""
    if length < _WORTH_ALIGNING:
        return np.empty(length, dtype)
    block = np.empty(length + _CACHE_LINE, dtype)
    return block[-block.ctypes.data % _CACHE_LINE // block.itemsize :][:length]


def read_only(array: Array) -> Array:
    """A view that nothing can write through. Every caller's array takes this one type, and compiles once."""
    view = array.view(np.ndarray)
    view.setflags(write=False)
    return view


@kernel
def add_rows(out: Array, matrix: Array, first: int | np.int64, weights: Array, factor: float) -> None:
    """out += factor · weights · matrix[:, first : first + len(out)], in the precision of `out`.

    Rows of weight 0 are never read. The others go four at a time, which saves most loads and stores of `out`.
    """
    count, stop, real = len(weights), first + len(out), out.dtype.type
    picked = i0 = i1 = i2 = i3 = 0
    for i in range(count):
        if weights[i] != 0.0:
            i0, i1, i2, i3 = i, i0, i1, i2
            picked += 1
        if picked == 4 or (picked > 0 and i == count - 1):
            r0, r1, r2, r3 = (
                matrix[i0][first:stop],
                matrix[i1][first:stop],
                matrix[i2][first:stop],
                matrix[i3][first:stop],
            )
            w0 = real(factor * weights[i0])
            w1 = real(factor * weights[i1] if picked > 1 else 0.0)
            w2 = real(factor * weights[i2] if picked > 2 else 0.0)
            w3 = real(factor * weights[i3] if picked > 3 else 0.0)
            for j in range(len(out)):
                out[j] += w0 * real(r0[j]) + w1 * real(r1[j]) + w2 * real(r2[j]) + w3 * real(r3[j])
            picked = 0


@kernel
def survey(matrix: Array, sign: float, worst: Vector, sums: Vector) -> float:
    """Of sign·matrix: each row's least entry, then each column's greatest.

    `sums` gets the sums of the matrix's own rows and columns. Returns the largest absolute entry, or
    infinity if one is not finite.
    """
    m, n = matrix.shape
    greatest, column_sums = worst[m:], sums[m:]
    for j in range(n):
        greatest[j], column_sums[j] = -math.inf, 0.0
    for first in range(0, m, 4):
        rows = matrix[first : first + 4]
        for i in range(len(rows)):
            least, total = math.inf, 0.0
            for j in range(n):
                least, total = smaller(least, sign * rows[i, j]), total + rows[i, j]
            worst[first + i], sums[first + i] = least, total
        # Four rows at a time save most loads and stores. The last row stands in for any missing ones.
        last = len(rows) - 1
        r0, r1, r2, r3 = rows[0], rows[min(1, last)], rows[min(2, last)], rows[last]
        w1, w2, w3 = 1.0 * (last >= 1), 1.0 * (last >= 2), 1.0 * (last >= 3)
        for j in range(n):
            peak = larger(larger(sign * r0[j], sign * r1[j]), larger(sign * r2[j], sign * r3[j]))
            greatest[j] = larger(greatest[j], peak)
            column_sums[j] += r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j]
    size, finite = 0.0, True
    for k in range(m + n):
        size, finite = larger(size, abs(worst[k])), finite & (sums[k] == sums[k])
    return size if finite else math.inf


@kernel
def add_sizes(
    matrix: Array, offset: float, row: Vector, column: Vector, by_row: Vector, by_column: Vector
) -> None:
    """by_row = |A − offset|·column and by_column += row·|A − offset|"""
    for i in range(len(row)):
        line, weight, total = matrix[i], row[i], 0.0
        for j in range(len(column)):
            total += abs(line[j] - offset) * column[j]
        for j in range(len(column)):
            by_column[j] += abs(line[j] - offset) * weight
        by_row[i] = total


@exact_kernel
def _less(entry: float, offset: float) -> float:
    """A subtraction that the compiler may not move, even where it is free to reorder a sum."""
    return entry - offset


@kernel
def _weigh_run(entries: Array, weights: Vector, offset: float) -> tuple[float, float]:
    total = peak = 0.0
    for j in range(len(weights)):
        shifted = _less(entries[j], offset)
        total += shifted * weights[j]
        peak = larger(peak, abs(shifted) if weights[j] != 0.0 else 0.0)
    return total, peak


@exact_kernel
def weigh(
    matrix: Array,
    row: Vector,
    column: Vector,
    played: Offsets,
    offset: float,
    by_row: Vector,
    by_column: Vector,
) -> float:
    """by_row = (A − offset)·column and by_column = row·(A − offset), in float64.

    `played` lists the columns whose weight is not 0. Returns the largest |A − offset| in play.
    """
    size = 0.0
    for j in range(len(by_column)):
        by_column[j] = 0.0
    for i in range(len(row)):
        line = matrix[i]
        total = peak = 0.0
        if len(played) * _FEW < len(column):
            for j in played:
                total += (line[j] - offset) * column[j]
                peak = larger(peak, abs(line[j] - offset))
        else:  # One long sum would lose the twelfth digit.
            for first in range(0, len(column), _TERMS_PER_SUM):
                stop = first + _TERMS_PER_SUM
                partial, largest = _weigh_run(line[first:stop], column[first:stop], offset)
                total, peak = total + partial, larger(peak, largest)
        by_row[i] = total
        weight = row[i]
        if weight != 0.0:
            size = larger(size, peak)
            for j in range(len(line)):
                by_column[j] += weight * (line[j] - offset)
    return size

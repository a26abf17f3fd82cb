"""The simplex method for a sparse game, for as long as its tableau is sparse too.

Let the value be below 0; if it is above, the players swap places. Then the column player's strategy is a
multiple of the y ≥ 0 of least sum with −A·y ≥ 1. That program's tableau has no line for the value, which
would fill it at the first pivot. So a pivot changes only a few entries.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan._jit import larger, native, state
from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.game import Pair

# After this many changes for each entry of the tableau, learning would have been faster.
_PATIENCE = 7
_BATCH = 32
_PERTURBATION = 1e-7
_DUST = 1e-11
_NOISE = 1e-14

Places = NDArray[np.uint32]


def solve_sparsely(matrix: Any) -> Iterator[Pair | None]:
    """None after each batch of pivots, and at last the strategies, unless the tableau filled up."""
    rows, columns = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr)), matrix.indices.astype(np.int64)
    (m, n), entries = matrix.shape, matrix.data / -np.abs(matrix.data).max()
    swapped = entries.sum() < 0  # A guess at the value's sign. A wrong one soon ends the pivots.
    if swapped:
        m, n, rows, columns, entries = n, m, columns, rows, -entries
    tableau = SparseTableau.empty(m, n)
    native(tableau).enter(rows, columns, entries)
    budget, pivot = float(_PATIENCE * m * n), native(tableau).pivot
    while (unmended := np.count_nonzero(tableau.scores)) > 0:
        # Pivots grow dearer, and each row to mend takes about one more.
        share = budget * min(1.0, _BATCH / min(2 * unmended, 4 * n))
        changes = pivot(share)
        if changes > share:
            return
        budget -= changes + _BATCH * (m + n)
        yield None
    played = ((tableau.actions < m) != (np.arange(m + n) < m)) & (tableau.values > _DUST)
    weights = np.bincount(tableau.actions, played * tableau.values)
    yield (weights[m:], weights[:m]) if swapped else (weights[:m], weights[m:])


@state
class SparseTableau(NamedTuple):
    """Positions 0 to m − 1 are the rows, and the next n the columns. A pivot swaps two positions' actions.

    A row action in a column, or a column action in a row, is played, and its value is its weight.
    """

    entries: Matrix
    values: Vector
    actions: Offsets
    guide: Vector  # The columns' values, perturbed so that the ratio test meets no ties.
    norms: Vector  # Of the rows, squared.
    scores: Vector  # How badly each row needs mending.
    row_marks: Offsets  # A bit wherever the row may not be 0.
    column_marks: Offsets
    listed: Places  # Where the pivot's row is not 0, and where its column may not be.
    packed: Vector  # That row, in those places.

    @classmethod
    def empty(cls, m: int, n: int) -> "SparseTableau":
        """The tableau of y = 0, with no entries yet."""
        guide = 1 + _PERTURBATION * np.random.default_rng(0).random(n)
        marks = np.zeros((m, n // 64 + 1), np.int64), np.zeros((n, m // 64 + 1), np.int64)
        lines = np.repeat([-1.0, 1.0], [m, n]), np.arange(m + n), guide, np.ones(m), np.empty(m)
        return cls(np.zeros((m, n)), *lines, *marks, np.empty((2, m + n), np.uint32), np.empty(n))

    def enter(self, rows: Offsets, columns: Offsets, entries: Vector) -> None:
        for k in range(len(entries)):
            i, j = rows[k], columns[k]
            self.entries[i, j] = entries[k]
            self.norms[i] += entries[k] * entries[k]
            self.row_marks[i, j >> 6] |= 1 << (j & 63)
            self.column_marks[j, i >> 6] |= 1 << (i & 63)
        for i in range(len(self.scores)):
            self.score(i)

    def score(self, i: int) -> None:
        value = self.values[i]
        self.scores[i] = value * value / larger(self.norms[i], 1.0) if value < -_NOISE else 0.0

    def pivot(self, limit: float) -> float:
        """Make a batch of pivots, or stop once they have changed more entries than the limit.

        Returns how many they changed, or infinity if a row cannot be mended.
        """
        changes = 0.0
        for _ in range(_BATCH):
            row = self.worst_row()
            if self.scores[row] == 0.0 or changes > limit:
                break
            listed = self.listed[0][: self.pack(row)]
            chosen = self.ratio_test(listed)
            if chosen < 0:
                return math.inf
            changes += len(listed) * self.exchange(row, listed, chosen)
        return changes

    def worst_row(self) -> int:
        """Where the greatest score is. Unlike `argmax`, both passes vectorise."""
        scores, worst, row = self.scores, 0.0, len(self.scores) - 1
        for i in range(len(scores)):
            worst = larger(worst, scores[i])
        for i in range(len(scores)):
            row = min(row, i if scores[i] == worst else len(scores))
        return row

    def pack(self, row: int) -> int:
        """Move a row's entries out of the tableau. Returns how many there are."""
        line, marks, listed, length = self.entries[row], self.row_marks[row], self.listed[0], 0
        for k in range(self.list_marked(marks, listed)):
            j = listed[k]
            if abs(line[j]) > _NOISE:
                listed[length], self.packed[length] = j, line[j]
                length += 1
            else:
                marks[j >> 6] ^= 1 << (j & 63)
            line[j] = 0.0
        return length

    def ratio_test(self, listed: Places) -> int:
        """The packed entry whose guide reaches 0 first, or −1 if none does."""
        fastest, chosen = 0.0, -1
        for k in range(len(listed)):
            speed = self.packed[k] / (self.guide[listed[k]] + _NOISE)
            if speed > fastest:
                fastest, chosen = speed, k
        return chosen

    def exchange(self, row: int, listed: Places, chosen: int) -> int:
        """Pivot on the packed row's chosen entry. Returns how many rows changed."""
        m, column, line = len(self.scores), listed[chosen], self.packed
        costs, inverse = self.values[m:], 1.0 / line[chosen]
        cost, guide, step = costs[column], self.guide[column], inverse * self.values[row]
        costs[column], self.guide[column], line[chosen] = 0.0, 0.0, -1.0
        for k in range(len(listed)):
            line[k] *= -inverse
            costs[listed[k]] += cost * line[k]
            self.guide[listed[k]] = abs(self.guide[listed[k]] + guide * line[k])
        # The row now says only that the entering action equals itself, and is rewritten like the others.
        self.entries[row, column], self.values[row], self.norms[row] = 1.0, 0.0, 2.0
        changed, marks = 0, self.column_marks[column]
        for place in range(self.list_marked(marks, self.listed[1])):
            i = self.listed[1, place]
            target, weight = self.entries[i], self.entries[i, column]
            target[column], growth = 0.0, -weight * weight
            if abs(weight) <= _NOISE:
                marks[i >> 6] ^= 1 << (i & 63)
                continue
            for k in range(len(listed)):
                old, change = target[listed[k]], weight * line[k]
                target[listed[k]] = old + change
                growth += change * (2 * old + change)
            self.norms[i] += growth
            self.values[i] -= weight * step
            self.score(i)
            self.unite(self.row_marks[i], self.row_marks[row])
            changed += 1
        for k in range(len(listed)):
            self.unite(self.column_marks[listed[k]], marks)
        self.actions[row], self.actions[m + column] = self.actions[m + column], self.actions[row]
        return changed

    def list_marked(self, marks: Offsets, out: Places) -> int:
        count = 0
        for word in range(len(marks)):
            bits, place = np.uint64(marks[word]), 64 * word
            while bits:
                out[count] = place
                count += 1 if bits & np.uint64(1) else 0
                bits, place = bits >> np.uint64(1), place + 1
        return count

    def unite(self, marks: Offsets, others: Offsets) -> None:
        for word in range(len(marks)):
            marks[word] |= others[word]

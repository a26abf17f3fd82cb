"""Some of a game's rows and columns, solved by pivoting."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from hannan import _parallel
from hannan._jit import native
from hannan._vectors import Mask, Matrix, Offsets, Vector
from hannan.games.game import COLUMN, ROW, Pair
from hannan.games.matrix import tableau
from hannan.games.matrix.products import add_rows, add_sizes, read_only, survey
from hannan.games.matrix.screen import Beliefs, Kept

_ENTRIES_PER_TASK = 2**20
# Besides the fold, a pivot makes this many passes' worth of work along the tableau's two edges.
_OPERATIONS_PER_ACTION = 150
# A row whose best pivot is below this share of its largest entry depends on the rows already in play.
_INDEPENDENT = 1e-5
# Only actions of this much merit are put into play at the start.
_LIKELY = 0.05
# The guide is an estimate or a smaller subgame's solution, perturbed by these shares of its usual size.
_DOUBT, _SLIGHT_DOUBT = 0.005, 1e-5
_SAME = 1e-10

Block = Callable[[Any, Any], Matrix]  # The payoffs for two indices into a subgame's rows and columns.


def pivot_cost(rows: int, columns: int) -> float:
    """In the unit of `Estimate.operations`."""
    return 0.6 * rows * columns + _OPERATIONS_PER_ACTION * (rows + columns)


class Subgame:
    """The tableau of a block of payoffs. Its slow methods yield the operations of each batch of pivots.

    It holds each action's probability divided by the action's scale, and its shortfall times that scale.

    Attributes:
        unit: The payoff that counts as 1 in the tableau, or 0 if the block has a saddle point.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape, self.unit = shape, 0.0
        self._tableau = work = tableau.allocate(*shape)
        self._split = len(work.base)
        self._scales = np.ones(len(work.actions))

    def begin(self, payoffs: Matrix, beliefs: Beliefs | None) -> Iterator[float]:
        """Start from what is believed, or else from the safest pure strategies."""
        work = self._tableau
        payoffs = read_only(payoffs)
        worst, sums = np.empty((2, sum(self.shape)))
        survey(payoffs, 1.0, worst, sums)
        least, greatest = np.split(worst, self.shape[:1])
        pure, self.unit = (int(least.argmax()), int(greatest.argmin())), float(greatest.min() - least.max())
        if self.unit == 0 or beliefs is None:
            native(work).begin(payoffs, *pure, self.unit or np.inf)
            return iter(())
        row, column = (side.weight * side.scale for side in beliefs)
        pure, sizes = (int(row.argmax()), int(column.argmax())), np.empty(len(row))
        add_sizes(payoffs, payoffs[pure], row, column, sizes, sums[len(row) :])
        self.unit = 4 * float((row * sizes).sum()) or self.unit
        native(work).begin(payoffs, *pure, self.unit)
        self._scales = self._by_action([side.scale for side in beliefs], 1.0)
        stretch = self._scales[work.actions] ** np.where(self._played(), -1, 1)
        for vectors in (work.kept, work.values, work.factors[:2, : len(stretch)]):
            vectors *= stretch
        return self._bring_in(beliefs)

    def _bring_in(self, beliefs: Beliefs) -> Iterator[float]:
        """Put as many likely actions into play as are independent, and let the beliefs guide from there."""
        work, split = self._tableau, self._split
        appeal = self._by_action([side.weight * (side.merit > _LIKELY) for side in beliefs]) * ~self._played()
        queue = np.argsort(-appeal[:split], kind="stable")[: np.count_nonzero(appeal[:split])]
        columns = np.sqrt(appeal)
        while len(queue := queue[native(work).bring_in(queue, columns, _INDEPENDENT) :]):
            yield self._fold()
        weights = self._by_action([side.weight for side in beliefs])[work.actions]
        slacks = self._by_action([side.shortfall / self.unit for side in beliefs])[work.actions]
        self._guide_by(np.where(self._played(), weights, slacks), _DOUBT)

    def _guide_by(self, values: Vector, share: float) -> None:
        work, played = self._tableau, self._played()
        work.guide[:] = np.abs(values)
        for kind in (played, ~played):
            sizes = work.guide[kind]
            doubt = share * sizes.sum() / max(1, np.count_nonzero(sizes)) + 1e-9
            work.guide[kind] = sizes + doubt * work.jitter[kind]

    def agrees(self, shortfalls: Pair) -> bool:
        """Whether these are the shortfalls of its own solution, so that its payoffs seem unchanged."""
        work = self._tableau
        given = (self._by_action(shortfalls) * self._scales)[work.actions] / self.unit
        return bool(np.abs(given - np.where(self._played(), 0.0, work.values)).max() < _SAME)

    def extend(self, smaller: "Subgame", places: Kept, block: Block, beliefs: Beliefs) -> None:
        """Start where a smaller, settled subgame stopped, whose actions have these places among ours."""
        work, old, self.unit = self._tableau, smaller._tableau, smaller.unit
        (m, n), split = smaller.shape, self._split
        source, target = (np.r_[:m, start : start + n] for start in (smaller._split, split))
        renamed = np.zeros(len(old.actions), np.int64)
        renamed[source] = np.concatenate([places[ROW], split + places[COLUMN]])
        work.actions[:] = np.arange(len(work.actions))
        work.actions[target] = renamed[old.actions[source]]
        work.base[:m, :n], work.base[:m, n:], work.base[m:] = old.base[:m, :n], 0.0, 0.0
        work.kept[:], work.norms[:], work.values[:], work.counts[:] = 1.0, 1.0, 0.0, 0
        work.norms[target], work.values[target] = old.norms[source], old.values[source]
        self._scales = self._by_action([side.scale for side in beliefs], 1.0)
        self._scales[renamed[source]] = smaller._scales[source]
        self._add_actions(COLUMN, places[COLUMN], m, block)
        self._add_actions(ROW, places[ROW], self.shape[COLUMN], block)
        self._guide_by(work.values, _SLIGHT_DOUBT)

    def _add_actions(self, side: int, present: Offsets, others: int, block: Block) -> None:
        """Give one side's other actions their lines, across this many positions of the opposite side.

        A new action's shortfall is a played one's, plus the difference of their payoffs times the opponent's
        probabilities; and the tableau has a line for each of those probabilities.
        """
        work, (own_start, other_start) = self._tableau, (0, self._split)[:: -1 if side == COLUMN else 1]
        new = np.delete(np.arange(self.shape[side]), present)
        if len(new) == 0:
            return
        along, across = own_start + np.arange(len(present)), other_start + np.arange(others)
        fresh, played = slice(own_start + len(present), own_start + self.shape[side]), self._played()
        pivotal = np.where(played[across], work.values[across], -np.inf).argmax()
        reference, scales = work.actions[across[pivotal]], self._scales[own_start + new]
        lines, sign = (work.base.T, -1.0) if side == COLUMN else (work.base, 1.0)
        read = np.union1d(new, reference - own_start)
        table = block(slice(None), read).T if side == COLUMN else block(read, slice(None))
        differences = table[read == reference - own_start] - table[read != reference - own_start]
        differences *= (sign * scales / self.unit)[:, None]

        def weights(positions: Offsets, wanted: Mask) -> Matrix:
            actions = np.where(wanted, work.actions[positions], other_start)
            return differences[:, actions - other_start] * (self._scales[actions] * wanted)

        through, direct = weights(along, played[along]), weights(across, ~played[across])
        direct[:, pivotal] = scales / self._scales[reference]
        lines[len(present) : self.shape[side], :others] = (
            sign * direct + through @ lines[: len(present), :others]
        )
        work.values[fresh] = (through * work.values[along]).sum(axis=1)
        work.actions[fresh] = own_start + new
        work.norms[fresh] = 1.0 + (lines[len(present) : self.shape[side]] ** 2).sum(axis=1)

    def pivot(self, noise: float) -> Iterator[float]:
        improve = native(self._tableau).improve
        while not improve(noise):
            yield self._fold()

    def settle(self) -> None:
        """Apply the last pivots."""
        self._fold()

    def strategies(self, floor: float) -> Pair:
        row, column = np.empty(self.shape[ROW]), np.empty(self.shape[COLUMN])
        native(self._tableau).extract(row, column, floor)
        row *= self._scales[: len(row)]
        column *= self._scales[self._split :][: len(column)]
        return row / row.sum(), column / column.sum()

    def refine(self, strategies: Pair, payoffs: Pair) -> None:
        """Remove the values' rounding errors, given any two strategies and their true payoffs."""
        work, split = self._tableau, self._split
        self.settle()
        value = (strategies[ROW] * payoffs[ROW]).sum()
        slacks = self._by_action((value - payoffs[ROW], payoffs[COLUMN] - value)) / (self.unit or 1.0)
        slacks = (slacks * self._scales)[work.actions]
        probabilities = (self._by_action(strategies) / self._scales)[work.actions]
        played = self._played()
        # Of each action's probability and slack, the basis takes one to be 0. What it really is, is an error.
        errors = np.where(played, slacks, probabilities)
        work.values[:] = np.where(played, probabilities, slacks)
        work.values[:split] -= np.einsum("ij,j->i", work.base, errors[split:])
        add_rows(work.values[split:], work.base, 0, errors[:split], 1.0)
        work.guide[:] = np.maximum(work.values, 0.0) + tableau.NOISE * work.jitter

    def _played(self) -> Mask:
        """For each position, whether its value is a probability."""
        actions = self._tableau.actions
        return (actions < self._split) != (np.arange(len(actions)) < self._split)

    def _by_action(self, pair: Sequence[Vector], padding: float = 0.0) -> Vector:
        """Two players' vectors as one, padded as the tableau is."""
        joined = np.full(len(self._tableau.actions), padding)
        joined[: self.shape[ROW]] = pair[ROW]
        joined[self._split : self._split + self.shape[COLUMN]] = pair[COLUMN]
        return joined

    def _fold(self) -> float:
        work = native(self._tableau)
        rows = tableau.padded(1 + _ENTRIES_PER_TASK // work.base.shape[1])
        _parallel.run(lambda run: work.fold(run.start, run.stop), _parallel.blocks(self._split, rows))
        work.folded()
        return len(work.factors) * pivot_cost(*self.shape)

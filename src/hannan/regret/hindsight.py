"""What the best points of a domain would have lost on stretches of a run.

Each round's losses are measured from a level that no choice affects, so that an offset costs no precision.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from hannan import _arguments
from hannan._jit import kernel, larger, smaller
from hannan._vectors import Matrix, Offsets, Vector, fill, magnitude, smallest
from hannan.domains import Ball, Box, Domain, Simplex
from hannan.regret.inputs import require_domain, require_points
from hannan.regret.totals import to_comparators, to_experts

MAX_OPERATIONS = 10**12
# Python regains control this often, which is what lets Ctrl-C through.
_OPERATIONS_PER_CHUNK = 2**27


class Hindsight(ABC):
    """A domain's linear problems. `steps` are losses as `relative` returns them."""

    @abstractmethod
    def static(self, points: Matrix, losses: Matrix, span: slice) -> float:
        """The regret on a span of rounds. This and `curve` check the entries of their tables themselves."""

    @abstractmethod
    def curve(self, points: Matrix, losses: Matrix) -> Vector: ...

    @abstractmethod
    def relative(self, losses: Matrix) -> Matrix: ...

    @abstractmethod
    def paid(self, points: Matrix, losses: Matrix, steps: Matrix) -> Vector:
        """Each round's loss, from the same level. It checks the entries of the points."""

    @abstractmethod
    def lowest(self, sums: Matrix) -> Vector:
        """The best point's loss for each row of summed steps."""

    def lowest_by_window(self, sums: Matrix, length: int) -> Vector:
        """The best point's loss on each interval of this length, from the `running` sums of the steps."""
        return self.lowest(sums[length:] - sums[:-length])

    @abstractmethod
    def best_points(self, sums: Matrix) -> Matrix: ...

    @abstractmethod
    def worst(self, paid: Vector, steps: Matrix) -> tuple[Vector, Offsets]:
        """For each round, the largest regret over an interval that ends with it, and where that starts."""

    @abstractmethod
    def least(self, steps: Matrix, segments: int) -> Vector:
        """For each t from 0, the least loss on t rounds of a sequence with at most so many segments."""


def hindsight(losses: Matrix, domain: Domain | None) -> Hindsight:
    require_domain(losses, domain)
    if isinstance(domain, Simplex | None):
        return Experts()
    if isinstance(domain, Ball):
        return Symmetric(domain.center, np.full(domain.d, domain.radius), euclidean=True)
    if isinstance(domain, Box):
        return Symmetric(domain.center, domain.widths / 2, euclidean=False)
    raise ValueError(f"the best point of {domain!r} for a loss cannot be found; give the comparators instead")


def running(values: Vector) -> Vector:
    """The sums of the first 0, 1, 2, ... rows."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    _add_up(values.reshape(len(values), -1), sums.reshape(len(sums), -1))
    return sums


@kernel
def _add_up(table: Matrix, sums: Matrix) -> None:
    """NumPy's `cumsum` would go down one column after another."""
    for t in range(len(table)):
        for i in range(table.shape[1]):
            sums[t + 1, i] = sums[t, i] + table[t, i]


class Experts(Hindsight):
    """The simplex. Its best points are vertices, so one pass over the rounds can follow them all."""

    def static(self, points: Matrix, losses: Matrix, span: slice) -> float:
        return float(to_experts(points, losses, span=span).curve[-1])

    def curve(self, points: Matrix, losses: Matrix) -> Vector:
        return to_experts(points, losses).curve

    def relative(self, losses: Matrix) -> Matrix:
        steps = np.empty_like(losses)
        _subtract_lowest(losses, steps)
        return steps

    def paid(self, points: Matrix, losses: Matrix, steps: Matrix) -> Vector:
        require_points(points)
        return np.einsum("ti,ti->t", points, steps)

    def lowest(self, sums: Matrix) -> Vector:
        lowest = np.empty(len(sums))
        _row_minima(sums, lowest)
        return lowest

    def lowest_by_window(self, sums: Matrix, length: int) -> Vector:
        lowest = np.empty(len(sums) - length)
        _least_differences(sums[length:], sums, lowest)
        return lowest

    def best_points(self, sums: Matrix) -> Matrix:
        points = np.zeros_like(sums)
        points[np.arange(len(sums)), sums.argmin(axis=1)] = 1.0
        return points

    def worst(self, paid: Vector, steps: Matrix) -> tuple[Vector, Offsets]:
        d, worst, starts = steps.shape[1], np.empty(len(paid)), np.empty(len(paid), np.int64)
        _worst_for_experts(paid, steps, np.zeros(d), np.zeros(d, np.int64), worst, starts)
        return worst, starts

    def least(self, steps: Matrix, segments: int) -> Vector:
        _require_feasible(steps.size * segments, "rounds × segments × experts")
        table, least = np.zeros((steps.shape[1], segments)), np.zeros(len(steps) + 1)
        before, after = np.zeros(segments + 1), np.zeros(segments)
        before[0] = np.inf
        chunk = max(1, _OPERATIONS_PER_CHUNK // table.size)
        for first in range(0, len(steps), chunk):
            _extend_sequences(steps[first : first + chunk], table, before, after, least[first + 1 :])
        return least


@kernel
def _subtract_lowest(losses: Matrix, out: Matrix) -> None:
    for t in range(len(losses)):
        lowest = smallest(losses[t])
        for i in range(losses.shape[1]):
            out[t, i] = losses[t, i] - lowest


@kernel
def _row_minima(table: Matrix, out: Vector) -> None:
    for t in range(len(table)):
        out[t] = smallest(table[t])


@kernel
def _least_differences(later: Matrix, earlier: Matrix, out: Vector) -> None:
    for t in range(len(out)):
        least = np.inf
        for i in range(later.shape[1]):
            least = smaller(least, later[t, i] - earlier[t, i])
        out[t] = least


@kernel
def _worst_for_experts(
    paid: Vector, steps: Matrix, regret: Vector, since: Offsets, worst: Vector, starts: Offsets
) -> None:
    """`regret` is each expert's worst on an interval that ends now, and `since` is where that starts."""
    for t in range(len(steps)):
        top, start = -np.inf, 0
        for i in range(len(regret)):
            since[i] = since[i] if regret[i] > 0.0 else t
            regret[i] = larger(regret[i], 0.0) + (paid[t] - steps[t, i])
            top = larger(top, regret[i])
        for i in range(len(regret)):
            start = max(start, since[i] if regret[i] == top else 0)
        worst[t], starts[t] = top, start


@kernel
def _extend_sequences(steps: Matrix, table: Matrix, before: Vector, after: Vector, least: Vector) -> None:
    """table[i, k] is the least loss with k switches that ends at expert i; before[k + 1] is the best i's."""
    for t in range(len(steps)):
        fill(after, np.inf)
        for i in range(len(table)):
            loss = steps[t, i]
            for k in range(len(after)):
                table[i, k] = loss + smaller(table[i, k], before[k])
                after[k] = smaller(after[k], table[i, k])
        for k in range(len(after)):
            before[k + 1] = after[k]
        least[t] = after[len(after) - 1]


class Symmetric(Hindsight):
    """A ball or a box: the unit ball of a norm, stretched and moved. Every interval has to be tried."""

    def __init__(self, center: Vector, radii: Vector, *, euclidean: bool) -> None:
        self.center, self.radii, self.euclidean = center, radii, euclidean

    def static(self, points: Matrix, losses: Matrix, span: slice) -> float:
        paid = to_comparators(points, losses, self.center[None])[span].sum()
        return float(paid - self.lowest(self.relative(np.einsum("ti->i", losses[span])[None]))[0])

    def curve(self, points: Matrix, losses: Matrix) -> Vector:
        paid = to_comparators(points, losses, self.center[None])
        return paid.cumsum() - self.lowest(running(self.relative(losses))[1:])

    def relative(self, losses: Matrix) -> Matrix:
        steps = losses * self.radii
        _arguments.require_scale(magnitude(steps.ravel()), "the losses over the domain")
        return steps

    def paid(self, points: Matrix, losses: Matrix, steps: Matrix) -> Vector:
        return to_comparators(points, losses, self.center[None])

    def lowest(self, sums: Matrix) -> Vector:
        return (
            -np.sqrt(np.einsum("ti,ti->t", sums, sums)) if self.euclidean else -np.einsum("ti->t", abs(sums))
        )

    def best_points(self, sums: Matrix) -> Matrix:
        lengths = -self.lowest(sums)[:, None] if self.euclidean else np.abs(sums)
        return self.center - self.radii * np.divide(sums, lengths, out=0 * sums, where=lengths > 0)

    def worst(self, paid: Vector, steps: Matrix) -> tuple[Vector, Offsets]:
        worst, starts, spent = np.empty(len(paid)), np.empty(len(paid), np.int64), running(paid)
        for stop, gains in self._gains(steps, 1):
            gains -= spent[:stop]
            starts[stop - 1] = start = gains.argmax()
            worst[stop - 1] = gains[start] + spent[stop]
        return worst, starts

    def least(self, steps: Matrix, segments: int) -> Vector:
        table = np.zeros((segments, len(steps) + 1))
        for _, gains in self._gains(steps, segments):
            _append_segment(table, gains)
        return table[-1]

    def _gains(self, steps: Matrix, segments: int) -> Iterator[tuple[int, Vector]]:
        """For each stop, how far the best point lies below the centre from every start."""
        _require_feasible(
            len(steps) ** 2 * (steps.shape[1] + segments) // 2,
            "on a ball or a box, rounds² × (d + segments)/2",
        )
        sums, gains = np.ascontiguousarray(running(steps).T), np.empty(len(steps))
        for stop in range(1, len(steps) + 1):
            _distances(sums, self.euclidean, gains[:stop])
            yield stop, gains[:stop]


@kernel
def _distances(sums: Matrix, euclidean: bool, out: Vector) -> None:
    """The distance from each of the first len(out) columns to the next one."""
    fill(out, 0.0)
    for i in range(len(sums)):
        end = sums[i, len(out)]
        for start in range(len(out)):
            step = end - sums[i, start]
            out[start] += step * step if euclidean else abs(step)
    if euclidean:
        for start in range(len(out)):
            out[start] = np.sqrt(out[start])


@kernel
def _append_segment(table: Matrix, gains: Vector) -> None:
    """table[k, t] is the least loss on t rounds with k switches. Fill in the column t = len(gains)."""
    table[0, len(gains)] = -gains[0]
    for k in range(1, len(table)):
        least = np.inf
        for start in range(len(gains)):
            least = smaller(least, table[k - 1, start] - gains[start])
        table[k, len(gains)] = least


def _require_feasible(operations: int, formula: str) -> None:
    if operations > MAX_OPERATIONS:
        raise ValueError(f"{formula} is {operations:.3g}, past the limit of {MAX_OPERATIONS:.0e}")

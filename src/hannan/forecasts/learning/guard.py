"""Keep a typo, or an expert that has broken down, from spoiling what the default learns.

The learner takes its scale from the largest loss that it has seen, so one wild error would stall it for good.
"""

from typing import NamedTuple

from hannan._jit import larger, smaller, state
from hannan._vectors import Mask, Matrix, Vector, fill, ratio
from hannan.forecasts.learning.mixers import SUM_ROUNDING

_DISCOUNT = 0.99
# An error counts in full up to twice the reach, or ten times its row's typical one, but never 30 reaches.
_USUAL, _SHARED, _MOST = 2.0, 10.0, 30.0
_WILD = 4.0
MOST_UNITS = 1e100  # The reach stays within this factor of the unit.


@state
class Guard(NamedTuple):
    """Each array has a row or an entry a slot."""

    benched: Matrix  # 1 for an expert whose last error was wild, else 0.
    unit: Vector  # The first error, by which all are divided so that no product overflows.
    reach: Vector  # The largest recent error, as it was counted.

    def hear(self, slot: int, awake: Mask, heard: Mask) -> None:
        """Write who is awake to the learner: not the benched, unless nobody else is."""
        benched, anyone = self.benched[slot], False
        for i in range(len(awake)):
            anyone |= awake[i] & (benched[i] == 0.0)
        for i in range(len(awake)):
            heard[i] = awake[i] & ((benched[i] == 0.0) | (not anyone))

    def tame(self, slot: int, errors: Vector, awake: Mask, heard: Mask, noise: float, out: Vector) -> float:
        """Write the errors of the heard in units, shrunk together if one is wild. Returns their noise."""
        largest, count, reciprocals = 0.0, 0.0, 0.0
        for i in range(len(errors)):
            size = abs(errors[i]) if heard[i] else 0.0
            largest = larger(largest, size)
            count += 1.0 if size > noise else 0.0
            reciprocals += 1.0 / size if size > noise + 1e-300 else 0.0
        typical, factor = ratio(count, reciprocals), 0.0  # The harmonic mean, which no large error moves.
        if typical > 0.0:
            reach = self.reach[slot]
            counted = smaller(largest, larger(_SHARED * typical, _USUAL * reach))
            if reach > 0.0:
                counted = smaller(counted, smaller(_MOST * reach, MOST_UNITS * self.unit[slot]))
            else:
                self.unit[slot] = counted
            self.reach[slot] = larger(larger(_DISCOUNT * reach, counted), self.unit[slot] / MOST_UNITS)
            factor = counted / self.unit[slot] / largest
        benched, limit = self.benched[slot], larger(_WILD * larger(self.reach[slot], typical), noise)
        for i in range(len(errors)):
            out[i] = factor * errors[i] if heard[i] else 0.0
            wild = 1.0 if abs(errors[i]) > limit else 0.0
            benched[i] = wild if awake[i] else benched[i]
        return factor * (noise + SUM_ROUNDING * largest)

    def restart(self, slot: int) -> None:
        fill(self.benched[slot], 0.0)
        self.unit[slot] = self.reach[slot] = 0.0

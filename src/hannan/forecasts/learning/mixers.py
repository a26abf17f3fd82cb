"""The interface between the engine and a learner, and the mixer that runs any learner on the simplex."""

from typing import NamedTuple, Protocol

import numpy as np

from hannan._jit import state
from hannan._vectors import Mask, Matrix, Vector, dot, magnitude
from hannan.forecasts.learning.losses import Loss
from hannan.learners.rule import Copies

SUM_ROUNDING = 2.0**-47  # Of a weighted sum, as a share of its largest term.


class Mixer(Protocol):
    """A bank of learners. Its two matrices have a row a slot and a column an expert."""

    @property
    def awake(self) -> Mask:
        """The engine writes here which experts have a forecast, before `weigh`."""

    @property
    def weights(self) -> Matrix:
        """Where `weigh` puts its result."""

    def weigh(self, slot: int) -> None:
        """Weigh the experts that are awake, and learn nothing."""

    def learn(self, slot: int, loss: Loss, errors: Vector, noise: float) -> None:
        """Learn from the row last weighed. A sleeper's error is 0, and differences within `noise` are too."""

    def restart(self, slot: int) -> None: ...


@state
class LinearMixer(NamedTuple):
    """Feeds a learner the gradient of the loss at its own weights, so that it competes with every mix."""

    copies: Copies
    awake: Mask  # This and the weights are views of the learner's own.
    weights: Matrix
    prior: Vector
    gradient: Vector

    def weigh(self, slot: int) -> None:
        self.copies.predict(slot)

    def learn(self, slot: int, loss: Loss, errors: Vector, noise: float) -> None:
        noise += SUM_ROUNDING * magnitude(errors)
        combined = dot(self.weights[slot], errors)
        slope = loss.slope(combined, noise)
        for i in range(len(errors)):
            difference = errors[i] - combined
            self.gradient[i] = slope * difference if abs(difference) > noise else 0.0
        self.copies.update(slot, self.gradient)

    def restart(self, slot: int) -> None:
        self.copies.reset(slot, self.prior)


def linear(copies: Copies, prior: Vector) -> LinearMixer:
    awake, weights = copies.rule.awake.reshape(-1, len(prior)), copies.played.reshape(-1, len(prior))
    return LinearMixer(copies, awake, weights, prior, np.zeros(len(prior)))

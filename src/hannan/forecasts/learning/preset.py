"""The default: a preset of `StronglyAdaptive` over the experts and one more, who goes by their records.

Saved states hold what this learnt, so a change to any constant here needs a new version of their format.
"""

from typing import NamedTuple

import numpy as np

from hannan._jit import kernel, part, state
from hannan._vectors import Mask, Matrix, Vector, assign, dot, fill, total
from hannan.adaptive.awake import restrict
from hannan.adaptive.experts import AdaNormalHedge
from hannan.adaptive.meta import MetaState
from hannan.adaptive.schedule import Schedule
from hannan.adaptive.strongly_adaptive import StronglyAdaptive
from hannan.forecasts.learning.guard import Guard
from hannan.forecasts.learning.losses import Loss
from hannan.forecasts.learning.rows import Positions
from hannan.learners.rule import Copies

PRESET = StronglyAdaptive(
    base=AdaNormalHedge(eager=True),
    aggregator=AdaNormalHedge(eager=True),
    schedule=Schedule(
        "dyadic", stretch=2, anchor=1, anchor_power=0.5, span_power=0.5, age_power=0, warm_start=0.9
    ),
)
RECORD_PRIOR = 5.0  # Where each of the other experts has 1.

_RECORD_DISCOUNT = 0.98
# Every record is padded with this share of the combination's own, so that a short one counts less.
_RECORD_DOUBT = 0.1


@state
class TrackRecord(NamedTuple):
    """Weighs each expert by the combination's recent loss over its own, on the same rows, to the power 4.

    It ranks many experts from a few rows, which gradients cannot.
    """

    own: Matrix  # Each array has a row or an entry a slot.
    combined: Matrix
    overall: Vector  # The combination's loss on all rows.
    weights: Matrix

    def weigh(self, slot: int, awake: Mask) -> None:
        own, combined, weights = self.own[slot], self.combined[slot], self.weights[slot]
        doubt = _RECORD_DOUBT * self.overall[slot] + 1e-60
        for i in range(len(awake)):
            merit = (combined[i] + doubt) / (own[i] + doubt)
            weights[i] = (merit * merit) * (merit * merit)
        restrict(weights, weights, awake)

    def learn(self, slot: int, loss: Loss, errors: Vector, ours: float, awake: Mask, factor: float) -> None:
        own, combined, paid = self.own[slot], self.combined[slot], loss.value(factor * ours)
        for i in range(len(awake)):
            own[i] = _RECORD_DISCOUNT * own[i] + loss.value(factor * errors[i])
            combined[i] = _RECORD_DISCOUNT * combined[i] + (paid if awake[i] else 0.0)
        self.overall[slot] = _RECORD_DISCOUNT * self.overall[slot] + paid

    def restart(self, slot: int) -> None:
        fill(self.own[slot], 0.0)
        fill(self.combined[slot], 0.0)
        self.overall[slot] = 0.0


@state
class ForecastFeedback(NamedTuple):
    """Gives each copy the gradient at its own point, and judges it by the gradient at the combined one."""

    loss: Loss
    errors: Vector
    gradient: Vector
    combined: float
    noise: float

    def at(self, place: int, point: Vector) -> float:
        error = dot(point, self.errors)
        assign(self.gradient, self.errors, self.loss.slope(error, self.noise))
        difference = error - self.combined
        return (
            self.loss.slope(self.combined, self.noise) * difference if abs(difference) > self.noise else 0.0
        )


@state
class PresetMixer(NamedTuple):
    """The learner's columns are the track record, the experts, and a newcomer who is always asleep."""

    copies: Copies
    record: TrackRecord
    guard: Guard
    awake: Mask
    weights: Matrix
    prior: Vector
    errors: Vector
    gradient: Vector

    def weigh(self, slot: int) -> None:
        heard = part(self.copies.rule.awake, self.copies.start, slot)[1:-1]
        self.guard.hear(slot, self.awake[slot], heard)
        self.record.weigh(slot, heard)
        self.copies.predict(slot)
        played = part(self.copies.played, self.copies.start, slot)
        weights, by_record = self.weights[slot], self.record.weights[slot]
        for i in range(len(weights)):
            weights[i] = played[i + 1] + played[0] * by_record[i]
        mass = total(weights)
        for i in range(len(weights)):  # Without this division, two equal weights need not be a half each.
            weights[i] /= mass

    def learn(self, slot: int, loss: Loss, errors: Vector, noise: float) -> None:
        heard = part(self.copies.rule.awake, self.copies.start, slot)[1:-1]
        tamed, guard = self.errors[1:-1], self.guard
        noise = guard.tame(slot, errors, self.awake[slot], heard, noise, tamed)
        if guard.reach[slot] > 0.0:
            ours = dot(self.weights[slot], tamed)
            ours = ours if abs(ours) > noise else 0.0
            self.record.learn(slot, loss, tamed, ours, heard, guard.unit[slot] / guard.reach[slot])
        self.errors[0] = dot(self.record.weights[slot], tamed)
        played = part(self.copies.played, self.copies.start, slot)
        feedback = ForecastFeedback(loss, self.errors, self.gradient, dot(played, self.errors), noise)
        self.copies.rule.learn(slot, played, feedback)

    def restart(self, slot: int) -> None:
        self.copies.rule.reset(slot, self.prior)
        self.record.restart(slot)
        self.guard.restart(slot)


def prior_for(experts: int) -> Vector:
    return np.append(RECORD_PRIOR, np.ones(experts + 1))


def mixer(copies: Copies, prior: Vector) -> PresetMixer:
    awake = copies.rule.awake.reshape(-1, len(prior))
    awake[:, -1] = False
    shape = (len(awake), len(prior) - 2)
    own, combined, by_record, benched, weights = np.zeros((5, *shape))
    overall, unit, reach = np.zeros((3, len(awake)))
    record, guard = TrackRecord(own, combined, overall, by_record), Guard(benched, unit, reach)
    return PresetMixer(
        copies, record, guard, np.ones(shape, bool), weights, prior, *np.zeros((2, len(prior)))
    )


def live_copies(steps: int) -> int:
    """One lives for ever, and one more is alive for each power of two up to the number of births."""
    return 1 + (steps + 1).bit_length()


@kernel
def skip_to(rule: MetaState, steps: Positions) -> None:
    """Give each fresh slot's copies the lives and priors that they have after so many steps."""
    for slot in range(len(steps)):
        birth, last = 1, steps[slot] + 1
        while birth < last:
            # The copies born between two multiples of the span have expired by the last birth.
            span = 1
            while 4 * span <= last - birth:
                span *= 2
            birth += span - birth % span
            rule.births[slot] = rule.rounds[slot] = birth - 1
            rule.renew(slot, part(rule.origin, rule.start, slot))

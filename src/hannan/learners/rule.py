"""The protocol of an update rule, and the state that runs one."""

from typing import Any, NamedTuple, Protocol

from hannan._jit import kernel, part, state
from hannan._vectors import Offsets, Vector, assign, fill


class Rule(Protocol):
    """A state that holds a bank of copies of one learner.

    The vectors that the verbs take are one slot's, indexed from 0. Every rule is written in its optimistic
    form, and a plain learner's hint is zero. A rule whose experts may sleep also has a flat Boolean
    field `awake`, which its driver writes before `point`.
    """

    def point(self, slot: int, hint: Vector, out: Vector) -> None:
        """Write the point to play, and learn nothing."""

    def observe(self, slot: int, played: Vector, loss: Vector, hint: Vector) -> None:
        """Learn from the loss of the point that `point` last gave for this slot, which had this hint."""

    def reset(self, slot: int, initial: Vector) -> None:
        """Forget everything, and take `initial` as the first point or the prior."""


@state
class Copies(NamedTuple):
    """A rule with the hint and the point of each copy's current round. Every driver and wrapper runs these.

    `optimism` is the share of the last loss that becomes the next hint: 0 for a plain learner, usually 1.
    """

    rule: Any
    start: Offsets
    hint: Vector
    played: Vector
    optimism: float

    def predict(self, slot: int) -> None:
        """Put the slot's next point in its part of `played`."""
        self.rule.point(slot, part(self.hint, self.start, slot), part(self.played, self.start, slot))

    def update(self, slot: int, loss: Vector) -> None:
        """Learn from the loss of the point last predicted."""
        hint = part(self.hint, self.start, slot)
        self.rule.observe(slot, part(self.played, self.start, slot), loss, hint)
        if self.optimism != 0.0:
            assign(hint, loss, self.optimism)

    def reset(self, slot: int, initial: Vector) -> None:
        self.rule.reset(slot, initial)
        fill(part(self.hint, self.start, slot), 0.0)


@kernel
def reset_all(copies: Copies, initial: Vector) -> None:
    """Reset every slot to its part of a flat array."""
    for slot in range(len(copies.start) - 1):
        copies.reset(slot, part(initial, copies.start, slot))

"""A game tree in sequence form: each player's decisions with their labels, and the leaves."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan import _arguments, names
from hannan._vectors import Mask, Vector
from hannan.games.game import SIDES
from hannan.games.sparse_payoff import Indices
from hannan.games.trees.treeplex import Treeplex


class Leaves(NamedTuple):
    """For each leaf: the two players' last sequences, chance's share in reaching it, and its payoff."""

    row: Indices
    column: Indices
    chance: Vector
    payoff: Vector

    def sequences(self, side: int) -> Indices:
        return self.column if side else self.row

    def select(self, mask: Mask) -> "Leaves":
        if mask.all():
            return self
        chosen = np.flatnonzero(mask)
        return Leaves(self.row[chosen], self.column[chosen], self.chance[chosen], self.payoff[chosen])


@dataclasses.dataclass(frozen=True, eq=False)
class Decisions:
    """One player's information sets, with a label for each and for each of its actions."""

    side: int
    tree: Treeplex
    sets: Sequence[Hashable]
    actions: Sequence[Sequence[Hashable]]

    def labels(self) -> list[tuple[Hashable, Hashable]]:
        pairs = zip(self.sets, self.actions, strict=True)
        return [(name, action) for name, actions in pairs for action in actions]

    def by_set(self, strategy: Vector) -> dict[str, dict[str, float]]:
        """A strategy by information set and action, with the labels as text."""
        probabilities = iter(strategy.tolist())
        return {
            name: dict(zip(spellings(actions), probabilities, strict=False))
            for name, actions in zip(spellings(self.sets), self.actions, strict=True)
        }

    def strategy(self, given: Any) -> Vector:
        """A caller's flat vector, or a mapping like that of `by_set`, checked to be a strategy."""
        who, start = SIDES[self.side], self.tree.start
        flat = _arguments.vector(
            self._flatten(given) if isinstance(given, Mapping) else given, start[-1], who
        )
        sums, least = np.add.reduceat(flat, start[:-1]), np.minimum.reduceat(flat, start[:-1])
        for i in np.flatnonzero((np.abs(sums - 1) > 1e-6) | (least < -1e-9)).tolist():
            local = flat[start[i] : start[i + 1]]
            _arguments.distribution(local, len(local), f"{who} at information set {self.sets[i]!r}")
        return np.maximum(flat, 0.0)

    def _flatten(self, given: Mapping[Any, Any]) -> list[Any]:
        who, flat = SIDES[self.side], []
        for name, local, actions in zip(
            self.sets, _in_order(given, self.sets, f"{who} information set", None), self.actions, strict=True
        ):
            if local is None:
                raise ValueError(f"{who} leaves out information set {name!r}")
            where = f"{who} at information set {name!r}"
            if isinstance(local, Mapping):
                flat += _in_order(local, actions, f"action of {where} called", 0.0)
            else:
                flat += _arguments.vector(local, len(actions), where).tolist()
        return flat


def spellings(labels: Sequence[Hashable]) -> list[str]:
    """Labels as text, numbered if they would not otherwise differ."""
    texts = list(map(str, labels))
    if len(set(texts)) == len(texts):
        return texts
    return [f"{number}: {text}".rstrip(": ") for number, text in enumerate(texts, 1)]


def _in_order(given: Mapping[Any, Any], labels: Sequence[Hashable], kind: str, absent: Any) -> list[Any]:
    """A mapping's value for each label. A key may be the label itself or its text."""
    positions = {label: k for k, label in enumerate(labels)}
    if not given.keys() <= positions.keys():
        positions = {text: k for k, text in enumerate(spellings(labels))}
    values = [absent] * len(labels)
    for key, value in given.items():
        if key not in positions:
            raise names.unknown(kind, str(key), spellings(labels)[:1000])
        values[positions[key]] = value
    return values

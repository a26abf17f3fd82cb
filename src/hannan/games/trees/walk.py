"""Walk a tree that is described a node at a time."""

import random
import struct
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from hannan.games.trees import limits
from hannan.games.trees.builder import (
    EMPTY,
    PACKED_LEAF,
    PLAYERS,
    Builder,
    Flaw,
    Sets,
    brief,
    require_two_players,
    total_probability,
)
from hannan.games.trees.game import TreeGame
from hannan.games.trees.nodes import Chance, Decision, Leaf, Rules

# Past this depth the states' sizes are added up: in an endless game, each may hold the whole history.
_DEEP = 1000


def from_rules(rules: Rules) -> TreeGame:
    """Compile a user's game tree."""
    if isinstance(rules, type):
        raise ValueError(f"{rules.__name__} is a class; call it to make a game: {rules.__name__}()")
    limits.require_modest(rules.root, lambda state, generator: _random_step(rules, state, generator))
    builder, pack = Builder(), PACKED_LEAF.pack
    for row, column, chance, payoff, state in leaves(rules, builder.sets):
        try:
            if hasattr(payoff, "__len__"):
                builder.leaves += pack(row, column, chance, *payoff)
            else:
                builder.leaves += pack(row, column, chance, payoff, -payoff)
        except (TypeError, OverflowError, struct.error):
            if isinstance(payoff, tuple | list):
                require_two_players(len(payoff))
            raise ValueError(
                f"the payoff in state {brief(state)} is {brief(payoff)}, not a number or a pair"
            ) from None
    return builder.game()


def leaves(rules: Rules, sets: Sets) -> Iterator[tuple[int, int, float, Any, Any]]:
    """Each leaf's two sequences, chance, payoff and state. Nodes are visited in prefix order."""
    stack = [(rules.root(), EMPTY, EMPTY, 1.0, 0)]
    count, deep_bytes = 0, 0
    while stack:
        state, row, column, chance, depth = stack.pop()
        node = rules.node(state)
        if isinstance(node, Leaf):
            count += 1
            yield row, column, chance, node.payoff, state
            continue
        depth += 1
        try:
            if isinstance(node, Decision):
                moves = _moves(node, sets, column if node.player else row)
                if node.player:
                    children = [(child, row, sequence, chance, depth) for sequence, child in moves]
                else:
                    children = [(child, sequence, column, chance, depth) for sequence, child in moves]
            else:
                children = [(child, row, column, chance * share, depth) for share, child in _outcomes(node)]
        except Flaw as flaw:
            raise ValueError(f"{flaw}, in state {brief(state)}") from None
        stack += reversed(children)
        if count + len(stack) > limits.MAX_LEAVES:  # Each waiting node has at least one.
            limits.require_within(count + len(stack), limits.MAX_LEAVES, "leaves")
        if depth > _DEEP:
            deep_bytes += sum(sys.getsizeof(child[0]) for child in children)
            limits.require_within(depth, limits.MAX_DEPTH, "moves in one play")
            limits.require_within(deep_bytes, limits.MAX_BYTES, f"bytes of states over {_DEEP:,} moves deep")


def _moves(node: Decision, sets: Sets, parent: int) -> Any:
    """Each action's sequence, and the state that it leads to."""
    player, label, moves = node
    if player not in (0, 1):
        raise Flaw(f"the player is {brief(player)}; only games of two players, 0 and 1, can be solved")
    if not isinstance(moves, dict | Mapping):
        raise Flaw(f"moves must map each action to a state, but is {brief(moves)}")
    own = sets[int(player)]
    try:
        entry = own.known.get(label)
    except TypeError:
        raise Flaw(f"an information set must be hashable, like a string, not {brief(label)}") from None
    actions = tuple(moves)
    if entry is None or entry[0] != parent:
        entry = own.add(label, parent, None, actions)
    _, first, _, usual = entry
    if actions == usual:
        return enumerate(moves.values(), first)
    if set(actions) != set(usual):
        raise Flaw(
            f"{PLAYERS[own.side]} has the actions {brief(usual)} at one node of information set "
            f"{brief(label)} and {brief(actions)} at another"
        )
    return enumerate((moves[action] for action in usual), first)


def _outcomes(node: Any) -> list[tuple[float, Any]]:
    if not isinstance(node, Chance):
        raise Flaw(f"a node must be a Decision, a Chance or a Leaf, not {brief(node)}")
    try:
        outcomes = [(float(probability), child) for probability, child in node.outcomes]
    except (TypeError, ValueError, OverflowError) as error:
        raise Flaw(f"outcomes must be pairs of a probability and a state ({error})") from error
    total = total_probability([probability for probability, _ in outcomes])
    return [(probability / total, child) for probability, child in outcomes]


def _random_step(rules: Rules, state: Any, generator: random.Random) -> tuple[int, Any]:
    """A flawed node counts as a leaf here, and is left for the walk to report."""
    node = rules.node(state)
    if isinstance(node, Decision):
        children = list(node.moves.values()) if isinstance(node.moves, Mapping) else []
    else:
        try:
            children = [child for _, child in _outcomes(node)]
        except Flaw:
            children = []
    return len(children), generator.choice(children or [None])

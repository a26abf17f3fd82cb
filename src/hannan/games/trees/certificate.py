"""What two strategies guarantee on a whole tree, computed from its leaves."""

from typing import Any, NamedTuple

import numpy as np

from hannan._jit import exact_kernel
from hannan._vectors import Vector
from hannan.games.game import COLUMN, ROW, Pair
from hannan.games.rounding import ROUNDING
from hannan.games.sparse_payoff import Indices
from hannan.games.trees.form import Leaves
from hannan.games.trees.treeplex import Treeplex, add_expected_below, best_response, plan_of


class _Facing(NamedTuple):
    """For each of one player's sequences, two sums over its leaves, weighted by chance and the opponent."""

    gain: Vector  # The row player's payoff, less the offset.
    mass: Vector


def certificate(trees: tuple[Treeplex, Treeplex], leaves: Leaves, strategies: Pair) -> dict[str, Any]:
    """Every field of an `Equilibrium` but the game."""
    x, y = map(plan_of, trees, strategies)
    offset = likeliest_payoff(*leaves, x, y)
    row, column = _facing(leaves, ROW, len(x), y, offset), _facing(leaves, COLUMN, len(y), x, offset)
    lower, column_response = best_response(trees[COLUMN], column.gain)
    least, row_response = best_response(trees[ROW], -row.gain)
    upper = max(-least, lower) + 0.0
    row_payoffs = _conditional_payoffs(trees[ROW], strategies[ROW], row)
    column_payoffs = _conditional_payoffs(trees[COLUMN], strategies[COLUMN], column)
    return {
        "row": strategies[ROW],
        "column": strategies[COLUMN],
        "row_payoffs": row_payoffs[:-1] + offset,
        "column_payoffs": column_payoffs[:-1] + offset,
        "value": min(max(float(row_payoffs[-1]), lower), upper) + offset,
        "lower": lower + offset,
        "upper": upper + offset,
        "gap": upper - lower,
        "tolerance": ROUNDING * _largest_met(*leaves, x, y, row_response, column_response, offset),
    }


def reach(trees: tuple[Treeplex, Treeplex], leaves: Leaves, strategies: Pair, side: int) -> Vector:
    """The probability that play reaches each of one side's information sets."""
    tree, plans = trees[side], tuple(map(plan_of, trees, strategies))
    mass = _facing(leaves, side, len(plans[side]), plans[1 - side], 0.0).mass
    add_expected_below(tree, strategies[side], mass)
    return plans[side][tree.parent] * mass[tree.start[:-1]]


def _facing(leaves: Leaves, side: int, length: int, opponent: Vector, offset: float) -> _Facing:
    sums = _Facing(np.zeros(length), np.zeros(length))
    own, other = leaves.sequences(side), leaves.sequences(1 - side)
    _add_leaves(own, other, leaves.chance, leaves.payoff, opponent, offset, *sums)
    return sums


def _conditional_payoffs(tree: Treeplex, strategy: Vector, facing: _Facing) -> Vector:
    """What each sequence is worth once it is played; NaN where chance and the opponent never lead to it."""
    for sums in facing:
        add_expected_below(tree, strategy, sums)
    return np.divide(*facing, out=np.full(len(facing.mass), np.nan), where=facing.mass > 0)


@exact_kernel
def _add_leaves(
    own: Indices,
    other: Indices,
    chance: Vector,
    payoff: Vector,
    opponent: Vector,
    offset: float,
    gain: Vector,
    mass: Vector,
) -> None:
    for k in range(len(own)):
        weight = chance[k] * opponent[other[k]]
        if weight != 0.0:
            gain[own[k]] += weight * (payoff[k] - offset)
            mass[own[k]] += weight


@exact_kernel
def likeliest_payoff(
    row: Indices, column: Indices, chance: Vector, payoff: Vector, x: Vector, y: Vector
) -> float:
    likeliest, result = 0.0, 0.0
    for k in range(len(row)):
        probability = chance[k] * x[row[k]] * y[column[k]]
        if probability > likeliest:
            likeliest, result = probability, payoff[k]
    return result


@exact_kernel
def _largest_met(
    row: Indices,
    column: Indices,
    chance: Vector,
    payoff: Vector,
    x: Vector,
    y: Vector,
    row_response: Vector,
    column_response: Vector,
    offset: float,
) -> float:
    """The largest |payoff − offset| where a played sequence meets a played one or a best response."""
    largest = 0.0
    for k in range(len(row)):
        if abs(payoff[k] - offset) > largest:
            i, j = row[k], column[k]
            if chance[k] * (x[i] * (y[j] + column_response[j]) + row_response[i] * y[j]) > 0.0:
                largest = abs(payoff[k] - offset)
    return largest

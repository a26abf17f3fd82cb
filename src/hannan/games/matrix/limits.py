"""The range of payoffs whose differences and sums float64 holds with all their digits."""

from typing import Any, NoReturn

import numpy as np

from hannan.games.matrix.products import Array

LARGEST, SMALLEST = 1e302, 1e-304


def within(size: Any) -> Any:
    """Whether a game whose largest absolute payoff is this can be solved. It may be an array of sizes."""
    return (size == 0) | ((size >= SMALLEST) & (size <= LARGEST))


def unit(least: float, greatest: float) -> float:
    """The range of the payoffs, by which the learners divide them."""
    if 0 < greatest - least < SMALLEST:
        raise ValueError(
            f"the payoffs differ by {greatest - least:g}, less than {SMALLEST:g}; change the units"
        )
    return greatest - least or 1.0


def refuse(payoffs: Array, game: tuple[Any, ...] = ()) -> NoReturn:
    """Name the entry that puts a matrix outside the limits, and the matrix's place if it is in a stack."""
    row = np.maximum(payoffs.max(axis=1).astype(float), -payoffs.min(axis=1).astype(float)).argmax()
    column = np.abs(payoffs[row]).argmax()
    refuse_entry(float(payoffs[row, column]), (*game, row, column))


def describe(place: tuple[Any, ...]) -> str:
    *game, row, column = map(int, place)
    cell = f"row {row}, column {column}"
    return f"{cell} of game {game[0] if len(game) == 1 else tuple(game)}" if game else cell


def refuse_entry(entry: float, place: tuple[Any, ...]) -> NoReturn:
    where = describe(place)
    if not np.isfinite(entry):
        raise ValueError(f"the payoff in {where} is {entry}, not a finite number")
    raise ValueError(
        f"the largest payoff, {entry:g} in {where}, must be between {SMALLEST:g} and {LARGEST:g} in size; "
        "change the units"
    )

"""The body of an .nfg file: a table of payoffs or of outcomes, in which the row changes fastest."""

import numpy as np

from hannan._vectors import Matrix
from hannan.files.gambit.cursor import TEXT, Cursor
from hannan.games.constant_sum import require_constant_sum
from hannan.games.game import Game
from hannan.games.matrix.game import matrix_game
from hannan.games.trees.form import spellings

MAX_CELLS = 10**8


def read_matrix(cursor: Cursor) -> Game:
    cursor.expect("{")
    (rows, row_labels), (columns, column_labels) = _strategies(cursor), _strategies(cursor)
    cursor.expect("}")
    cursor.check()
    if rows * columns > MAX_CELLS:
        raise ValueError(f"a table of {rows:,} by {columns:,} is past the limit of {MAX_CELLS:,} cells")
    cursor.skip(TEXT)
    first, second = (_by_outcome if cursor.skip("{") else _by_payoff)(cursor, rows * columns).T
    require_constant_sum(first, second, lambda cell: f"at row {cell % rows + 1}, column {cell // rows + 1}")
    return matrix_game(
        first.reshape(columns, rows).T.copy(),
        row_labels or list(map(str, range(1, rows + 1))),
        column_labels or list(map(str, range(1, columns + 1))),
    )


def _strategies(cursor: Cursor) -> tuple[int, list[str]]:
    """How many strategies a player has, and their names if the file lists any."""
    if not cursor.sees("{"):
        return int(cursor.whole("a number of strategies", least=1)), []
    labels = spellings(cursor.texts("a strategy"))
    return len(labels), labels


def _by_payoff(cursor: Cursor, cells: int) -> Matrix:
    tokens, first = cursor.tokens, cursor.at
    payoffs = tokens.values[first : first + 2 * cells]
    if not (is_number := np.isfinite(payoffs)).all():
        raise tokens.unexpected(first + is_number.argmin(), "a payoff")
    tokens.require_end(first + 2 * cells)
    return payoffs.reshape(cells, 2)


def _by_outcome(cursor: Cursor, cells: int) -> Matrix:
    """A list of outcomes, which count from 1, and then each cell's. Outcome 0 pays nothing."""
    tokens = cursor.tokens
    openings = tokens.find(b"{")
    openings = openings[openings >= cursor.at]
    outcomes = Cursor(tokens, openings + 1)
    outcomes.skip(TEXT)
    payoffs = np.vstack([[0, 0], outcomes.payoffs()])
    outcomes.require(outcomes.at == np.append(openings[1:], outcomes.at[-1:]), "the next outcome")
    outcomes.check()
    if cursor.sees("{"):
        cursor.at = outcomes.at[-1]
    cursor.expect("}")
    cursor.check()
    table, last = Cursor(tokens, np.arange(cursor.at, min(cursor.at + cells, tokens.end + 1))), len(openings)
    numbers = table.whole(f"the number of an outcome, from 0 to {last},", most=last)
    table.check()
    tokens.require_end(cursor.at + cells)
    return payoffs.take(numbers, axis=0)

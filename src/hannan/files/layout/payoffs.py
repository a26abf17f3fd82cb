"""A game from a table: a matrix of payoffs, one of pairs of payoffs, or a line for each payoff."""

import dataclasses

import numpy as np

from hannan import names
from hannan._vectors import Matrix, Vector
from hannan.files.layout import columns, long_tables, totals
from hannan.files.layout.body import Body
from hannan.files.layout.grid import Grid
from hannan.files.layout.labelled import LabelledBody, require_distinct
from hannan.files.layout.pairs import find_pair_separator
from hannan.files.reading import Reading
from hannan.games.constant_sum import require_constant_sum
from hannan.games.game import Game
from hannan.games.matrix.game import matrix_game

_DISTINCT_TERMS = 4  # Few will do, since an option overrules the refusal.


def read_payoffs(grid: Grid, reading: Reading) -> tuple[Game, str]:
    """The game, and how the table was understood."""
    if (long := long_tables.recognise(grid, reading)) is not None:
        values, mark, remarks = _first_payoffs(long.body, reading, both=len(long.body.columns) == 2)
        return matrix_game(*long.spread(values)), ", ".join([long.describe(), *remarks, *grid.remarks(mark)])
    body = _without_words(LabelledBody.of(grid, reading), reading)
    values, mark, remarks = _first_payoffs(body, reading)
    matrix, row_labels, column_labels = values.reshape(body.shape), body.row_labels(), body.column_labels()
    if row_labels is not None:
        require_distinct(row_labels, body.label_place)
    body.require_plain_rows(matrix)
    if column_labels is not None:
        totals.require_no_totals(column_labels[-1], matrix.T, grid.place(0, body.columns[-1]))
    if reading.layout is None:
        _require_one_matrix(body, matrix)
        _require_no_sums(body, matrix)
    return matrix_game(matrix, row_labels, column_labels), ", ".join([*remarks, body.describe(mark)])


def _without_words(body: LabelledBody, reading: Reading) -> LabelledBody:
    """Drop columns of remarks, and take a last column of labels. Words under an action are an error."""
    grid, last = body.grid, body.columns[-1]
    if body.shape[0] < 2 or body.shape[1] < 2:
        return body
    if body.header:
        body = body.without(columns.remarks(grid, body.columns[1:]))
    if last not in body.columns or not columns.without_numbers(grid, body.header, [last]):
        return body
    title, cells = grid.top[last], grid.labels(body.header, last)
    is_named = not body.header or not title or "\\" in title or bool(names.OF_LABELS.fullmatch(title))
    are_labels = all(cells) and len(set(cells)) == len(cells)
    if is_named and are_labels and body.index is None and reading.index is None:
        return dataclasses.replace(body, columns=body.columns[:-1], index=last)
    if body.header and not title:
        return body.without([*body.dropped, last])
    if columns.without_numbers(grid, body.header, body.columns[:1]):
        return body  # The first cell is no number either, which says more.
    raise ValueError(
        f"{grid.place(body.header, last, header=body.header)}: found no number in this column; "
        "if it holds no payoffs, delete it, or head it 'name' for labels or 'notes' for remarks"
    )


def _require_one_matrix(body: Body, matrix: Matrix) -> None:
    """Refuse what may be each player's matrix, with an empty row between the two."""
    half, odd = divmod(len(matrix), 2)
    gaps = np.flatnonzero(np.diff(body.grid.kept[body.header :]) > 1) + 1
    if half < 2 or odd or gaps.tolist() != [half]:
        return
    first, second = matrix[:half] / 4, matrix[half:] / 4
    if np.ptp(first + second) < 1e-9 * np.ptp(first):
        second_line = body.grid.line(half + body.header)
        raise ValueError(
            f"{body.grid.rows.name} can be read two ways: delete {second_line} and those below if they hold "
            "the other player's payoffs, or pass --layout matrix if they are more rows"
        )


def _require_no_sums(body: Body, matrix: Matrix) -> None:
    grid = body.grid
    ends = {grid.line(grid.height - 1): matrix, f"column {grid.left + body.columns[-1] + 1}": matrix.T}
    for last, table in ends.items():
        if totals.ends_in_sums(table, _DISTINCT_TERMS):
            raise ValueError(
                f"{grid.rows.name} can be read two ways, since {last} is the sum of those before it: "
                "delete it if it holds totals, or pass --layout matrix if it holds payoffs"
            )


def _first_payoffs(body: Body, reading: Reading, both: bool = False) -> tuple[Vector, str, list[str]]:
    """The row player's payoffs, their decimal mark, and a remark if the other's were there as well.

    Args:
        both: Whether the body's two columns hold the two players' payoffs.
    """
    separator = None if both else find_pair_separator(body, reading)
    table, mark = body.pairs(reading.decimal, separator) if separator else body.numbers(reading.decimal)
    if separator is None and not both:
        return table.ravel(), mark, []
    name, (first, second) = body.grid.rows.name, table.reshape(-1, 2).T

    def place(pair: int) -> str:
        return "at " + body.place(2 * pair if both else pair).removeprefix(f"{name}, ")

    try:
        require_constant_sum(first, second, place)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return first.copy(), mark, [f"pairs of payoffs that sum to {first[0] + second[0]:g}"]

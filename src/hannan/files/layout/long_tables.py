"""Games with a line for each payoff: the row action, the column action, and the payoff."""

import dataclasses
import re

import numpy as np

from hannan._vectors import Matrix, Offsets, Vector
from hannan._wording import quoted
from hannan.files.cells.numbers import Kind, kind_of
from hannan.files.cells.store import as_array
from hannan.files.layout.body import Body
from hannan.files.layout.columns import remarks
from hannan.files.layout.grid import Grid, label
from hannan.files.reading import Reading

_WIDTHS = (3, 4)
_ROW = re.compile(r"(rows?|i|(p|player)[ _]?1)([ _.].*)?", re.IGNORECASE)
_COLUMN = re.compile(r"(col(umn)?s?|j|(p|player)[ _]?2)([ _.].*)?", re.IGNORECASE)
_PAYOFF = re.compile(r"(.*[ _.])?(payoffs?|value|utility|reward|score|result|cost|freq)", re.IGNORECASE)
_SECOND = re.compile(r".*(2|col(umn)?([ _.].*)?)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class LongTable:
    """The payoffs, in one column or in one for each player, and the columns that name the actions."""

    body: Body
    actions: tuple[int, int]

    def describe(self) -> str:
        grid = self.body.grid
        row, column, payoff = (
            quoted(grid.top[at]) if self.body.header and grid.top[at] else f"column {grid.left + at + 1}"
            for at in (*self.actions, self.body.columns[0])
        )
        return (
            f"a long table with the rows from {row}, the columns from {column} and the payoffs from {payoff}"
        )

    def spread(self, payoffs: Vector) -> tuple[Matrix, list[str], list[str]]:
        """The matrix and its labels, in the order of first appearance. Each pair must stand once."""
        grid, header = self.body.grid, self.body.header
        (rows, row_labels), (columns, column_labels) = (_actions(grid, header, at) for at in self.actions)
        for codes, labels, at in zip((rows, columns), (row_labels, column_labels), self.actions, strict=True):
            if "" in labels:
                line = int((codes == labels.index("")).argmax()) + header
                raise ValueError(f"{grid.place(line, at, header=header)}: the action has no name")
        keys = rows * len(column_labels) + columns
        order = np.argsort(keys, kind="stable")

        def pair(key: int) -> str:
            row, column = divmod(key, len(column_labels))
            return f"{quoted(row_labels[row])} against {quoted(column_labels[column])}"

        if len(repeats := np.flatnonzero(np.diff(keys[order]) == 0)):
            first, again = order[repeats[0] : repeats[0] + 2]
            raise ValueError(
                f"{grid.rows.name}, {grid.line(again + header)}: the payoff of {pair(keys[first])} "
                f"is repeated from {grid.line(first + header)}"
            )
        if len(keys) < len(row_labels) * len(column_labels):
            absent = int(np.count_nonzero(keys[order] == np.arange(len(keys))))
            raise ValueError(f"{grid.rows.name}: no line gives the payoff of {pair(absent)}")
        return payoffs[order].reshape(len(row_labels), -1), row_labels, column_labels


def _actions(grid: Grid, header: bool, column: int) -> tuple[Offsets, list[str]]:
    """Each line's action as a number, and the actions' labels."""
    encoded = grid.column(header, column).dictionary_encode()
    known: dict[str, int] = {}
    codes = [known.setdefault(label(cell), len(known)) for cell in encoded.dictionary.to_pylist()]
    return np.array(codes, np.int64)[as_array(encoded.indices)], list(known)


def recognise(grid: Grid, reading: Reading) -> LongTable | None:
    """The table as a long one, if it is one. Refuses plain numbers that may be one."""
    is_asked, columns = reading.layout == "long", _used_columns(grid)
    if is_asked and len(columns) not in _WIDTHS:
        raise ValueError(
            f"{grid.rows.name} has {grid.width} columns, but a long table has 3, or 4 with both payoffs"
        )
    if not is_asked and (len(columns) not in _WIDTHS or reading.layout == "matrix" or grid.height < 2):
        return None
    worded, named = [at for at in columns if _is_worded(grid.sample(at))], _named_actions(grid, columns)
    has_two_of_words = len(worded) == 2 and (bool(named) or worded[1] == worded[0] + 1)
    table = _with_actions(grid, reading, columns, named or (worded if has_two_of_words else columns[:2]))
    if is_asked or has_two_of_words:
        return table
    if len(table.body.columns) > 1 or not _is_nearly_a_product(table):
        return None
    if named or worded or _PAYOFF.fullmatch(grid.top[table.body.columns[0]]):
        return table
    raise ValueError(
        f"{grid.rows.name} can be read two ways: pass --layout long if a line holds a row, a column and "
        "their payoff, or --layout matrix if it holds three payoffs"
    )


def _used_columns(grid: Grid) -> list[int]:
    """All but remarks at the end, and the line numbers that pandas and R put in front."""
    is_numbered = grid.width > 3 and grid.top[0] == "" and all(map(str.isdecimal, grid.sample(0)))
    unused = remarks(grid, range(is_numbered + 3, grid.width)[-1:])
    return list(range(is_numbered, grid.width - len(unused)))


def _with_actions(grid: Grid, reading: Reading, columns: list[int], actions: list[int]) -> LongTable:
    payoffs = [at for at in columns if at not in actions]
    title = grid.top[payoffs[0]]
    if _SECOND.fullmatch(title) and kind_of(title) is Kind.TEXT:
        payoffs.reverse()
    header = reading.header
    if header is None:
        header = grid.rows.has_schema or grid.short or _starts_with_header(grid, actions, payoffs[0])
    return LongTable(Body(grid, header, payoffs), (actions[0], actions[1]))


def _is_worded(cells: list[str]) -> bool:
    kinds = [kind_of(cell) for cell in cells]
    return kinds.count(Kind.TEXT) > kinds.count(Kind.VALUE)


def _named_actions(grid: Grid, columns: list[int]) -> list[int] | None:
    """The columns that the header calls the row's and the column's, in that order."""
    found = [next((at for at in columns if name.fullmatch(grid.top[at])), None) for name in (_ROW, _COLUMN)]
    actions = [at for at in found if at is not None and not _PAYOFF.fullmatch(grid.top[at])]
    return actions if len(actions) == 2 else None


def _starts_with_header(grid: Grid, actions: list[int], payoff: int) -> bool:
    """A first line that shares an action with another is no header, whatever its payoff looks like."""
    if any(grid.top[at] in grid.sample(at) for at in actions):
        return False
    # pandas calls the values of a stacked table 0.
    return kind_of(grid.top[payoff]) is Kind.TEXT or grid.top[payoff] == "0"


def _is_nearly_a_product(table: LongTable) -> bool:
    """Whether the two columns run through most pairs of their values, about once each."""
    grid, header = table.body.grid, table.body.header
    lines, is_named = table.body.shape[0], header and _PAYOFF.fullmatch(grid.top[table.body.columns[0]])
    if lines < 4 and not is_named:
        return False
    (rows, row_labels), (columns, column_labels) = (_actions(grid, header, at) for at in table.actions)
    pairs = len(row_labels) * len(column_labels)
    if is_named:
        return max(len(row_labels), len(column_labels)) < lines
    if min(len(row_labels), len(column_labels)) < 2:
        return False
    distinct = len(np.unique(rows * len(column_labels) + columns))
    is_sorted = any((np.diff(codes) >= 0).all() for codes in (rows, columns))
    if lines < 9:
        return distinct == lines == pairs and (is_sorted or lines > 4)
    return distinct >= 0.9 * lines and distinct >= 0.6 * pairs

"""The compiled passes over a whole file, against the same work done a row at a time."""

import csv

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hannan.files.formats.delimited import split
from hannan.files.layout.outline import Outline
from hannan.files.reading import Reading

pytestmark = pytest.mark.kernels


def tables(*cells):
    return st.lists(st.lists(st.sampled_from(cells), min_size=1, max_size=5), min_size=1, max_size=8)


def split_table(table, separator):
    text = "\n".join(map(separator.join, table))
    return split(text.encode(), "t", Reading(sep=separator[0]))


@given(
    tables("1", "", " é ", '5"', '" a b "', '""', '"a,b"', '"a\nb"', '"a""b"', '"a"b'),
    st.sampled_from([",", ", ", "\t"]),
)
def test_cells_and_lines_are_those_of_the_csv_module(table, separator):
    table = [["x", *row] for row in table]
    rows = split_table(table, separator)
    reader = csv.reader(map(separator.join, table), delimiter=separator[0], skipinitialspace=True)
    assert [rows.row(at) for at in range(len(table))] == [[cell.strip() for cell in row] for row in reader]
    heights = [1 + "".join(row).count("\n") for row in table]
    assert rows.lines.tolist() == np.cumsum([1, *heights[:-1]]).tolist()


@given(tables("1", "", " ", "\t", "ab"))
def test_any_run_of_spaces_is_one_gap(table):
    assume(table[-1] != [""])
    rows = split_table(table, " ")
    assert [rows.row(at) for at in range(len(table))] == [" ".join(row).split() or [""] for row in table]


@given(tables("1", "", " "))
def test_an_outline_finds_each_rows_filled_cells(table):
    filled = [np.flatnonzero([cell == "1" for cell in row]) for row in table]
    expected = [(at, len(table[at]), len(f), f[0], f[-1] + 1) for at, f in enumerate(filled) if len(f)]
    assume(expected)
    found = Outline.of(split_table(table, ","))
    assert list(zip(found.kept, found.size, found.count, found.first, found.end, strict=True)) == expected

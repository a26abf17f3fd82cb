import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hannan.files.cells.conversion import convert
from hannan.files.cells.numbers import number
from hannan.files.cells.store import Cells

PIECES = st.sampled_from([*"017.,,-−+%e/()$'x ", "25", "000", "234", "9007199", "54740993"])


@pytest.mark.kernels
@settings(max_examples=500)
@given(
    st.lists(PIECES, min_size=1, max_size=6).map("".join).map(str.strip), st.sampled_from(".,"), st.booleans()
)
def test_every_route_reads_a_cell_as_the_grammar_does(cell, mark, beside_a_price):
    cells, expected = Cells.of([cell, *["$1"] * beside_a_price]), number(cell, mark)
    try:
        convert(cells, np.arange(len(cells)), mark, values := np.empty(len(cells)), str, missing=False)
        value = values[0]
    except ValueError as error:
        value = 0.0 if "too small" in str(error) else None
    assert value == (expected if expected is not None and math.isfinite(expected) else None)


@given(st.integers(-(10**20), 10**20), st.integers(0, 12))
def test_a_percentage_is_rounded_once(digits, places):
    whole, part = divmod(abs(digits), 10**places)
    cell = f"{'-' * (digits < 0)}{whole:,}.{part:0{places}}%"
    assert number(cell) == float(Fraction(digits, 10 ** (places + 2)))


@pytest.mark.parametrize(
    "cell", ["1,23", "0,123", "1,234 567", "--1", "(-1)", "-1-", "1/2/3", "1 100/3", "%", "1_0"]
)
def test_near_misses_are_not_numbers(cell):
    assert number(cell) is None

import numpy as np
import pandas as pd
import pytest

import hannan as hn
from hannan import _arguments


@pytest.mark.parametrize(
    "values",
    [
        [[1, None]],
        [[1, pd.NA]],
        pd.DataFrame([[1, None]]).astype("Float64"),
        np.ma.array([[1, 2]], mask=[[False, True]]),
        np.ma.array([[1, 2]], mask=[[False, True]], dtype=object),
    ],
)
def test_every_spelling_of_missing_reads_as_nan(values):
    np.testing.assert_array_equal(_arguments.floats(values, "losses"), [[1, np.nan]])


def test_a_combiner_takes_na_for_asleep_and_for_unknown(uncompiled):
    combiner = hn.Combiner()
    assert combiner.predict({"a": 1, "b": pd.NA}) == 1
    combiner.update(pd.NA)
    assert combiner.predict(pd.Series({"a": 1, "b": 3, "c": None}, dtype="Float64")) == 2

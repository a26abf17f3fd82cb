"""Notice a row of totals, which would otherwise pass for an action or a round."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from hannan._vectors import Matrix, Vector
from hannan._wording import quoted

_SUMMARY = re.compile(
    r"((grand|row|col|column)[ _]?)?(totals?|sum|all|mean|average|avg|min(imum)?|max(imum)?|gesamt|summe):?",
    re.IGNORECASE,
)
# Totals are often rounded for display.
_SLACK = 0.01
_FEWEST_ROWS, _MOST_EVIDENCE = 3, 1000


def require_no_totals(last_label: str, values: Matrix, place: str) -> None:
    """Refuse a last row called Total, or one called Mean or the like whose numbers bear that out."""
    if len(values) < _FEWEST_ROWS or not _SUMMARY.fullmatch(last_label):
        return
    summaries = (np.sum, np.mean, np.min, np.max)
    if "total" in last_label.lower() or any(_ends_in(summary, values) for summary in summaries):
        raise ValueError(f"{place}: {quoted(last_label)} seems to sum up the others; delete it, or rename it")


def ends_in_sums(values: Matrix, distinct: int) -> bool:
    """Whether the last row holds each column's sum, of at least so many distinct numbers that are not small.

    Among fewer, that happens by chance.
    """
    if len(values) < _FEWEST_ROWS or values.shape[1] < 2 or not _ends_in(np.sum, values):
        return False
    is_known = np.isfinite(values[-1])
    terms = np.nan_to_num(values[:-1][:_MOST_EVIDENCE, is_known])
    if is_known.sum() < 2 or not (np.abs(values[-1, is_known]) > (slack := _slack(terms))).any():
        return False
    return len(np.unique(terms[np.abs(terms) > slack])) >= distinct


def _ends_in(summary: Callable[[Vector], Any], values: Matrix) -> bool:
    """Whether no column's last number differs from this summary of those above it."""
    with np.errstate(over="ignore", invalid="ignore"):
        for column in values.T[:_MOST_EVIDENCE]:
            others = column[:-1][~np.isnan(column[:-1])]
            if len(others) and abs(summary(others) - column[-1]) > _slack(others):
                return False
    return True


def _slack(terms: np.ndarray) -> Any:
    return _SLACK * np.abs(terms).max(axis=0)

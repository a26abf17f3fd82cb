"""Read many cells that are not short numbers. Arrow converts the usual ones, and `number` the rest."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hannan._vectors import Vector
from hannan.files.cells.numbers import MISSING, number
from hannan.files.cells.store import Cells, as_array, as_mask, matching

_USUAL = r"^(-|\+|−)?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?|\.\d+)(%|[eE][-+]?\d+)?$"
_UNDERFLOW = "^[^eE]*[1-9].*[eE]"
_SWAP_MARKS = np.frombuffer(bytes.maketrans(b".,", b",."), np.uint8)
_MISSING = Cells.of(list(MISSING)).written()
_TRIAL = 256


def read(texts: pa.Array, mark: str) -> Vector:
    """NaN for a missing cell, and infinity for an unreadable one. Cells after that may be left unread."""
    pointed = texts
    if mark == ",":
        cells = Cells.from_arrow(texts)
        pointed = Cells(_SWAP_MARKS.take(cells.content), cells.edges).written()
    values = cast(pointed)
    if values is None:
        values, is_present = np.full(len(texts), np.nan), pc.invert(pc.is_in(texts, _MISSING))
        values[as_mask(is_present)] = _read_present(pointed.filter(is_present))
    if (is_zero := values == 0).any():
        values[is_zero & matching(texts, _UNDERFLOW)] = np.inf
    return values


def cast(texts: pa.Array) -> Vector | None:
    """The values, if all are written as programs write them."""
    try:
        texts[:_TRIAL].cast(pa.float64())  # Arrow reads on after a failure, and slowly.
        return as_array(texts.cast(pa.float64())).copy()
    except pa.ArrowInvalid:
        return None


def _read_present(texts: pa.Array) -> Vector:
    if (values := cast(texts)) is not None:
        return values
    values, is_usual = np.empty(len(texts)), pc.match_substring_regex(texts, _USUAL)
    usual = texts.filter(is_usual)
    for old, new in ((",", ""), ("%", "e-2"), ("−", "-")):
        usual = pc.replace_substring(usual, old, new)
    values[as_mask(is_usual)] = as_array(usual.cast(pa.float64()))
    values[~as_mask(is_usual)] = _read_each(texts.filter(pc.invert(is_usual)))
    return values


def _read_each(texts: pa.Array) -> Vector:
    distinct = texts.dictionary_encode()
    values = np.full(len(distinct.dictionary), np.inf)
    for at, text in enumerate(distinct.dictionary.to_pylist()):
        if (value := number(text)) is None:
            break
        values[at] = value
    return values[as_array(distinct.indices)]

"""Write results for scripts and spreadsheets."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from hannan import _atomic

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these signs, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+]?\d*\.?\d+([eE][-+]?\d+)?\Z)\s*[-=+@＝＋－＠]|[\t\r]")


def to_json(document: Any) -> str:
    """Strict JSON, with null for any number that is not finite.

    >>> to_json({"gap": np.array([0.5, np.nan])})
    '{"gap": [0.5, null]}'
    """
    return json.dumps(_plain(document), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(member) for member in value]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "Mm":
        return np.ma.masked_array(value.astype(str), np.isnat(value)).tolist()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def write_table(frame: "pd.DataFrame", path: _atomic.PathLike) -> None:
    """Replace a file with a table, without its index: Parquet or TSV by the suffix, and otherwise CSV."""
    suffix = Path(path).suffix.lower()
    with _atomic.replacing(path) as stream:
        if suffix == ".parquet":
            mixed = [name for name, kind in frame.dtypes.items() if kind == np.dtype(object)]
            frame.astype(dict.fromkeys(mixed, "string")).to_parquet(stream, index=False)
        else:
            write_csv(frame, stream, "\t" if suffix == ".tsv" else ",")


def write_csv(frame: "pd.DataFrame", stream: BinaryIO, separator: str = ",") -> None:
    """Write UTF-8 CSV in which no label can run as a formula. Text is quoted only if some of it must be."""
    import pyarrow as pa
    from pyarrow import csv

    header = [_inert(name) for name in frame.columns]
    columns, texts = [], header.copy()
    for _, column in frame.items():
        if column.dtype.kind in "biuf":
            columns.append(pa.array(column))
        else:
            codes, distinct = column.factorize()
            spelt = distinct.astype(str) if column.dtype.kind in "Mm" else list(map(_inert, distinct))
            columns.append(pa.array(spelt, pa.string()).take(pa.array(codes, mask=codes < 0)))
            texts.extend(spelt)
    quoting = "needed" if set("".join(texts)) & {separator, *',"\r\n'} else "none"
    style = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
    for part in ([[name] for name in header], columns):
        csv.write_csv(pa.table(part, names=header), stream, style)


def _inert(cell: Any) -> str:
    text = str(cell).encode(errors="backslashreplace").decode()
    return f"'{text}" if _FORMULA.match(text) else text

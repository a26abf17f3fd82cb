"""The cells of a Parquet file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hannan.files.cells.store import Cells
from hannan.files.formats.rows import RawRows, require_room
from hannan.files.text import require_size


def read_parquet(content: bytes, name: str) -> RawRows:
    """The column names and then the rows, with any index that pandas saved in front."""
    try:
        table = _read_within_limits(content, name)
        if not table.num_columns:
            raise ValueError(f"{name} is empty")
        saved_index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        index = [field for field in saved_index if isinstance(field, str)]
        order = sorted(range(table.num_columns), key=lambda at: table.field(at).name not in index)
        cells = _cells(table.select(order))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is not a Parquet table that can be read: {str(error).strip()}") from None
    starts = table.num_columns * np.arange(table.num_rows + 2)
    return RawRows(name, cells, starts, np.arange(table.num_rows + 1), has_schema=True, has_index=bool(index))


def _read_within_limits(content: bytes, name: str) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    facts = file.metadata
    require_room(name, facts.num_rows, facts.num_rows * facts.num_columns)
    unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    require_size(unpacked, f"{name}, unpacked,")
    # Text stays in its dictionary until its size is known: one long label can repeat a million times.
    leaves = map(file.schema.column, range(facts.num_columns))
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read(use_threads=False)
    require_size(sum(map(_text_size, table.columns)), f"{name}, unpacked,")
    return table


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return column.nbytes
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(part, min_count=0).as_py() for part in lengths)


def _cells(table: pa.Table) -> Cells:
    """Floats stay numbers. All else becomes text, which keeps every digit of a long key."""
    shape = (table.num_rows + 1, table.num_columns)
    stored, lengths, texts = np.full(shape, np.nan), np.zeros(shape, np.int32), []
    for at, column in enumerate(table.columns):
        if pa.types.is_floating(column.type) or pa.types.is_boolean(column.type):
            stored[1:, at] = column.cast(pa.float64()).to_numpy()
        else:
            texts.append(pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")))
            lengths[1:, at] = pc.binary_length(texts[-1]).to_numpy()
    header = Cells.of(
        ["" if name.startswith("__index_level_") else name.strip() for name in table.column_names]
    )
    lengths[0] = np.diff(header.edges)
    edges = np.zeros(lengths.size + 1, np.int32)
    np.cumsum(lengths, dtype=np.int32, out=edges[1:])
    lines = pc.binary_join_element_wise(*texts, "").combine_chunks() if texts else pa.array([], pa.string())
    return Cells(np.concatenate([header.content, Cells.from_arrow(lines).content]), edges, stored.ravel())

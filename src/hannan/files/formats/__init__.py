"""Turn a file into rows of cells. Its first bytes tell its format; its name never matters."""

from hannan.files import text
from hannan.files.formats import delimited
from hannan.files.formats.rows import RawRows
from hannan.files.reading import Reading

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1\x15"


def normalised(content: bytes, name: str) -> bytes:
    """A file's bytes, in UTF-8 if they are text."""
    return content if content.startswith((*_WORKBOOKS, _PARQUET)) else text.to_utf8(content, name)


def read_rows(content: bytes, name: str, reading: Reading) -> RawRows:
    """The rows of a workbook, a Parquet file or UTF-8 text."""
    if content.startswith(_WORKBOOKS):
        from hannan.files.formats.workbooks import read_sheet

        return read_sheet(content, name, reading)
    if reading.sheet is not None:
        raise ValueError(f"--sheet needs a workbook, and {name} is not one")
    if content.startswith(_PARQUET):
        from hannan.files.formats.parquet import read_parquet

        return read_parquet(content, name)
    return delimited.split(content, name, reading)

"""Get the bytes and the text of a file, within the size limit."""

import gzip
import io
import math
import os
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from hannan._atomic import PathLike

MAX_BYTES = 10**9
STANDARD_INPUT = "-"

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GZIP = b"\x1f\x8b"
# A gzip file that unpacks to more than this is measured before it is kept in memory.
_USUAL_BYTES = 10**8


def name_of(source: PathLike) -> str:
    """What messages call a source."""
    return "standard input" if os.fspath(source) == STANDARD_INPUT else os.fspath(source)


def read_bytes(source: PathLike) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzip."""
    name = name_of(source)
    if os.fspath(source) == STANDARD_INPUT:
        content = _drain(sys.stdin.buffer, name)
    else:
        require_size(Path(source).stat().st_size, name)
        with Path(source).open("rb") as stream:
            content = stream.read() if Path(source).is_file() else _drain(stream, name)
    if content.startswith(_GZIP):
        content = _unpack(content, name)
    if not content:
        raise ValueError(f"{name} is empty")
    return content


def require_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{name} is past the limit of {MAX_BYTES:,} bytes")


def _drain(stream: BinaryIO, name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(1 << 20):
        content.write(chunk)
        require_size(content.tell(), name)
    return content.getvalue()


def _unpack(packed: bytes, name: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            content = stream.read(_USUAL_BYTES)
            if len(content) < _USUAL_BYTES:
                return content
            require_size(stream.seek(MAX_BYTES + 1), f"{name}, unpacked,")
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}") from None


def to_utf8(content: bytes, name: str) -> bytes:
    """Text from UTF-8, UTF-16 or Windows-1252, as UTF-8 without a byte-order mark."""
    # With a sample of one character, the first encoding that fits wins, however odd the labels look in it.
    text = charset_normalizer.from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise ValueError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252")
    content = content if text.encoding == "utf_8" and not text.bom else str(text).encode()
    require_size(len(content), f"{name}, as UTF-8,")
    return content

"""Find the character that separates a text's cells."""

import csv
import itertools
import re

from hannan.files.cells.numbers import Kind, is_number, kind_of

# The rarer a character is inside a cell, the earlier it is tried.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES, _SAMPLE_WIDTH, _VOTERS = 100, 1000, 9
_DIGIT = re.compile(r"\d")
_ITEM = "[-+−0-9./% ]{1,40}"
_BRACKETED = re.compile(rf"(?<![^\s,])\({_ITEM}(,{_ITEM}){{1,50}}\)".encode())
_TWO_NUMBERS = re.compile(r"[-+−]?\d+\)?%? +\(?[-+−]?\d[-+−\d ]*")


def quote_brackets(text: bytes, separator: str) -> bytes:
    """Keep (3, -3) in one cell where its author left out the quotes."""
    is_needed = separator in ", " and b"(" in text and b'"' not in text
    return _BRACKETED.sub(rb'"\g<0>"', text) if is_needed else text


def _sample(text: bytes) -> list[str]:
    """The starts of the first lines."""
    lines: list[str] = []
    start = 0
    while len(lines) < _SAMPLE_LINES and start < len(text):
        end = text.find(b"\n", start)
        end = len(text) if end < 0 else end
        lines.append(text[start : min(end, start + _SAMPLE_WIDTH)].decode(errors="ignore"))
        start = end + 1
    return [line for line in lines if line.strip() and not line.startswith("# ")]


def find_separator(text: bytes) -> str:
    """The first separator that cuts numbers out of the lines, or failing that the first that cuts at all."""
    sample = _sample(text)
    voters = (list(filter(_DIGIT.search, sample)) or sample)[-_VOTERS:]
    fallback = None
    for separator in _SEPARATORS:
        rows = [row for line in voters if separator in line and _is_cut(row := _cut(line, separator))]
        if 3 * len(rows) < len(voters) or not rows or (separator == "," and _commas_are_inside(sample, rows)):
            continue
        if any(kind_of(cell) is Kind.VALUE for cell in itertools.chain.from_iterable(rows)):
            return separator
        fallback = fallback or separator
    return fallback if fallback and fallback != " " else ","


def _cut(line: str, separator: str) -> list[str]:
    reader = csv.reader(
        [quote_brackets(line.encode(), separator).decode()], delimiter=separator, skipinitialspace=True
    )
    return [cell.strip() for cell in next(reader)]


def _is_cut(row: list[str]) -> bool:
    """Whether a line came apart in cells, and not at the padding after a comma or a semicolon."""
    return sum(map(bool, row)) > 1 and not all(cell.endswith((",", ";")) for cell in row[:-1] if cell)


def _commas_are_inside(sample: list[str], rows: list[list[str]]) -> bool:
    """Whether spaces separate cells that hold commas, as in `1,5 2,5` or `3,-3 -1,1`."""
    if not all(any(map(_TWO_NUMBERS.fullmatch, row[1:])) for row in rows):
        return False
    has_header = any("," in line and not _DIGIT.search(line) for line in sample)
    joined = (cell for row in rows for cell in row[1:] if _TWO_NUMBERS.fullmatch(cell))
    return not has_header and not all(map(is_number, joined))

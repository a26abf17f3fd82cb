"""Phrases and users' text, as messages, tables and pages spell them."""

from collections.abc import Callable

# Says where in a user's input the cell or the node at a position is.
Place = Callable[[int], str]


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def shortened(text: str, width: int, mark: str = "…") -> str:
    """At most `width` characters. Long labels often differ at the end, so the middle goes.

    >>> shortened("checkpoint-of-the-long-run-0042", 16)
    'checkpoint…-0042'
    """
    if len(text) <= width:
        return text
    tail = width // 3
    return text[: width - tail - len(mark)] + mark + text[len(text) - tail :]


def printable(text: str) -> str:
    r"""Text in which control characters are spelt out.

    >>> print(printable("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    if text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() or letter in "\xa0\u200d" else ascii(letter)[1:-1] for letter in text
    )


def quoted(cell: str) -> str:
    """A cell in quotes, cut short if it is long, with any control character spelt out."""
    return repr(shortened(cell, 40, "..."))

"""Read many like things in step, such as all the nodes of a tree, with one array operation a step."""

import functools
from typing import Any

import numpy as np

from hannan._vectors import Mask, Matrix, Offsets
from hannan.files.gambit.tokens import Tokens

TEXT = '"'
LARGEST_WHOLE = 2**53 - 1


class Cursor:
    """The positions, in the file's order, of the next token of each thing; or one position.

    Each step moves them all, or those `where` it applies. `check` reports the earliest fault, since one
    fault can make all that follows it look wrong.
    """

    def __init__(self, tokens: Tokens, at: Any) -> None:
        self.tokens, self.at = tokens, at
        self._faults: list[tuple[int, str]] = []

    def require(self, is_right: Mask, wanted: str, where: Any = np.True_) -> None:
        if np.count_nonzero(is_wrong := where & ~is_right):
            self._faults.append((np.extract(is_wrong, self.at)[0], wanted))

    def check(self) -> None:
        if self._faults:
            raise self.tokens.unexpected(*min(self._faults, key=lambda fault: fault[0]))

    def sees(self, initial: str) -> Mask:
        return self.tokens.initials(self.at) == ord(initial)

    def skip(self, initial: str, where: Any = np.True_) -> Mask:
        """Pass a brace or a text if it is next, and say where it was."""
        found = where & self.sees(initial)
        self.at = self.at + found
        return found

    def expect(self, initial: str, where: Any = np.True_) -> None:
        self.require(self.skip(initial, where), _spelt(initial), where)

    def number(self, what: str, where: Any = np.True_) -> Any:
        """A whole number, a decimal or a fraction."""
        values = self.tokens.values.take(self.at, mode="clip")
        self.require(np.isfinite(values), what, where)
        self.at = self.at + where
        return values

    def whole(self, what: str, least: int = 0, most: int = LARGEST_WHOLE, where: Any = np.True_) -> Any:
        values = self.tokens.values.take(self.at, mode="clip")
        is_whole = (least <= values) & (values <= most) & (values == np.floor(values))
        self.require(is_whole, what, where)
        self.at = self.at + where
        return np.where(is_whole, values, least).astype(np.int64)

    def payoffs(self, where: Any = np.True_) -> Matrix:
        """The two payoffs of an outcome, and the brace that closes them."""
        pair = [self.number(f"the {player} player's payoff", where) for player in ("first", "second")]
        self.expect("}", where)
        return np.column_stack(pair)

    def texts(self, what: str) -> list[str]:
        """One list of texts in braces."""
        self.expect("{")
        first = self.at
        while self.sees(TEXT):
            self.at += 1
        self.require(self.at > first, what)
        self.expect("}")
        self.check()
        return self.tokens.texts(np.arange(first, self.at - 1))

    def items(self, what: str, where: Mask, *, numbered: bool = False) -> None:
        """The rest of a list in braces: texts, each followed by a probability if they are `numbered`."""
        self.require(self.sees(TEXT), what, where)
        firsts, width = self.at[where], 1 + numbered
        closing = self._closing_braces[np.searchsorted(self._closing_braces[:-1], firsts)]
        # A list that is never closed ends where the next begins, so that none is read twice.
        stops = np.maximum(firsts, np.minimum(closing, np.append(firsts[1:], self.tokens.end)))
        inside = Cursor(self.tokens, _steps(firsts, -((firsts - stops) // width), width))
        inside.expect(TEXT)
        if numbered:
            inside.number("a probability")
        self._faults += inside._faults
        self.at[where] = stops
        self.expect("}", where)

    @functools.cached_property
    def _closing_braces(self) -> Offsets:
        return np.append(self.tokens.find(b"}"), self.tokens.end)


def _spelt(initial: str) -> str:
    return "a text in quotation marks" if initial == TEXT else repr(initial)


def _steps(firsts: Offsets, counts: Offsets, step: int) -> Offsets:
    """From each first position, this many steps."""
    before = np.cumsum(counts) - counts
    return np.repeat(firsts - step * before, counts) + step * np.arange(counts.sum())

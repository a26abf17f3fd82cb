"""Read Gambit's game files: trees (.efg) and tables (.nfg)."""

import numpy as np

from hannan.files.gambit.cursor import TEXT, Cursor
from hannan.files.gambit.extensive import read_tree
from hannan.files.gambit.strategic import read_matrix
from hannan.files.gambit.tokens import Tokens
from hannan.games.game import Game
from hannan.games.trees.builder import require_two_players

_VERSIONS = {"EFG": "2", "NFG": "1"}


def parse(content: bytes, name: str) -> Game:
    """The game in a Gambit file, given in UTF-8. `name` is what messages call the file."""
    try:
        tokens = Tokens(content)
        kind = _keyword(tokens, 0, *_VERSIONS)
        _keyword(tokens, 1, _VERSIONS[kind])
        _keyword(tokens, 2, "R", "D")
        cursor = Cursor(tokens, np.int64(3))
        cursor.expect(TEXT)
        require_two_players(len(cursor.texts("a player's name")))
        return read_tree(cursor) if kind == "EFG" else read_matrix(cursor)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _keyword(tokens: Tokens, at: int, *choices: str) -> str:
    if (word := tokens.word(at)) not in choices:
        raise tokens.unexpected(at, " or ".join(map(repr, choices)))
    return word

import collections
from pathlib import Path

import pandas as pd
import pytest

import hannan as hn


def test_a_built_in_game_goes_by_its_long_name_too():
    assert hn.game("Rock-Paper-Scissors").labels(0) == hn.game("rps").labels(0)


def test_a_frames_column_names_do_not_make_it_another_kind_of_game():
    assert hn.solve(pd.DataFrame([[3, -1], [-2, 1]], columns=["root", "node"])).value == pytest.approx(1 / 7)


@pytest.mark.parametrize("path", ["game.csv", Path("game.csv")])
def test_a_path_is_pointed_to_the_reader(path):
    with pytest.raises(ValueError, match="use read_game"):
        hn.solve(path)


def test_rules_in_a_named_tuple_are_not_taken_for_payoffs(monkeypatch):
    rules = collections.namedtuple("Rules", ["root", "node"])(0, None)
    monkeypatch.setattr("hannan.games.trees.walk.from_rules", lambda given: ("a tree of", given))
    assert hn.game(rules) == ("a tree of", rules)

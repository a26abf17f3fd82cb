"""Compile OpenSpiel's games, and hand results back as its policies. OpenSpiel is an optional extra."""

import random
from collections.abc import Callable, Mapping
from typing import Any

from hannan import names
from hannan.games.game import COLUMN, ROW
from hannan.games.trees import limits
from hannan.games.trees.builder import (
    EMPTY,
    PACKED_LEAF,
    Builder,
    Flaw,
    KnownSet,
    brief,
    require_two_players,
    total_probability,
)
from hannan.games.trees.form import spellings
from hannan.games.trees.game import TreeGame

try:
    import pyspiel
    from open_spiel.python.policy import Policy
except ImportError as error:
    raise ImportError("OpenSpiel's games need OpenSpiel: pip install open-spiel") from error

_CHANCE, _SIMULTANEOUS, _TERMINAL = (
    int(player)
    for player in (pyspiel.PlayerId.CHANCE, pyspiel.PlayerId.SIMULTANEOUS, pyspiel.PlayerId.TERMINAL)
)


def load_openspiel(specification: str, parameters: Mapping[str, Any]) -> TreeGame:
    """The game that OpenSpiel calls `name(key=value)`, also written `name:key=value`."""
    head, bracket, rest = specification.partition("(")
    name, typed = names.parse(head)
    name, known = name.replace("-", "_"), pyspiel.registered_names()
    if name not in known:
        raise names.unknown("OpenSpiel game", name, known)
    try:
        if bracket:
            typed |= pyspiel.game_parameters_from_string(name + bracket + rest)
            del typed["name"]
        game = pyspiel.load_game(name, typed | dict(parameters))
    except (RuntimeError, TypeError, IndexError) as error:
        raise ValueError(f"OpenSpiel cannot load {specification!r}: {error}") from None
    return from_openspiel(game)


def from_openspiel(game: Any) -> TreeGame:
    """Compile an OpenSpiel game. Of two simultaneous moves, the second is made without seeing the first."""
    kind = game.get_type()
    require_two_players(game.num_players())
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise ValueError(f"{kind.short_name} samples its chance moves, and does not list their probabilities")
    limits.require_modest(game.new_initial_state, _random_step)
    if not (kind.provides_information_state_string or _is_open(game)):
        raise ValueError(f"{kind.short_name} does not name its information sets")
    compiled = _Walk(game).run().game()
    compiled.source = game
    return compiled


def _is_open(game: Any) -> bool:
    return bool(game.get_type().information == pyspiel.GameType.Information.PERFECT_INFORMATION)


def _labeller(game: Any) -> Callable[..., str]:
    """A function of a state and a player, by default the one to move.

    Where nothing is hidden a player knows the history, which some games' own labels forget in part.
    """
    if _is_open(game):
        return lambda state, player=None: state.history_str()
    return game.new_initial_state().information_state_string.__func__


def _random_step(state: Any, generator: random.Random) -> tuple[int, Any]:
    if state.is_simultaneous_node():
        row, column = (state.legal_actions(side) or [0] for side in (ROW, COLUMN))
        state.apply_actions([generator.choice(row), generator.choice(column)])
        return len(row) * len(column), state
    actions = state.legal_actions()
    if actions:
        state.apply_action(generator.choice(actions))
    return len(actions), state


class _Walk:
    """Cloning a state costs the most, so each node's first child takes over the node's own state.

    A set's moves are its first action, and the others with their places, last first as a stack needs.
    The methods called most are held as their plain `__func__`, which saves up to a third of a call.
    """

    def __init__(self, game: Any) -> None:
        self.builder, self.label, root = Builder(), _labeller(game), game.new_initial_state()
        self.child, self.apply_action = root.child.__func__, root.apply_action.__func__
        self.player, self.returns = root.current_player.__func__, root.returns.__func__
        self.actions, self.action_name = root.legal_actions.__func__, root.action_to_string.__func__
        self.stack = [(root, self.player(root), EMPTY, EMPTY, 1.0, 0)]
        self.menus: dict[tuple[Any, ...], tuple[Any, tuple[str, ...]]] = {}

    def run(self) -> Builder:
        stack, label, child, apply_action = self.stack, self.label, self.child, self.apply_action
        player_at, returns, leaves, pack = self.player, self.returns, self.builder.leaves, PACKED_LEAF.pack
        known = [sets.known for sets in self.builder.sets]
        deepest, most_bytes = limits.MAX_DEPTH, limits.MAX_LEAVES * PACKED_LEAF.size
        try:
            while stack:
                state, player, row, column, chance, depth = stack.pop()
                while player >= 0 and depth < deepest:
                    name, parent, depth = label(state), column if player else row, depth + 1
                    entry = known[player].get(name)
                    if entry is None or entry[0] != parent:
                        entry = self._add(state, player, name, parent)
                    _, first, (action, others), _ = entry
                    for k, other in others:
                        after = child(state, other)
                        if player:
                            column = first + k
                        else:
                            row = first + k
                        if (next_player := player_at(after)) == _TERMINAL:
                            won, lost = returns(after)
                            leaves += pack(row, column, chance, won, lost)
                        else:
                            stack.append((after, next_player, row, column, chance, depth))
                    if player:
                        column = first
                    else:
                        row = first
                    apply_action(state, action)
                    player = player_at(state)
                if player != _TERMINAL:
                    self._branch(state, player, row, column, chance, depth + 1)
                    continue
                won, lost = returns(state)
                leaves += pack(row, column, chance, won, lost)
                if len(leaves) > most_bytes:
                    limits.require_within(len(leaves) // PACKED_LEAF.size, limits.MAX_LEAVES, "leaves")
        except Flaw as flaw:
            raise ValueError(f"{flaw}, after the actions {brief(state.history())}") from None
        return self.builder

    def _add(self, state: Any, player: int, name: str, parent: int) -> KnownSet:
        actions, action_name = self.actions(state, player), self.action_name
        named = actions.copy()
        for action in actions:  # Quicker than a comprehension, for so few.
            named.append(action_name(state, player, action))
        if (menu := self.menus.get(key := tuple(named))) is None:
            moves = (*actions[:1], tuple(enumerate(actions))[:0:-1])
            menu = self.menus[key] = (moves, tuple(spellings(key[len(actions) :])))
        return self.builder.sets[player].add(name, parent, menu[0], menu[1])

    def _branch(self, state: Any, player: int, row: int, column: int, chance: float, depth: int) -> None:
        """Queue the children of a node of chance or of simultaneous moves."""
        limits.require_within(depth, limits.MAX_DEPTH, "moves in one play")
        if player == _CHANCE:
            outcomes = state.chance_outcomes()
            share = chance / total_probability([probability for _, probability in outcomes])
            for action, probability in reversed(outcomes):
                after = self.child(state, action)
                self.stack.append((after, self.player(after), row, column, share * probability, depth))
            return
        if player != _SIMULTANEOUS:
            raise Flaw("a node belongs to neither player nor chance")
        row, row_moves = self._moves(state, ROW, row)
        column, column_moves = self._moves(state, COLUMN, column)
        for i, row_action in row_moves:
            for j, column_action in column_moves:
                after = state.clone() if i or j else state
                after.apply_actions([row_action, column_action])
                self.stack.append((after, self.player(after), row + i, column + j, chance, depth))

    def _moves(self, state: Any, player: int, parent: int) -> tuple[int, list[tuple[int, int]]]:
        """A player's first sequence at a simultaneous node, and all the moves. A player may have none."""
        name = self.label(state, player)
        entry = self.builder.sets[player].known.get(name)
        if entry is None and not self.actions(state, player):
            return parent, [(0, 0)]
        if entry is None or entry[0] != parent:
            entry = self._add(state, player, name, parent)
        _, first, (action, others), _ = entry
        return first, [*others, (0, action)]


class ResultPolicy(Policy):
    """The strategies of a result, looked up by the state of the OpenSpiel game."""

    def __init__(self, result: Any) -> None:
        super().__init__(result.game.source, [ROW, COLUMN])
        self._label = _labeller(self.game)
        self._by_set = [
            decisions.by_set(strategy)
            for decisions, strategy in zip(result.game.decisions, (result.row, result.column), strict=True)
        ]

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        player = state.current_player() if player_id is None else player_id
        actions = state.legal_actions(player)
        if not actions:
            return {0: 1.0}  # What OpenSpiel's own policies give a player who cannot move.
        return dict(zip(actions, self._by_set[player][self._label(state, player)].values(), strict=True))

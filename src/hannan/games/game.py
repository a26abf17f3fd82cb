"""What every kind of game offers to the drivers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from hannan._vectors import Vector
from hannan.games.methods import Method
from hannan.learners.bank import Bank
from hannan.learners.regret_matching import RegretMatchingPlus
from hannan.learners.rule import Copies

if TYPE_CHECKING:
    from hannan.games.equilibrium import Equilibrium

ROW, COLUMN = 0, 1
SIDES = ("row", "column")

Pair = tuple[Vector, Vector]  # The row player's vector and the column player's.


class Payoff(Protocol):
    """The two products with A, the payoffs to the row player. A state, or any Python object."""

    def row_losses(self, column: Vector, out: Vector) -> None:
        """out = −A·column"""

    def column_losses(self, row: Vector, out: Vector) -> None:
        """out = Aᵀ·row"""


class Player(Protocol):
    """A state that plays one side with a bank of learners.

    A plan is the vector that the payoffs are linear in: a mixed strategy, or a tree's realisation plan.
    """

    @property
    def copies(self) -> Copies: ...

    @property
    def plan(self) -> Vector: ...

    def predict(self) -> None:
        """Put the next plan in `plan`."""

    def update(self, loss: Vector) -> None:
        """Learn from the loss of the plan last predicted."""

    def best_loss(self, loss: Vector) -> float:
        """The least that any plan loses."""


class Seats(Protocol):
    """Seats the learners at a game. Every `Game` does so for itself."""

    def player(self, side: int, copies: Copies) -> Player: ...

    def behaviour(self, side: int, plan: Vector) -> Vector: ...


class Lesson(NamedTuple):
    """How `solve` learns a game.

    Attributes:
        payoff: The game's own products, or a faster stand-in: (A − any constant) / `unit`.
        method: A regret matcher, with its order of play and its average.
        restart: Start again from the average once the gap has shrunk to this share. 0 never does.
        seats: Other players than the game's own, such as ones with a step size for each action.
        reads: What a product costs, in entries of a dense float32 matrix. By default the game's entries.
    """

    payoff: Payoff
    unit: float = 1.0
    method: Method = Method("rm+", RegretMatchingPlus(), alternate=True, power=2.0)
    restart: float = 0.25
    seats: Seats | None = None
    reads: int | None = None


class Estimate(NamedTuple):
    """What the learners have found so far, in the game's units, and the work that it took."""

    plans: Pair
    losses: Pair  # Against the other side's plan, up to a constant.
    gap: float
    rounds: int = 0  # No round is behind a guess, which is even play or the caller's start.
    operations: float = 0.0
    basis: Any = None  # An earlier result's, renumbered for this game.


class Finisher(Protocol):
    """An exact method that takes over from the learners. It lives for one `solve`."""

    def fits(self, estimate: Estimate) -> bool:
        """Whether an exact answer is still in reach. If not, `solve` settles for the game's `accuracy`."""

    def attempt(self, estimate: Estimate) -> Iterator["Pair | Equilibrium | None"]:
        """Plans to certify or their certificate, or nothing if it is too early.

        Each None lets `solve` look at the clock.
        """


class Game(ABC):
    """A two-player zero-sum game, checked and ready to play. The row player maximises.

    Attributes:
        shape: The lengths of the two players' plans.
        entries: The number of payoffs that one product reads.
        accuracy: The default tolerance where no exact finish fits, as a share of the range of the payoffs.
    """

    shape: tuple[int, int]
    entries: int
    accuracy: float = 1e-4

    @property
    @abstractmethod
    def payoff(self) -> Payoff: ...

    @property
    @abstractmethod
    def payoff_limits(self) -> tuple[float, float]:
        """The least and the greatest payoff."""

    @abstractmethod
    def labels(self, side: int) -> Sequence[Hashable]:
        """A label for each entry of one side's strategy."""

    @abstractmethod
    def bank(self, side: int) -> Bank:
        """The simplices on which one side chooses. A strategy is a flat array over them."""

    @abstractmethod
    def player(self, side: int, copies: Copies) -> Player:
        """One side, played by these learners."""

    @abstractmethod
    def strategy(self, side: int, given: Any) -> Vector:
        """A caller's strategy as a flat array over `bank(side)`. Raises ValueError if it is not one."""

    def plan(self, side: int, strategy: Vector) -> Vector:
        return strategy

    def behaviour(self, side: int, plan: Vector) -> Vector:
        """The strategy that has this plan."""
        return plan

    def total_regret(self, side: int, bounds: Vector) -> float:
        """A bound on one side's regret, from a bound that is at least 0 for each slot of its bank."""
        return float(bounds.sum())

    @abstractmethod
    def certify(self, row_plan: Vector, column_plan: Vector) -> "Equilibrium":
        """What these plans guarantee, computed afresh from the user's own payoffs.

        The result's tolerance is the gap that counts as exact to rounding.
        """

    def reduced(self) -> "Game":
        """What `solve` works on. It may lack actions that nobody needs, but its results are this game's."""
        return self

    def shortcut(self) -> "Equilibrium | None":
        """A try at an exact answer that is too quick to need a clock."""
        return None

    def guess(self, start: Pair | None, earlier: "Equilibrium | None") -> Estimate | None:
        """An estimate without learning, for the finisher to try first. `start` may come from `earlier`."""
        return None

    def lesson(self, tolerance: float | None) -> Lesson:
        """How to learn this game, down to the caller's tolerance if there is one."""
        return Lesson(self.payoff)

    def finisher(self, tolerance: float | None) -> Finisher | None:
        return None

    def most_operations(self) -> float:
        """How much learning `solve` may do before it gives up, so that no call runs without end."""
        return 2e13

    def carried_over(self, earlier: "Equilibrium") -> Pair:
        """An earlier result's strategies, as strategies of this game."""
        return self.strategy(ROW, earlier.row), self.strategy(COLUMN, earlier.column)

    def transposed(self) -> "Game":
        """The game of Aᵀ, whose column player is a row player who minimises A."""
        raise ValueError("minimize is for tables of costs; this game says itself who gains what")

    @abstractmethod
    def records(self, result: "Equilibrium") -> dict[str, Any]:
        """The columns of a result's table, a line an action. Among them are `player` and `probability`."""

    @abstractmethod
    def export(self, result: "Equilibrium") -> dict[str, Any]:
        """A result's strategies as lists, dictionaries, text and numbers."""

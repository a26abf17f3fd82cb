"""The learners for a changing world in NumPy, with all their copies as the rows of one array.

Unlike hannan's defaults, they are told the range of the losses. The tests check that both play the same.
"""

import math

import numpy as np

from benchmarks.numpy_learners import Maker


def _normalised(weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    mass = weights.sum()
    return weights / mass if mass > 0 else prior / prior.sum()


def _normal_hedge(prior: np.ndarray, regret: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    scale = 3 * exposure + 3
    high, low = np.maximum(regret + 1, 0) ** 2 / scale, np.maximum(regret - 1, 0) ** 2 / scale
    weights = prior * (np.exp(high) - np.exp(low))
    return weights / weights.sum(axis=-1, keepdims=True)


class _Experts:
    def __init__(self, d: int) -> None:
        self.x = self.prior = np.full(d, 1 / d)
        self.regret, self.exposure = np.zeros(d), np.zeros(d)


class AdaNormalHedge(_Experts):
    def update(self, g: np.ndarray) -> None:
        gains = self.x @ g - g
        self.regret += gains
        self.exposure += np.abs(gains)
        self.x = _normal_hedge(self.prior, self.regret, self.exposure)


class CoinBetting(_Experts):
    def __init__(self, d: int) -> None:
        super().__init__(d)
        self.wealth, self.bets, self.t = np.ones(d), np.zeros(d), 1

    def update(self, g: np.ndarray) -> None:
        gains = self.x @ g - g
        gains = np.where(self.bets > 0, gains, np.maximum(gains, 0))
        self.wealth *= 1 + self.bets * gains
        self.regret += gains
        self.t += 1
        self.bets = self.regret / self.t
        self.x = _normalised(np.maximum(self.bets, 0) * self.wealth, self.prior)


class AdaptMLProd(_Experts):
    def __init__(self, d: int) -> None:
        super().__init__(d)
        self.rates = np.full(d, 0.5)

    def update(self, g: np.ndarray) -> None:
        gains = self.x @ g - g
        self.regret += np.log1p(self.rates * gains) / self.rates
        self.exposure += gains * gains
        self.rates = np.minimum(0.5, np.sqrt((1 + math.log(len(g))) / (1 + self.exposure)))
        self.x = _normalised(self.rates * np.exp(self.rates * self.regret), self.prior)


class MLPoly(_Experts):
    largest = 0.0

    def update(self, g: np.ndarray) -> None:
        gains = self.x @ g - g
        squares = gains * gains
        self.regret += gains
        self.exposure += squares
        self.largest = max(self.largest, squares.max())
        self.x = _normalised(np.maximum(self.regret, 0) / (self.exposure + self.largest), self.prior)


# On the simplex, for losses from 0 to 1, by their names on the command line.
EXPERTS: dict[str, Maker] = {
    "adanormalhedge": AdaNormalHedge,
    "coin-betting": CoinBetting,
    "adapt-ml-prod": AdaptMLProd,
    "mlpoly": MLPoly,
}


def _to_ball(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(1, np.sqrt(np.einsum("ki,ki->k", rows, rows)))[:, None]


class Ader:
    """On the unit ball, for gradients no longer than `norm`."""

    def __init__(self, d: int, norm: float, horizon: int) -> None:
        ranks = np.arange(1, math.floor(math.log2(2 * horizon - 1) / 2) + 2)
        self.steps = 2.0 ** ranks[:, None] / (norm * math.sqrt(horizon))
        self.rate, self.weights = math.sqrt(2 / horizon) / norm, 1 / (ranks * (ranks + 1))
        self.x, self.points = np.zeros(d), np.zeros((len(ranks), d))

    def update(self, g: np.ndarray) -> None:
        self.weights *= np.exp(-self.rate * (self.points @ g))
        self.weights /= self.weights.sum()
        self.points = _to_ball(self.points - self.steps * g)
        self.x = self.weights @ self.points


class _StronglyAdaptive:
    """The default schedule and aggregator. A copy has a row in each array, the anchor the first."""

    def __init__(self, center: np.ndarray, loss_range: float) -> None:
        self.x, self.center, self.loss_range, self.t = center, center, loss_range, 0
        self.points, self.priors, self.regrets, self.exposures = np.zeros((4, 64, len(center)))
        self.prior, self.regret, self.exposure, self.squares = np.zeros((4, 64))
        self.alive = 2
        self.start_copy(0, 1.0)
        self.start_copy(1, 1.0)
        self.weights = np.full(2, 0.5)

    def start_copy(self, k: int, prior: float) -> None:
        self.points[k] = self.priors[k] = 0.92 * self.x + 0.08 * self.center
        self.regrets[k] = self.exposures[k] = self.regret[k] = self.exposure[k] = self.squares[k] = 0
        self.prior[k] = prior

    def update(self, g: np.ndarray) -> None:
        n = self.alive
        values = self.points[:n] @ g
        gains = (self.weights @ values - values) / self.loss_range
        self.regret[:n] += gains
        self.exposure[:n] += np.abs(gains)
        self.update_copies(n, g, values)
        self.t += 1
        if self.t % 8 == 0:
            birth = self.t // 8 + 1
            self.alive = n = birth.bit_count() + 1
            self.prior[0] = math.sqrt(birth)
            self.start_copy(n - 1, math.sqrt(birth & -birth))
        self.weights = _normal_hedge(self.prior[:n], self.regret[:n], self.exposure[:n])
        self.x = self.weights @ self.points[:n]

    def update_copies(self, n: int, g: np.ndarray, values: np.ndarray) -> None:
        raise NotImplementedError


class StronglyAdaptiveOnSimplex(_StronglyAdaptive):
    """For losses from 0 to 1."""

    def __init__(self, d: int) -> None:
        super().__init__(np.full(d, 1 / d), 1.0)

    def update_copies(self, n: int, g: np.ndarray, values: np.ndarray) -> None:
        gains = values[:, None] - g
        self.regrets[:n] += gains
        self.exposures[:n] += np.abs(gains)
        self.points[:n] = _normal_hedge(self.priors[:n], self.regrets[:n], self.exposures[:n])


class StronglyAdaptiveOnBall(_StronglyAdaptive):
    """For gradients no longer than `norm`."""

    def __init__(self, d: int, norm: float) -> None:
        super().__init__(np.zeros(d), 2 * norm)

    def update_copies(self, n: int, g: np.ndarray, values: np.ndarray) -> None:
        self.squares[:n] += g @ g
        self.points[:n] = _to_ball(self.points[:n] - g / (3 * np.sqrt(self.squares[:n, None])))

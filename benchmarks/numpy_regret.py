"""The measures of regret as a researcher would write them in NumPy, with no checks of their input.

They are the baselines of the benchmarks, and the tests check that both give the same figures.
"""

import numpy as np


def paid(points: np.ndarray, losses: np.ndarray) -> np.ndarray:
    return np.einsum("ti,ti->t", points, losses)


def running_regrets(points: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """To each expert, after 0, 1, 2, ... rounds."""
    regrets = np.zeros((len(losses) + 1, losses.shape[1]))
    np.cumsum(paid(points, losses)[:, None] - losses, axis=0, out=regrets[1:])
    return regrets


def static(points: np.ndarray, losses: np.ndarray) -> float:
    return float(np.vdot(points, losses) - losses.sum(axis=0).min())


def curve(points: np.ndarray, losses: np.ndarray) -> np.ndarray:
    return paid(points, losses).cumsum() - losses.cumsum(axis=0).min(axis=1)


def worst_curve(points: np.ndarray, losses: np.ndarray) -> np.ndarray:
    regrets = running_regrets(points, losses)
    return (regrets[1:] - np.minimum.accumulate(regrets)[:-1]).max(axis=1)


def worst_interval(points: np.ndarray, losses: np.ndarray) -> float:
    regrets = running_regrets(points, losses)
    return (regrets[1:] - np.minimum.accumulate(regrets)[:-1]).max()


def worst_by_length(points: np.ndarray, losses: np.ndarray, lengths: list[int]) -> list[float]:
    regrets = running_regrets(points, losses)
    return [(regrets[n:] - regrets[:-n]).max() for n in lengths]


def switching_curve(points: np.ndarray, losses: np.ndarray, segments: int) -> np.ndarray:
    table, least = np.zeros((segments, losses.shape[1])), np.empty(len(losses))
    for t, g in enumerate(losses):
        best = table.min(axis=1, keepdims=True)
        np.minimum(table[1:], best[:-1], out=table[1:])
        table += g
        least[t] = table[-1].min()
    return paid(points, losses).cumsum() - least


def switching(points: np.ndarray, losses: np.ndarray, segments: int) -> float:
    table = np.zeros((segments, losses.shape[1]))
    for g in losses:
        np.minimum(table[1:], table[:-1].min(axis=1, keepdims=True), out=table[1:])
        table += g
    return float(np.vdot(points, losses) - table[-1].min())


def best_sequence(losses: np.ndarray, segments: int) -> np.ndarray:
    """Keeps every round's table, and walks back through them."""
    tables = np.zeros((len(losses) + 1, segments, losses.shape[1]))
    for before, after, g in zip(tables, tables[1:], losses, strict=False):
        after[0] = before[0]
        np.minimum(before[1:], before[:-1].min(axis=1, keepdims=True), out=after[1:])
        after += g
    best, switches, expert = np.zeros_like(losses), segments - 1, tables[-1, -1].argmin()
    for t in reversed(range(len(losses))):
        best[t, expert] = 1
        if switches and tables[t, switches - 1].min() < tables[t, switches, expert]:
            switches, expert = switches - 1, tables[t, switches - 1].argmin()
    return best


def dynamic(points: np.ndarray, losses: np.ndarray, comparators: np.ndarray) -> float:
    return float(np.vdot(points - comparators, losses))


def sleeping(points: np.ndarray, losses: np.ndarray) -> np.ndarray:
    awake = ~np.isnan(losses)
    known = np.where(awake, losses, 0)
    return paid(points, known) @ awake - known.sum(axis=0)


def segments(comparators: np.ndarray) -> int:
    return 1 + int((comparators[1:] != comparators[:-1]).any(axis=1).sum())


def path_length(comparators: np.ndarray) -> float:
    return np.linalg.norm(np.diff(comparators, axis=0), axis=1).sum()


def loss_variation(losses: np.ndarray) -> float:
    return np.abs(np.diff(losses, axis=0)).max(axis=1).sum()


def comparator_variation(comparators: np.ndarray) -> float:
    return 1 + np.maximum(np.diff(comparators, axis=0), 0).sum()


def split(comparators: np.ndarray) -> list[tuple[int, int, int, float]]:
    pieces = []
    for expert, heights in enumerate(comparators.T):
        layers, moves = [], np.diff(heights, prepend=0, append=0)
        for t in np.flatnonzero(moves).tolist():
            if (move := moves[t]) > 0:
                layers.append((t, move))
            while move < 0 and layers:
                start, weight = layers.pop()
                pieces.append((expert, start, t, min(weight, -move)))
                if (move := move + weight) > 0:
                    layers.append((start, move))
    return sorted(pieces)


def static_on_ball(points: np.ndarray, losses: np.ndarray) -> float:
    return float(np.vdot(points, losses) + np.linalg.norm(losses.sum(axis=0)))


def worst_interval_on_ball(points: np.ndarray, losses: np.ndarray) -> float:
    spent, sums = (
        np.append(0, paid(points, losses).cumsum()),
        np.vstack([0 * losses[0], losses.cumsum(axis=0)]),
    )
    return max(
        (spent[stop] - spent[:stop] + np.linalg.norm(sums[stop] - sums[:stop], axis=1)).max()
        for stop in range(1, len(spent))
    )


def bounds(constant: float, losses: np.ndarray, comparators: np.ndarray) -> list[float]:
    rounds, blocks = len(losses), np.arange(1, len(losses) + 1)
    slope = np.linalg.norm(losses - losses.mean(axis=1, keepdims=True), axis=1).max()
    by_path, by_losses = (
        (constant * np.sqrt(blocks * rounds) + np.ceil(rounds / blocks) * drift / 2).min()
        for drift in (slope * path_length(comparators), loss_variation(losses))
    )
    by_segments, by_weight = constant * np.sqrt(
        rounds * np.array([segments(comparators), comparator_variation(comparators)])
    )
    return [by_segments, by_path, by_losses, by_weight]

"""The best that could have been done on one stream, had all its outcomes been known."""

import numpy as np

from hannan import regret
from hannan._vectors import Matrix, Vector
from hannan.forecasts.learning import losses
from hannan.forecasts.learning.losses import Loss


def best_expert(loss: Loss, errors: Matrix) -> Vector:
    """Like the other two, it takes the experts' errors and returns the choice's."""
    return errors[:, losses.values(loss, errors).sum(axis=0).argmin()]


def best_sequence(loss: Loss, errors: Matrix, segments: int) -> Vector:
    sequence = regret.best_sequence(losses.values(loss, _in_units(errors)), min(segments, len(errors)))
    return (sequence * errors).sum(axis=1)


def best_mix(loss: Loss, errors: Matrix) -> Vector:
    from scipy import optimize

    scaled = _in_units(errors)
    rows, experts = scaled.shape
    # Each expert is rescaled, so that a wild one cannot push the others below the solver's tolerance.
    sizes = np.maximum(np.abs(scaled).max(axis=0), 1e-12)
    worth = sizes.min() / sizes
    if loss.squared:
        # Asking that the weights sum to 1 only softly changes their sum, and not their ratios.
        factor = np.linalg.qr(scaled / sizes, mode="r") / np.sqrt(rows)
        weights, _ = optimize.nnls(
            np.vstack([factor, worth]), np.append(np.zeros(len(factor)), 1), maxiter=50 * experts
        )
    else:
        # The dual has a constraint for each expert, where the primal would have one for each row.
        solution = optimize.linprog(
            np.append(np.zeros(rows), -1),
            A_ub=np.column_stack([-(scaled / sizes).T, worth]),
            b_ub=np.zeros(experts),
            bounds=np.vstack([np.tile([-loss.under, loss.over], (rows, 1)), [-np.inf, np.inf]]),
            method="highs-ipm",
        )
        weights = -solution.ineqlin.marginals
    return errors @ (weights * worth / (weights @ worth))


def worst_stretch(combined: Vector, experts: Matrix) -> tuple[float, int, int, int]:
    """From losses: the most that the combination lost to one expert on a run of rows, the run, and who."""
    gains = np.nan_to_num(experts - combined[:, None])
    table = _in_units(np.column_stack([gains, np.zeros(len(gains))]))
    played = np.zeros(table.shape)
    played[:, -1] = 1
    _, start, stop = regret.worst_interval(played, table)
    totals = -gains[start:stop].sum(axis=0)
    return float(totals.max()), start, stop, int(totals.argmax())


def _in_units(values: Matrix) -> Matrix:
    return values / (np.abs(values).max() or 1.0)

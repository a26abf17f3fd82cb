"""Check the tables that the measures take."""

from numpy.typing import ArrayLike

from hannan import _arguments
from hannan._jit import kernel
from hannan._vectors import Matrix, magnitude, smallest, total
from hannan.domains import Domain

# How far a distribution's sum may be from 1, and an entry below 0.
SUM_SLACK, NEGATIVE_SLACK = 1e-5, 1e-9


def rows(values: ArrayLike, name: str, *, like: Matrix | None = None, finite: bool = True) -> Matrix:
    """A table with a row a round, of the same shape as another if that is given."""
    array = _arguments.floats(values, name)
    if array.size == 0:
        raise ValueError(f"{name} is empty: a run needs at least one round")
    if array.ndim != 2 or (like is not None and array.shape != like.shape):
        wanted = "(rounds, d)" if like is None else like.shape
        raise ValueError(f"{name} must have shape {wanted}, but has shape {array.shape}")
    if not array.flags.writeable:  # It would be a type of its own to compile.
        array = array.copy()
    if finite:
        require_bounded(array, name)
    return array


def require_bounded(table: Matrix, name: str) -> None:
    if (largest := magnitude(table.ravel())) > _arguments.LARGEST_SCALE:
        _arguments.require_finite(table, name)
        _arguments.require_scale(largest, name)


def require_domain(table: Matrix, domain: Domain | None) -> None:
    if not (domain is None or (isinstance(domain, Domain) and domain.d == table.shape[1])):
        raise ValueError(f"domain must be a domain of dimension {table.shape[1]}, not {domain!r}")


def require_points(points: Matrix) -> None:
    require_distributions(points, "points", "; for another set than the simplex, pass domain=")


def require_distributions(table: Matrix, name: str, advice: str = "") -> None:
    if (row := _count_distributions(table)) < len(table):
        require_bounded(table, name)
        raise ValueError(f"row {row} of {name} is not a distribution{advice}")


@kernel
def _count_distributions(table: Matrix) -> int:
    """How many rows come before the first that is not one."""
    for t in range(len(table)):
        if not (abs(total(table[t]) - 1.0) <= SUM_SLACK and smallest(table[t]) >= -NEGATIVE_SLACK):
            return t
    return len(table)

"""What the best points of a domain would have lost on stretches of a run.

Each round's losses are measured from a level that no choice affects, so that an offset costs no precision.
"""

from hannan._vectors import Matrix
from hannan.domains import Ball, Box, Domain, Simplex
from hannan.regret.hindsight.experts import Experts
from hannan.regret.hindsight.problems import Hindsight, running
from hannan.regret.hindsight.symmetric import Symmetric
from hannan.regret.inputs import require_domain

__all__ = ["Hindsight", "hindsight", "running"]


def hindsight(losses: Matrix, domain: Domain | None) -> Hindsight:
    require_domain(losses, domain)
    if isinstance(domain, Simplex | None):
        return Experts()
    if isinstance(domain, Ball | Box):
        return Symmetric(domain.center, domain.widths / 2, euclidean=isinstance(domain, Ball))
    raise ValueError(f"the best point of {domain!r} for a loss cannot be found; give the comparators instead")

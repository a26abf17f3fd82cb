"""A learner of one's own: hannan track swap --learner examples/leader.py:ForgetfulLeader:memory=0.9"""

import copy
import dataclasses

import numpy as np

from hannan.domains import Domain


@dataclasses.dataclass
class ForgetfulLeader:
    """Follow the expert with the least loss so far, where each round counts `memory` times the next."""

    memory: float = 0.99

    def start(self, domain: Domain) -> "ForgetfulLeader":
        learner = copy.copy(self)
        learner.total = np.zeros(domain.d)
        return learner

    def predict(self) -> np.ndarray:
        leads = self.total == self.total.min()
        return leads / leads.sum()

    def update(self, gradient: np.ndarray) -> None:
        self.total = self.memory * self.total + gradient

"""The same input gives the same bits, wherever its arrays happen to lie in memory."""

import numpy as np
import pytest

import hannan as hn

RNG = np.random.default_rng(0)
LOSSES, LARGE = RNG.uniform(size=(200, 21)), RNG.uniform(size=(150, 140))
RECIPES = [hn.RegretMatchingPlus(), hn.AdaHedge(), hn.AdaGradHybridNorm(), hn.AdaGradDiagonal()]


def play(recipe):
    return lambda d: hn.self_play(LOSSES[:d, :d].copy(), hn.Optimistic(recipe), rounds=200).row


JOBS = {repr(recipe): play(recipe) for recipe in RECIPES} | {
    "strongly adaptive": lambda d: hn.StronglyAdaptive().start(hn.Simplex(d)).run(LOSSES[:, :d]),
    "one pass": lambda d: hn.self_play(LARGE[:64, : 60 + d].copy(), hn.RegretMatchingPlus(), rounds=20).row,
    "small solve": lambda d: hn.solve(LOSSES[:d, :d].copy()).row,
    "large solve": lambda d: hn.solve(LARGE[d:]).row,
    "tall solve": lambda d: hn.solve(np.tile(LARGE.reshape(-1, 21)[:, :d], (5, 1))).column,
    "combine": lambda d: hn.combine(LOSSES[:, -1], LOSSES[:, :d]).prediction,
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_heap_does_not_change_the_answer(job):
    rng = np.random.default_rng(1)
    for d in (4, 10, 20):
        answers, clutter = set(), []
        for _ in range(25):
            clutter = [np.empty(d) for _ in range(60)] + clutter
            clutter = [clutter[i] for i in rng.permutation(len(clutter))[:60]]
            answers.add(job(d).tobytes())
        assert len(answers) == 1

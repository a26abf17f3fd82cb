import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

import hannan as hn
from hannan.games.matrix.sparse_pivots import solve_sparsely


def pivoted(payoffs):
    steps = [None, *solve_sparsely(scipy.sparse.csr_array(payoffs))]
    return steps[-1] and [weights / weights.sum() for weights in steps[-1]]


def sparse_games(n=300):
    random = np.random.default_rng(4)
    i, j = np.ogrid[:n, :n]
    band = random.random((n, n)) * (abs(i - j) < 3)
    return {
        "diagonal": np.diag(10 ** random.uniform(-3, 3, n)),
        "shuffled band": band[random.permutation(n)][:, random.permutation(n)],
        "blocks": scipy.linalg.block_diag(*random.random((n // 10, 10, 10))),
        "ties": 1.0 * (abs(i - j) < 5),
        "both signs": np.eye(n) - 0.2 * np.eye(n, k=1),
        "lopsided": random.integers(1, 4, (n, 3 * n)) * (abs(3 * i - np.arange(3 * n)) < 5.0) * 1.0,
    }


@pytest.mark.parametrize("name", sparse_games())
@pytest.mark.parametrize("sign", [1, -1])
def test_sparse_games_are_solved_without_learning(name, sign, check, lp_value):
    payoffs = sign * sparse_games()[name]
    for given in (payoffs, 1e-9 * payoffs, payoffs + 7, scipy.sparse.csr_array(payoffs)):
        stages = []
        result = hn.solve(given, progress=stages.append)
        check(given, result)
        assert {stage.rounds for stage in stages} == {0}
    assert hn.gap(payoffs, *pivoted(payoffs)) < 1e-13
    assert result.value == pytest.approx(lp_value(payoffs), abs=1e-7)


@pytest.mark.kernels
@pytest.mark.parametrize("shape", [(57, 61), (64, 64), (41, 130), (130, 41)])
def test_awkward_shapes_and_ties(shape):
    random = np.random.default_rng(shape)
    i, j = np.ogrid[: shape[0], : shape[1]]
    payoffs = (abs(i / shape[0] - j / shape[1]) < 0.03) * random.integers(1, 3, shape) * 1.0
    assert hn.gap(payoffs, *pivoted(payoffs)) < 1e-14


def test_a_tableau_that_fills_up_is_left_to_the_learners(check):
    payoffs = 1.0 * (np.random.default_rng(0).random((400, 400)) < 0.04)
    assert pivoted(payoffs) is None
    check(payoffs, hn.solve(payoffs))


def test_a_wrong_guess_at_the_sign_of_the_value_does_no_harm(check):
    payoffs = np.eye(300) - 0.5 * np.eye(300, k=1)
    payoffs[0, 1:20] = -100
    assert pivoted(payoffs) is None
    check(payoffs, hn.solve(payoffs))

"""Sleeping experts: the reduction, and the learners with a bound for each expert."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import hannan as hn
from hannan.adaptive import potentials

AGGREGATORS = {
    "coin_betting": hn.CoinBetting,
    "adanormalhedge": hn.AdaNormalHedge,
    "adapt_ml_prod": hn.AdaptMLProd,
}
SLEEPERS = [
    *(kind() for kind in AGGREGATORS.values()),
    hn.AdaNormalHedge(loss_range=0.1),
    hn.Sleeping(),
    hn.Sleeping(hn.RegretMatchingPlus()),
    hn.Sleeping(hn.Optimistic(hn.Hedge())),
    hn.Sleeping(hn.StronglyAdaptive(schedule="anchored")),
]


def naps(seed, rounds, d):
    """Losses whose scale jumps now and then, with NaN for sleepers."""
    generator = np.random.default_rng(seed)
    losses = generator.normal(np.linspace(0, 1, d), 1, (rounds, d))
    losses *= 10.0 ** generator.choice([-2, 0, 0, 0, 0, 1], (rounds, 1))
    awake = generator.random((rounds, d)) < np.linspace(0.3, 0.9, d)
    awake[~awake.any(axis=1), -1] = True
    return np.where(awake, losses, np.nan), awake


def test_aggregators_reproduce_the_reference(vectors):
    table = vectors["sleeping"]
    for case in table["aggregators"]:
        learner = AGGREGATORS[case["algorithm"]]().start(hn.Simplex(3), initial=case["prior"])
        np.testing.assert_allclose(learner.run(table["losses"], awake=table["awake"]), case["p"], atol=1e-9)


def test_the_reduction_reproduces_the_reference(vectors, uncompiled):
    table = vectors["sleeping"]
    bases = {"hedge_fixed": hn.Hedge(eta=0.5, decay=False), "rm_plus": hn.RegretMatchingPlus()}
    for case in table["reduction"]:
        points = (
            hn.Sleeping(bases[case["inner"]]).start(hn.Simplex(3)).run(table["losses"], awake=table["awake"])
        )
        np.testing.assert_allclose(points, case["p"], atol=1e-9)
        regrets = hn.regret.sleeping(points, table["losses"], table["awake"])
        np.testing.assert_allclose(regrets, case["sleeping_regret"], atol=1e-9)


@pytest.mark.parametrize("recipe", SLEEPERS, ids=repr)
def test_each_experts_regret_is_within_its_bound_in_every_round(recipe, uncompiled):
    losses, awake = naps(0, 40, 3)
    learner, regrets = recipe.start(hn.Simplex(3), initial=[0.1, 0.2, 0.7]), np.zeros(3)
    for loss, mask in zip(losses, awake, strict=True):
        point = learner.predict(awake=mask)
        assert not point[~mask].any()
        learner.update(loss)
        regrets[mask] += point[mask] @ loss[mask] - loss[mask]
        assert all(regrets[i] <= learner.bound_against(np.eye(3)[i]) + 1e-12 for i in range(3))
        assert regrets.max() <= learner.bound + 1e-12


@pytest.mark.parametrize("kind", AGGREGATORS.values())
@pytest.mark.parametrize("growth", [1.0, 1.01, 1.5])
def test_bounds_hold_against_an_adversary_whose_losses_grow(kind, growth):
    learner, regrets = kind().start(hn.Simplex(5)), np.zeros(5)
    for t in range(400):
        point = learner.predict()
        loss = growth**t * (point >= np.median(point))
        loss[point.argmin()] = 0
        learner.update(loss)
        regrets += point @ loss - loss
        assert regrets.max() <= learner.bound
    assert regrets.max() > learner.bound / 100


@pytest.mark.kernels
@pytest.mark.parametrize("kind", AGGREGATORS.values())
@pytest.mark.parametrize("d", [1, 2, 9, 37])
def test_points_ignore_units_offsets_and_sleepers_losses(kind, d):
    losses, awake = naps(d, 200, d)

    def points(table):
        return kind().start(hn.Simplex(d)).run(table, awake=awake)

    expected = points(losses)
    for table in (losses * 2.0**40, losses * 2.0**-40, np.where(awake, losses, -np.inf)):
        assert np.array_equal(points(table), expected)
    np.testing.assert_allclose(points(losses + 100), expected, atol=1e-7)


@pytest.mark.parametrize("kind", AGGREGATORS.values())
def test_rounding_is_not_signal(kind):
    points = kind().start(hn.Simplex(2)).run([[0.3, 0.1 + 0.2]] * 50)
    assert (points == 0.5).all()


@pytest.mark.parametrize("kind", AGGREGATORS.values())
def test_an_expert_with_no_prior_overflows_nothing(kind):
    learner = kind().start(hn.Simplex(3), initial=[0.5, 0.5, 0])
    points = learner.run(np.tile([0.9, 1, 0], (100_000, 1)))
    np.testing.assert_allclose(points[-1], [1, 0, 0], atol=0.01)
    assert learner.bound is None
    assert learner.bound_against([1, 0, 0]) > 0
    assert learner.predict(awake=[False, False, True]).tolist() == [0, 0, 1]


def test_ml_prod_tells_apart_two_experts_who_are_both_far_behind():
    learner = hn.AdaptMLProd().start(hn.Simplex(3))
    learner.run(np.tile([0, 0.5, 1], (1_000_000, 1)), keep=False)
    learner.run(np.tile([0, 0, 1], (10_000, 1)), keep=False)
    assert learner.predict(awake=[False, True, True])[1] > 0.99


def test_eager_learns_in_full_from_a_wider_round_and_claims_no_bound():
    losses = [[0, 0.01], [1, 0], [0, 0]]
    eager, careful = (hn.AdaNormalHedge(eager=flag).start(hn.Simplex(2)) for flag in (True, False))
    assert eager.run(losses)[-1, 1] > 0.7 > 0.51 > careful.run(losses)[-1, 1]
    assert eager.bound is None


def test_a_late_expert_is_cheap_for_coin_betting_but_not_for_hedge(uncompiled):
    """Hedge's step suits the whole run, however few rounds an expert is awake."""
    losses = np.tile([1.0, 0.0], (100, 1))
    slow = hn.Sleeping(hn.Hedge(eta=math.sqrt(8 * math.log(2) / 1e6), decay=False)).start(hn.Simplex(2))
    assert hn.regret.sleeping(slow.run(losses), losses)[1] == pytest.approx(47.1, abs=0.05)
    quick = hn.CoinBetting().start(hn.Simplex(2))
    assert hn.regret.sleeping(quick.run(losses), losses)[1] <= quick.bound_against([0, 1]) <= 27.2


def test_no_mass_on_the_awake_plays_uniformly_on_them(uncompiled):
    learner = hn.Sleeping(hn.RegretMatchingPlus()).start(hn.Simplex(2))
    learner.update([0, 1])
    assert learner.predict(awake=[False, True]).tolist() == [0, 1]


def test_losses_past_the_stated_range_leave_wealth_positive():
    learner = hn.CoinBetting(loss_range=1).start(hn.Simplex(2))
    losses = [[0, 1]] * 3 + [[3, 0]] * 5 + [[0, 30]] * 5
    points = learner.run(losses)
    assert points.min() >= 0
    assert hn.regret.static(points, losses) <= learner.bound


@pytest.mark.parametrize("recipe", [hn.AdaNormalHedge(), hn.Sleeping()], ids=repr)
def test_refused_rounds_change_nothing(recipe, uncompiled):
    learner = recipe.start(hn.Simplex(2))
    learner.update([0, 1])
    before = learner.predict()
    with pytest.raises(ValueError, match="no expert is awake in row 1"):
        learner.run([[1, 0], [1, 0]], awake=[[1, 1], [0, 0]])
    with pytest.raises(ValueError, match="no rounds"):
        learner.run(np.empty((0, 2)))
    with pytest.raises(ValueError, match="not a finite number"):
        learner.update([np.nan, 0])
    assert (learner.rounds, learner.predict().tolist()) == (1, before.tolist())


def test_only_the_simplex_has_experts():
    for recipe in (hn.CoinBetting(), hn.Sleeping(hn.OGD())):
        with pytest.raises(ValueError, match="Simplex only"):
            recipe.start(hn.Ball(2))


def test_the_series_behind_the_weights_are_exact_to_rounding():
    for x in np.linspace(-0.5, 0.5, 101):
        assert potentials._log1p(x) == pytest.approx(math.log1p(x), rel=1e-15, abs=0)
    for exposure, share in itertools.product([0, 1e-3, 1, 7, 900], np.linspace(-1, 1, 41)):
        regret = Fraction(share * exposure)
        high, low = (max(regret + shift, 0) ** 2 / Fraction(3 * exposure + 3) for shift in (1, -1))
        expected = math.exp(low) * math.expm1(high - low)
        assert potentials._normal_hedge_weight(float(regret), float(exposure)) == pytest.approx(
            expected, rel=3e-13
        )

import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import hannan as hn
from benchmarks import numpy_learners
from hannan import names

LOSSES = np.random.default_rng(0).normal(size=(30, 3))
OPTIMISTIC = hn.Optimistic(hn.RegretMatchingPlus())


@pytest.mark.kernels
def test_steps_with_hints_equal_a_run_with_hints():
    hints, learner, points = LOSSES[::-1], OPTIMISTIC.start(hn.Simplex(3)), []
    for loss, hint in zip(LOSSES, hints, strict=True):
        learner.predict(hint=-hint)
        points.append(learner.predict(hint=hint))
        learner.update(loss)
    whole = OPTIMISTIC.start(hn.Simplex(3))
    np.testing.assert_allclose(points, whole.run(LOSSES, hints=hints), atol=1e-14)
    np.testing.assert_allclose(learner.predict(), whole.predict(), atol=1e-14)


def test_a_plain_predict_withdraws_an_earlier_hint():
    learner = OPTIMISTIC.start(hn.Simplex(3))
    learner.run(LOSSES)
    expected = learner.predict()
    assert not np.allclose(learner.predict(hint=[9, 0, -9]), expected)
    assert np.array_equal(learner.predict(), expected)


def test_a_function_is_asked_at_the_point_played():
    learner, goal = hn.AdaGradNorm().start(hn.Simplex(3)), np.array([0.7, 0.2, 0.1])
    for _ in range(300):
        learner.update(lambda x: (np.sum((x - goal) ** 2), 2 * (x - goal)))
    assert learner.predict() == pytest.approx(goal, abs=1e-6)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda a: np.broadcast_to(a, a.shape),
        lambda a: a.astype(">f8"),
    ],
)
def test_any_form_of_table_gives_the_same_points(form):
    expected = OPTIMISTIC.start(hn.Simplex(3)).run(LOSSES)
    assert np.array_equal(OPTIMISTIC.start(hn.Simplex(3)).run(form(LOSSES)), expected)


@pytest.mark.parametrize("form", [np.copy, np.asfortranarray, lambda a: np.broadcast_to(a, a.shape)])
@pytest.mark.parametrize("recipe", [OPTIMISTIC, hn.AdaNormalHedge()], ids=repr)
def test_steps_read_any_layout_of_gradient_and_leave_it_alone(recipe, form):
    awake = np.tile([True, True, False], (len(LOSSES), 1)) if recipe.sleeps else None
    expected, table = recipe.start(hn.Simplex(3)).run(LOSSES, awake=awake), form(LOSSES)
    learner = recipe.start(hn.Simplex(3))
    for loss, point in zip(table, expected, strict=True):
        assert learner.predict(awake=awake if awake is None else awake[0]) == pytest.approx(point)
        learner.update(loss)
    assert np.array_equal(table, LOSSES)


@pytest.mark.parametrize("name", numpy_learners.RULES)
@pytest.mark.parametrize("tiny", [1e-160, 1e-200, 1e-320])
def test_tiny_losses_among_ordinary_ones_are_taken(name, tiny):
    for where in (np.s_[:3], np.s_[3:], np.s_[:, 0], LOSSES > 0):
        losses = LOSSES.copy()
        losses[where] *= tiny
        learner = names.recipe(name).start(hn.Simplex(3))
        points = learner.run(losses)
        assert hn.regret.static(points, losses) <= (learner.bound or math.inf)
        learner.update(tiny * LOSSES[0])
        assert learner.predict().sum() == pytest.approx(1)


def test_a_pickled_learner_continues_apart_from_its_original():
    learner = OPTIMISTIC.start(hn.Simplex(3))
    learner.update(LOSSES[0])
    twin = pickle.loads(pickle.dumps(learner))
    for each in (learner, twin):
        each.update(LOSSES[1])
    assert np.array_equal(twin.predict(), learner.predict())
    assert twin.rounds == learner.rounds == 2


def test_a_run_that_keeps_nothing_needs_no_memory_for_its_rounds():
    learner, losses = OPTIMISTIC.start(hn.Simplex(3)), np.tile(LOSSES, (40_000, 1))
    learner.run(LOSSES)
    tracemalloc.start()
    assert learner.run(losses, keep=False) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < losses.nbytes / 100
    assert learner.rounds == len(losses) + len(LOSSES)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda learner: learner.update([1, 2]), "length 3"),
        (lambda learner: learner.update(np.ones(1)), "length 3"),
        (lambda learner: learner.update(1.0), "length 3"),
        (lambda learner: learner.update(np.array([0, math.nan, 0])), r"gradient\[1\] is nan"),
        (lambda learner: learner.update([0, 0, -math.inf]), r"gradient\[2\] is -inf"),
        (lambda learner: learner.update(np.ma.array([1.0, 2, 3], mask=[0, 1, 0])), r"gradient\[1\] is nan"),
        (lambda learner: learner.update(["a", "b", "c"]), "real numbers"),
        (lambda learner: learner.update([1e300, 0, 0]), "change the units"),
        (lambda learner: learner.update(lambda x: x), "must return a pair"),
        (lambda learner: learner.update(lambda x: (math.nan, x)), "value is nan"),
        (lambda learner: learner.run([[0, 0, 1], [0, math.nan, 0]]), r"gradients\[1, 1\] is nan"),
        (lambda learner: learner.run([1, 2, 3]), r"shape \(rounds, 3\)"),
        (lambda learner: learner.run(np.empty((0, 3))), "no rounds"),
        (lambda learner: learner.run(LOSSES, hints=LOSSES[:2]), "2 hints for 30"),
        (lambda learner: learner.predict(hint=[0, math.inf, 0]), r"hint\[1\]"),
        (lambda learner: learner.predict(awake=[True, False, True]), "Sleeping"),
        (lambda learner: learner.bound_against([1, 1, 1]), "sums to 3"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    learner, untouched = OPTIMISTIC.start(hn.Simplex(3)), OPTIMISTIC.start(hn.Simplex(3))
    for each in (learner, untouched):
        each.run(LOSSES)
        each.predict(hint=[1, 2, 0])
    with pytest.raises(ValueError, match=message):
        call(learner)
    for each in (learner, untouched):
        each.update([1, 0, 2])
    assert np.array_equal(learner.run(LOSSES), untouched.run(LOSSES))
    assert (learner.rounds, learner.bound) == (untouched.rounds, untouched.bound)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hn.AdaGradNorm(gamma=0), "gamma must be a finite number > 0"),
        (lambda: hn.AdaGradDANorm(L=-1), "L must be"),
        (lambda: hn.AdaGradDANorm(center=math.nan), "center"),
        (lambda: hn.AdaGradDANorm(center=[0, 0]).start(hn.Simplex(3)), "center must be a vector of length 3"),
        (lambda: hn.Hedge(eta="fast"), "eta must be"),
        (lambda: hn.OGD(decay=False), "needs eta"),
        (lambda: hn.DiscountedRegretMatching(alpha=math.nan), "alpha"),
        (lambda: hn.Optimistic(OPTIMISTIC), "AdaGrad or classic"),
        (lambda: hn.Optimistic(hn.Hedge), "AdaGrad or classic"),
        (lambda: hn.Hedge().start(3), "needs a domain"),
        (lambda: hn.Hedge().start(hn.Ball(2)), "Simplex only"),
        (lambda: hn.RegretMatching().start(hn.Reals(2)), "Simplex only"),
        (lambda: hn.AdaGradDiagonal().start(hn.ConvexSet(1, lambda y: 0 * y, 1)), "weighted projection"),
        (lambda: hn.AdaGradNorm().start(hn.Ball(2), initial=[1, 1]), "initial is not in Ball"),
        (lambda: hn.RegretMatching().start(hn.Simplex(2)).predict(hint=[0, 1]), "takes no hint"),
        (lambda: hn.RegretMatching().start(hn.Simplex(2)).update([1e-300, 0]), "change the units"),
    ],
)
def test_bad_recipes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

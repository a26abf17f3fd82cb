"""The update rules against references that share no code with them."""

import math

import numpy as np
import pytest

import hannan as hn
from benchmarks import numpy_learners
from hannan import names

REFERENCE_RECIPES = {
    "adagrad_norm": lambda p: hn.AdaGradNorm(p["gamma"]),
    "adagrad_da_norm": lambda p: hn.AdaGradDANorm(**p),
    "adagrad_hybrid_norm": lambda p: hn.AdaGradHybridNorm(**p),
    "adagrad_diagonal": lambda p: hn.AdaGradDiagonal(p["gamma"]),
    "adagrad_da_diagonal": lambda p: hn.AdaGradDADiagonal(**p),
    "adagrad_hybrid_diagonal": lambda p: hn.AdaGradHybridDiagonal(**p),
    "ogd_decaying": lambda p: hn.OGD(p["D"] / p["G"]),
    "ogd_constant": lambda p: hn.OGD(p["eta"], decay=False),
    "rm": lambda p: hn.RegretMatching(),
    "rm_plus": lambda p: hn.RegretMatchingPlus(),
    "hedge_fixed": lambda p: hn.Hedge(p["eta"], decay=False),
    "hedge_anytime": lambda p: hn.Hedge(2 * math.sqrt(math.log(3)) / p["B"]),
    "adahedge": lambda p: hn.AdaHedge(),
}


def regret(points, losses, domain):
    return np.sum(points * losses) - domain.lowest(np.sum(losses, axis=0))


def test_reference_trajectories(vectors):
    for case in vectors["trajectories"]:
        recipe = REFERENCE_RECIPES[case["algorithm"]](case["params"])
        recipe = hn.Optimistic(recipe) if case["optimistic"] else recipe
        learner = recipe.start(hn.Simplex(3) if case["domain"] == "simplex" else hn.Ball(3, 0.75))
        points = np.vstack([learner.run(vectors["losses"]), learner.predict()])
        np.testing.assert_allclose(points, case["x"], atol=vectors["abs_tolerance"], err_msg=repr(learner))
        assert case["regret"] <= learner.bound


@pytest.mark.kernels
@pytest.mark.parametrize(("name", "plain"), (numpy_learners.RULES | numpy_learners.OPTIMISTIC_RULES).items())
@pytest.mark.parametrize("d", [2, 7, 67])
def test_defaults_equal_a_numpy_loop(name, plain, d):
    losses = np.random.default_rng(d).uniform(size=(60, d))
    expected = numpy_learners.run(plain(d), losses)
    np.testing.assert_allclose(names.recipe(name).start(hn.Simplex(d)).run(losses), expected, atol=1e-9)


@pytest.mark.parametrize(("name", "kind"), numpy_learners.RULES_ELSEWHERE)
def test_defaults_equal_a_numpy_loop_on_other_domains(name, kind, uncompiled):
    domain = {"ball": hn.Ball(5), "box": hn.Box(-1, np.ones(5)), "reals": hn.Reals(5)}[kind]
    losses = np.random.default_rng(0).normal(size=(30, 5))
    expected = numpy_learners.run(numpy_learners.RULES_ELSEWHERE[name, kind](5), losses)
    np.testing.assert_allclose(names.recipe(name).start(domain).run(losses), expected, atol=1e-9)


def textbook(form, diagonal, optimistic, project, x, losses, scale, floor):
    squares, total, hint, points = 0.0, 0.0, 0.0, []
    for g in losses:
        points.append(x)
        error, hint = g - hint, g * optimistic
        h_before = np.sqrt(floor**2 + squares) / scale
        squares, total = squares + (error**2 if diagonal else error @ error), total + g
        h = np.sqrt(floor**2 + squares) / scale
        y = {"plain": h * x - error - hint, "dual": -total - hint, "hybrid": h_before * x - error - hint}[
            form
        ] / h
        x = project(y, h * np.ones(len(x)))
    return points


@pytest.mark.parametrize("optimistic", [False, True])
@pytest.mark.parametrize(
    "domain", [hn.Simplex(4), hn.Box([-1, 0, 0.1, -2], [1, 2, 0.3, 1]), hn.Reals(4)], ids=repr
)
@pytest.mark.parametrize(
    ("recipe", "form"),
    [
        (hn.AdaGradNorm(0.7), "plain"),
        (hn.AdaGradDiagonal(0.7), "plain"),
        (hn.AdaGradDANorm(0.7, 1.3, center=0), "dual"),
        (hn.AdaGradDADiagonal(0.7, 1.3, center=0), "dual"),
        (hn.AdaGradHybridNorm(0.7, 1.3, center=0), "hybrid"),
        (hn.AdaGradHybridDiagonal(0.7, 1.3, center=0), "hybrid"),
    ],
    ids=repr,
)
def test_textbook_forms_from_any_start(uncompiled, recipe, form, domain, optimistic):
    def project(y, h):
        if isinstance(domain, hn.Simplex):
            return numpy_learners.project_weighted(y, h)
        return np.clip(y, domain.lower, domain.upper) if isinstance(domain, hn.Box) else y

    first, losses = np.array([0.1, 0.6, 0.2, 0.1]), np.random.default_rng(0).normal(size=(25, 4))
    expected = textbook(
        form, recipe.diagonal, optimistic, project, first, losses, 0.7, 1.3 * (form != "plain")
    )
    learner = (hn.Optimistic(recipe) if optimistic else recipe).start(domain, initial=first)
    np.testing.assert_allclose(learner.run(losses), expected, atol=1e-12)


def test_discounts_of_one_weight_round_t_by_t():
    losses = np.random.default_rng(0).normal(size=(40, 3))
    weighted = hn.RegretMatching().start(hn.Simplex(3)).run(losses * np.arange(1, 41)[:, None])
    np.testing.assert_allclose(
        hn.DiscountedRegretMatching(1, 1).start(hn.Simplex(3)).run(losses), weighted, atol=1e-12
    )


def test_a_convex_set_plays_as_the_domain_that_it_describes():
    losses = np.random.default_rng(0).normal(size=(20, 3))
    ball = hn.ConvexSet(3, lambda y: y / max(1, np.linalg.norm(y)), diameter=2)
    recipe = hn.Optimistic(hn.AdaGradNorm())
    np.testing.assert_allclose(
        recipe.start(ball).run(losses), recipe.start(hn.Ball(3)).run(losses), atol=1e-12
    )


def test_diagonal_adagrad_projects_in_its_own_norm():
    losses = np.tile([1.0, 2.0], (10_000, 1))
    points = hn.AdaGradDiagonal(1 / math.sqrt(2)).start(hn.Simplex(2)).run(losses)
    assert regret(points, losses, hn.Simplex(2)) == pytest.approx(0.862, abs=1e-3)


def test_a_coordinate_of_zero_weight_is_not_frozen():
    learner = hn.AdaGradDiagonal(1 / math.sqrt(2)).start(hn.Simplex(2))
    learner.update([1, 0])
    assert learner.predict().tolist() == [0, 1]


def test_hybrid_is_not_dual_averaging(uncompiled):
    losses, line = [[-1], [1], [0]], hn.Box(-1, 1)
    assert hn.AdaGradHybridNorm(2, 1).start(line).run(losses)[2] == pytest.approx(-0.338204, abs=1e-6)
    assert hn.AdaGradDANorm(2, 1).start(line).run(losses)[2] == 0


def test_the_bound_survives_too_small_an_l(uncompiled):
    losses = np.array([[0.001]] * 100 + [[-1]])
    learner = hn.AdaGradDANorm(eta=1, L=0.001).start(hn.Box(-100, 100))
    paid = np.sum(learner.run(losses) * losses)
    assert paid == pytest.approx(9.30, abs=0.005)
    assert paid <= learner.bound_against([0]) <= 1.0001 + 1 / (2 * 0.001)


def test_step_sizes_come_from_the_hints_errors(uncompiled):
    points = hn.Optimistic(hn.AdaGradNorm(1)).start(hn.Box(-9, 9)).run([[1]] * 4)
    assert points.ravel().tolist() == [0, -2, -3, -4]


@pytest.mark.parametrize(
    "base", [hn.AdaGradNorm(), hn.AdaGradDiagonal(), hn.AdaGradDANorm(), hn.OGD(), hn.Hedge()], ids=repr
)
def test_a_perfect_hint_is_ignored_until_there_is_a_step(base):
    losses = np.array([[0.0, 0.0]] + [[1.0, 0.0]] * 999)
    points = hn.Optimistic(base).start(hn.Simplex(2)).run(losses, hints=losses)
    assert regret(points, losses, hn.Simplex(2)) < 2


def test_hedge_recovers_an_expert_whose_weight_underflowed():
    losses = np.array([[0, 1.0]] * 2000 + [[1.0, 0]] * 2050)
    assert hn.Hedge(1, decay=False).start(hn.Simplex(2)).run(losses)[-1] == pytest.approx([0, 1], abs=1e-20)

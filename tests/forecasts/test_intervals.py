import numpy as np
import pytest

import hannan as hn
from hannan.forecasts.learning import intervals


def test_bounds_on_gaussian_noise_are_its_quantiles():
    fit = hn.combine(10 + np.random.default_rng(0).normal(size=2000), [[9, 11]] * 2000, level=90)
    assert np.median(fit.lower) == pytest.approx(10 - 1.64, abs=0.12)
    assert np.median(fit.upper) == pytest.approx(10 + 1.64, abs=0.12)
    assert fit.coverage == pytest.approx(0.9, abs=0.01)


def test_too_little_history_gives_infinite_bounds():
    fit = hn.combine(np.arange(25.0), np.zeros((25, 1)), level=95)
    assert (fit.lower[:19] == -np.inf).all()
    assert (fit.upper[:19] == np.inf).all()
    assert fit.upper[19] == 18


@pytest.mark.parametrize("level", [50, 90, 99])
@pytest.mark.parametrize("block", [1, 24])
@pytest.mark.parametrize("spread", [np.repeat([1, 20, 0.1, 5], 1000), np.geomspace(1, 1e6, 4000)])
def test_coverage_holds_through_changes(level, block, spread):
    y = spread * np.random.default_rng(1).normal(size=4000)
    assert 100 * hn.combine(y, np.zeros((4000, 2)), level=level, block=block).coverage == pytest.approx(
        level, abs=2
    )


def test_the_window_keeps_the_latest_residuals_in_order():
    window, residuals = intervals.fresh(90, 2), np.random.default_rng(0).integers(0, 40, 700).astype(float)
    for count, residual in enumerate(residuals, 1):
        window.learn(1, 0.0, -np.inf, np.inf, residual)
        latest = residuals[:count][-250:]
        assert list(np.roll(window.recent[1, :count], -count)) == list(latest)
        assert list(window.ranked[1, : len(latest)]) == sorted(latest)

import numpy as np
import pytest

from hannan._jit import kernel
from hannan._jit.lanes import LANES, first_lane, full, greatest_lane, load, maximum, store, where


@kernel
def every_operation(a, b, out):
    x, y = load(a, 1), load(b, 0)
    store(out, 0, (x + y) * 2.0 - abs(x) / y)
    store(out, LANES, where(x < y, 0.5 * x * y, -1.0) + full(3.0))
    store(out, 2 * LANES, maximum(x, y) - maximum(x, 0.0))
    peak = greatest_lane(x)
    return peak, first_lane(x == peak), first_lane(x >= peak + 1.0)


@pytest.mark.kernels
@pytest.mark.parametrize("function", [every_operation, every_operation.py_func])
@pytest.mark.parametrize("seed", range(8))
def test_lanes_agree_with_numpy(function, seed):
    random = np.random.default_rng(seed)
    a, b, out = random.normal(size=LANES + 1), random.normal(size=(LANES, 3))[:, 1], np.empty(3 * LANES)
    x = a[1:]
    assert function(a, b, out) == (x.max(), x.argmax(), LANES)
    expected = [2 * (x + b) - abs(x) / b, np.where(x < b, x * b / 2, -1) + 3, np.maximum(x, b) - x.clip(0)]
    assert out == pytest.approx(np.concatenate(expected))

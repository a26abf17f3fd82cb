import os
import subprocess
import sys

import numpy as np
import pytest

from hannan._jit import compiled_for
from hannan._vectors import total

JOBS = """
import hannan as hn
learner = hn.RegretMatchingPlus().start(hn.Simplex(2))
learner.update([0, 1])
combiner = hn.Combiner()
print(hn.solve([[3, -1], [-2, 1]]).value, learner.predict()[0], float(combiner.predict([1, 3])))
"""


def test_each_layout_gets_its_own_machine_code():
    values = np.arange(6.0)
    assert compiled_for(total, values)(values) == 15
    assert compiled_for(total, values[::2])(values[::2]) == 6


def test_jobs_run_when_a_debugger_turns_numba_off():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", JOBS], env=environment, text=True)
    assert list(map(float, printed.split())) == pytest.approx([1 / 7, 1, 2])

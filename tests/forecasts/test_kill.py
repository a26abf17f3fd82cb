"""A job that is killed while it saves leaves the old state or the new."""

import subprocess
import sys

import pytest

import hannan as hn

JOB = """
import os, signal, sys, hannan
path, step, when = sys.argv[1:]
real = getattr(os, step)
def fatal(*arguments):
    if when == "after":
        real(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)
with hannan.Combiner.resume(path) as combiner:
    combiner.predict({"a": 1, "new": 3})
    setattr(os, step, fatal)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("step", "when", "experts"),
    [("fsync", "before", ["a"]), ("replace", "before", ["a"]), ("replace", "after", ["a", "new"])],
)
def test_the_next_job_resumes_after_a_kill(tmp_path, step, when, experts):
    path = tmp_path / "job.state"
    with hn.Combiner.resume(path) as combiner:
        combiner.predict({"a": 1})
    assert subprocess.run([sys.executable, "-c", JOB, path, step, when]).returncode == -9
    with hn.Combiner.resume(path) as combiner:
        assert combiner.experts == experts

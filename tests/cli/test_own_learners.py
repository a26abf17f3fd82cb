"""`--learner FILE.py:NAME`."""

import runpy
import sys
from pathlib import Path

import pytest

import hannan as hn

EXAMPLE = Path(__file__).parents[2] / "examples" / "leader.py"
ForgetfulLeader = runpy.run_path(str(EXAMPLE))["ForgetfulLeader"]


@pytest.fixture(autouse=True)
def _keep_the_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_the_commands_play_as_the_library_does(hannan):
    typed, recipe = f"{EXAMPLE}:forgetfulleader:memory=0.5", ForgetfulLeader(0.5)
    hn.check_learner(recipe)
    tracked = hannan("track", "swap", "--rounds", 100, "--learner", f"{typed},hedge", "--json").json
    assert [learner["name"] for learner in tracked["learners"]] == [repr(recipe), "hedge"]
    assert tracked["learners"][0]["loss"] == 1.5  # A tie in the first round, and one mistake at the swap.
    (compared,) = hannan("compare", "kuhn", "--rounds", 50, "--learner", typed, "--json").json["learners"]
    assert compared["gap"] == pytest.approx(hn.self_play("kuhn", recipe, rounds=50).gap)


@pytest.mark.parametrize("name", ["recipe", "made:eta=0.5"])
def test_a_recipe_or_a_function_that_imports_a_neighbour(hannan, name):
    Path("my code").mkdir()
    Path("my code/hannan_test_neighbour.py").write_text("from hannan import Hedge")
    Path("my code/my-learners.py").write_text(
        "from hannan_test_neighbour import Hedge\n"
        "def made(eta): return Hedge(eta)\n"
        "recipe = made(0.5)\n"
        "if __name__ == '__main__': raise SystemExit\n"
    )
    outcome = hannan("track", "swap", "--learner", f"my code/my-learners.py:{name}", "--json")
    assert outcome.json["learners"][0]["name"] == "hedge:eta=0.5"


FAULTY = """class Faulty:
    def __init__(self, eta): pass
    def start(self, domain): return self
    def predict(self): return {}["point"]
ready = Faulty(1)
number = 3
"""


@pytest.mark.parametrize(
    ("source", "typed", "message"),
    [
        (FAULTY, "mine.py", "as in mine.py:MyLearner"),
        (FAULTY, "mine.py:Fualty", "did you mean 'Faulty'?"),
        (FAULTY, "mine.py:Faulty", "missing a required argument: 'eta'"),
        (FAULTY, "mine.py:Faulty:eat=1", "did you mean 'eta'?"),
        (FAULTY, "mine.py:ready:eta=1", "takes no parameters"),
        (FAULTY, "mine.py:number", "with a start method"),
        (FAULTY, "mine.py:Faulty:eta=1", "mine.py, line 4: KeyError: 'point'"),
        (FAULTY, "absent.py:Faulty", "absent.py: No such file"),
        ("\nclass Faulty\n", "mine.py:Faulty", "mine.py, line 2: expected ':'"),
        ("\n\n1 / 0\n", "mine.py:Faulty", "mine.py, line 3: ZeroDivisionError"),
    ],
)
@pytest.mark.parametrize("command", [("track", "swap"), ("compare", "rps")])
def test_a_mistake_is_named_with_its_place(hannan, command, source, typed, message):
    Path("mine.py").write_text(source)
    outcome = hannan(*command, "--learner", typed)
    assert outcome.status == 2
    assert message in " ".join(outcome.err.split())


def test_no_output_replaces_the_learners_file(hannan):
    Path("mine.py").write_text(EXAMPLE.read_text())
    assert hannan("track", "swap", "--learner", "mine.py:ForgetfulLeader", "--report", "mine.py").status == 2
    assert Path("mine.py").read_text() == EXAMPLE.read_text()


def test_a_name_in_the_library_runs_no_file():
    with pytest.raises(ValueError, match="expected name=value"):
        hn.track("swap", f"{EXAMPLE}:ForgetfulLeader")

"""What all commands share. What needs a process of its own gets one."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import hannan as hn
from hannan._listing import Listing
from hannan.cli import COMMANDS, terminal

HANNAN = [sys.executable, "-m", "hannan"]


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_ends_with_an_example(hannan, command):
    result = hannan(*command, "--help")
    assert result.status == 0
    assert shlex.split(result.out.splitlines()[-1])[: 1 + len(command)] == ["hannan", *command]


def test_help_loads_no_heavy_library():
    script = "import sys, hannan.cli; hannan.cli.main(['solve', '--help']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "numba", "pandas", "scipy", "pyarrow", "matplotlib"} & set(loaded)


def test_version_and_usage(hannan):
    assert hannan("--version").out == f"hannan {hn.__version__}\n"
    assert [hannan(*arguments).status for arguments in (["solv"], ["solve"], ["solve", "rps", "--jsn"])] == [
        2
    ] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "game.csv"], "it is an input"),
        (["--report", "./game.csv"], "it is an input"),
        (["--out", "missing/out.csv"], "there is no folder"),
        (["--out", "."], "it is a folder"),
        (["--out", "out.xlsx"], ".parquet"),
        (["--plot", "plot.bmp"], ".png"),
        (["--out", "same.csv", "--report", "same.csv"], "the same file"),
        (["--out", "-", "--json"], "standard output"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(hannan, options, message):
    Path("game.csv").write_text("not even a game")
    result = hannan("solve", "game.csv", *options)
    assert (result.status, Path("game.csv").read_text()) == (2, "not even a game")
    assert message in result.err


def test_labels_stay_text_in_the_terminal(hannan):
    result = hannan("solve", "-", stdin=",[red]a[/red],\x1b[2Jb\n:smile:,1,0\nx\u202e\x9b,0,1\n")
    assert all(label in result.out for label in ("[red]a[/red]", r"\x1b[2Jb", ":smile:", r"x\u202e\x9b"))
    assert "\x1b" not in result.out + hannan("solve", "\x1b[2J.csv").err


def test_wide_letters_line_up():
    assert str(Listing(["a", "n"], [["石頭", 0.5], ["x", None]])).splitlines() == [
        "a       n",
        "----  ---",
        "石頭  0.5",
        "x       -",
    ]


def test_only_a_run_that_compiles_says_so(hannan, monkeypatch):
    import numba

    hannan("solve", "rps")
    assert "Compiling" not in hannan("solve", "rps").err
    solve = hn.solve
    monkeypatch.setattr(hn, "solve", lambda game, **_: numba.njit(lambda: 1)() and solve(game))
    assert hannan("solve", "rps").err.count("Compiling") == 1


def test_progress_shows_only_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with terminal.progress("Solving") as update:
            update("[half]", 0.5)
        assert ("[half]" in capsys.readouterr().err) == is_terminal


def test_a_closed_pipe_is_quiet_and_costs_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*HANNAN, "solve", "rps", "--out", tmp_path / "out.json"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, (tmp_path / "out.json").exists()) == (141, True)
    assert "Error" not in result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_a_short_message(hannan):
    result = hannan("solve", "rps", "--out", "/dev/full")
    assert (result.status, result.err.splitlines()[-1]) == (2, "Error: /dev/full: No space left on device")
    assert "Value" in result.out
    with Path("/dev/full").open("w") as full:
        process = subprocess.run([*HANNAN, "games"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (2, "Error: No space left on device\n")


def test_an_ascii_terminal_and_an_input_given_by_redirection(tmp_path):
    (game := tmp_path / "game.csv").write_text("é,1\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    for options, status, expected in (([], 0, r"\xe9"), (["--out", game], 2, "it is an input")):
        with game.open() as stdin:
            command = [*HANNAN, "solve", "-", *options]
            result = subprocess.run(command, stdin=stdin, env=environment, capture_output=True, text=True)
        assert result.returncode == status
        assert expected in result.stdout + result.stderr


@pytest.mark.parametrize("command", ["compare blotto", "track swap"])
def test_rounds_and_learners_may_be_typed_as_people_write_them(hannan, uncompiled, command):
    result = hannan(
        *command.split(), "--rounds", "1e1", "--learner", "rm+,hedge:eta=0.5,decay=false", "--json"
    )
    assert result.json["rounds"] == 10
    assert {line["name"] for line in result.json["learners"]} == {"rm+", "hedge:eta=0.5,decay=false"}
    for wrong in ("2.5", "1,00", "inf", "many"):
        refusal = hannan(*command.split(), "--rounds", wrong)
        assert refusal.status == 2
        assert f"'{wrong}' is not a whole number" in refusal.err

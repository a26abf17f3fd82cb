"""What `--learner` names: built-in learners, or a user's own in a Python file.

Only this option runs a file. A learner's name in the library or in a saved state never does.
"""

import inspect
import re
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from hannan import names

_OWN = re.compile(r"\s*(?P<path>.+?\.py)(?::(?P<name>[^:]*)(?P<parameters>:.*)?)?", re.IGNORECASE)
_OWN_MODULE = "<own learner>"


def chosen(typed: list[str] | None) -> list[Any] | None:
    """Names and users' recipes, or None for the default learners."""
    found = [_own(**own.groupdict("")) if (own := _OWN.fullmatch(text)) else text for text in _each(typed)]
    return found or None


def files(typed: list[str] | None) -> list[str]:
    return [own["path"] for own in map(_OWN.fullmatch, _each(typed)) if own]


def _each(typed: list[str] | None) -> list[str]:
    """A comma starts another learner, unless a parameter follows it."""
    return [learner for learners in typed or () for learner in re.split(r",(?![^,:]*=)", learners)]


def _own(path: str, name: str, parameters: str) -> Any:
    """A recipe in a file, or what a class or function there makes of the parameters."""
    if not name:
        raise ValueError(f"say which learner of {path} to run, as in {path}:MyLearner")
    found = _definitions(path)
    member = found[names.find(f"learner in {path} called", name, [key for key in found if key[0] != "_"])]
    if inspect.isclass(member) or inspect.isfunction(member):
        return names.call(member, name, names.parse(name + parameters)[1])
    if parameters:
        raise ValueError(f"{name} in {path} is no class or function, so it takes no parameters")
    return member


def _definitions(path: str) -> dict[str, Any]:
    sys.path.append(str(Path(path).resolve().parent))  # So that it can import its neighbours.
    try:
        return runpy.run_path(path, run_name=_OWN_MODULE)
    except SyntaxError as error:
        raise ValueError(f"{error.filename or path}, line {error.lineno or 1}: {error.msg}") from None


def place_in_own_code(error: BaseException) -> str | None:
    """The last line of a user's own file that was running when an error arose, if one was."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == _OWN_MODULE:
            return f"{frame.f_code.co_filename}, line {line}"
    return None

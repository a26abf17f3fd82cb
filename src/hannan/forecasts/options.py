"""The options that decide how forecasts are combined, checked once."""

import contextlib
import dataclasses
import datetime
import functools
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hannan import _arguments, names
from hannan.forecasts.learning import losses
from hannan.learners.foreign import as_recipe

MAX_LAG_ROWS = 10**9
MAX_LAG = datetime.timedelta(days=36_500)
MICROSECOND = datetime.timedelta(microseconds=1)


Lag = int | datetime.timedelta


class Roles(NamedTuple):
    """The columns that a caller named for each part. None leaves it to the table."""

    target: Any
    time: Any
    cutoff: Any
    by: Any
    experts: Any


@dataclasses.dataclass(frozen=True)
class Options:
    """See `combine` for their meaning. Two that mean the same are equal."""

    loss: str = "square"
    quantile: float | None = None
    delay: Any = 0
    block: Any = 1
    level: float | None = None
    learner: Any = None

    def __post_init__(self) -> None:
        loss = str(self.loss).strip().lower()
        if loss not in losses.LOSSES:
            raise names.unknown("loss", loss, losses.LOSSES)
        if loss == "pinball" and self.quantile is None:
            raise ValueError(f"the pinball loss needs {spelt('quantile')}, such as 0.9")
        if loss != "pinball" and self.quantile is not None:
            raise ValueError(f"a quantile goes with the pinball loss, not with the {loss} loss")
        learner = names.recipe(self.learner) if isinstance(self.learner, str) else self.learner
        checked = {
            "loss": loss,
            "quantile": _between(self.quantile, "quantile", 1e-9, 1 - 1e-9, "between 0 and 1"),
            "delay": _lag(self.delay, "delay", least=0),
            "block": _lag(self.block, "block", least=1),
            "level": _between(self.level, "level", 1.0001, 99.9, "a percentage such as 90, up to 99.9"),
            "learner": None if learner is None else as_recipe(learner),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def require_same(self, given: dict[str, Any], source: object) -> None:
        """Refuse any of the given options that differs from ours, which were saved in `source`."""
        ours = {part.name: getattr(self, part.name) for part in dataclasses.fields(self)}
        if strangers := given.keys() - ours.keys():
            raise names.unknown("option", strangers.pop(), ours)
        implied: dict[str, Any] = {"quantile": None} if given.get("loss", "pinball") != "pinball" else {}
        wanted = Options(**ours | implied | given)
        for name, value in ours.items():
            if getattr(wanted, name) != value:
                raise ValueError(
                    f"{source} was saved with {name}={value}, which conflicts with {name}={given.get(name)}; "
                    "leave the option out, or start a new state file"
                )

    @functools.cached_property
    def loss_function(self) -> losses.Loss:
        return losses.named(self.loss, self.quantile)

    @functools.cached_property
    def delay_time(self) -> float:
        """In microseconds, or 0 for a delay in rows."""
        return 0.0 if isinstance(self.delay, int) else self.delay / MICROSECOND

    @functools.cached_property
    def block_time(self) -> float:
        """In microseconds, or 0 for blocks of rows."""
        return 0.0 if isinstance(self.block, int) else self.block / MICROSECOND

    @functools.cached_property
    def largest_value(self) -> float:
        """A learner's loss is the product of two errors. Only the default divides them by a unit first."""
        return 1e150 if self.learner is None else 1e50

    @functools.cached_property
    def smallest_value(self) -> float:
        return 1 / self.largest_value


def as_names(value: Any, role: str) -> list[str]:
    """None, one name or several, as a list."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if several and role not in ("by", "experts"):
        raise ValueError(f"{role} must be the name of one column")
    return [] if value is None else list(map(str, value)) if several else [str(value)]


def spelt(option: str) -> str:
    """An option as a message names it, for readers in Python and on the command line alike."""
    return f"{option}= (--{'expert' if option == 'experts' else option})"


def _between(value: Any, name: str, least: float, most: float, wanted: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not least <= value <= most:  # type: ignore[operator]
        raise ValueError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def _lag(value: Any, name: str, least: int) -> Lag:
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = float(value)
    if not isinstance(value, str | datetime.timedelta | np.timedelta64):
        return _arguments.count(value, name, least=least, most=MAX_LAG_ROWS)
    import pandas as pd

    try:
        duration = pd.Timedelta(value)
    except (ValueError, OverflowError):
        duration = pd.NaT
    if not least * MICROSECOND <= duration <= MAX_LAG:
        raise ValueError(
            f"{name} must be a number of rows or a positive duration such as 1D, 6h or 15min, not {value!r}"
        )
    return duration.to_pytimedelta() or 0

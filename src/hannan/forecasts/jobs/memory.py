"""Move what an engine has learnt to and from named arrays, which are those of the saved state.

The default and `MLPoly` have such arrays. Any other learner comes back by learning again from the same rows.
"""

import sys
from typing import NamedTuple

import numpy as np

from hannan.adaptive.mlpoly import MLPoly
from hannan.forecasts.learning import intervals, preset
from hannan.forecasts.learning.agenda import plan
from hannan.forecasts.learning.engine import Engine, run
from hannan.forecasts.learning.guard import MOST_UNITS
from hannan.forecasts.learning.rows import LEARNT, QUEUED, Rows, join, new_rows, take
from hannan.forecasts.options import Options

# The first axis of each array is the stream.
Memory = dict[str, np.ndarray]

_MANY, _HUGE = 1e15, sys.float_info.max
_BY_EXPERT = ("regret", "squares", "benched", "record_own", "record_combined")
_BY_COLUMN = ("copy_prior", "copy_regret", "copy_exposure")


class _Part(NamedTuple):
    """A view into the engine with a slot on the first axis, and the range of its entries."""

    view: np.ndarray
    least: float
    most: float


def replays(options: Options) -> bool:
    """Whether the learner has no named arrays, so that every row that it learnt from must be kept."""
    return options.learner is not None and type(options.learner) is not MLPoly


def remember(options: Options, engine: Engine, streams: int) -> Memory:
    """Views of what the first slots have learnt."""
    parts = _parts(options, engine).items()
    return {"steps": engine.steps[:streams]} | {name: part.view[:streams] for name, part in parts}


def recall(options: Options, engine: Engine, memory: Memory, rows: Rows) -> None:
    """Bring a fresh engine, which has the room, to where one stood that had learnt from these rows."""
    steps = memory["steps"]
    if replays(options):
        _replay(engine, rows)
    engine.steps[: len(steps)] = steps
    if options.learner is None:
        rule = engine.mixer.copies.rule
        preset.skip_to(rule, engine.steps)
        for learner in (rule.aggregator, rule.base.rule):
            learner.stale[:] = 0, len(learner.factor)
    for name, (view, least, most) in _parts(options, engine).items():
        values = memory.get(name)
        if values is None or values.shape != view[: len(steps)].shape:
            raise ValueError(f"the learner's {name} is missing or has the wrong shape")
        if not least <= values.min() <= values.max() <= most:
            raise ValueError(f"the learner's {name} is out of range")
        view[: len(steps)] = values
    intervals.rank(engine.intervals)
    if options.learner is None:
        smaller, larger = np.sort([memory["unit"], memory["reach"]], axis=0)
        if (larger / (10 * MOST_UNITS) > smaller).any():
            raise ValueError("the learner's unit and reach do not fit together")


def with_newcomers(memory: Memory, count: int) -> Memory:
    """The memory as it would be had these experts been there, asleep, from the start."""
    wider = dict(memory)
    for name in memory.keys() & _BY_EXPERT:
        wider[name] = np.pad(memory[name], [(0, 0), (0, count)])
    for name in memory.keys() & _BY_COLUMN:  # The last column is the newcomer who is always asleep.
        wider[name] = np.pad(memory[name], [(0, 0), (0, 0), (0, count)], mode="edge")
    return wider


def _parts(options: Options, engine: Engine) -> dict[str, _Part]:
    parts, slots, rule = {}, len(engine.steps), engine.mixer.copies.rule
    if options.level is not None:
        parts["interval_level"] = _Part(engine.intervals.level, 0, 10)
        parts["residual_count"] = _Part(engine.intervals.seen, 0, _MANY)
        parts["residuals"] = _Part(engine.intervals.recent, 0, 2 * options.largest_value)
    if options.learner is None:
        return parts | _preset_parts(engine.mixer, slots, preset.live_copies(int(engine.steps.max())))
    if replays(options):
        return parts
    return parts | {
        "regret": _Part(rule.regret.reshape(slots, -1), -_MANY, _MANY),
        "squares": _Part(rule.squares.reshape(slots, -1), 0, _MANY),
        "scale": _Part(rule.scale, 0, 1e300),
    }


def _preset_parts(mixer: preset.PresetMixer, slots: int, copies: int) -> dict[str, _Part]:
    base, top = mixer.copies.rule.base.rule, mixer.copies.rule.aggregator

    def by_copy(flat: np.ndarray) -> np.ndarray:
        return flat.reshape(-1, slots, len(mixer.prior))[:copies].swapaxes(0, 1)

    return {
        "unit": _Part(mixer.guard.unit, 0, _HUGE),
        "reach": _Part(mixer.guard.reach, 0, _HUGE),
        "benched": _Part(mixer.guard.benched, 0, 1),
        "record_own": _Part(mixer.record.own, 0, _MANY),
        "record_combined": _Part(mixer.record.combined, 0, _MANY),
        "record_overall": _Part(mixer.record.overall, 0, _MANY),
        "copy_prior": _Part(by_copy(base.prior), 0, preset.RECORD_PRIOR),
        "copy_regret": _Part(by_copy(base.regret), -_MANY, _MANY),
        "copy_exposure": _Part(by_copy(base.exposure), 0, _MANY),
        "copy_scale": _Part(base.scale.reshape(-1, slots)[:copies].T, 0, 1e300),
        "top_regret": _Part(top.regret.reshape(slots, -1)[:, :copies], -_MANY, _MANY),
        "top_exposure": _Part(top.exposure.reshape(slots, -1)[:, :copies], 0, _MANY),
        "top_scale": _Part(top.scale, 0, 1e300),
    }


def _replay(engine: Engine, rows: Rows) -> None:
    """Queue the learnt rows again, and call for them with one last forecast in each stream."""
    slots, lessons = len(engine.steps), take(rows, np.flatnonzero(rows.status == LEARNT))
    lessons.status[:] = QUEUED
    last = new_rows(slots, len(engine.errors), stream=np.arange(slots), known_before=np.full(slots, np.inf))
    both = join(lessons, last)
    both = take(both, np.argsort(both.stream, kind="stable"))
    agenda = plan(both, slots)
    agenda.slot[:] = np.arange(slots)
    learner = engine._replace(intervals=intervals.fresh(None, slots), delay_rows=0, block_rows=1)
    run(learner, both, agenda, np.flatnonzero(both.status != QUEUED))

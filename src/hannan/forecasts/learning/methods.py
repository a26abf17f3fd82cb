"""Start an engine for the learner that the options name."""

import numpy as np

from hannan.adaptive.mlpoly import MLPoly
from hannan.adaptive.sleeping import Sleeping
from hannan.domains import Simplex
from hannan.forecasts.learning import intervals, mixers, preset
from hannan.forecasts.learning.engine import Engine
from hannan.forecasts.options import Options
from hannan.learners.bank import Bank
from hannan.learners.recipe import Recipe


def start(options: Options, experts: int, *, steps: int, slots: int) -> Engine:
    """A fresh engine, with room in each slot to learn from this many rows."""
    return Engine(
        mixer=_mixer(options, experts, steps, slots),
        intervals=intervals.fresh(options.level, slots),
        steps=np.zeros(slots, np.int64),
        loss=options.loss_function,
        delay_rows=0 if options.delay_time else options.delay,
        block_rows=1 if options.block_time else options.block,
        errors=np.zeros(experts),
    )


def room(options: Options, engine: Engine) -> float:
    """From how many rows in all each slot can learn."""
    return _recipe(options).room(engine.mixer.copies)


def _recipe(options: Options) -> Recipe:
    if options.learner is None:
        return preset.PRESET
    return options.learner if options.learner.sleeps else Sleeping(options.learner)


def _mixer(options: Options, experts: int, steps: int, slots: int) -> mixers.Mixer:
    recipe = _recipe(options)
    if options.learner is None:
        prior = preset.prior_for(experts)
    elif isinstance(recipe, MLPoly):
        # Its prior need not sum to 1, and then does not depend on the experts who have yet to join.
        prior = np.ones(experts)
    else:
        prior = recipe.first_points(Bank(Simplex(experts)))
    bank = Bank(Simplex(len(prior)), slots)
    copies = recipe.copies(bank, np.tile(prior, slots))
    if steps > recipe.room(copies):
        copies = recipe.grown(copies, bank, steps)
    return preset.mixer(copies, prior) if options.learner is None else mixers.linear(copies, prior)

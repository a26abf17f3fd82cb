"""`track` beside NumPy loops of the same learners."""

import functools
from collections.abc import Iterator

import pandas as pd

import hannan as hn
from benchmarks import scripts
from benchmarks.timing import Row, benchmark, race, seconds


@benchmark
def arrays_and_frames(seed: int) -> Iterator[Row]:
    hn.track("swap", scripts.LEARNERS)
    for rounds in (100, 20_000, 200_000):
        losses = hn.scenario("drifting", rounds=rounds, seed=seed).losses
        losses[0] = range(10)  # The NumPy loops divide by zero if all experts tie at the start.
        theirs = seconds(functools.partial(scripts.regrets, losses))
        frame = pd.DataFrame(losses).add_prefix("expert_").reset_index()
        for kind, source in (("an array", losses), ("a data frame", frame)):
            ours = seconds(functools.partial(hn.track, source, scripts.LEARNERS))
            yield race(f"`track`, {rounds:,} rounds, {kind}", ours, "NumPy", theirs, 2)

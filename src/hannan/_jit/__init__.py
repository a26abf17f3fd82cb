"""The only place that configures Numba.

Hot code comes in two kinds. A `kernel` is a function. A `state` is a named tuple of preallocated arrays whose
methods are an update rule. `drive` runs a kernel over states: as machine code when it can, and as Python
around compiled parts when a state holds something that only Python can run, such as a user's own learner.
"""

from hannan._jit.dispatch import bind, compiled_for, compiles, drive, entry_point, interpreted, native
from hannan._jit.kernels import allocating_kernel, exact_kernel, kernel, state, when_compiling
from hannan._jit.primitives import larger, part, smaller

__all__ = [
    "allocating_kernel",
    "bind",
    "compiled_for",
    "compiles",
    "drive",
    "entry_point",
    "exact_kernel",
    "interpreted",
    "kernel",
    "larger",
    "native",
    "part",
    "smaller",
    "state",
    "when_compiling",
]

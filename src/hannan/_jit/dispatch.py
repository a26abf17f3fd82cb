"""Choose between machine code and Python for a call on states."""

import contextlib
import contextvars
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import _dispatcher

from hannan._jit.kernels import STATES, kernel

T = TypeVar("T")

_PLAIN = (np.ndarray, np.generic, int, float, types.NoneType)
_compiled: dict[tuple[Callable[..., Any], bytes], Callable[..., Any]] = {}
_interpreting = contextvars.ContextVar("interpreting", default=False)


@contextlib.contextmanager
def interpreted() -> Iterator[None]:
    """Run drivers and states as plain Python inside the block: slow, but with nothing to compile."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


def _is_state(value: object) -> bool:
    return STATES.get(type(value).__name__) is type(value)


def compiles(value: Any) -> bool:
    """Whether compiled code can take this value."""
    if isinstance(value, _PLAIN):
        return True
    return _is_state(value) and not _interpreting.get() and all(map(compiles, value))


_method_kernel = functools.cache(kernel)


class _Native:
    """A state whose methods run compiled when Python calls them."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        if name in self._target._fields:
            member = native(getattr(self._target, name))
        else:
            member = functools.partial(_method_kernel(getattr(type(self._target), name)), self._target)
        setattr(self, name, member)
        return member


def native(value: T) -> T:
    """A view of a state for Python to call, in which every part that can run compiled does."""
    if not _is_state(value):
        return value
    if compiles(value):
        return cast(T, _Native(value))
    return type(value)(*map(native, cast(tuple[Any, ...], value)))


def bind(driver: Callable[..., T], *leading: Any) -> Callable[..., T]:
    """A kernel with its first arguments fixed: compiled if they allow, and otherwise its Python body."""
    if numba.config.DISABLE_JIT or all(map(compiles, leading)):
        return functools.partial(driver, *leading)
    return functools.partial(cast(Any, driver).py_func, *map(native, leading))


def drive(driver: Callable[..., T], *arguments: Any) -> T:
    """Call a kernel on states, compiled if they allow."""
    return bind(driver, *arguments)()


def entry_point(driver: Callable[..., T], *arguments: Any) -> Callable[[], T]:
    """`bind` for all the arguments. Its calls skip Numba's inspection of types."""
    if not all(map(compiles, arguments)):
        return bind(driver, *arguments)
    return functools.partial(compiled_for(driver, *arguments), *arguments)


def compiled_for(driver: Callable[..., T], *examples: Any) -> Callable[..., T]:
    """A kernel's machine code for arguments of these very types and layouts, which nothing checks again."""
    if numba.config.DISABLE_JIT:
        return driver
    key = (driver, _dispatcher.compute_fingerprint(examples))  # Far quicker than `typeof` on a large state.
    if key not in _compiled:
        _compiled[key] = cast(Any, driver).compile(tuple(map(numba.typeof, examples)))
    return _compiled[key]

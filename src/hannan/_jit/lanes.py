"""A vector register as a value, for loops that the compiler vectorises badly by itself.

Its own loops take 32 entries at a time after tests for overlap, which dwarf the work on a short vector, and
they cannot hold a tile of sums in registers. Lanes take + − * / abs and comparisons, with each other or with
a number. In plain Python they are short NumPy arrays.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

# Whatever the processor, a vector of a multiple of this length fills whole registers.
MOST_LANES = 8
_FEATURES = (
    codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
LANES = MOST_LANES if "+avx512f" in _FEATURES else 4

Lanes = NDArray[np.float64]
Flags = NDArray[np.bool_]


def load(vector: NDArray[np.float64], first: int) -> Lanes:
    """LANES entries of a vector of any stride."""
    return vector[first : first + LANES].copy()


def store(vector: NDArray[np.float64], first: int, lanes: Lanes) -> None:
    """Write LANES entries of a contiguous vector."""
    vector[first : first + LANES] = lanes


def full(number: float) -> Lanes:
    return np.full(LANES, number)


def where(flags: Flags, chosen: Lanes, otherwise: float) -> Lanes:
    return np.where(flags, chosen, otherwise)


def maximum(lanes: Lanes, floor: Lanes | float) -> Lanes:
    """The larger in each lane, and `floor` where either is NaN."""
    return np.where(lanes > floor, lanes, floor)


def greatest_lane(lanes: Lanes) -> float:
    return float(lanes.max())


def first_lane(flags: Flags) -> int:
    """The first lane that is true, or LANES."""
    return int(flags.argmax()) if flags.any() else LANES


class _Register(types.Type):
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.machine_type = ir.VectorType(element, LANES)


register_model(_Register)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.machine_type))

_LANES, _FLAGS = _Register("lanes", ir.DoubleType()), _Register("flags", ir.IntType(1))
_INDEX = ir.IntType(32)


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.Constant(ir.VectorType(_INDEX, LANES), order))


def _operation(function: Callable[..., Any], result: Any, emit: Callable[..., Any], *kinds: Any) -> None:
    """Compile a function of these kinds of argument, in which a number stands for lanes full of it."""

    def typer(*given: Any) -> Any:
        return result if len(given) == len(kinds) and all(map(isinstance, given, kinds)) else None

    typers = (lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c))
    type_callable(function)(lambda _: typers[len(kinds) - 1])

    @lower_builtin(function, *kinds)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def widened(argument: Any, kind: Any) -> Any:
            if isinstance(kind, _Register):
                return argument
            number = context.cast(builder, argument, kind, types.float64)
            lanes = builder.insert_element(_LANES.machine_type(None), number, _INDEX(0))
            return _shuffle(builder, lanes, [0] * LANES)

        return emit(builder, *map(widened, arguments, signature.args))


def _maximum(builder: Any, lanes: Any, floor: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", lanes, floor), lanes, floor)


def _greatest_lane(builder: Any, lanes: Any) -> Any:
    for level in reversed(range(LANES.bit_length() - 1)):
        lanes = _maximum(builder, lanes, _shuffle(builder, lanes, [k ^ (1 << level) for k in range(LANES)]))
    return builder.extract_element(lanes, _INDEX(0))


def _absolute(builder: Any, lanes: Any) -> Any:
    signature = ir.FunctionType(lanes.type, [lanes.type])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.fabs.v{LANES}f64"), [lanes]
    )


def _first_lane(builder: Any, flags: Any) -> Any:
    zeros = builder.cttz(builder.bitcast(flags, ir.IntType(LANES)), cgutils.false_bit)
    return builder.zext(zeros, ir.IntType(64))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _comparison(relation: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(relation, a, b)


_BINARY = (
    (operator.add, _LANES, _arithmetic("fadd")),
    (operator.sub, _LANES, _arithmetic("fsub")),
    (operator.mul, _LANES, _arithmetic("fmul")),
    (operator.truediv, _LANES, _arithmetic("fdiv")),
    (operator.lt, _FLAGS, _comparison("<")),
    (operator.ge, _FLAGS, _comparison(">=")),
    (operator.eq, _FLAGS, _comparison("==")),
    (maximum, _LANES, _maximum),
)
for _binary in _BINARY:
    _operation(*_binary, _Register, _Register)
    _operation(*_binary, _Register, types.Float)
_operation(operator.mul, _LANES, _arithmetic("fmul"), types.Float, _Register)
_operation(abs, _LANES, _absolute, _Register)
_operation(full, _LANES, lambda _, lanes: lanes, types.Float)
_operation(where, _LANES, ir.IRBuilder.select, _Register, _Register, types.Float)
_operation(greatest_lane, types.float64, _greatest_lane, _Register)
_operation(first_lane, types.int64, _first_lane, _Register)


def _is_vector(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.dtype == types.float64


type_callable(load)(lambda _: lambda vector, first: _LANES if _is_vector(vector) else None)
type_callable(store)(
    lambda _: lambda vector, first, lanes: types.none if _is_vector(vector) and vector.layout == "C" else None
)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lane: int) -> Any:
    kind, first = signature.args[0], context.cast(builder, arguments[1], signature.args[1], types.intp)
    vector = context.make_array(kind)(context, builder, arguments[0])
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, builder.add(first, first.type(LANES - 1)), vector.nitems)
    place = [builder.add(first, first.type(lane))]
    return cgutils.get_item_pointer(
        context, builder, kind, vector, place, boundscheck=numba.config.BOUNDSCHECK
    )


@lower_builtin(load, types.Array, types.Integer)
def _lower_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if signature.args[0].layout == "C":
        address = _address(context, builder, signature, arguments, 0)
        return builder.load(builder.bitcast(address, _LANES.machine_type.as_pointer()), align=1)
    lanes = _LANES.machine_type(None)
    for lane in range(LANES):
        entry = builder.load(_address(context, builder, signature, arguments, lane))
        lanes = builder.insert_element(lanes, entry, _INDEX(lane))
    return lanes


@lower_builtin(store, types.Array, types.Integer, _Register)
def _lower_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, 0)
    builder.store(arguments[2], builder.bitcast(address, _LANES.machine_type.as_pointer()), align=1)
    return context.get_dummy_value()

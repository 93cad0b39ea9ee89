"""A vector of 32 unsigned 16-bit lanes, and bit counting, for compiled code.

These are LLVM's portable vector types: one register with AVX-512, and several on any other CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from gw.compiler.engines.kernel.layouts import LANE_BITS, LANES
from gw.compiler.engines.kernel.native.compiling import extend, jit

_LANE, _WORD = ir.IntType(LANE_BITS), ir.IntType(64)
_LANES = ir.VectorType(_LANE, LANES)
_ZEROS = ir.Constant(_LANES, None)

integer = jit.types.int64
_ARRAY = jit.types.uint16[::1]


class _VectorType(jit.types.Type):  # type: ignore[misc]
    pass


vector = _VectorType("gw_vector")
extend.register_model(_VectorType)(
    lambda manager, kind: extend.models.PrimitiveModel(manager, kind, _LANES)
)


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM instructions into one that compiled code can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def name(*arguments: Any) -> Any:
            raise NotImplementedError("this runs only in compiled code")

        _implement(name, emit, result, parameters)
        return name

    return define


def _implement(name: Any, emit: Callable[..., Any], result: Any, parameters: Any) -> None:
    templates = jit.core.typing.templates
    template = templates.make_concrete_template(emit.__name__, name, [result(*parameters)])
    templates.infer_global(name, jit.types.Function(template))

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if kind == _ARRAY else value
            for kind, value in zip(parameters, arguments, strict=True)
        ]
        return emit(builder, *values)

    extend.lower_builtin(name, *parameters)(lower)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


def _address(builder: Any, data: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), _LANES.as_pointer())


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), _WORD)


for _operator, _emit in {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.add: ir.IRBuilder.add,
    operator.sub: ir.IRBuilder.sub,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
}.items():
    _implement(_operator, _emit, vector, (vector, vector))
_implement(operator.invert, ir.IRBuilder.not_, vector, (vector,))


@_instruction(vector, _ARRAY, integer)
def load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(_address(builder, data, start), align=2)


@_instruction(jit.types.none, _ARRAY, integer, vector)
def store(builder: Any, data: Any, start: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, data, start), align=2)


@_instruction(integer, _ARRAY, integer)
def read(builder: Any, data: Any, place: Any) -> Any:
    """One lane of an array, as a signed number and without the check for a negative index."""
    return builder.zext(builder.load(builder.gep(data, [place])), _WORD)


@_instruction(integer, _ARRAY, integer)
def read_word(builder: Any, data: Any, place: Any) -> Any:
    """Four lanes of an array, as one number."""
    return builder.load(builder.bitcast(builder.gep(data, [place]), _WORD.as_pointer()), align=2)


@_instruction(jit.types.none, _ARRAY, integer, integer)
def write(builder: Any, data: Any, place: Any, number: Any) -> None:
    builder.store(builder.trunc(number, _LANE), builder.gep(data, [place]))


@_instruction(vector, integer)
def spread(builder: Any, number: Any) -> Any:
    """The number in every lane."""
    first = builder.insert_element(_ZEROS, builder.trunc(number, _LANE), _WORD(0))
    return builder.shuffle_vector(first, _ZEROS, ir.VectorType(ir.IntType(32), LANES)(None))


@_instruction(vector)
def lane_numbers(builder: Any) -> Any:
    return ir.Constant(_LANES, list(range(LANES)))


@_instruction(integer, vector, integer)
def lane_of(builder: Any, lanes: Any, place: Any) -> Any:
    return builder.zext(builder.extract_element(lanes, place), _WORD)


@_instruction(integer, vector)
def nonzero(builder: Any, lanes: Any) -> Any:
    """A bit for each lane that is not zero."""
    return _bits(builder, builder.icmp_unsigned("!=", lanes, _ZEROS))


@_instruction(integer, vector, vector)
def at_most(builder: Any, lanes: Any, bounds: Any) -> Any:
    """A bit for each lane that does not exceed its bound."""
    return _bits(builder, builder.icmp_unsigned("<=", lanes, bounds))


@_instruction(vector, vector, vector, vector)
def if_zero(builder: Any, tested: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.icmp_unsigned("==", tested, _ZEROS), then, otherwise)


@_instruction(vector, vector, vector)
def smaller(builder: Any, left: Any, right: Any) -> Any:
    return _call(builder, f"llvm.umin.v{LANES}i16", _LANES, left, right)


@_instruction(integer, vector)
def smallest(builder: Any, lanes: Any) -> Any:
    return builder.zext(_call(builder, f"llvm.vector.reduce.umin.v{LANES}i16", _LANE, lanes), _WORD)


@_instruction(vector, vector)
def lane_counts(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.ctpop.v{LANES}i16", _LANES, lanes)


@_instruction(integer, integer)
def bit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_instruction(integer, integer)
def lowest(builder: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction(integer, integer)
def highest(builder: Any, bits: Any) -> Any:
    return builder.sub(_WORD(63), builder.ctlz(bits, ir.IntType(1)(0)))

"""One number for each of 16 genes, held in SIMD registers.

All genes share one design, so they all run the same instructions. A kernel is therefore written as if for
one gene, on `Lanes` in place of floats, and is vectorised whatever the number of samples. Lanes take
`+ - * /`, `abs` and comparisons, with each other or with plain numbers; comparisons give `Flags`, which
take `& | ~`. A `Block` is a one-dimensional array of Lanes. No lane ever affects another, so a gene's
result does not depend on its neighbours.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from countflow.arrays import Floats
from countflow.kernels.jit import inlined, leaf

WIDTH = 16  # two AVX-512 registers or four of AVX2: enough independent work to hide latency

# For annotations: these types exist only in compiled code.
Lanes: TypeAlias = Any
Flags: TypeAlias = Any
Block: TypeAlias = Any
Genes: TypeAlias = Any  # rows of a matrix, one to a lane: the first of a run, or an array of up to WIDTH

intrinsic: Any = extending.intrinsic  # untyped, because callers leave out an intrinsic's first argument

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_MANTISSA_BITS = 52
_ONE_AS_BITS = 0x3FF0000000000000
_ROOT_HALF_AS_BITS = 0x3FE6A09E667F3BCD


class _LanesType(types.Type): ...


class _FlagsType(types.Type): ...


class _BlockType(types.Type): ...


_lanes, _flags, _block = _LanesType("Lanes"), _FlagsType("Flags"), _BlockType("Block")
_NUMBERS = (_LanesType, types.Float, types.Integer)

register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))
register_model(_FlagsType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.IntType(1), WIDTH))
)
_BLOCK_FIELDS = [
    ("meminfo", types.MemInfoPointer(types.float64)),
    ("data", types.voidptr),
    ("size", types.intp),
]
register_model(_BlockType)(lambda manager, kind: models.StructModel(manager, kind, _BLOCK_FIELDS))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A plain number goes into every lane; anything else stays as it is."""
    if not isinstance(kind, types.Number):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, value, kind) for value, kind in pairs))

    return generate


def _binary(operations: list[Any], operands: tuple[Any, ...], result: Any, emit: Callable[..., Any]) -> None:
    own = operands[0]

    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, operands) and isinstance(right, operands)
        return result if fits and (isinstance(left, own) or isinstance(right, own)) else None

    for operation in operations:
        type_callable(operation)(lambda _: typer)
        for pair in {pair for other in operands for pair in ((own, other), (other, own))}:
            lower_builtin(operation, *pair)(_on_lanes(emit))


def _unary(operation: Any, operand: Any, emit: Callable[..., Any]) -> None:
    type_callable(operation)(lambda _: lambda value: operand if value == operand else None)
    lower_builtin(operation, type(operand))(_on_lanes(emit))


def _llvm(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), [value]
    )


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_binary([operator.add, operator.iadd], _NUMBERS, _lanes, ir.IRBuilder.fadd)
_binary([operator.sub, operator.isub], _NUMBERS, _lanes, ir.IRBuilder.fsub)
_binary([operator.mul, operator.imul], _NUMBERS, _lanes, ir.IRBuilder.fmul)
_binary([operator.truediv, operator.itruediv], _NUMBERS, _lanes, ir.IRBuilder.fdiv)
_binary([operator.lt], _NUMBERS, _flags, _comparison("<"))
_binary([operator.le], _NUMBERS, _flags, _comparison("<="))
_binary([operator.gt], _NUMBERS, _flags, _comparison(">"))
_binary([operator.ge], _NUMBERS, _flags, _comparison(">="))
_binary([operator.eq], _NUMBERS, _flags, _comparison("=="))
_binary([operator.and_, operator.iand], (_FlagsType,), _flags, ir.IRBuilder.and_)
_binary([operator.or_, operator.ior], (_FlagsType,), _flags, ir.IRBuilder.or_)
_unary(operator.neg, _lanes, ir.IRBuilder.fneg)
_unary(abs, _lanes, lambda builder, value: _llvm(builder, "fabs", value))
_unary(operator.invert, _flags, lambda builder, value: builder.xor(value, value.type([1] * WIDTH)))


@intrinsic
def lanes(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return _lanes(value), _on_lanes(lambda _, spread: spread)


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return _lanes(_flags, chosen, otherwise), _on_lanes(ir.IRBuilder.select)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Gives `right` where either is NaN."""
    return _lanes(left, right), _on_lanes(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Gives `right` where either is NaN."""
    return _lanes(left, right), _on_lanes(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return _lanes(_lanes), _on_lanes(lambda builder, x: _llvm(builder, "sqrt", x))


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return _lanes(_lanes), _on_lanes(lambda builder, x: _llvm(builder, "floor", x))


@intrinsic
def any_lane(_: Any, flags: Any) -> Any:
    word = ir.IntType(WIDTH)
    return types.boolean(_flags), _on_lanes(lambda b, x: b.icmp_unsigned("!=", b.bitcast(x, word), word(0)))


@intrinsic
def times_power_of_two(_: Any, value: Any, power: Any) -> Any:
    """`power` is a whole number from -1022 to 1023."""

    def emit(builder: Any, x: Any, k: Any) -> Any:
        # Adding 2^52 leaves the biased exponent in the low bits.
        biased = builder.bitcast(builder.fadd(k, _DOUBLES([2.0**_MANTISSA_BITS + 1023] * WIDTH)), _BITS)
        return builder.fmul(
            x, builder.bitcast(builder.shl(biased, _BITS([_MANTISSA_BITS] * WIDTH)), _DOUBLES)
        )

    return _lanes(_lanes, _lanes), _on_lanes(emit)


@intrinsic
def split_power_of_two(_: Any, value: Any) -> Any:
    """A positive, normal value as (m, k), where value = m * 2^k and m lies between sqrt(1/2) and sqrt(2)."""
    pair = types.UniTuple(_lanes, 2)

    def emit(builder: Any, x: Any) -> Any:
        moved = builder.add(builder.bitcast(x, _BITS), _BITS([_ONE_AS_BITS - _ROOT_HALF_AS_BITS] * WIDTH))
        fraction = builder.and_(moved, _BITS([2**_MANTISSA_BITS - 1] * WIDTH))
        mantissa = builder.bitcast(builder.add(fraction, _BITS([_ROOT_HALF_AS_BITS] * WIDTH)), _DOUBLES)
        large = _DOUBLES([2.0**_MANTISSA_BITS] * WIDTH)
        biased = builder.or_(
            builder.lshr(moved, _BITS([_MANTISSA_BITS] * WIDTH)), builder.bitcast(large, _BITS)
        )
        power = builder.fsub(
            builder.bitcast(biased, _DOUBLES), _DOUBLES([2.0**_MANTISSA_BITS + 1023] * WIDTH)
        )
        return cgutils.pack_array(builder, [mantissa, power])

    return pair(_lanes), _on_lanes(emit)


@intrinsic
def look_up(_: Any, table: Any, position: Any) -> Any:
    """Each lane's row of a contiguous table of four columns. Positions are whole, and are not checked."""
    columns, index = 4, ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def picked(left: Any, right: Any, places: range) -> Any:
            return builder.shuffle_vector(left, right, ir.VectorType(index, len(places))(list(places)))

        data = context.make_array(table)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, ir.VectorType(ir.DoubleType(), columns).as_pointer())
        positions = builder.fptosi(arguments[1], ir.VectorType(index, WIDTH))
        places = (builder.extract_element(positions, index(lane)) for lane in range(WIDTH))
        parts = [builder.load(builder.gep(rows, [place]), align=8) for place in places]
        while len(parts) > 2:  # joined end to end, and then dealt out by column
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [picked(left, right, range(2 * left.type.count)) for left, right in pairs]
        found = [picked(parts[0], parts[1], range(at, columns * WIDTH, columns)) for at in range(columns)]
        return cgutils.pack_array(builder, found)

    return types.UniTuple(_lanes, columns)(table, _lanes), generate


@intrinsic
def block(_: Any, size: Any) -> Any:
    """An uninitialised Block. Indices into it are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made = cgutils.create_struct_proxy(_block)(context, builder)
        made.size = arguments[0]
        size_in_bytes = builder.mul(made.size, made.size.type(8 * WIDTH))
        made.meminfo = context.nrt.meminfo_alloc_aligned(builder, size_in_bytes, 64)
        made.data = context.nrt.meminfo_data(builder, made.meminfo)
        return made._getvalue()

    return _block(types.intp), generate


def _address(context: Any, builder: Any, values: Any, index: Any, kind: Any, unit: Any = _DOUBLES) -> Any:
    data = cgutils.create_struct_proxy(_block)(context, builder, values).data
    return builder.gep(
        builder.bitcast(data, unit.as_pointer()), [context.cast(builder, index, kind, types.intp)]
    )


type_callable(len)(lambda _: lambda values: types.intp if values == _block else None)
type_callable(operator.getitem)(lambda _: lambda values, index: _lanes if values == _block else None)
type_callable(operator.setitem)(
    lambda _: lambda values, index, value: types.none if values == _block else None
)


@lower_builtin(len, _BlockType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.create_struct_proxy(_block)(context, builder, arguments[0]).size


@lower_builtin(operator.getitem, _BlockType, types.Integer)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, arguments[0], arguments[1], signature.args[1]), align=64)


@lower_builtin(operator.setitem, _BlockType, types.Integer, types.Any)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = _spread(context, builder, arguments[2], signature.args[2])
    builder.store(value, _address(context, builder, arguments[0], arguments[1], signature.args[1]), align=64)
    return context.get_dummy_value()


@intrinsic
def _cells(_: Any, values: Any) -> Any:
    """A Block's memory as plain doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.create_struct_proxy(_block)(context, builder, arguments[0]).data
        return builder.bitcast(data, ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(_block), generate


@intrinsic
def _lane(_: Any, value: Any, index: Any) -> Any:
    return types.float64(_lanes, types.intp), lambda _, builder, __, given: builder.extract_element(*given)


@intrinsic
def _with_lane(_: Any, value: Any, number: Any, index: Any) -> Any:
    signature = _lanes(_lanes, types.float64, types.intp)
    return signature, lambda _, builder, __, given: builder.insert_element(*given)


@inlined
def _row(genes: Genes, lane: int) -> int:
    if isinstance(genes, int):
        return genes + lane
    return genes[min(lane, len(genes) - 1)]


@leaf
def read_genes(matrix: Floats, genes: Genes, into: Block) -> None:
    """The last row stands for any beyond it, so a matrix of one row gives that row to all."""
    cells = _cells(into)
    for column in range(matrix.shape[1]):
        for lane in range(WIDTH):
            cells[column * WIDTH + lane] = matrix[np.uint64(min(_row(genes, lane), len(matrix) - 1)), column]


@leaf
def write_genes(values: Block, genes: Genes, matrix: Floats) -> None:
    cells = _cells(values)
    for lane in range(WIDTH):
        row = _row(genes, lane)
        if row < len(matrix):
            for column in range(matrix.shape[1]):
                matrix[row, column] = cells[column * WIDTH + lane]


@leaf
def read_lanes(vector: Floats, genes: Genes) -> Lanes:
    """As `read_genes`, for one number a gene."""
    value = lanes(0.0)
    for lane in range(WIDTH):
        value = _with_lane(value, vector[min(_row(genes, lane), len(vector) - 1)], lane)
    return value


@leaf
def write_lanes(value: Lanes, genes: Genes, vector: Floats) -> None:
    for lane in range(WIDTH):
        row = _row(genes, lane)
        if row < len(vector):
            vector[row] = _lane(value, lane)

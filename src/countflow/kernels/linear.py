"""The weighted normal equations X'WX, for 16 genes at a time, using the zeros of the design X.

A design's zeros are the same for every gene, so the pattern of X'WX and of its LDL' factors is worked out
once, in `layout_of`. For pairs or a factor of many levels, every step here is then linear in the samples.
A "gram" is a Block of `layout.entries` Lanes: the lower triangle's non-zero entries, column by column.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from countflow.arrays import Floats, Integers
from countflow.kernels.jit import leaf
from countflow.kernels.lanes import Block, Lanes, lanes, maximum
from countflow.kernels.special import log

SMALLEST_PIVOT = 1e-14  # of the diagonal entry: less is rounding error, as when a group has no weight


class Sparse(NamedTuple):
    """A matrix in compressed rows."""

    starts: Integers
    columns: Integers
    values: Floats


class Pattern(NamedTuple):
    """Where a gram keeps its entries. Column k is the k-th to be eliminated, and starts with its diagonal."""

    starts: Integers  # (coefficients + 1,)
    rows: Integers  # (entries,) the coefficient of each entry's row
    targets: Integers  # for each column, and each pair a >= b below its diagonal: the entry (a, b)


class Layout(NamedTuple):
    samples: int
    coefficients: int
    entries: int
    design: Sparse  # times coefficients: the linear predictor
    transposed: Sparse  # times residuals: X'r
    products: Sparse  # times weights: the gram X'WX
    quadratic: Sparse  # times a gram of A: x'Ax for each sample
    pattern: Pattern


def compressed(rows: Integers, columns: Integers, values: Floats, height: int) -> Sparse:
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(height + 1))
    # Unsigned, so that numba does not test each index for being negative.
    return Sparse(starts.astype(np.uint32), columns[order].astype(np.uint32), values[order])


def _pairs_within(starts: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Every pair of positions a >= b within each run, ordered by run, then b, then a."""

    def counting(lengths: Integers) -> Integers:
        return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)

    second = np.repeat(starts, sizes) + counting(sizes)
    partners = np.repeat(starts + sizes, sizes) - second
    second = np.repeat(second, partners)
    return second + counting(partners), second


def layout_of(design: Floats) -> Layout:
    nonzero = np.nonzero(design)
    return _layout(*design.shape, np.array([*nonzero, design[nonzero]], np.float64).tobytes())


@lru_cache(maxsize=2)  # an analysis fits its design and its null model, each several times
def _layout(samples: int, size: int, cells: bytes) -> Layout:
    """`cells` holds the rows, the columns and the values of the design's non-zero cells."""
    *places, value = np.frombuffer(cells).reshape(3, -1)
    sample, coefficient = np.array(places, np.intp)
    per_sample = np.bincount(sample, minlength=samples)
    first, second = _pairs_within(np.cumsum(per_sample) - per_sample, per_sample)

    linked = np.eye(size, dtype=bool)
    linked[coefficient[first], coefficient[second]] = linked[coefficient[second], coefficient[first]] = True
    order = np.argsort(linked.sum(axis=0), kind="stable")  # loosely linked columns first: they add no fill
    linked = linked[np.ix_(order, order)]
    for column in range(size):
        later = column + 1 + np.flatnonzero(linked[column, column + 1 :])
        linked[np.ix_(later, later)] = True
    column_of, row_of = np.nonzero(np.triu(linked))
    starts = np.searchsorted(column_of, np.arange(size + 1))

    def entry_at(a: Integers, b: Integers) -> Integers:
        return np.searchsorted(column_of * size + row_of, np.minimum(a, b) * size + np.maximum(a, b))

    below, above = _pairs_within(starts[:-1] + 1, np.diff(starts) - 1)
    pattern = (starts, order[row_of], entry_at(row_of[below], row_of[above]))
    position = np.argsort(order)[coefficient]
    entry, product = entry_at(position[first], position[second]), value[first] * value[second]
    return Layout(
        samples,
        size,
        len(row_of),
        compressed(sample, coefficient, value, samples),
        compressed(coefficient, sample, value, size),
        compressed(entry, sample[first], product, len(row_of)),
        compressed(sample[first], entry, np.where(first == second, product, 2 * product), samples),
        Pattern(*(part.astype(np.uint32) for part in pattern)),
    )


@leaf
def multiply(matrix: Sparse, vector: Block, out: Block) -> None:
    starts, columns, values = matrix
    one, two = np.uint64(1), np.uint64(2)
    for row in range(len(starts) - 1):
        term, end = np.uint64(starts[row]), np.uint64(starts[row + 1])
        even, odd = lanes(0.0), lanes(0.0)  # two sums, so that one need not wait for the other
        while term + one < end:
            even += values[term] * vector[columns[term]]
            odd += values[term + one] * vector[columns[term + one]]
            term += two
        if term < end:
            even += values[term] * vector[columns[term]]
        out[row] = even + odd


@leaf
def factorize(pattern: Pattern, gram: Block, spare: Block) -> None:
    """In place, to LDL' with 1 / D on the diagonal. `spare` has a Lanes for each coefficient."""
    starts, _, targets = pattern
    for column in range(len(starts) - 1):
        spare[column] = SMALLEST_PIVOT * gram[starts[column]] + 1e-300
    target = 0
    for column in range(len(starts) - 1):
        diagonal, end = np.int64(starts[column]), np.int64(starts[column + 1])
        inverse = 1.0 / maximum(gram[diagonal], spare[column])
        gram[diagonal] = inverse
        for b in range(diagonal + 1, end):
            multiplier = gram[b] * inverse
            for a in range(b, end):
                gram[targets[target]] -= gram[a] * multiplier
                target += 1
            gram[b] = multiplier


@leaf
def solve(pattern: Pattern, factor: Block, vector: Block) -> None:
    """In place: the vector becomes (X'WX)^-1 times itself."""
    starts, rows, _ = pattern
    for column in range(len(starts) - 1):
        diagonal = np.int64(starts[column])
        value = vector[rows[diagonal]]
        for entry in range(diagonal + 1, starts[column + 1]):
            vector[rows[entry]] -= factor[entry] * value
    for column in range(len(starts) - 2, -1, -1):
        diagonal = np.int64(starts[column])
        value = vector[rows[diagonal]] * factor[diagonal]
        for entry in range(diagonal + 1, starts[column + 1]):
            value -= factor[entry] * vector[rows[entry]]
        vector[rows[diagonal]] = value


@leaf
def invert(pattern: Pattern, factor: Block, inverse: Block) -> None:
    """The entries of the inverse that lie in the pattern: all that leverages need (Takahashi 1973)."""
    starts, _, targets = pattern
    target = len(targets)
    for column in range(len(starts) - 2, -1, -1):
        diagonal, end = np.int64(starts[column]), np.int64(starts[column + 1])
        for a in range(diagonal + 1, end):
            inverse[a] = 0.0
        for b in range(end - 1, diagonal, -1):
            for a in range(end - 1, b - 1, -1):
                target -= 1
                shared = inverse[targets[target]]
                inverse[a] -= shared * factor[b]
                if a != b:
                    inverse[b] -= shared * factor[a]
        total = factor[diagonal]
        for a in range(diagonal + 1, end):
            total -= inverse[a] * factor[a]
        inverse[diagonal] = total


@leaf
def log_determinant(pattern: Pattern, factor: Block) -> Lanes:
    total = lanes(0.0)
    for column in range(len(pattern.starts) - 1):
        total -= log(factor[pattern.starts[column]])
    return total


@leaf
def weigh(layout: Layout, weights: Block, factor: Block, spare: Block) -> None:
    """Form X'WX and factorize it."""
    multiply(layout.products, weights, factor)
    factorize(layout.pattern, factor, spare)


@leaf
def leverages(layout: Layout, weights: Block, factor: Block, inverse: Block, out: Block) -> None:
    """The hat matrix's diagonal, after `weigh`. `inverse` is a gram to work in."""
    invert(layout.pattern, factor, inverse)
    multiply(layout.quadratic, inverse, out)
    for sample in range(layout.samples):
        out[sample] *= weights[sample]


@leaf
def covariance(pattern: Pattern, factor: Block, contrast: Floats, spare: Block, out: Block) -> None:
    """C (X'WX)^-1 C', row by row, after `weigh`."""
    rows, size = contrast.shape
    for a in range(rows):
        for k in range(size):
            spare[k] = contrast[a, k]
        solve(pattern, factor, spare)
        for b in range(rows):
            total = lanes(0.0)
            for k in range(size):
                total += contrast[b, k] * spare[k]
            out[a * rows + b] = total

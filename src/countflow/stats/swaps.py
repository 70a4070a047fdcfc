"""Labels that a linear model of the samples would rather see changed.

A move gives one sample another label, or exchanges the labels of two. The best move is made, then the next
best, and those are reported that lower the residual sum of squares by many times what an ordinary sample
adds to it in the end. Sums of squares after a move follow from the hat matrix, by the updating formulas in
Belsley, Kuh and Welsch (1980, doi:10.1002/0471725153), so nothing is fitted again to try one.

A few samples spread along one gradient, such as growth rate, also fall into two tight groups when cut in the
middle. But then they go on varying along the line between the groups, which truly different groups do not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from countflow.arrays import Floats, Integers
from countflow.stats.odd_samples import ALONE
from countflow.stats.sample_axes import orthonormal_basis, residual_squares

SUSPECTS = 16  # the worst-fitting samples, whose moves are tried
MOST_MOVES = 20
SAMPLES_PER_MOVE = 4  # with more moves, any samples could be sorted into tight groups
CONVINCING = 5.0  # residual variances, for each sample moved
LONE_DF = 4  # among few replicates one often resembles another group by chance; with this df, it needs twice
APART = 5e-4  # the two-sided p-value of a t-test along that line; small, as the data chose the line
TIED = 1e-6


@dataclass(frozen=True)
class Move:
    samples: tuple[int, ...]  # one, or two that exchange their labels
    labels: tuple[int, ...]  # the new label of each
    gain: float  # in the residual sum of squares
    rivals: tuple[int, ...] = ()  # other samples, whose move would fit exactly as well


def _best_move(values: Floats, rows: Floats, labels: Integers) -> Move | None:
    design = rows[labels]
    squares, axes = np.linalg.eigh(design.T @ design)
    if squares[0] < ALONE * squares[-1] / len(design):  # an earlier move has emptied a group
        return None
    places = rows @ axes / np.sqrt(squares)  # each label's row, where the design is orthonormal
    basis = places[labels]
    coefficients, leverages = values @ basis, np.square(basis).sum(axis=1)
    fitted, centres = coefficients @ basis.T, coefficients @ places.T
    free = np.where(1 - leverages > ALONE, 1 - leverages, np.inf)
    deleted = (values - fitted) / free
    own = np.square(deleted).sum(axis=0) * (1 - leverages)
    lengths, reach = np.square(values).sum(axis=0), np.square(places).sum(axis=1)
    along = np.einsum("gs,gs->s", fitted, values)

    moves = []
    for i in np.argsort(-own, kind="stable")[:SUSPECTS].tolist():
        shared = places @ basis[i]
        misses = np.square(values[:, [i]] - centres + np.outer(deleted[:, i], shared)).sum(axis=0)
        alone = own[i] - misses / (1 + reach + shared**2 / free[i])
        # An exchange adds (y_j - y_i)(b_i - b_j)' to the coefficients.
        crossed = along[i] + along - fitted[:, i] @ values - values[:, i] @ fitted
        apart = lengths[i] + lengths - 2 * values[:, i] @ values
        paired = apart * (leverages[i] + leverages - 2 * shared[labels]) - 2 * crossed
        label, j = int(alone.argmax()), int(paired.argmax())
        moves += [
            Move((i,), (label,), float(alone[label])),
            Move((i, j), (int(labels[j]), int(labels[i])), float(paired[j])),
        ]
    best = max(moves, key=lambda move: move.gain)
    if not best.gain > max(own[list(best.samples)].max() / 2, ALONE):  # an outlier fits no label
        return None
    tied = {sample for move in moves if move.gain > best.gain * (1 - TIED) for sample in move.samples}
    return Move(best.samples, best.labels, best.gain, tuple(sorted(tied - set(best.samples))))


def _stand_apart(values: Floats, design: Floats, steps: Floats, df: int) -> bool:
    """Whether each step, from one label's row to another's, is large beside the residuals along it."""
    weights = steps @ np.linalg.pinv(design)
    lines, basis = weights @ values.T, orthonormal_basis(design)
    places = lines @ values
    effects = np.einsum("ms,ms->m", places, weights)
    variances = residual_squares(places, basis) / df * np.square(weights).sum(axis=1)
    return bool((effects**2 >= stdtrit(df, APART / 2) ** 2 * variances).all())


def likely_swaps(values: Floats, rows: Floats, labels: Integers) -> list[Move]:
    """`values` is genes x samples, `rows` possible labels x coefficients, `labels` each sample's row."""
    df = len(labels) - rows.shape[1]
    if df < 2:
        return []
    values, given, labels = values - values.mean(axis=1, keepdims=True), labels, labels.copy()
    residual = residual_squares(values, orthonormal_basis(rows[labels])).sum()
    moves: list[Move] = []
    accepted = 0
    while len(moves) < min(len(labels) // SAMPLES_PER_MOVE, MOST_MOVES):
        if (move := _best_move(values, rows, labels)) is None:
            break
        moves.append(move)
        labels[list(move.samples)] = move.labels
        residual -= move.gain
        weakest = min(move.gain / len(move.samples) for move in moves)
        is_lone = len(moves) == 1 and len(move.samples) == 1
        needed = CONVINCING * residual / df * (1 + is_lone * LONE_DF / df)
        steps = (rows[labels] - rows[given])[labels != given]
        if weakest >= needed and _stand_apart(values, rows[labels], steps, df):
            accepted = len(moves)
    return moves[:accepted]

"""Quantiles by selection, evenly spaced positions, and the distinct rows of a design.

numpy selects one position with SIMD, but several, as np.quantile and np.median ask, many times more slowly.
"""

import numpy as np

from countflow.arrays import CountArray, Floats, Integers


def around_quantile(values: CountArray, probability: float) -> tuple[float, float, float]:
    """The order statistics on both sides of a quantile, and how far between them it is. Reorders `values`."""
    position, fraction = divmod((len(values) - 1) * probability, 1)
    below = int(position)
    values.partition(below)
    return float(values[below]), float(values[below + 1 :].min() if fraction else values[below]), fraction


def quantile(values: CountArray, probability: float) -> float:
    """As np.quantile and R's quantile. Reorders `values`."""
    below, above, fraction = around_quantile(values, probability)
    return below + fraction * (above - below)


def evenly_spaced(count: int, most: int) -> Integers:
    """At most `most` positions below `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def distinct_rows(design: Floats) -> tuple[Floats, Integers]:
    """Each different row once, and for each sample the position of its own."""
    # Each row as one opaque value: many times quicker than np.unique along an axis. Adding 0 mends a -0.
    rows = np.add(design, 0.0, order="C")
    _, firsts, which = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_inverse=True)
    return rows[firsts], which.ravel()

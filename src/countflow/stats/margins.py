"""Sums, minima and maxima of each gene or each sample, on as many threads as the caller allows."""

import numpy as np

from countflow.arrays import CountArray, Floats, Mask
from countflow.threads import gene_chunks, in_parallel

# A reduction copies nothing and is quick, so a chunk must be long to be worth handing over the GIL.
CELLS_PER_REDUCTION = 1 << 20


def _of_chunks(operation: np.ufunc, counts: CountArray, axis: int) -> list[CountArray]:
    kind = np.result_type(counts, np.int64) if operation is np.add else None
    chunks = gene_chunks(counts.shape, CELLS_PER_REDUCTION)
    return in_parallel(lambda rows: operation.reduce(counts[rows], axis, kind), chunks)


def of_genes(operation: np.ufunc, counts: CountArray) -> CountArray:
    """(genes,). `operation` is np.add, np.minimum or np.maximum."""
    return np.concatenate(_of_chunks(operation, counts, axis=1))


def of_samples(operation: np.ufunc, counts: CountArray) -> CountArray:
    """(samples,), as `of_genes`."""
    return operation.reduce(_of_chunks(operation, counts, axis=0))


def column_totals(counts: CountArray) -> Floats:
    return of_samples(np.add, counts).astype(np.float64)


def chosen_genes(counts: CountArray, chosen: Mask) -> CountArray:
    """These rows. If that is all of them, they are not copied."""
    if chosen.all():
        return counts
    positions = np.flatnonzero(chosen)
    out = np.empty((len(positions), counts.shape[1]), counts.dtype)
    in_parallel(
        # "clip" spares the buffer that numpy's check of the positions needs.
        lambda rows: counts.take(positions[rows], axis=0, out=out[rows], mode="clip"),
        gene_chunks(out.shape, CELLS_PER_REDUCTION),
    )
    return out

"""The array of counts, in the smallest type that holds it."""

from collections.abc import Sequence

import numpy as np

from countflow.arrays import CountArray
from countflow.threads import gene_chunks

LARGEST_INT32 = np.iinfo(np.int32).max


class CountsBuilder:
    """Fills a matrix block by block: as int32 until a value does not fit, as float64 from then on."""

    def __init__(self, most_rows: int, columns: int) -> None:
        self._values: CountArray = np.empty((most_rows, columns), np.int32)
        self._rows = 0

    def append(self, block: CountArray) -> None:
        if self._values.dtype == np.int32 and not _fits_int32(block):
            wider = np.empty(self._values.shape)
            wider[: self._rows] = self._values[: self._rows]
            self._values = wider
        self._values[self._rows : self._rows + len(block)] = block
        self._rows += len(block)

    @property
    def values(self) -> CountArray:
        return self._values[: self._rows]


def _fits_int32(block: CountArray) -> bool:
    if block.size == 0 or np.can_cast(block.dtype, np.int32):
        return True
    in_range = block.min() >= -LARGEST_INT32 and float(block.max()) <= LARGEST_INT32
    return bool(in_range and (block.dtype.kind in "iu" or (block == np.rint(block)).all()))


def as_count_array(values: CountArray, columns: Sequence[int] | None = None) -> CountArray:
    """These columns in C order, as int32 if possible. An array that is so already is not copied."""
    wanted = (
        slice(None) if columns is None or list(columns) == list(range(values.shape[1])) else list(columns)
    )
    if isinstance(wanted, slice) and values.flags.c_contiguous:
        fits = (_fits_int32(values[rows]) for rows in gene_chunks(values.shape))
        if values.dtype == np.int32 or (values.dtype == np.float64 and not all(fits)):
            return values
    builder = CountsBuilder(len(values), values[:0, wanted].shape[1])
    for rows in gene_chunks(values.shape):
        builder.append(values[rows, wanted])
    return builder.values

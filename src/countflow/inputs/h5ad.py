"""An AnnData file: samples are its observations and genes its variables.

The layout is that of https://anndata.readthedocs.io/en/stable/fileformat-prose.html. It is read with h5py, so
that its size is known before anything is loaded.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import h5py
import numpy as np
import pandas as pd

from countflow.arrays import CountArray
from countflow.errors import InputError, listed
from countflow.files import PathLike
from countflow.inputs.files import damage_reported
from countflow.inputs.limits import MAX_ROWS, MAX_TABLE_BYTES, check_limit, check_shape
from countflow.inputs.values import CountsBuilder, as_count_array

COUNT_LAYERS = ("counts", "raw_counts", "count", "raw")
CELLS_PER_READ = 1 << 23


class H5adMatrix:
    def __init__(self, path: PathLike, layer: str | None) -> None:
        self.source = str(path)
        with self._opened() as file:
            if not all(isinstance(file.get(part), h5py.Group) for part in ("obs", "var")):
                raise InputError(
                    f"{path} is an HDF5 file but no h5ad of anndata 0.8 or later. Save it again with "
                    "anndata; from kallisto, give abundance.tsv."
                )
            layers = list(file.get("layers", ()))
            if layer not in (None, "X", *layers):
                raise InputError(
                    f"{path} has no layer '{layer}'. Set `layer` to one of {listed(['X', *layers])}."
                )
            layer = layer or next((name for name in COUNT_LAYERS if name in layers), "X")
            self._key = "X" if layer == "X" else f"layers/{layer}"
            self.notes = (f"The counts of {path} were read from {self._key}.",) if layers else ()
            matrix, var = file[self._key], file["var"]
            samples, genes = map(
                int, matrix.attrs["shape"] if isinstance(matrix, h5py.Group) else matrix.shape
            )
            check_shape(path, genes, samples)
            self._shape = (samples, genes)
            self._annotations = [var.attrs["_index"], *var.attrs["column-order"]]
            self.names = [
                "gene_id",
                *self._annotations[1:],
                *self._text(file["obs"][file["obs"].attrs["_index"]], samples),
            ]

    def read(self, text: Sequence[int], numeric: Sequence[int]) -> tuple[pd.DataFrame, CountArray]:
        """The `text` columns, labelled by position and indexed by gene number, and the `numeric` ones."""
        genes, first_sample = self._shape[1], len(self._annotations)
        with self._opened() as file:
            columns = {
                at: self._text(file["var"][self._annotations[at]], genes) for at in text if at < first_sample
            }
            values = self._values(file[self._key], [column - first_sample for column in numeric])
        return pd.DataFrame(columns, pd.RangeIndex(1, genes + 1, name="gene number"), dtype="str"), values

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        errors = (OSError, KeyError, ValueError, TypeError, IndexError)
        with damage_reported(self.source, *errors), h5py.File(self.source, locking=False) as file:
            yield file

    def _text(self, element: h5py.Group | h5py.Dataset, length: int | None) -> list[str]:
        if isinstance(element, h5py.Group) and "codes" in element:
            categories = [*self._text(element["categories"], None), ""]
            check_limit(
                self.source, max(map(len, categories)) * (length or 0), MAX_TABLE_BYTES, "bytes of text"
            )
            return [categories[code] for code in self._column(element["codes"], length)]
        if isinstance(element, h5py.Group):
            cells, mask = self._text(element["values"], length), self._column(element["mask"], length)
            return ["" if missing else cell for cell, missing in zip(cells, mask, strict=True)]
        cells = self._column(element, length)
        return [cell.decode().strip() if isinstance(cell, bytes) else str(cell) for cell in cells]

    def _column(self, dataset: h5py.Dataset, length: int | None) -> list:
        check_limit(self.source, dataset.size, MAX_ROWS, "rows")
        check_limit(self.source, dataset.nbytes, MAX_TABLE_BYTES, "bytes of text when unpacked")
        if length is not None and dataset.shape != (length,):
            raise ValueError(f"{dataset.name} does not fit the matrix")
        return dataset[()].tolist()

    def _values(self, matrix: h5py.Group | h5py.Dataset, samples: list[int]) -> CountArray:
        builder = CountsBuilder(self._shape[1], len(samples))
        if isinstance(matrix, h5py.Dataset):
            step = max(CELLS_PER_READ // max(self._shape[0], 1), (matrix.chunks or (1, 1))[1])
            for start in range(0, self._shape[1], step):
                builder.append(matrix[:, start : start + step][samples].T)
            return builder.values
        from scipy import sparse

        if max(part.size for part in matrix.values()) > np.prod(self._shape) + max(self._shape) + 1:
            raise ValueError("the sparse matrix has more entries than cells")
        form = sparse.csr_array if matrix.attrs["encoding-type"] == "csr_matrix" else sparse.csc_array
        stored = form(tuple(matrix[part][()] for part in ("data", "indices", "indptr")), shape=self._shape)
        stored.check_format(full_check=True)
        return as_count_array(stored[samples].T.toarray(order="C"))

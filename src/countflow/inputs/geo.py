"""The sample descriptions in a GEO series matrix, as a sample sheet."""

import pandas as pd

from countflow.errors import InputError
from countflow.files import PathLike
from countflow.inputs.files import text_lines
from countflow.inputs.layout import split_line

KEPT_FIELDS = ("geo_accession", "title", "source_name_ch1", "description")


def is_series_matrix(first_line: str) -> bool:
    return first_line.startswith("!Series_")


def read_series_matrix(path: PathLike) -> pd.DataFrame:
    """A row for each sample: its accession, its title, and a column for each of its characteristics."""
    fields: dict[str, dict[int, str]] = {}
    for line in text_lines(path):
        if line.startswith("!series_matrix_table_begin"):
            break
        key, *cells = split_line(line.removeprefix("!Sample_"), "\t")
        if key in KEPT_FIELDS:
            fields.setdefault(key, dict(enumerate(cells, 1)))
        elif key == "characteristics_ch1":
            # A line may hold different characteristics for different samples.
            for sample, cell in enumerate(cells, 1):
                name, colon, value = cell.partition(":")
                if colon:
                    fields.setdefault(name.strip(), {})[sample] = value.strip()
    if "geo_accession" not in fields:
        raise InputError(f"{path} has no line '!Sample_geo_accession'. Download the series matrix again.")
    return pd.DataFrame({"geo_accession": fields.pop("geo_accession"), **fields}, dtype="str").fillna("")

"""Which files a config's counts come from. They need not exist yet, unless a pattern has a `*`."""

import glob
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from countflow.analysis.columns import MISSING
from countflow.errors import InputError, Problems, did_you_mean, listed
from countflow.inputs.sheet import row_of

COUNT_KEYS = (
    *("counts", "samples", "sample_column", "genes", "tx2gene"),
    *("effective_lengths", "strandedness", "decimal", "layer"),
)
FILE_COLUMN = "file"
ONE_FILE_A_SAMPLE = (
    "If each sample has a file of its own, give a pattern in quotes, with {sample} for its name: "
    "'counts/{sample}.txt', 'counts/{sample}_*.txt' or 'quant/{sample}/quant.sf'."
)
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def input_files(config: Mapping[str, Any], sheet: pd.DataFrame) -> list[str]:
    """Every file that `read_counts` opens."""
    by_sample = sample_files(config, sheet)
    counts = by_sample.values() if by_sample else [str(config["counts"])]
    others = [str(config[key]) for key in ("effective_lengths", "tx2gene") if config.get(key)]
    return list(dict.fromkeys([*counts, *others, *gene_files(config)]))


def gene_files(config: Mapping[str, Any]) -> list[str]:
    given = config.get("genes") or []
    return [str(path) for path in (given if isinstance(given, list | tuple) else [given])]


def sample_files(config: Mapping[str, Any], sheet: pd.DataFrame) -> dict[str, str] | None:
    """Each sample's file, or None if the counts are one matrix."""
    if not config.get("counts") and FILE_COLUMN not in sheet:
        raise InputError(
            "The config has no `counts`. Give a matrix, a pattern such as quant/{sample}/quant.sf, "
            f"or a column '{FILE_COLUMN}' in {sheet.attrs['source']}."
        )
    pattern = str(config.get("counts") or f"{{{FILE_COLUMN}}}")
    if not PLACEHOLDER.search(pattern):
        return None
    cells = sheet.assign(**{str(sheet.index.name): sheet.index, "sample": sheet.index})
    used = list(dict.fromkeys(PLACEHOLDER.findall(pattern)))
    if unknown := [name for name in used if name not in cells]:
        raise InputError(
            f"counts: {{{unknown[0]}}} is neither {{sample}} nor a column of {sheet.attrs['source']}."
            + did_you_mean(unknown[0], cells.columns)
        )
    problems, owners = Problems(), dict[str, str]()
    for sample, *row in cells[used].itertuples():
        with problems.collecting(row_of(sheet, sample)):
            path = _fill(pattern, dict(zip(used, row, strict=True)), sample)
            if owners.setdefault(path, sample) != sample:
                raise InputError(f"'{sample}' and '{owners[path]}' both name {path}. Give each its own file.")
    problems.raise_if_any()
    return {sample: path for path, sample in owners.items()}


def matching_files(pattern: str, cells: Mapping[str, str]) -> list[str]:
    """The files that exist. Only the pattern's own wildcards count, not any in the cells."""
    return sorted(glob.glob(PLACEHOLDER.sub(lambda name: glob.escape(cells[name[1]]), pattern)))  # noqa: PTH207


def _fill(pattern: str, cells: Mapping[str, str], sample: str) -> str:
    if empty := [name for name, cell in cells.items() if cell in MISSING and cell != sample]:
        raise InputError(f"'{sample}' has no {listed(empty)}, so its counts cannot be found. Fill it in.")
    path = PLACEHOLDER.sub(lambda name: cells[name[1]], pattern)
    if "*" not in pattern:
        return path
    if len(found := matching_files(pattern, cells)) != 1:
        matches = f"several files match {path}: {listed(found)}" if found else f"no file matches {path}"
        raise InputError(f"{matches}. Make the pattern match one file for each sample.")
    return found[0]

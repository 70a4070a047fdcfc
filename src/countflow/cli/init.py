"""Print a commented config for a count matrix and a sample sheet. Save it with: > config.yaml"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from countflow.analysis.columns import as_numbers, present, sorted_levels
from countflow.analysis.formula import quoted
from countflow.cli.guessing import Guess, baseline_of, guess_analysis
from countflow.cli.yaml_text import flow, literal, scalar
from countflow.config import resolve_analysis, resolve_config
from countflow.config.nfcore import analyses_from_file
from countflow.config.validate import plan_analyses
from countflow.errors import InputError
from countflow.inputs.counts import read_counts
from countflow.inputs.matrix import matrix_columns
from countflow.inputs.names import match_samples
from countflow.inputs.sheet import read_sheet
from countflow.inputs.sources import FILE_COLUMN, ONE_FILE_A_SAMPLE, PLACEHOLDER, matching_files
from countflow.inputs.tables import read_table
from countflow.wording import joined

MOST_LEVELS_SHOWN = 6
MOST_COLUMNS_SHOWN = 10
NAMES_TRIED = 10  # of each column, to see which one names the files
UNUSABLE = {"constant": "the same in all samples", "empty": "empty", "names": "different in every sample"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "counts",
        nargs="*",
        help="a count matrix, or a pattern such as 'quant/{sample}/quant.sf'; without it, the sheet's `file`",
    )
    parser.add_argument("samples", help="the sample sheet")
    parser.add_argument("--tx2gene", metavar="FILE", help="for transcripts: a GTF, or a table of their genes")
    parser.add_argument(
        "--contrasts", metavar="FILE", help="a contrast file of nf-core/differentialabundance"
    )


def run(arguments: argparse.Namespace) -> int:
    counts, *others = arguments.counts or [f"{{{FILE_COLUMN}}}"]
    if others:
        raise InputError(f"Give the counts once, and then the sample sheet. {ONE_FILE_A_SAMPLE}")
    if not arguments.counts and FILE_COLUMN not in read_table(arguments.samples):
        raise InputError(f"Give the counts and the sample sheet, or a sheet with a column '{FILE_COLUMN}'.")
    print(draft_config(counts, arguments.samples, arguments.contrasts, arguments.tx2gene))
    return 0


def draft_config(counts: str, samples: str, contrasts: str | None = None, tx2gene: str | None = None) -> str:
    """The text of a config, which has been checked against the sheet."""
    sheet, sample_column = _sheet_for(counts, samples)
    lines = [
        '# Read each line marked "guess". Then: countflow check THIS_FILE, and countflow run THIS_FILE',
        f"counts: {scalar(counts)}",
        f"samples: {scalar(samples)}",
    ]
    if sample_column:
        lines.append(f"sample_column: {scalar(sample_column)}  # guess: it matches the counts best")
    lengths = re.sub(r"(gene|transcript)_counts\.tsv$", r"\1_lengths.tsv", counts)
    if lengths != counts and Path(lengths).is_file():
        lines.append(f"effective_lengths: {scalar(lengths)}  # guess: nf-core wrote it with the counts")
    if tx2gene:
        lines.append(f"tx2gene: {scalar(tx2gene)}")
    elif re.search(r"quant\.sf|abundance\.tsv|isoforms\.results", counts):
        lines.append(
            "# tx2gene: annotation.gtf  # needed for transcripts: a GTF, or a table of transcript and gene"
        )
    if contrasts:
        analyses = _from_file(contrasts)
    else:
        guess = guess_analysis(sheet)
        lines += ["", *_columns(sheet, guess)]
        analyses = _guessed(sheet, guess)
    lines += ["", "analyses:", *(f"  {line}" for line in analyses), ""]
    lines += ["# For enrichment:", "# organism: human", "# gene_sets: {hallmark: h.all.symbols.gmt}"]
    text = "\n".join(lines)
    plan_analyses(resolve_config(yaml.safe_load(text)), sheet)
    return text


def _sheet_for(counts: str, samples: str) -> tuple[pd.DataFrame, str | None]:
    """The sheet, indexed by the column that names the most columns of the counts; and that column's name."""
    is_pattern = PLACEHOLDER.search(counts)
    header = [] if is_pattern else matrix_columns(counts)[1:]
    config: dict[str, Any] = {"counts": counts, "samples": samples}
    try:
        table = read_sheet(config).reset_index(allow_duplicates=True)
    except InputError:  # perhaps the first column is not the one that names the samples
        table = read_table(samples)
    if is_pattern:
        header = _names_with_a_file(counts, table)
    unique = [cells for _, cells in table.items() if cells.is_unique]
    if unique and table.columns.is_unique:
        best = max(unique, key=lambda cells: (cells.isin(header).sum(), len(match_samples(cells, header))))
        if best.name != table.columns[0] and match_samples(best, header):
            config["sample_column"] = best.name
    sheet = read_sheet(config)
    if not is_pattern and len(match_samples(sheet.index, header)) < len(sheet):
        read_counts(config, sheet)  # finds samples in rows, or says which are missing
    # A column without a header is given a name that the file does not have.
    try:
        return read_sheet(config | {"sample_column": sheet.index.name}), str(sheet.index.name)
    except InputError:
        return sheet, None


def _names_with_a_file(pattern: str, table: pd.DataFrame) -> list[str]:
    """The cells that name one existing file when they stand for {sample}."""
    if set(PLACEHOLDER.findall(pattern)) != {"sample"}:
        return []
    cells = {cell for _, column in table.items() if column.is_unique for cell in column[:NAMES_TRIED]}
    return [cell for cell in sorted(cells) if len(matching_files(pattern, {"sample": cell})) == 1]


def _columns(sheet: pd.DataFrame, guess: Guess) -> Iterator[str]:
    used = [guess.condition, guess.partner, *guess.covariates, guess.block]
    usable = sorted((c for c in sheet.columns if guess.kinds[c] not in UNUSABLE), key=lambda c: c not in used)
    yield f"# The columns of the sheet's {len(sheet):,} samples:"
    for column in usable[:MOST_COLUMNS_SHOWN]:
        cells = present(sheet[column])
        if guess.kinds[column] == "numeric":
            values = f"{as_numbers(cells).min():.12g} to {as_numbers(cells).max():.12g}"
        else:
            sizes = cells.value_counts()
            values = joined(
                [f"{literal(v)} ({sizes[v]})" for v in sorted_levels(sizes.index)], MOST_LEVELS_SHOWN
            )
        yield f"#   {scalar(column)}: {guess.kinds[column]}; {values}"
    if rest := usable[MOST_COLUMNS_SHOWN:]:
        yield f"#   {joined(list(map(scalar, rest)), MOST_LEVELS_SHOWN)}: not shown"
    for kind, words in UNUSABLE.items():
        if columns := [scalar(column) for column in sheet.columns if guess.kinds[column] == kind]:
            yield f"#   {joined(columns, MOST_LEVELS_SHOWN // 2)}: {words}"
    for kind, meaning in (("categorical", "labels"), ("numeric", "measurements")):
        numbered = [c for c in used if c and guess.kinds[c] == kind and as_numbers(sheet[c]).notna().any()]
        if columns := [scalar(column) for column in numbered]:
            yield f"{kind}: [{', '.join(columns)}]  # guess: these numbers are {meaning}"


def _guessed(sheet: pd.DataFrame, guess: Guess) -> Iterator[str]:
    tested = " * ".join(quoted(column) for column in (guess.condition, guess.partner) if column)
    formula = " + ".join([*map(quoted, guess.covariates), tested])
    allowing = f", allowing for {', '.join(map(scalar, guess.covariates))}" if guess.covariates else ""
    yield f"{_name(guess.condition)}:"
    yield f"  design: {scalar(f'~ {formula}')}  # guess: test {scalar(guess.condition)}{allowing}"
    for column in guess.confounded:
        yield f"  # Warning: {scalar(column)} is confounded with it, so the results will include its effect."
    if len(present(sheet[guess.condition])) < len(sheet):
        yield f"  missing: drop  # guess: leave out the samples that have no {scalar(guess.condition)}"
    if not guess.has_replicates:
        yield "  method: deseq1  # guess: there are no replicates, so this only explores"
        yield "  dispersion: {blind: true}"
    elif guess.block:
        yield "  method: voom  # the method that allows for repeated measures"
        yield f"  block: {scalar(guess.block)}  # guess: samples that share it are correlated"
    else:
        yield _method_line()
    yield "  contrasts:"
    yield from (f"    {line}" for line in _contrasts(sheet, guess))


def _contrasts(sheet: pd.DataFrame, guess: Guess) -> Iterator[str]:
    column, name = scalar(guess.condition), _name(guess.condition)
    if guess.kinds[guess.condition] == "numeric":
        yield f"{name}: {{slope: {column}}}  # guess; positive means rising with {column}"
        return
    levels = sorted_levels(present(sheet[guess.condition]).tolist())
    reference = baseline_of(sheet[guess.condition]) or levels[0]
    by = f", by: {scalar(guess.partner)}" if guess.partner else ""
    why = f"guess: {literal(reference)} is the reference"
    if len(levels) > 2:
        if reference in ("pairs", "rest"):
            reference, why = levels[levels[0] == reference], "guess at the reference"
        yield f"{name}: {{each: {column}, against: {literal(reference)}{by}}}  # {why}; or `pairs`, or `rest`"
    else:
        level = levels[levels[0] == reference]
        comparison = f"[{column}, {literal(level)}, {literal(reference)}]"
        written = f"{{compare: {comparison}{by}}}" if by else comparison
        yield f"{name}: {written}  # {why}; positive means higher in {literal(level)}"
    if guess.partner:
        term = literal(f"{quoted(guess.condition)}:{quoted(guess.partner)}")
        label = _name(f"{guess.condition}_x_{guess.partner}"[-40:])
        yield f"{label}: {{drop: {term}}}  # does that effect depend on {scalar(guess.partner)}?"


def _from_file(path: str) -> Iterator[str]:
    for name, analysis in analyses_from_file("model", {"contrasts": path}, []).items():
        yield f"{name}:"
        yield f"  design: {scalar(analysis['design'])}  # from {scalar(path)}"
        if analysis["subset"]:
            yield f"  subset: {flow(analysis['subset'])}"
        yield _method_line()
        yield "  contrasts:"
        for label, contrast in analysis["contrasts"].items():
            direction = (
                f"  # positive means higher in {literal(contrast[1])}" if isinstance(contrast, list) else ""
            )
            yield f"    {scalar(label)}: {flow(contrast)}{direction}"


def _method_line() -> str:
    default = resolve_analysis({})["method"]["method"]
    return f"  method: {default}  # the default; `deseq2`, `edger-ql` and `voom` give the R packages' numbers"


def _name(column: str) -> str:
    return scalar(re.sub(r"[^A-Za-z0-9]+", "_", column).strip("_")[:50] or "main")

"""Validate a config and its files, and explain what a run would do. Nothing is fitted or written."""

import argparse
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from countflow.analysis.types import Contrast, Design
from countflow.config import read_yaml
from countflow.config.inspection import Inspection, inspect_config
from countflow.errors import listed
from countflow.stats.margins import column_totals
from countflow.wording import counted, joined

WIDTH = 110
MOST_SHOWN = 24  # levels, groups, coefficients or contrasts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="the config file")
    parser.add_argument("--all", action="store_true", help="do not cut long lists short")


def run(arguments: argparse.Namespace) -> int:
    found = inspect_config(read_yaml(arguments.config), arguments.config)
    most = None if arguments.all else MOST_SHOWN
    lines = list(_inputs(found))
    for name in found.plans:
        lines += ["", *_analysis(found, name, most)]
    lines += [*_gene_sets(found), "", f"No problems found. Next: countflow run {arguments.config}"]
    for line in lines:
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        print(
            textwrap.fill(
                line, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
        )
    return 0


def _inputs(found: Inspection) -> Iterator[str]:
    config, sheet, counts = found.config, found.sheet, found.counts
    assert counts is not None
    named = f"with names like {listed(sheet.index[:2])}"
    yield f"Samples: {config['samples']} has {counted(len(sheet), 'sample')}, {named}."
    yield f"Counts: {config['counts'] or 'one file a sample'} has {counted(len(counts.genes), 'gene')}."
    low, middle, high = np.quantile(column_totals(counts.values), [0, 0.5, 1])
    yield f"  Libraries hold {low:,.0f} to {high:,.0f} reads, with a median of {middle:,.0f}."
    known = {
        column: int(counts.genes[column].notna().sum())
        for column in ("symbol", "length")
        if column in counts.genes
    }
    yield (
        f"  Gene ids look like {listed(counts.genes.index[:2])}"
        + "".join(f"; {count:,} have a {column}" for column, count in known.items())
        + "."
    )
    yield from (f"  {note}" for note in counts.notes)


def _analysis(found: Inspection, name: str, most: int | None) -> Iterator[str]:
    plan = found.plans[name]
    design, options = plan.design, plan.options
    samples, coefficients = design.matrix.shape
    yield f"Analysis '{name}': {design.formula}"
    yield (
        f"  {counted(samples, 'sample')} and {counted(coefficients, 'coefficient')}, which leaves "
        f"{counted(samples - coefficients, 'degree')} of freedom. {found.tested[name]:,} genes will be "
        f"tested."
    )
    steps = ("method", "filter", "normalization", "dispersion", "correction", "shrink", "adjust")
    yield "  " + "; ".join(f"{step}: {text}" for step in steps if (text := _setting(options[step])))
    yield from (f"  {note}" for note in (*design.notes, *found.notes[name]))
    yield "  Columns:"
    yield from (f"    {line}" for line in _columns(design, most))
    factors = [column for column in design.columns if design.samples[column].dtype == "category"]
    if len(factors) > 1:
        sizes = design.samples.groupby(factors, observed=True).size()
        cells = (f"{'/'.join(cell)} ({size})" for cell, size in zip(sizes.index, sizes, strict=True))
        yield f"  Groups by {'/'.join(factors)}: {joined(cells, most)}"
    yield f"  Coefficients: {joined(design.coefficients, most)}"
    yield "  Contrasts:"
    contrasts = list(plan.contrasts.values())
    yield from (f"    {_contrast(contrast)}" for contrast in contrasts[:most])
    if most and len(contrasts) > most:
        yield f"    and {len(contrasts) - most:,} more; --all lists them"


def _setting(option: Mapping[str, Any]) -> str:
    method = option.get("method", "")
    details = ", ".join(
        f"{key}: {_as_written(value)}"
        for key, value in option.items()
        if key != "method" and value is not None and not isinstance(value, dict)
    )
    return f"{method} ({details})" if method and details and method not in option else details or method


def _as_written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return listed(value, 3) if isinstance(value, list) else str(value)


def _columns(design: Design, most: int | None) -> Iterator[str]:
    for column in design.columns:
        values = design.samples[column]
        if values.dtype == "category":
            sizes = (f"{level} ({size})" for level, size in values.value_counts(sort=False).items())
            yield f"{column}: categorical; {joined(sizes, most)}"
        else:
            labels = [v.label for v in design.coding.variables if v.column == column]
            use = "" if labels == [column] else f", used as {' and '.join(labels)}"
            yield f"{column}: numeric, from {values.min():.10g} to {values.max():.10g}{use}"
    if design.block is not None:
        yield f"{design.block_column}: {counted(int(design.block.max()) + 1, 'block')} of correlated samples"
    if unused := [c for c in design.samples.columns if c not in (*design.columns, design.block_column)]:
        yield f"not in the model: {joined(unused, most and most // 2)}"


def _contrast(contrast: Contrast) -> str:
    sizes = "; ".join(f"{label}: {members.sum()}" for label, members in contrast.groups.items())
    return f"{contrast.name}: {contrast.sentence}" + (
        f" Samples: {sizes}." if sizes and contrast.is_directed else ""
    )


def _gene_sets(found: Inspection) -> Iterator[str]:
    if found.lacks_organism:
        yield ""
        yield (
            f"Gene sets: the first run fetches the files for {found.config['organism']['method']}. "
            "Until then the match of gene ids cannot be checked."
        )
    if found.gene_sets:
        yield from ("", "Gene sets:")
        for collection in found.gene_sets.collections:
            yield f"  {collection.name}: {counted(len(collection.ids), 'set')}. {collection.match.sentence}"
            yield from (f"    {note}" for note in collection.notes)

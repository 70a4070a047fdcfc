"""One file a sample, joined into a matrix by the rows' ids."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import CountArray
from countflow.counts import Counts
from countflow.errors import InputError, Problems, listed
from countflow.inputs.count_checks import check_cells
from countflow.inputs.limits import MOST_REPORTED, check_shape
from countflow.inputs.rows import is_summary, told_apart
from countflow.inputs.sample_file import PLAIN, QUANTIFIERS, SampleFile, read_sample_file
from countflow.inputs.transcripts import GeneMap, fill_lengths, find_gene_map, gene_map
from countflow.inputs.values import CountsBuilder, as_count_array

STRANDEDNESS = ("unstranded", "forward", "reverse")  # the order of STAR's columns
STRANDED_SHARE = 0.8  # of one strand; nf-core/rnaseq's stranded_threshold
UNSTRANDED_SHARE = 0.6  # up to which a library is clearly unstranded
FEWEST_TO_OVERLAP = 100  # two libraries with that many tags each always share one


def read_per_sample(files: Mapping[str, str], config: Mapping[str, Any]) -> tuple[Counts, str]:
    """The counts, with the rows as the files have them or summed to genes, and the tool that made them."""
    stream = _read_all(files, config.get("decimal"))
    first = next(stream)
    check_shape(f"The matrix of {len(files):,} samples' files", len(first.genes), len(files))
    all_files, samples = chain([first], stream), tuple(files)
    if first.tool in QUANTIFIERS:
        return _join_estimates(first, all_files, samples, config), first.tool
    if first.tool == "STAR":
        return _join_star(first, all_files, samples, config.get("strandedness") or "auto"), first.tool
    if first.tool == PLAIN:
        return _join_tags(all_files, samples), first.tool
    values = _side_by_side((file.values[:, 0] for file in all_files), len(first.genes), len(samples))
    return Counts(values, first.genes, samples, notes=(f"The counts are from {first.tool}.",)), first.tool


def _read_all(files: Mapping[str, str], decimal: str | None) -> Iterator[SampleFile]:
    """The files in turn, their rows in the first one's order. Problems are raised together at the end."""
    problems, first = Problems(), None
    for sample, path in files.items():
        file = None
        with problems.collecting():
            read = read_sample_file(path, sample, decimal)
            check_cells(read.values, read.genes.index, [sample] * read.values.shape[1], path)
            first = first or read
            file = _aligned(read, first)
        if len(problems.found) >= MOST_REPORTED:
            problems.add(f"The files after {path} were not read.")
            break
        if file and not problems.found:
            yield file
    problems.raise_if_any()


def _aligned(file: SampleFile, first: SampleFile) -> SampleFile:
    if file.tool != first.tool:
        raise InputError(
            f"{file.path} is from {file.tool}, but {first.path} from {first.tool}. Count all samples in one "
            "way" + (", and check that no file is cut short." if PLAIN in (file.tool, first.tool) else ".")
        )
    ids, wanted = file.genes.index, first.genes.index
    if file.tool == PLAIN or ids.equals(wanted):
        return file
    ids, wanted = told_apart(ids), told_apart(wanted)
    if len(unshared := ids.symmetric_difference(wanted)):
        raise InputError(
            f"{file.path} ({len(ids):,} rows) and {first.path} ({len(wanted):,} rows) differ in "
            f"{listed(unshared, 3)}. Count all samples against one annotation, and check that no file is cut "
            "short."
        )
    return SampleFile(file.path, file.tool, first.genes, file.values[ids.get_indexer(wanted)])


def _side_by_side(columns: Iterator[CountArray], genes: int, samples: int) -> CountArray:
    builder = CountsBuilder(samples, genes)
    for column in columns:
        builder.append(column[None, :])
    return as_count_array(builder.values.T)


def _join_tags(files: Iterator[SampleFile], samples: tuple[str, ...]) -> Counts:
    """A plain table may list only what was seen."""
    keys: pd.Index = pd.Index([], dtype="str")
    genes, columns = None, []
    for file in files:
        ids = told_apart(file.genes.index)
        rows = np.arange(len(ids)) if ids.equals(keys) else keys.get_indexer(ids)
        new = rows < 0
        if new.all() and min(len(ids), len(keys)) >= FEWEST_TO_OVERLAP:
            raise InputError(
                f"{file.path} ({listed(ids[:3])}) shares no id with the files before it "
                f"({listed(keys[:3])}). Use the same kind of ids in all."
            )
        if new.any():
            rows[new] = np.arange(len(keys), len(keys) + new.sum())
            keys, genes = keys.append(ids[new]), pd.concat([genes, file.genes[new]])
            check_shape(f"The matrix of {len(samples):,} samples' files", len(keys), len(samples))
        columns.append((rows.astype(np.int32), file.values[:, 0]))
    assert genes is not None
    values = _side_by_side((np.bincount(*column, len(keys)) for column in columns), len(keys), len(samples))
    absent = values.size - sum(len(rows) for rows, _ in columns)
    note = f"An id that a sample's file lacks counts zero there ({absent / values.size:.1%} of all counts)."
    return Counts(values, genes, samples, notes=(note,) if absent else ())


def _join_star(
    first: SampleFile, files: Iterator[SampleFile], samples: tuple[str, ...], stated: str
) -> Counts:
    is_gene = ~is_summary(first.genes.index)
    strands = [file.values for file in files]
    forward, reverse = np.array([values[is_gene, 1:].sum(axis=0, dtype=float) for values in strands]).T
    shares = forward / np.maximum(forward + reverse, 1)
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (shares.min(), shares.max())))
    seen = f"{span} of each sample's stranded counts are on the forward strand"
    if stated == "auto":
        has_reads = forward + reverse > 0
        strandedness = _infer_strandedness(pd.Series(shares, list(samples))[has_reads])
        note = (
            f"STAR's {strandedness} counts were used, because {seen}. `strandedness` in the config sets it."
        )
    else:
        strandedness, note = stated, f"STAR's {stated} counts were used, as the config says; {seen}."
    column = STRANDEDNESS.index(strandedness)
    values = _side_by_side((values[:, column] for values in strands), len(is_gene), len(samples))
    return Counts(values, first.genes, samples, notes=(note,))


def _infer_strandedness(shares: pd.Series) -> str:
    fits = {
        "unstranded": shares.between(1 - UNSTRANDED_SHARE, UNSTRANDED_SHARE),
        "forward": shares >= STRANDED_SHARE,
        "reverse": shares <= 1 - STRANDED_SHARE,
    }
    found = {name: fit for name, fit in fits.items() if fit.any()}
    if len(found) > 1:
        groups = "; ".join(f"{name}: {listed(shares.index[fit], 4)}" for name, fit in found.items())
        raise InputError(
            f"STAR's counts differ in strandedness ({groups}). Check that all are the right files; then set "
            "`strandedness: unstranded`, which suits a mix, and put the protocol into the design."
        )
    # The unstranded column is valid for any library, so it also serves where the strands are unclear.
    return next((name for name, fit in found.items() if fit.all()), "unstranded")


def _join_estimates(
    first: SampleFile, files: Iterator[SampleFile], samples: tuple[str, ...], config: Mapping[str, Any]
) -> Counts:
    ids = first.genes.index
    if "gene" in first.genes and config.get("tx2gene") is None:
        mapping: GeneMap | None = gene_map(ids, first.genes["gene"], f"the gene_id column of {first.path}")
    else:
        mapping = find_gene_map(ids, config, first.path)
    genes = mapping.genes if mapping else first.genes[[]]
    values, lengths = np.empty((2, len(genes), len(samples)))
    length_sums, reads = np.zeros(len(ids)), 0.0
    for sample, file in enumerate(files):
        count, length, abundance = file.values.T.astype(float)
        length_sums += length
        reads += count.sum()
        if mapping:
            count, length = mapping.sums(count), mapping.means(length, abundance)
        values[:, sample], lengths[:, sample] = count, length
    mean_lengths = length_sums / len(samples)
    if mapping:
        mean_lengths = mapping.means(mean_lengths, np.ones(len(ids)))
    fill_lengths(lengths, mean_lengths)
    notes = [f"The counts and effective lengths are {first.tool}'s estimates."]
    if mapping:
        notes.append(mapping.note(values.sum() / max(reads, 1)))
    return Counts(as_count_array(values), genes, samples, lengths, tuple(notes))

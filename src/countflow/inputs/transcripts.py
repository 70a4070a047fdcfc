"""From transcripts to genes, as tximport does it (Soneson et al. 2015, doi:10.12688/f1000research.7563.2).

A gene's count is the sum of its transcripts'. Its length in a sample is the mean of their effective lengths,
weighted by their abundance there; so a switch to a longer isoform is not taken for higher expression.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import Floats, Integers
from countflow.errors import InputError, listed
from countflow.inputs.genes import typed_annotation
from countflow.inputs.gff import is_gff, read_gff
from countflow.inputs.identifiers import ANNOTATION_HEADERS, GENE_HEADERS, find_header, locate
from countflow.inputs.sources import gene_files
from countflow.inputs.tables import numbers_rows, read_table
from countflow.threads import gene_chunks

TRANSCRIPT_ID = re.compile(r"ENS[A-Z]*T\d{6,}|[NX][MR]_\d+|TRINITY_.*_i\d+$|FBtr\d+")
LEAST_MAPPED = 0.5  # a map that lacks more of the transcripts is one of another annotation


@dataclass(frozen=True)
class GeneMap:
    genes: pd.DataFrame  # indexed by gene_id, sorted
    rows: Integers  # each transcript's gene; len(genes) if it has none
    source: str

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.rows, values, len(self.genes) + 1)[:-1].astype(float)

    def means(self, values: Floats, weights: Floats) -> Floats:
        """0 for a gene whose weights are all 0."""
        totals = self.sums(weights)
        return np.divide(self.sums(weights * values), totals, out=np.zeros_like(totals), where=totals > 0)

    def note(self, share_of_reads_kept: float) -> str:
        note = (
            f"{len(self.rows):,} transcripts were summed to {len(self.genes):,} genes through {self.source}."
        )
        if lost := np.count_nonzero(self.rows == len(self.genes)):
            note += f" The {lost:,} that it lacks, {1 - share_of_reads_kept:.1%} of the reads, were left out."
        return note


def gene_map(
    transcripts: pd.Index, genes: pd.Series, source: str, symbols: pd.Series | None = None
) -> GeneMap:
    """From each transcript's gene, NaN where it has none."""
    rows, ids = pd.factorize(genes.to_numpy(), sort=True)
    mapped = rows >= 0
    if mapped.mean() < LEAST_MAPPED:
        raise InputError(
            f"{source} has only {mapped.sum():,} of the {len(rows):,} transcripts: it lacks "
            f"{listed(transcripts[~mapped][:3])}. Use the annotation from which the transcripts' index was "
            "built."
        )
    first = np.flatnonzero(mapped)[np.unique(rows[mapped], return_index=True)[1]]
    frame = typed_annotation({} if symbols is None else {"symbol": symbols.iloc[first]}, len(ids))
    index = pd.Index(ids, dtype="str", name="gene_id")
    return GeneMap(frame.set_axis(index), np.where(mapped, rows, len(ids)), source)


def find_gene_map(transcripts: pd.Index, config: Mapping[str, Any], source: str) -> GeneMap | None:
    """The map for a quantifier's rows. None if they are genes already, or are to be tested as they are."""
    if config.get("tx2gene") is False:
        return None
    if config.get("tx2gene"):
        return read_gene_map(str(config["tx2gene"]), transcripts)
    for path in filter(is_gff, gene_files(config)):
        annotation = read_gff(path)
        if (locate(transcripts, annotation.genes.index) >= 0).mean() < LEAST_MAPPED:
            return read_gene_map(path, transcripts)
    if sum(bool(TRANSCRIPT_ID.match(name)) for name in transcripts[:1000]) > min(len(transcripts), 1000) / 2:
        raise InputError(
            f"{source} counts transcripts ({listed(transcripts[:3])}). Add `tx2gene` to the config: a table "
            "of transcripts and genes, or a GTF. To test the transcripts themselves, write `tx2gene: false`."
        )
    return None


def read_gene_map(path: str, transcripts: pd.Index) -> GeneMap:
    """From a GTF, a GFF3, or a table whose columns are told by the transcripts that they hold."""
    if is_gff(path):
        annotation = read_gff(path)
        genes = annotation.transcripts
        symbols = genes.map(annotation.genes.get("symbol", {})).astype("str")
        table = pd.DataFrame({"0": genes.index, "1": genes.array, "2": symbols.array})
        headers = ["transcript_id", "gene_id", "symbol"]
    else:
        table = read_table(path, header=False)  # a header is one more row, which no transcript matches
        headers = table.iloc[0].tolist()
        if len(table) > 1 and not headers[-1] and table.iloc[1, -1]:
            headers = ["", *headers[:-1]]
    if len(headers) < 2:
        raise InputError(f"{path} has one column. `tx2gene` needs two: transcripts and their genes.")
    bare = transcripts.str.replace(r"\|.*", "", regex=True)  # GENCODE's FASTA names go on after a bar
    found = [locate(transcripts, table[column]) for column in table]
    if not bare.equals(transcripts):
        found = [np.where(at < 0, locate(bare, table[c]), at) for at, c in zip(found, table, strict=True)]
    key = int(np.argmax([(rows >= 0).sum() for rows in found]))
    if (found[key] < 0).all():
        raise InputError(
            f"No transcript of the counts ({listed(transcripts[:3])}) is in {path} "
            f"({listed(table.iloc[1:4, 0])}). Use the annotation from which the transcripts' index was built."
        )
    others = [
        at for at in range(len(headers)) if at != key and not _is_row_numbers(table.iloc[:, at], headers[at])
    ]
    gene = others[find_header([headers[at] for at in others], GENE_HEADERS) or 0] if others else 1 - key
    _check_one_gene_each(table.iloc[:, key], table.iloc[:, gene], path)
    symbol = find_header(headers, ANNOTATION_HEADERS["symbol"])

    def of_transcripts(column: int) -> pd.Series:
        cells = pd.Series(table.iloc[:, column].array.take(found[key], allow_fill=True))
        return cells.mask(cells == "")

    return gene_map(
        transcripts, of_transcripts(gene), path, None if symbol is None else of_transcripts(symbol)
    )


def _is_row_numbers(column: pd.Series, header: str) -> bool:
    return len(column) > 1 and numbers_rows(header, column.iloc[1:])


def _check_one_gene_each(transcripts: pd.Series, genes: pd.Series, path: str) -> None:
    pairs = pd.DataFrame({"transcript": transcripts, "gene": genes})[transcripts != ""].drop_duplicates()
    if len(twice := pairs["transcript"][pairs["transcript"].duplicated()]):
        if pairs["gene"].is_unique and len(twice) > 1:
            raise InputError(
                f"The counts are of genes already: in {path}, '{twice.iloc[0]}' has several transcripts. "
                "Remove `tx2gene`, or give the transcripts' counts."
            )
        raise InputError(
            f"{path}, line {twice.index[0]}: the transcript '{twice.iloc[0]}' has more than one gene "
            f"({len(twice):,} such lines). Keep one line for each transcript."
        )


def fill_lengths(lengths: Floats, fallback: Floats) -> None:
    """Give a gene without a length in one sample the geometric mean of its others, or else its fallback."""
    for rows in gene_chunks(lengths.shape):
        block = lengths[rows]
        known = block > 0
        samples = known.sum(axis=1)
        mean_log = np.log(np.where(known, block, 1)).sum(axis=1) / np.maximum(samples, 1)
        typical = np.where(samples > 0, np.exp(mean_log), np.where(fallback[rows] > 0, fallback[rows], 1))
        np.copyto(block, typical[:, None], where=~known)

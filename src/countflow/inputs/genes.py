"""What is known of the genes: tables of annotation, and their join to the counts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.errors import InputError, listed
from countflow.files import PathLike
from countflow.inputs.gff import is_gff, read_gff
from countflow.inputs.identifiers import (
    ANNOTATION_HEADERS,
    ID_HEADERS,
    KEY_HEADERS,
    find_header,
    locate,
    plain_name,
)
from countflow.inputs.numbers import parse_lengths
from countflow.inputs.tables import numbers_rows, read_table

OTHER_ID_HEADERS = {
    "ensembl": ("ensembl", "ensemblid", "ensemblgeneid", "genestableid"),
    "entrez": ("entrez", "entrezid", "entrezgeneid", "entrezgene", "ncbigeneid"),
    "locus_tag": ("locustag",),
}
KEY_COLUMNS = (*OTHER_ID_HEADERS, "xrefs", "feature_id", "symbol")
UNKNOWN = ("", "NA", "-", "na", "N/A", "#N/A")


def annotation_columns(headers: Sequence[str]) -> dict[str, int]:
    """Where the symbol, biotype, description and length are, as far as the headers have them."""
    found = {name: find_header(headers, spellings) for name, spellings in ANNOTATION_HEADERS.items()}
    return {name: position for name, position in found.items() if position is not None}


def typed_annotation(columns: Mapping[str, pd.Series], rows: int) -> pd.DataFrame:
    """Text cells as a frame with NaN for what is unknown, and without columns that say nothing."""
    genes = pd.DataFrame(index=pd.RangeIndex(rows))
    for name, cells in columns.items():
        if name == "length":
            lengths = parse_lengths(cells)
            genes[name] = np.where(lengths > 0, lengths, np.nan)
        else:
            genes[name] = cells.mask(cells.isin(UNKNOWN)).array
    return genes.dropna(axis=1, how="all") if columns else genes


def read_gene_table(path: PathLike) -> pd.DataFrame:
    """A table, GTF, GFF3 or NCBI gene_info file, indexed by a unique gene_id.

    The columns, where known: symbol, biotype, description, length, ensembl, entrez, locus_tag; and from
    gene_info, synonyms and xrefs (its ids in other databases), each joined by "|".
    """
    if is_gff(path):
        return read_gff(path).genes
    table = read_table(path)
    headers = list(table.columns)
    id_position = find_header(headers, KEY_HEADERS)
    if id_position is None:
        id_position = int(len(headers) > 1 and numbers_rows(headers[0], table.iloc[:, 0]))
    found = {name: find_header(headers, names) for name, names in OTHER_ID_HEADERS.items()}
    found |= {"synonyms": find_header(headers, ["synonyms"]), **annotation_columns(headers)}
    columns = {name: table.iloc[:, position] for name, position in found.items() if position is not None}
    if (position := find_header(headers, ["dbxrefs"])) is not None:
        columns["entrez"] = table.iloc[:, id_position]
        columns |= _cross_references(table.iloc[:, position])
    if not columns:
        raise InputError(
            f"{path} has no column that describes genes, only {listed(headers)}. Call them "
            f"{listed(ANNOTATION_HEADERS)}, after a first column of ids."
        )
    if id_position > 0 and 0 not in found.values() and not numbers_rows(headers[0], table.iloc[:, 0]):
        columns["feature_id"] = table.iloc[:, 0]
    genes = typed_annotation(columns, len(table)).set_axis(
        pd.Index(table.iloc[:, id_position], name="gene_id")
    )
    return genes[~genes.index.duplicated() & (genes.index != "")]


def _cross_references(references: pd.Series) -> dict[str, pd.Series]:
    """From gene_info's `MIM:138670|HGNC:HGNC:5|Ensembl:ENSG00000121410`."""
    ensembl = pc.struct_field(pc.extract_regex(pa.array(references), r"Ensembl:(?P<id>\w+)"), "id")
    # Without the database's name, and without bare numbers, which would pass for Entrez ids.
    xrefs = ("|" + references).str.replace(r"\|\w+:(\d+\b)?", "|", regex=True)
    xrefs = xrefs.str.replace(r"\|\|+", "|", regex=True).str.strip("|")
    return {"ensembl": ensembl.to_pandas().astype("str"), "xrefs": xrefs}


def input_ids(genes: pd.DataFrame) -> pd.Index:
    """The ids as the counts' file has them, before repeated ones were told apart."""
    return pd.Index(genes["input_id"]) if "input_id" in genes else genes.index


def _keys(table: pd.DataFrame) -> Iterator[pd.Series]:
    """Each kind of id that the table has, indexed by row."""
    yield pd.Series(table.index)
    for name in (name for name in KEY_COLUMNS if name in table):
        ids = table[name].reset_index(drop=True).dropna()
        if name == "xrefs":
            lists = pc.split_pattern(pa.array(ids), "|")
            ids = (
                pc.list_flatten(lists)
                .to_pandas()
                .set_axis(ids.index[np.asarray(pc.list_parent_indices(lists))])
            )
        yield ids


def annotate(genes: pd.DataFrame, table: pd.DataFrame, source: str) -> tuple[pd.DataFrame, str]:
    """Fill what `genes` lacks from a gene table, through the ids that match best. Also gives a note."""
    ids = input_ids(genes)
    rows = np.full(len(ids), -1)
    for key in _keys(table):
        candidate = np.append(key.index, -1)[locate(ids, key)]
        if (candidate >= 0).sum() > (rows >= 0).sum():
            rows = candidate
        if (rows >= 0).all():
            break
    matched = int((rows >= 0).sum())
    if not matched and "xrefs" not in table:  # `organism` adds a gene_info file, whatever the ids are
        raise InputError(
            f"No gene of the counts ({listed(ids[:3])}) is in {source} ({listed(table.index[:3])}). "
            "Give a file of the same organism that has the same kind of ids."
        )
    genes = genes.copy()
    for name in (name for name in ANNOTATION_HEADERS if name in table):
        values = pd.Series(table[name].array.take(rows, allow_fill=True), genes.index)
        genes[name] = genes[name].fillna(values) if name in genes else values
    genes = genes.dropna(axis=1, how="all")
    return genes, f"{source} describes {matched:,} of the {len(ids):,} genes ({matched / len(ids):.0%})."


def read_controls(path: PathLike, genes: pd.DataFrame) -> list[str]:
    """The genes that a file lists, by id or symbol, in whichever of its columns names the most."""
    table = read_table(path, header=False)
    keys = [input_ids(genes), *([pd.Index(genes["symbol"])] if "symbol" in genes else [])]
    masks = (locate(key, table[column]) >= 0 for column in table for key in keys)
    is_control = max(masks, key=np.count_nonzero)
    if not is_control.any():
        names = [name for name in table.iloc[:4, 0] if plain_name(name) not in ID_HEADERS]
        raise InputError(
            f"No control in {path} ({listed(names[:3])}) is a gene of the counts "
            f"({listed(genes.index[:3])}). List the same kind of ids, or give a table with their symbols as "
            "`genes`."
        )
    return genes.index[is_control].tolist()

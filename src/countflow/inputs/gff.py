"""Genes and their transcripts from a GTF or GFF3. A gene's length is that of the union of its exons."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.errors import InputError
from countflow.files import PathLike
from countflow.inputs.files import file_kind, text_blocks
from countflow.inputs.limits import MAX_ANNOTATION_BYTES, MAX_TEXT_CELLS, check_limit

FEATURE_LINE = r"^[^#\t][^\t]*\t[^\t]*\t[^\t]+\t\d{1,12}\t\d{1,12}\t[^\t]*\t[-+.?]\t[^\t]*\t"
SEQUENCE, TYPE, START, END, ATTRIBUTES = 0, 2, 3, 4, 8
# Parts of exons add nothing, and are most of the lines.
REDUNDANT_TYPES = ("start_codon", "stop_codon", "UTR", "five_prime_UTR", "three_prime_UTR", "region")
GENE_ATTRIBUTES = {
    "symbol": "gene_name|gene",
    "biotype": "gene_biotype|gene_type|biotype",
    "locus_tag": "locus_tag",
}
MOST_FEATURES = MAX_TEXT_CELLS // 3
DEEPEST_NESTING = 4  # gene, primary transcript, miRNA, exon


@dataclass(frozen=True)
class Annotation:
    genes: pd.DataFrame  # indexed by gene_id
    transcripts: pd.Series  # each transcript's gene


def is_gff(path: PathLike) -> bool:
    if file_kind(path) != "text":
        return False
    first_row = re.search(r"^[^#\n].*", next(text_blocks(path), ""), re.MULTILINE)
    return bool(first_row and re.match(FEATURE_LINE, first_row[0]))


def read_gff(path: PathLike) -> Annotation:
    """Do not modify it: one file often serves as `tx2gene` and as `genes`, and is then read once."""
    status = Path(path).stat()
    return _read_gff(str(path), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1)
def _read_gff(path: str, version: tuple[int, ...]) -> Annotation:
    parts, is_gtf, count = [], None, 0
    for features, attributes in _feature_blocks(path):
        if is_gtf is None:
            is_gtf = not re.match(r"\s*[^\s=;]+=", attributes[0].as_py())
        parts.append((_gtf_columns if is_gtf else _gff3_columns)(features, attributes))
        count += len(features)
        check_limit(path, count, MOST_FEATURES, "features")
    annotation = (_from_gtf if is_gtf else _from_gff3)(pd.concat(parts, ignore_index=True)) if parts else None
    if annotation is None or not len(annotation.genes):
        raise InputError(
            f"{path} names no gene: a GTF needs gene_id, a GFF3 ID and Parent. Give another file."
        )
    return annotation


def _feature_blocks(path: PathLike) -> Iterator[tuple[pd.DataFrame, pa.Array]]:
    first_line = 1
    for block in text_blocks(path, MAX_ANNOTATION_BYTES):
        block, fasta, _ = block.partition("##FASTA")
        lines = pc.split_pattern(pa.array([block]), "\n").flatten()
        is_feature = pc.match_substring_regex(lines, FEATURE_LINE)
        others = np.flatnonzero(~is_feature.to_numpy(zero_copy_only=False))
        wrong = pc.index(pc.match_substring_regex(lines.take(others), r"^\s*[^#\s]"), True).as_py()
        if wrong >= 0:
            raise InputError(
                f"{path}, line {first_line + others[wrong]}: not the nine tab-separated fields of a GTF or "
                "GFF3. Download the file again, or delete the line."
            )
        first_line += len(lines) - 1
        fields = pc.split_pattern(lines.filter(is_feature), "\t", max_splits=ATTRIBUTES)
        fields = fields.filter(pc.invert(pc.is_in(pc.list_element(fields, TYPE), pa.array(REDUNDANT_TYPES))))
        if len(fields):
            columns = {
                "sequence": pc.list_element(fields, SEQUENCE),
                "type": pc.list_element(fields, TYPE),
                "start": pc.list_element(fields, START).cast(pa.int64()),
                "end": pc.list_element(fields, END).cast(pa.int64()),
            }
            yield pa.table(columns).to_pandas(use_threads=False), pc.list_element(fields, ATTRIBUTES)
        if fasta:
            return


def _attribute(attributes: pa.Array, names: str, rows: pd.Series | None = None) -> pd.Series:
    """The value of `name "value";` or `name=value;` in these rows; NaN elsewhere and where it is absent."""
    if rows is not None:
        attributes = pc.if_else(pa.array(rows), attributes, None)
    found = pc.extract_regex(attributes, rf'(?:^|;) *(?:{names})[ =]+"?(?P<value>[^";]+)')
    return pc.utf8_trim_whitespace(pc.struct_field(found, "value")).to_pandas().astype("str")


def _gtf_columns(features: pd.DataFrame, attributes: pa.Array) -> pd.DataFrame:
    features = features.assign(
        gene=_attribute(attributes, "gene_id"), transcript=_attribute(attributes, "transcript_id")
    )
    first = ~features["gene"].duplicated()
    return features.assign(
        **{name: _attribute(attributes, names, first) for name, names in GENE_ATTRIBUTES.items()}
    )


def _from_gtf(features: pd.DataFrame) -> Annotation:
    genes = features.groupby("gene", sort=False)[list(GENE_ATTRIBUTES)].first()
    return _annotation(genes, features, features.dropna(subset=["gene", "transcript"]))


def _gff3_columns(features: pd.DataFrame, attributes: pa.Array) -> pd.DataFrame:
    parent = _attribute(attributes, "Parent").str.replace(",.*", "", regex=True)
    is_root, is_parent = parent.isna(), ~features["type"].isin(["exon", "CDS"])
    features = features.assign(
        parent=parent,
        feature_id=_attribute(attributes, "ID", is_root | is_parent),
        transcript=_attribute(attributes, "transcript_id", is_parent),
        gene_id=_attribute(attributes, "gene_id", is_root),
        description=_attribute(attributes, "description", is_root),
        **{name: _attribute(attributes, names, is_root) for name, names in GENE_ATTRIBUTES.items()},
    )
    return features.assign(symbol=features["symbol"].fillna(_attribute(attributes, "Name", is_root)))


def _from_gff3(features: pd.DataFrame) -> Annotation:
    named = features.dropna(subset="feature_id").drop_duplicates("feature_id").set_index("feature_id")
    root = features["parent"].fillna(features["feature_id"])
    for _ in range(DEEPEST_NESTING - 2):
        root = root.map(named["parent"].dropna()).astype("str").fillna(root)
    is_gene = named["type"].str.contains("gene|CDS") | named.index.isin(features["parent"].dropna().unique())
    roots = named[named["parent"].isna() & is_gene].reset_index()
    ids = roots["gene_id"].fillna(roots["feature_id"].str.removeprefix("gene:"))
    features = features.assign(gene=root.map(ids.set_axis(roots["feature_id"])).astype("str"))
    genes = roots[["feature_id", "description", *GENE_ATTRIBUTES]].set_axis(ids)[~ids.duplicated().to_numpy()]
    for name in ("symbol", "description"):
        genes[name] = genes[name].map(unquote, na_action="ignore").astype("str")
    children = features.dropna(subset=["gene", "parent", "feature_id"])
    # A quantifier may know a transcript by either name.
    transcripts = pd.concat(
        [children.dropna(subset="transcript"), children.assign(transcript=children["feature_id"])]
    )
    return _annotation(genes, features, transcripts)


def _annotation(genes: pd.DataFrame, features: pd.DataFrame, transcripts: pd.DataFrame) -> Annotation:
    rows, kinds = genes.index.get_indexer(pd.Index(features["gene"])), features["type"]
    parts = features[["start", "end"]].assign(gene=rows, sequence=features["sequence"].factorize()[0])
    lengths = np.full(len(genes), np.nan)
    for chosen in (kinds == "exon", kinds == "CDS", kinds.str.contains("gene")):  # bacteria have no exons
        found = _union_lengths(parts[chosen & (rows >= 0) & np.isnan(np.append(lengths, 0)[rows])])
        lengths[found.index] = found
    genes = genes.assign(length=lengths).dropna(axis=1, how="all").rename_axis("gene_id")
    return Annotation(genes, transcripts.drop_duplicates("transcript").set_index("transcript")["gene"])


def _union_lengths(parts: pd.DataFrame) -> pd.Series:
    """In order of their starts, each part adds the bases that lie beyond all the parts before it."""
    parts = parts.sort_values("start")
    places = parts.groupby(["gene", "sequence"], sort=False).ngroup()
    reached = parts["end"].groupby(places).cummax().groupby(places).shift(fill_value=0)
    added = (parts["end"] - np.maximum(parts["start"] - 1, reached)).clip(lower=0)
    return added.groupby(parts["gene"]).sum().astype(float)

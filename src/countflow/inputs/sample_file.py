"""One sample's file, from HTSeq, STAR, featureCounts, Salmon, kallisto or RSEM, or two plain columns."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from countflow.arrays import CountArray
from countflow.errors import InputError, listed
from countflow.inputs.count_checks import REMEDY
from countflow.inputs.files import file_kind
from countflow.inputs.genes import annotation_columns, typed_annotation
from countflow.inputs.identifiers import ID_HEADERS, TRANSCRIPT_HEADERS, find_header, plain_name
from countflow.inputs.layout import NUMBER
from countflow.inputs.matrix import OTHER_MEASURE, POSITION_HEADERS, check_ids
from countflow.inputs.rows import STAR_SUMMARIES, SUMMARIES
from countflow.inputs.tables import numbers_rows
from countflow.inputs.text_matrix import TextMatrix
from countflow.inputs.text_table import TextTable, open_table

QUANTIFIERS = {  # the columns of count, effective length and abundance
    "Salmon": ("NumReads", "EffectiveLength", "TPM"),
    "kallisto": ("est_counts", "eff_length", "tpm"),
    "RSEM": ("expected_count", "effective_length", "TPM"),
}
GDC_STAR_HEADERS = ("unstranded", "stranded_first", "stranded_second")
COUNT_HEADERS = ("count", "counts", "rawcount", "rawcounts", "readcount", "readcounts", "reads", "numreads")
HEADER_WORD = re.compile(
    r"count|read|gene\b|name|symbol|id$|feature|tag|transcript|mirna|sequence|value|freq|expr|\.bam|^V\d$",
    re.I,
)
PLAIN = "plain counts"


@dataclass(frozen=True)
class SampleFile:
    path: str
    tool: str
    genes: pd.DataFrame  # indexed by the rows' ids; has `gene` if the rows are transcripts that name theirs
    values: CountArray  # rows x 1; x 3 from STAR (unstranded, forward, reverse) and from the QUANTIFIERS


def read_sample_file(path: str, sample: str, decimal: str | None) -> SampleFile:
    if file_kind(path) in ("parquet", "hdf5"):
        raise InputError(
            f"{path} is no text file. Give a table for each sample (from kallisto, abundance.tsv)."
        )
    table = open_table(path)
    if _lacks_header(table, sample):
        table = table.without_header()
    tool, numeric = _identify(table)
    names = ["" if position in numeric else name for position, name in enumerate(table.names)]
    first = next(at for at in range(len(names)) if any(row[at : at + 1] != [""] for row in table.layout.head))
    if first in numeric or numbers_rows(names[first], pd.Series([row[first] for row in table.layout.head])):
        first = find_header(names, (*TRANSCRIPT_HEADERS, *ID_HEADERS)) or first
    if first in numeric:
        raise InputError(f"{path} has one column. It needs two: the genes' ids and their counts.")
    annotation = {} if tool in QUANTIFIERS else annotation_columns(names)
    if tool == "RSEM" and names[first] == "transcript_id" and "gene_id" in names:
        annotation["gene"] = names.index("gene_id")
    text = list(dict.fromkeys([first, *annotation.values()]))
    cells, values = TextMatrix(table, decimal).read(text, numeric)
    check_ids(cells[first], path)
    genes = typed_annotation({name: cells[at] for name, at in annotation.items()}, len(cells))
    file = SampleFile(path, tool, genes.set_axis(pd.Index(cells[first], name="gene_id")), values)
    return replace(file, tool="HTSeq") if tool == PLAIN and cells[first].isin(SUMMARIES).any() else file


def _lacks_header(table: TextTable, sample: str) -> bool:
    """A header must look like one, or a first gene with a damaged count would pass for it."""
    names = [name for name in table.names if name]
    if len(names) == 1 or plain_name(names[0]) in ID_HEADERS:
        return False
    if NUMBER.fullmatch(names[-1]):
        return True
    return not (sample in names[-1] or any(HEADER_WORD.search(name) for name in names))


def _identify(table: TextTable) -> tuple[str, list[int]]:
    """The tool that wrote the table, and the columns to read."""
    names, head = table.names, table.layout.head
    if not head:
        raise InputError(f"{table.source} has a header but no rows. Check that it is the right file.")
    plain = [plain_name(name) for name in names]
    for tool, headers in (*QUANTIFIERS.items(), ("STAR", GDC_STAR_HEADERS)):
        if all(plain_name(header) in plain for header in headers):
            return tool, [plain.index(plain_name(header)) for header in headers]
    width = min(map(len, [names, *head]))
    numeric = [
        at for at in range(1, width) if 2 * sum(bool(NUMBER.fullmatch(row[at])) for row in head) > len(head)
    ]
    if len(numeric) == 3 and any(name in STAR_SUMMARIES for name in head[0]):
        return "STAR", numeric
    lengths = annotation_columns(names).get("length")
    counts = [at for at in numeric if at != lengths and plain[at] not in POSITION_HEADERS]
    if (named := find_header(names, COUNT_HEADERS)) is not None:
        counts = [named]
    if not counts:  # take the last filled column, so that reading it names the cell that is no number
        counts = [max(at for at, cell in enumerate(head[0][: len(names)]) if cell or not at)]
    if len(counts) > 1:
        raise InputError(
            f"{table.source} has {len(counts)} columns of numbers ({listed(names[at] for at in counts)}). "
            "Call the one with the counts 'count'; or, if the file holds all samples, give it as `counts`."
        )
    if measure := OTHER_MEASURE.search(names[counts[0]].rpartition("/")[2]):
        raise InputError(
            f"{table.source}: the column '{names[counts[0]]}' holds {measure[0].upper()}. {REMEDY}"
        )
    return "featureCounts" if "Geneid" in names and lengths is not None else PLAIN, counts

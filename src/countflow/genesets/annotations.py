"""Which genes are annotated to which terms: GAF, or a table of genes and terms.

GAF is read as https://geneontology.org/docs/go-annotation-file-gaf-format-2.2/ has it. Versions 1.0 to 2.2
agree on the columns used here.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.errors import InputError, listed
from countflow.genesets.ontology import Ontology
from countflow.inputs.files import text_blocks, text_lines
from countflow.stats.set_index import SetIndex

GAF_COLUMNS = {"database": 0, "id": 1, "symbol": 2, "qualifier": 3, "term": 4, "evidence": 6, "synonyms": 10}
NO_DATA = "ND"  # the evidence code that says that nothing is known
ENTREZ_DATABASES = ("NCBIGene", "NCBI_Gene", "EntrezGene", "GeneID")
MOST_UNKNOWN_TERMS = 0.5  # as a share of the annotations; beyond it the two files do not belong together

_GAF_LINE = re.compile(r"(?:[^\t]*\t){4}\w+:\w+\t[^\t]*\t[A-Z]{2,3}\t")
_FIELDS = re.compile(r"[\s,;\"]+")


@dataclass(frozen=True)
class Annotations:
    products: pd.DataFrame  # what is annotated, a gene or its product: id, symbol, synonyms (joined by "|")
    direct: SetIndex  # for each term of the ontology, its products
    notes: tuple[str, ...]


def is_gaf(path: str) -> bool:
    for line in text_lines(path):
        if line.startswith("!gaf-version"):
            return True
        if line.strip() and line[0] not in "!#":
            return bool(_GAF_LINE.match(line))
    return False


def _gaf_blocks(path: str) -> Iterator[pd.DataFrame]:
    needed, lines_before = max(GAF_COLUMNS.values()) + 1, 0
    for block in text_blocks(path):
        lines = pc.split_pattern(pa.array([block[:-1]]), "\n").flatten()
        numbers = np.flatnonzero(pc.match_substring_regex(lines, r"^\s*[^!#\s]"))
        cells = pc.split_pattern(lines.take(numbers), "\t", max_splits=needed)
        widths = pc.list_value_length(cells).to_numpy()
        if (widths < needed).any():
            short = np.argmax(widths < needed)
            raise InputError(
                f"{path}, line {lines_before + numbers[short] + 1}: {widths[short]} column(s), where GAF "
                "has 15 or 17, with tabs between them. If the file is cut short, download it again."
            )
        columns = {
            name: pc.ascii_trim_whitespace(pc.list_element(cells, at)) for name, at in GAF_COLUMNS.items()
        }
        yield pa.table(columns).to_pandas()
        lines_before += len(lines)


def _read_gaf(path: str, exclude_evidence: Collection[str]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The annotations to use, and how many were left out for each reason."""
    rows = pd.concat(_gaf_blocks(path), ignore_index=True)
    reasons = {"with the qualifier NOT": rows["qualifier"].str.contains(r"(?i)\bNOT\b")}
    for code in dict.fromkeys([NO_DATA, *map(str.upper, exclude_evidence)]):
        reasons[f"with the evidence code {code}"] = rows["evidence"] == code
    # RGD's bare numbers would pass for Entrez ids.
    is_misleading = rows["id"].str.isdigit() & ~rows["database"].isin(ENTREZ_DATABASES)
    rows["id"] = rows["id"].mask(is_misleading, rows["database"] + ":" + rows["id"])
    kept = rows[~np.any(list(reasons.values()), axis=0)]
    return kept, {reason: int(applies.sum()) for reason, applies in reasons.items()}


def _read_table(path: str, ontology: Ontology) -> pd.DataFrame:
    """The gene is a line's first word that is no term. Terms may stand in any column, as eggNOG's do."""
    prefixes = "|".join(re.escape(prefix) for prefix in {term.partition(":")[0] for term in ontology.ids})
    any_term = re.compile(rf"\b(?:{prefixes}):\w+")
    lines = []
    for number, line in enumerate(text_lines(path)):
        terms = [] if line.startswith(("#", "!")) else any_term.findall(line)
        fields = _FIELDS.split(line) if terms else ()
        if words := list(islice((word for word in fields if word and not any_term.match(word)), 2)):
            offset = int(words[0]) - number if words[0].isdecimal() else np.nan
            lines.append((words[0], words[-1], offset, terms))
    table = pd.DataFrame(lines, columns=["id", "second", "offset", "term"])
    if len(table) > 1 and set(table["offset"]) in ({0}, {-1}):  # the row numbers of R or pandas
        table["id"] = table["second"]
    return table[["id", "term"]].explode("term").astype("str").assign(symbol="", synonyms="")


def read_annotations(path: str, ontology: Ontology, exclude_evidence: Collection[str] = ()) -> Annotations:
    """Direct annotations to current terms, without denials (NOT) and statements of ignorance (ND)."""
    if is_gaf(path):
        rows, left_out = _read_gaf(path, exclude_evidence)
    elif exclude_evidence:
        raise InputError(f"{path} is not a GAF file, so it has no evidence codes. Remove `exclude_evidence`.")
    else:
        rows, left_out = _read_table(path, ontology), {}
    if rows.empty:
        raise InputError(
            f"{path} has no annotation that can be used. Give a GAF file, or a text table whose lines hold a "
            f"gene and then its terms, such as 'gene1  {','.join(ontology.ids[:2])}'."
        )

    codes, named = pd.factorize(rows["term"])
    terms = np.array([ontology.positions.get(term, -1) for term in named.tolist()])[codes]
    is_obsolete = np.array([term in ontology.obsolete for term in named.tolist()])[codes]
    is_unknown = (terms < 0) & ~is_obsolete
    if is_unknown.mean() > MOST_UNKNOWN_TERMS:
        raise InputError(
            f"Most annotations in {path} are to terms that the ontology lacks, such as "
            f"{listed(rows['term'][is_unknown].unique()[:3])}. "
            "Give the whole ontology (go-basic.obo, not a slim), of about the annotation's date."
        )
    left_out |= {"to obsolete terms": is_obsolete.sum(), "to terms that the ontology lacks": is_unknown.sum()}
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)

    genes, _ = pd.factorize(rows["id"])
    products = rows.iloc[np.unique(genes, return_index=True)[1]][["id", "symbol", "synonyms"]]
    return Annotations(
        products.reset_index(drop=True),
        SetIndex.from_pairs(terms[terms >= 0], genes[terms >= 0], (len(ontology.ids), len(products))),
        (f"Annotations left out: {reasons}.",) if reasons else (),
    )

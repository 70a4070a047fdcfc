"""Gene and transcript ids: which columns hold them, and when two of them are the same."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import Integers

# Elsewhere a dot is part of the name: MSTRG.1 and MSTRG.2 are two genes.
VERSIONED_ID = r"^(ENS[A-Z]*\d{6,}|(?:[NX][MRP]|NG|YP|WP)_\d+)(?:[._]\d+|_PAR_Y)+$"

# Headers as `plain_name` spells them, best first.
GENE_ID_HEADERS = ("geneid", "geneids", "ensemblgeneid", "genestableid", "ensemblid", "ensembl")  # no symbols
GENE_HEADERS = (*GENE_ID_HEADERS, "gene", "genes")
KEY_HEADERS = (
    *GENE_HEADERS,
    *("featureid", "feature", "id", "idref", "targetid", "trackingid", "rownames", "probe", "tag"),
)
ID_HEADERS = (*KEY_HEADERS, "name")  # in a table of genes, that one is rather a description
TRANSCRIPT_HEADERS = ("transcriptid", "transcriptstableid", "ensembltranscriptid", "txname", "txid", "tx")
ANNOTATION_HEADERS = {
    "symbol": (
        "symbol",
        "genesymbol",
        "genename",
        "hgncsymbol",
        "mgisymbol",
        "externalgenename",
        "externalid",
    ),
    "biotype": ("biotype", "genebiotype", "genetype", "typeofgene"),
    "description": ("description", "genedescription"),
    "length": ("length", "genelength", "exoniclength", "lengthbp", "width"),
}


@lru_cache(maxsize=1 << 16)  # each column of a matrix is asked for several times
def plain_name(header: str) -> str:
    """Lower case, without separators: `Gene ID`, `gene_id` and `Geneid` are one header."""
    return re.sub(r"[\W_]+", "", header).lower()


def find_header(headers: Iterable[str], spellings: Iterable[str]) -> int | None:
    """The position of the header that has the earliest of these spellings."""
    plain = [plain_name(header) for header in headers]
    return next((plain.index(spelling) for spelling in spellings if spelling in plain), None)


def without_version(ids: Iterable[str]) -> pd.Index:
    """Ensembl and RefSeq ids without their version or `_PAR_Y`; other ids as they are."""
    bare = pd.Series(_index(ids), copy=True)
    marked = bare.str.contains(".", regex=False) | bare.str.contains("_", regex=False)  # the pattern is slow
    bare[marked] = bare[marked].str.replace(VERSIONED_ID, r"\1", regex=True)
    return pd.Index(bare)


def locate(ids: Iterable[str], known: Iterable[str]) -> Integers:
    """Where each id first stands in `known`, or -1. Versions are ignored for ids without an exact match."""
    ids, known = _index(ids), _index(known)
    positions = _first_positions(ids, known)
    unmatched = positions < 0
    if unmatched.any():
        positions[unmatched] = _first_positions(without_version(ids[unmatched]), without_version(known))
    return positions


def _index(ids: Iterable[str]) -> pd.Index:
    return pd.Index(ids if isinstance(ids, pd.Index | pd.Series | np.ndarray) else list(ids), dtype="str")


def _first_positions(ids: pd.Index, known: pd.Index) -> Integers:
    positions = pc.index_in(pa.array(ids), value_set=pa.array(known), skip_nulls=True)
    return np.array(positions.fill_null(-1), np.int64)

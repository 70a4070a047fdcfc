"""goseq's need of gene lengths, which is checked before any fit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from countflow.errors import InputError

if TYPE_CHECKING:  # building the DAG imports this module
    from countflow.counts import Counts


def needs_lengths(enrichment: Mapping[str, Any]) -> bool:
    return any(test["method"] == "goseq" for test in enrichment["methods"])


def require_lengths(counts: "Counts") -> None:
    if "length" not in counts.genes or counts.genes["length"].isna().all():
        raise InputError(
            "enrichment: `goseq` needs the genes' lengths, and none are known. Give `genes` a GTF file or a "
            "table with a `length` column, or use `ora`."
        )

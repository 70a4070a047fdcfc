"""One contrast's gene sets, in the forms that its table, plots and sentences share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import Integers
from countflow.enrichment.types import METHOD_WORDS, Enrichment
from countflow.report.comparison import Comparison
from countflow.report.packing import Pieces
from countflow.report.style import DOWN, FAINT, UP

LISTED_ROWS = 30_000  # of all contrasts together: one contrast's whole Gene Ontology, by the default tests
FINDINGS = 20
COLOURS = {"up": UP, "down": DOWN, "any": UP, "none": FAINT}
MARKS = {"up": "triangle-up", "down": "triangle-down", "any": "circle"}


@dataclass(frozen=True)
class SetFindings:
    comparison: Comparison
    enrichment: Enrichment
    room: int  # rows, besides those that the plots need

    @cached_property
    def listed(self) -> pd.DataFrame:
        """The rows that the page holds, from 0. One row of a group `leads`, and the rest are `similar`."""
        table = self.enrichment.table
        repeats = table.duplicated(["method", "group"])
        table = table.assign(
            significant=table["padj"] < self.comparison.alpha,
            leads=table["group"].notna() & ~repeats,
            similar=table["group"].notna() & repeats,
        )
        place = table.groupby("method", sort=False).cumcount()
        first_findings = table["leads"] & (table.groupby("method")["leads"].cumsum() <= FINDINGS)
        best_of_collection = table.groupby(["method", "collection"]).cumcount() < FINDINGS
        kept = place < self.room / table["method"].nunique()
        return table[kept | first_findings | best_of_collection].reset_index(drop=True)

    @cached_property
    def methods(self) -> list[str]:
        """The leading one first."""
        return list(self.listed["method"].unique())

    def best(self, method: str, count: int = FINDINGS) -> pd.DataFrame:
        """One row a finding, significant or not."""
        return self.listed[(self.listed["method"] == method) & self.listed["leads"]].head(count)

    def significant(self, method: str, count: int = FINDINGS) -> pd.DataFrame:
        best = self.best(method, count)
        return best[best["significant"]]

    def members(self, row: Any) -> Integers:
        """A listed set's genes, as rows of the tested genes."""
        return self.comparison.analysis.members(row.collection, row.set)


def method_name(method: str) -> str:
    """As it stands inside a sentence."""
    title = METHOD_WORDS[method][0]
    return title if title.isupper() else title.lower()


def set_findings(comparison: Comparison, share: float = 0) -> SetFindings | None:
    """`share` is the contrast's part of the rows that the page has room for."""
    enrichment = comparison.findings.enrichment
    if enrichment is None or enrichment.table.empty:
        return None
    return SetFindings(comparison, enrichment, int(share * LISTED_ROWS))


def set_tables(contrasts: list[SetFindings], pieces: Pieces) -> list[dict[str, Any]]:
    """The data of static/sets.js for the contrasts of one analysis, which share their sets' genes."""
    if not contrasts:
        return []
    analysis = contrasts[0].comparison.analysis
    keys = [
        list(zip(sets.listed["collection"].tolist(), sets.listed["set"].tolist(), strict=True))
        for sets in contrasts
    ]
    places = {key: place for place, key in enumerate(dict.fromkeys(key for some in keys for key in some))}
    members = [analysis.members(*key) for key in places]
    shared = pieces.add({"starts": np.cumsum([0, *map(len, members)]), "genes": np.concatenate(members)})
    return [
        {"members": shared, "member": np.array([places[key] for key in some]), **_columns(sets, pieces)}
        for sets, some in zip(contrasts, keys, strict=True)
    ]


def _columns(sets: SetFindings, pieces: Pieces) -> dict[str, Any]:
    listed, comparison = sets.listed, sets.comparison
    with np.errstate(divide="ignore"):
        evidence = {name: -np.log10(listed[name].to_numpy(float)) for name in ("pvalue", "padj")}
    numbers = {name: listed[name].to_numpy(float) for name in ("size", "overlap", "effect")} | evidence
    return {
        "file": f"{comparison.analysis.name}.{comparison.contrast.name}",
        "colours": COLOURS,
        "marks": MARKS,
        **{name: listed[name].tolist() for name in ("collection", "set", "name", "method", "direction")},
        **{name: listed[name].to_numpy(bool) for name in ("significant", "similar")},
        **{name: pieces.array(values, exact=True) for name, values in numbers.items()},
    }

"""Finds the counted gene that a collection means by an id, a symbol or a synonym.

Case matters, since it is all that tells a mouse symbol from a human one.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import Mask
from countflow.counts import Counts
from countflow.errors import InputError, listed
from countflow.genesets.types import MatchReport
from countflow.inputs.genes import input_ids
from countflow.inputs.identifiers import without_version

ID_COLUMNS = ("ensembl", "entrez", "locus_tag", "xrefs")
# Of the ids, or of the counted genes if they are fewer. Human and mouse share under 1% of their symbols.
LEAST_MATCH_RATE = 0.02
SHOWN = 4  # of the genes that an ambiguous id may mean


def _names(values: Iterable[str], key: str, separator: str = "") -> pd.DataFrame:
    """`name`, and under `key` the position of the value that it comes from. Missing values give no row."""
    array = pa.array(pd.array(values, dtype="str"))  # type: ignore[call-overload]
    positions = np.arange(len(array))
    if separator:
        lists = pc.split_pattern(array, separator)
        array, positions = pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
    names = pd.DataFrame({"name": pd.array(array, dtype="str"), key: positions})
    return names[names["name"].str.len() > 0]


def _column(table: pd.DataFrame, column: str, key: str) -> pd.DataFrame:
    return _names(table.get(column, ()), key, "|")


def _bare(names: pd.DataFrame) -> pd.DataFrame:
    return names.assign(name=without_version(names["name"]))


def _among(names: pd.Series | pd.Index, known: pd.Series | pd.Index) -> Mask:
    """pandas' own `isin` converts text value by value."""
    return pc.is_in(pa.array(names), pa.array(known)).to_numpy(False)


class GeneMatcher:
    """All the names of the counted genes: their own, and those that the gene tables add.

    What it finds is a table with a row for each name: `name`; `row`, of the counts, or -1; `route`; and
    `doubt`, which says why the name is ambiguous and what was done.
    """

    def __init__(self, counts: Counts, tables: Sequence[pd.DataFrame] = ()) -> None:
        self.gene_ids = counts.genes.index
        # Where a name fits several rows, one counts: not the copy on Y, and the one with the most reads.
        reads = counts.values.sum(axis=1, dtype=float)
        by_id, is_copy = self.gene_ids.argsort().argsort(), self.gene_ids.str.endswith("_PAR_Y")
        self.preference = np.lexsort((by_id, -reads, is_copy)).argsort()  # of each row; the lowest wins
        ids = _names(input_ids(counts.genes), "row")
        bare, symbols = _bare(ids), _column(counts.genes, "symbol", "row")
        other_ids = synonyms = ids[:0]
        self.official = pd.concat([symbols, *(_column(table, "symbol", "row") for table in tables)])["name"]
        self.shared_synonyms = pd.DataFrame({"name": [], "gene": []}, dtype="str")
        for table in tables:
            more = self._names_in(table, pd.concat([bare, other_ids]), pd.concat([symbols, ids]))
            other_ids, symbols, synonyms = map(
                pd.concat, zip((other_ids, symbols, synonyms), more, strict=True)
            )
        self.routes = {
            "gene id": ids,
            "gene id without version": bare,
            "another id of the gene": other_ids,
            "symbol": symbols,
            "synonym": synonyms,
        }

    def _names_in(self, table: pd.DataFrame, ids: pd.DataFrame, symbols: pd.DataFrame) -> list[pd.DataFrame]:
        """The ids, symbols and unambiguous synonyms of the table's records, each with its counted rows."""
        others = (_column(table, column, "record") for column in ID_COLUMNS)
        own_ids = _bare(pd.concat([_names(table.index, "record"), *others])).drop_duplicates()
        own_symbols = _column(table, "symbol", "record")
        synonyms = _column(table, "synonyms", "record").drop_duplicates()
        synonyms = synonyms[~_among(synonyms["name"], self.official)]
        is_shared = synonyms["name"].duplicated(keep=False)
        own_synonyms, shared = synonyms[~is_shared], synonyms[is_shared]
        labels = table["symbol"].fillna("?") if "symbol" in table else table.index
        shared = shared[["name"]].assign(gene=labels.array.take(shared["record"]))
        self.shared_synonyms = pd.concat([self.shared_synonyms, shared])

        # A surer kind of name settles both its row and its record, so that a weaker kind cannot claim them.
        links = pd.DataFrame({"row": [], "record": []}, dtype=int)
        for ours, theirs in ((ids, own_ids), (symbols, own_symbols), (symbols, own_synonyms)):
            free = ours[~ours["row"].isin(links["row"])]
            found = free.merge(theirs[~theirs["record"].isin(links["record"])], on="name")
            links = pd.concat([links, found[["row", "record"]].drop_duplicates()])
        return [
            names.merge(links, on="record")[["name", "row"]] for names in (own_ids, own_symbols, own_synonyms)
        ]

    def find(self, names: Any) -> pd.DataFrame:
        given = pd.Index(names, dtype="str")
        bare = without_version(given)
        rows = np.full(len(given), -1)
        routes, doubts = np.full((2, len(given)), "", object)
        for route, known in self.routes.items():
            unsettled = np.flatnonzero(rows < 0)
            spelled = given if route == "gene id" else bare
            wanted = pd.DataFrame({"name": spelled[unsettled], "at": unsettled})
            found = wanted.merge(known, on="name")[["at", "row"]].drop_duplicates()
            best = found.iloc[np.argsort(self.preference[found["row"]])].drop_duplicates("at")
            rows[best["at"]], routes[best["at"]] = best["row"], route
            several = found[found["at"].duplicated(keep=False)]
            for at, genes in _listed_by(several["at"], self.gene_ids[several["row"]]).items():
                doubts[at] = f"names {genes}; '{self.gene_ids[rows[at]]}' is used"
        unsettled = np.flatnonzero(rows < 0)
        left = pd.DataFrame({"name": given[unsettled], "at": unsettled})
        shared = left.merge(self.shared_synonyms, on="name")
        for at, genes in _listed_by(shared["at"], shared["gene"]).items():
            doubts[at] = f"is a synonym of {genes}; left out"
        return pd.DataFrame({"name": given, "row": rows, "route": routes, "doubt": doubts})

    def find_products(self, products: pd.DataFrame) -> pd.DataFrame:
        """By `id`, else by `symbol`, else by one of the `synonyms` that is the product's alone.

        GAF files give the systematic names of yeast and plant genes only as synonyms.
        """
        labels = products["symbol"].mask(products["symbol"] == "", products["id"])
        found = self.find(products["id"]).assign(name=labels.array)
        missed = np.flatnonzero(found["row"] < 0)
        found.iloc[missed] = self.find(labels.iloc[missed])

        synonyms = _column(products, "synonyms", "product")
        synonyms = synonyms.assign(label=labels.array.take(synonyms["product"]))
        owners = synonyms[["name", "label"]].drop_duplicates()["name"]
        is_lost = (found["row"] < 0).to_numpy() & ~_among(labels, self.official)  # not merely uncounted
        is_own = ~_among(synonyms["name"], pd.concat([owners[owners.duplicated()], labels]))
        synonyms = synonyms[is_lost[synonyms["product"]] & is_own]
        more = self.find(synonyms["name"]).assign(product=synonyms["product"].array)
        more = more[(more["row"] >= 0) & (more["route"] != "synonym") & ~more["row"].isin(found["row"])]
        more = more.drop_duplicates(["product", "row"]).drop_duplicates("product", keep=False)
        found.loc[more["product"], "row"] = more["row"].array
        found.loc[more["product"], "route"] = "synonym"
        return found

    def refuse_if_foreign(self, found: pd.DataFrame, source: str) -> None:
        """Stops where the few matches that there are would be accidents."""
        missed = found["name"][found["row"] < 0]
        matched, total = len(found) - len(missed), len(found)
        sure = matched - (found["route"] == "synonym").sum()
        ours = pd.concat([self.routes["gene id"], self.routes["symbol"]])["name"]
        in_other_case = _among(missed.str.lower(), ours.str.lower()).sum() > sure
        enough = sure >= LEAST_MATCH_RATE * min(total, len(self.gene_ids)) or matched > len(missed)
        if enough and not in_other_case:
            return
        remedy = (
            "Many differ only in letter case, as mouse and human symbols do. Use sets made for your organism."
            if in_other_case
            else "Set `organism`, or give `genes` a GTF, gene_info file or table that holds both kinds of "
            "id, and check that the sets are for your organism."
        )
        raise InputError(
            f"{source}: only {matched:,} of its {total:,} ids ({matched / total:.1%}) match a counted gene. "
            f"It has ids like {listed(missed[:3])}, and the counts have {listed(self.gene_ids[:3])}. {remedy}"
        )

    def report(self, found: pd.DataFrame) -> MatchReport:
        found = found.sort_values("name")
        is_matched, is_doubtful = found["row"] >= 0, found["doubt"] != ""
        routes = found["route"][is_matched].value_counts()
        return MatchReport(
            ids=len(found),
            routes={route: int(routes[route]) for route in self.routes if route in routes},
            genes_covered=found["row"][is_matched].nunique(),
            genes=len(self.gene_ids),
            unmatched=tuple(found["name"][~is_matched & ~is_doubtful].tolist()),
            ambiguous=dict(found[is_doubtful][["name", "doubt"]].to_numpy().tolist()),
        )


def _listed_by(positions: pd.Series, genes: pd.Series | pd.Index) -> dict[int, str]:
    gathered: dict[int, set[str]] = {}
    for position, gene in zip(positions.tolist(), genes.tolist(), strict=True):
        gathered.setdefault(position, set()).add(gene)
    return {position: listed(sorted(each), SHOWN) for position, each in gathered.items()}

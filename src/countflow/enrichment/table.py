"""The table of enrichment.tsv: the scores in order, each with its genes and its group."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from countflow.arrays import Integers
from countflow.enrichment.evidence import Evidence, Scored
from countflow.enrichment.redundancy import group_sets
from countflow.enrichment.scoring import score_table
from countflow.stats.set_index import SetIndex, joined

RANK_DIGITS = 6  # sets that differ only by rounding error are ordered by name


def enrichment_table(scored: list[Scored], methods: list[str], evidence: Evidence) -> pd.DataFrame:
    """By method in the given order, and then the best set first."""
    table, alpha = score_table(scored), evidence.options["alpha"]
    if not scored:
        return table.assign(genes=pd.array([], "str"), group=pd.array([], "Int64"))
    members = joined([each.eligible.over_input(each.eligible.sets) for each in scored])
    drivers = joined([each.eligible.over_input(each.drivers) for each in scored])
    keys = {
        "method": table["method"].map(methods.index),
        "insignificant": table["padj"] >= alpha,
        "log_pvalue": np.concatenate([each.log_pvalue for each in scored]).round(RANK_DIGITS),
        **{column: table[column] for column in ("collection", "set", "direction")},
    }
    order = pd.DataFrame(keys).sort_values(list(keys)).index
    table = table.assign(genes=_gene_lists(drivers, evidence)).loc[order]
    return table.assign(group=_groups(table, members, drivers, alpha)).reset_index(drop=True)


def _gene_lists(drivers: SetIndex, evidence: Evidence) -> Any:
    """Comma-separated ids, the strongest gene first."""
    ids = evidence.gene_sets.gene_ids
    strength = np.nan_to_num(evidence.column("neglog10p")).round(RANK_DIGITS)
    order = np.lexsort((ids.argsort().argsort(), -strength))
    ranked = drivers.renumbered(np.argsort(order), len(ids))
    names = pa.array(ids[order].tolist(), pa.large_string()).take(ranked.genes)
    lists = pa.LargeListArray.from_arrays(ranked.starts, names)
    return pd.array(pc.binary_join(lists, pa.scalar(",", pa.large_string())), dtype="str")


def _groups(table: pd.DataFrame, members: SetIndex, drivers: SetIndex, alpha: float) -> pd.Series:
    """`table` is sorted, and its index gives each row's place in `members` and `drivers`."""
    groups = pd.Series(0, table.index, dtype="Int64")
    for _, rows in table.groupby("method"):
        directions: Integers = pd.factorize(rows["direction"])[0]
        at, significant = rows.index.to_numpy(), rows["padj"].to_numpy() < alpha
        groups[at] = group_sets(members.take(at), drivers.take(at), directions, significant)
    return groups.mask(groups == 0)

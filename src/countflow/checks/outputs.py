"""checks.json and stability.tsv."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from countflow.analysis.types import ContrastResult
from countflow.checks.types import Checks


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """JSON has no NaN."""
    table = table.reset_index() if table.index.name else table
    return table.astype(object).where(table.notna(), None).to_dict("records")


def checks_record(checks: Checks) -> dict[str, Any]:
    samples, shuffles, parts = checks.samples, checks.shuffles, checks.robustness
    return {
        "verdict": checks.verdict,
        "flagged_samples": samples.flagged,
        "findings": [asdict(finding) for finding in checks.findings],
        "shuffled_labels": {
            "scheme": shuffles.scheme,
            "exhaustive": shuffles.exhaustive,
            "real": shuffles.real,
            "shuffled": shuffles.shuffled,
            "largest_neglog10p": shuffles.strongest,
        },
        "leave_one_out": {
            "leans_on": parts.leave_one_out.leans_on,
            "samples": _records(parts.leave_one_out.samples),
        },
        "methods": _records(parts.agreement.tallies.rename_axis("method")),
        "model": {
            "pvalue_shape": parts.model.pvalue_shape,
            "misfits": parts.model.misfits,
            "by_length": _records(parts.model.by_length),
        },
        "power": {"plans": _records(parts.power.plans), "curves": _records(parts.power.curves)},
        "samples": {"flags": _records(samples.flags), "scores": _records(samples.table)},
    }


def stability_table(checks: Checks, result: ContrastResult) -> pd.DataFrame:
    """A row for every input gene, as in genes.tsv, with NA where a check did not cover it."""
    genes, parts = result.genes, checks.robustness
    survival = parts.leave_one_out.genes.reindex(index=genes.index, columns=["survival", "leans_on"])
    beats = checks.shuffles.beaten_by.astype("Int64").reindex(genes.index).rename("beats_shuffles")
    calls = parts.agreement.calls.astype("Int64").reindex(genes.index)
    calls.loc[genes["status"].isin(["filtered", "all_zero"])] = 0
    calls.columns = "called_by_" + calls.columns.str.replace("-", "_")
    return pd.concat([genes.filter(["symbol", "padj"]), survival, beats, calls], axis=1)

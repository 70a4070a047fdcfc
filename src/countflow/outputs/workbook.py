"""One Excel workbook of all results: a summary, then each contrast's genes and gene sets."""

from collections.abc import Mapping, Sequence

import pandas as pd

from countflow.analysis.types import ContrastResult
from countflow.files import PathLike
from countflow.outputs.xlsx import MOST_ROWS, sheet_name, write_xlsx

SUMMARY = "Summary"


def write_workbook(
    path: PathLike,
    results: Mapping[str, Sequence[ContrastResult]],
    alpha: float,
    enrichment: Mapping[tuple[str, str], pd.DataFrame] | None = None,
) -> None:
    """`results` by analysis, and the tables of gene sets by analysis and contrast."""
    sheets, summary = {SUMMARY: pd.DataFrame()}, []
    for analysis, contrasts in results.items():
        for result in contrasts:
            contrast = result.contrast
            label = contrast.name if len(results) == 1 else f"{analysis} {contrast.name}"
            row = {"analysis": analysis, "contrast": contrast.name, **_findings(result, alpha)}
            row["genes on sheet"] = name = sheet_name(label, sheets)
            sheets[name] = _most_significant_first(result.genes.rename_axis("gene_id").reset_index())
            sets = (enrichment or {}).get((analysis, contrast.name))
            if sets is not None and len(sets):
                row["gene sets on sheet"] = name = sheet_name(label, sheets, " sets")
                sheets[name] = sets.head(MOST_ROWS)  # in the order of enrichment.tsv, so test by test
            row["comparison"] = contrast.sentence
            if len(result.genes) > MOST_ROWS:
                row["note"] = (
                    f"Excel has room for the {MOST_ROWS:,} most significant genes; genes.tsv has all."
                )
            summary.append(row)
    sheets[SUMMARY] = pd.DataFrame(summary)
    write_xlsx(path, sheets)


def _findings(result: ContrastResult, alpha: float) -> dict[str, object]:
    genes = result.genes
    called = genes["padj"] < alpha
    changes = genes["log2FoldChange"][called]
    directed = result.contrast.is_directed
    return {
        "tested": int(genes["pvalue"].notna().sum()),
        f"padj < {alpha:g}": int(called.sum()),
        "up": int((changes > 0).sum()) if directed else float("nan"),
        "down": int((changes < 0).sum()) if directed else float("nan"),
    }


def _most_significant_first(genes: pd.DataFrame) -> pd.DataFrame:
    return genes.sort_values("neglog10p", ascending=False, kind="stable").head(MOST_ROWS)

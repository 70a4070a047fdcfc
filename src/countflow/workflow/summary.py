"""The few lines that close a run."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from countflow.files import read_json

if TYPE_CHECKING:
    from countflow.analysis.types import ContrastResult

LINE_WIDTH = 100


def tally(analysis: str, result: "ContrastResult", alpha: float) -> dict[str, Any]:
    """A contrast's entry in provenance.json."""
    contrast, genes = result.contrast, result.genes
    changes = genes["log2FoldChange"][genes["padj"] < alpha]
    directions = {"up": int((changes > 0).sum()), "down": int((changes < 0).sum())}
    return {
        "analysis": analysis,
        "contrast": contrast.name,
        "meaning": contrast.sentence,
        "tested": int(genes["pvalue"].count()),
        "found": len(changes),
        **(directions if contrast.is_directed else {}),
    }


def is_whole_run(settings: Any) -> bool:
    """By Snakemake's settings. A run of some steps alone may leave an older provenance.json, or none."""
    return not (settings.targets or settings.until or settings.omit_from)


def closing_summary(outdir: Path) -> str:
    provenance = read_json(outdir / "provenance.json")
    lines = [f"Genes found at a false discovery rate of {provenance['config']['alpha']:g}:"]
    for one in provenance["contrasts"]:
        directions = f" ({one['up']:,} up, {one['down']:,} down)" if "up" in one else ""
        lines.append(
            f"  {one['analysis']}/{one['contrast']}: {one['found']:,} of {one['tested']:,}{directions}"
        )
        lines.append(f"    {one['meaning']}")
        if provenance["config"]["checks"]:
            folder = outdir / "analyses" / one["analysis"] / "contrasts" / one["contrast"]
            verdict = read_json(folder / "checks.json")["verdict"]
            lines += textwrap.wrap(verdict, LINE_WIDTH, initial_indent="    ", subsequent_indent="    ")
    if earlier := [name for name in provenance["earlier_outputs"] if (outdir / name).exists()]:
        lines.append(
            f"Files of an earlier config remain, such as {outdir / earlier[0]}; provenance.json lists them."
        )
    return "\n".join([*lines, f"Report: {outdir / 'report.html'}"])

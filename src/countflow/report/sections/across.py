"""What contrasts have in common."""

from collections.abc import Mapping
from functools import reduce
from itertools import combinations, islice

import numpy as np
import pandas as pd

from countflow.arrays import Floats
from countflow.report.charts import Axis, Chart, Cloud, Groups, Guide, Line
from countflow.report.comparison import Comparison
from countflow.report.document import Block, Figure, Paragraph
from countflow.report.style import FAINT, GROUP_COLOURS, INK, MUTED
from countflow.report.upset import upset
from countflow.report.words import shortened, signed
from countflow.wording import counted

MOST_CONTRASTS = 12  # those with the most discoveries
MOST_PAIRS = 45  # all pairs of ten


def across_blocks(comparisons: Mapping[str, Comparison]) -> list[Block]:
    """The contrasts may come from several analyses, each with its own tested genes."""
    if len(comparisons) < 2:
        return []
    largest = sorted(comparisons, key=lambda name: -len(comparisons[name].discoveries))[:MOST_CONTRASTS]
    chosen = {name: comparison for name, comparison in comparisons.items() if name in largest}
    analyses = {comparison.analysis.name: comparison.analysis for comparison in chosen.values()}.values()
    names = reduce(pd.Series.combine_first, (pd.Series(a.gene_names, pd.Index(a.gene_ids)) for a in analyses))

    def aligned(comparison: Comparison, values: Floats) -> np.ndarray:
        return pd.Series(values, comparison.genes.index).reindex(names.index).to_numpy(float)

    called = {name: aligned(c, c.calls.astype(float)) > 0 for name, c in chosen.items()}
    changes = {
        name: aligned(c, c.column("log2FoldChange")) for name, c in chosen.items() if c.contrast.is_directed
    }
    blocks: list[Block] = []
    if len(chosen) < len(comparisons):
        blocks.append(
            Paragraph(f"These plots show the {len(chosen)} contrasts with the most significant genes.")
        )
    blocks.append(_overlaps(called))
    genes = tuple(names.tolist())
    views = {
        f"{x} and {y}": _change_against_change((chosen[x], chosen[y]), (x, y), changes, called, genes)
        for x, y in islice(combinations(changes, 2), MOST_PAIRS)
    }
    if views:
        reading = (
            "Genes near the diagonal respond alike in both contrasts. Contrasts that share samples also "
            "share noise, which correlates them. A gene that is significant in only one has not been shown "
            "to differ between them: a contrast of the kind 'difference' tests that."
        )
        blocks.append(
            Figure(
                "fold_changes",
                "Fold change against fold change",
                views,
                reading,
                choice="Contrasts",
                wide=True,
            )
        )
    return blocks


def _overlaps(called: Mapping[str, np.ndarray]) -> Block:
    members = np.column_stack(list(called.values()))
    times = members.sum(axis=1)
    shared = np.count_nonzero(times > 1)
    if not times.any():
        return Paragraph("No contrast has a significant gene, so there are no overlaps.")
    return Figure(
        "overlaps",
        "Overlaps of significant genes",
        {"": upset(members, list(called))},
        "Each bar counts the genes that are significant, in either direction, in exactly the contrasts "
        "marked under it. The largest combinations are shown.",
        f"Of {counted(np.count_nonzero(times), 'gene')} significant in any contrast, "
        f"{shared:,} {'is' if shared == 1 else 'are'} so in more than one.",
        wide=True,
    )


def _change_against_change(
    pair: tuple[Comparison, Comparison],
    names: tuple[str, str],
    changes: Mapping[str, Floats],
    called: Mapping[str, np.ndarray],
    genes: tuple[str, ...],
) -> Chart:
    x, y = (changes[name] for name in names)
    labels = ("neither", *(f"{name} only" for name in names), "both")
    groups = Groups(
        "Significant in", called[names[0]] + 2 * called[names[1]], labels, (FAINT, *GROUP_COLOURS[:2], INK)
    )
    known = np.isfinite(x) & np.isfinite(y)
    reach = np.abs(np.r_[x[known], y[known]]).max(initial=0.5)
    diagonal = np.array([-reach, reach])
    varies = known.sum() > 2 and np.ptp(x[known]) > 0 and np.ptp(y[known]) > 0
    label = (
        f"equal changes (the correlation is {signed(np.corrcoef(x[known], y[known])[0, 1])})"
        if varies
        else "equal changes"
    )
    x_axis, y_axis = (
        Axis(f"{shortened(name)}: log₂ fold change{c.ratio}") for name, c in zip(names, pair, strict=True)
    )
    layers: list[Cloud | Guide | Line] = [
        Cloud(x, y, groups, names=genes),
        Guide(x=0),
        Guide(y=0),
        Line(diagonal, diagonal, MUTED, label, width=1),
    ]
    return Chart(x_axis, y_axis, layers, height=440)

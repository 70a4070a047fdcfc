"""Whether each side of a contrast has more than one sample."""

from countflow.analysis.types import Contrast, Design
from countflow.checks.types import Finding
from countflow.wording import joined

TOPIC = "replicates"


def missing_replicates(design: Design, contrast: Contrast) -> tuple[Finding, ...]:
    if len(design.matrix) <= design.matrix.shape[1]:
        text = "There are no replicates, so the p-values rest on an assumed variation between samples."
        return (Finding(TOPIC, "warning", text),)
    groups = contrast.groups if contrast.is_directed else {}
    names = design.samples.index
    if alone := [f"{label} ({names[members][0]})" for label, members in groups.items() if members.sum() == 1]:
        text = (
            f"A single sample stands for {joined(alone)}, so whatever is peculiar to it passes for an "
            "effect. No other check can show that."
        )
        return (Finding(TOPIC, "warning", text),)
    return ()

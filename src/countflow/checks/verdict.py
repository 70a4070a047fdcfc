"""All the checks of a contrast in a few sentences."""

from countflow.checks.types import Checks, Robustness, SampleChecks, Shuffles

# Where nothing is wrong, the verdict gives the first finding on each of these.
REASSURING = ("shuffled labels", "few shuffles", "leave one out", "power")
PARTIAL = "The refits cover a seeded part of the genes; checks.json says how many."


def conclude(samples: SampleChecks, shuffles: Shuffles, robustness: Robustness) -> Checks:
    parts = robustness.leave_one_out, robustness.agreement, robustness.model, robustness.power
    findings = tuple(finding for part in (samples, shuffles, *parts) for finding in part.findings)
    warnings = [finding for finding in findings if finding.level == "warning"]
    if (samples.flags["problem"] == "technical replicate").any():  # the fit of the Poisson says the same
        warnings = [finding for finding in warnings if finding.topic != "distribution"]
    first = {finding.topic: finding for finding in reversed(findings)}
    topics: tuple[str, ...] = REASSURING
    if not robustness.discoveries:
        opening, topics = "No gene was found, which does not show that none changed.", ("power",)
    elif warnings:
        opening = "One thing needs a look." if len(warnings) == 1 else f"{len(warnings)} things need a look."
        topics = ("shuffled labels",)
    elif not shuffles.shuffled and robustness.leave_one_out.samples.empty:
        opening = "Little could be checked, so treat this result as exploratory."
    else:
        opening = "The checks found no fault."
    rest = [first[topic] for topic in topics if topic in first and first[topic].level != "warning"]
    rest = [finding for finding in rest if (finding.topic, finding.level) != ("power", "skipped")]
    caveats = (
        [PARTIAL]
        if topics != ("power",) and (shuffles.is_partial or robustness.leave_one_out.is_partial)
        else []
    )
    verdict = " ".join([opening, *(finding.text for finding in (*warnings, *rest)), *caveats])
    return Checks(verdict, findings, samples, shuffles, robustness)

"""All the checks of a contrast in a few sentences."""

from countflow.checks.types import Checks, Finding, Robustness, SampleChecks, Shuffles

SHUFFLED, METHODS, POWER = "shuffled labels", "other methods", "power"
# Where nothing is wrong, the verdict gives the first finding on each of these.
REASSURING = (SHUFFLED, "few shuffles", "leave one out", POWER)
PARTIAL = "The refits cover a seeded part of the genes; checks.json says how many."


def conclude(samples: SampleChecks, shuffles: Shuffles, robustness: Robustness) -> Checks:
    left_out = robustness.leave_one_out
    parts = samples, shuffles, left_out, robustness.agreement, robustness.model, robustness.power
    findings = (*robustness.replicates, *(finding for part in parts for finding in part.findings))
    warnings = [finding for finding in findings if finding.level == "warning"]
    if (samples.flags["problem"] == "technical replicate").any():  # the fit of the Poisson says the same
        warnings = [finding for finding in warnings if finding.topic != "distribution"]
    topics: tuple[str, ...] = REASSURING
    if not robustness.discoveries:
        opening, topics = "No gene was found, which does not show that none changed.", (POWER,)
        if robustness.agreement.findings[0].level == "note":
            topics = (METHODS, POWER)
    elif not shuffles.shuffled and left_out.samples.empty:
        opening = "Little could be checked, so treat this result as exploratory."
    elif warnings:
        opening = "One thing needs a look." if len(warnings) == 1 else f"{len(warnings)} things need a look."
        topics = (SHUFFLED,)
    else:
        opening = "The checks found no fault."
    sentences = [opening, *(finding.text for finding in warnings), *_first_on(topics, findings)]
    if robustness.discoveries and (shuffles.is_partial or left_out.is_partial):
        sentences.append(PARTIAL)
    return Checks(" ".join(sentences), findings, samples, shuffles, robustness)


def _first_on(topics: tuple[str, ...], findings: tuple[Finding, ...]) -> list[str]:
    """Warnings have been given already, and power that was not estimated is no news."""
    first = {finding.topic: finding for finding in reversed(findings)}
    chosen = [first[topic] for topic in topics if topic in first]
    return [
        each.text
        for each in chosen
        if each.level != "warning" and (each.topic, each.level) != (POWER, "skipped")
    ]

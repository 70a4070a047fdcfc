"""The whole analysis again on shuffled labels, where every discovery is false."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

import pandas as pd

from countflow.analysis.correction import estimate_unwanted
from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import fit_model
from countflow.analysis.types import ContrastResult, Model, Options
from countflow.checks.nulls import null_designs
from countflow.checks.refits import affordable_refits, discovered
from countflow.checks.types import Finding, Shuffles
from countflow.enrichment.scoring import score_sets
from countflow.errors import InputError
from countflow.genesets.types import GeneSets
from countflow.threads import in_parallel
from countflow.wording import counted, percent

MOST_SHUFFLES = 19  # luck then puts the real labels first one time in twenty
FEWEST_SHUFFLES = 4
SLOW_SET_TESTS, SHUFFLES_IF_SLOW = ("gsea", "gage"), 3  # each costs about ten times the rest of a shuffle
BY_LUCK = 0.1  # the permutation p-value above which shuffles do as well as the real labels
TOO_MANY = 2  # times alpha: a typical shuffle's discoveries, as a share of the real ones
TOPIC = "shuffled labels"


@dataclass(frozen=True)
class SetTesting:
    gene_sets: GeneSets
    settings: Mapping[str, Any]  # the config's `enrichment`
    real: pd.DataFrame  # the table of enrichment.tsv


def shuffle_labels(
    model: Model, result: ContrastResult, options: Options, sets: SetTesting | None = None
) -> Shuffles:
    """The filter and the normalisation know no labels, so they stand; all later steps are made again."""
    design, alpha, correction = model.experiment.design, options["alpha"], options["correction"]
    wanted = affordable_refits(model, FEWEST_SHUFFLES, MOST_SHUFFLES)
    nulls = null_designs(design, result.contrast, wanted, options["seed"])
    if not nulls.keeps_groups and correction["method"] == "ruvs" and not correction["replicates"]:
        return _skipped("RUVs takes its replicates from labels that cannot be shuffled for this contrast")
    unshrunken = {**options, "shrink": {"method": "none"}}

    def discoveries(number: int) -> tuple[dict[str, int], float] | None:
        try:
            shuffled, contrast = nulls.makers[number]()
            experiment = replace(model.experiment, design=shuffled)
            unwanted = estimate_unwanted(experiment, model.normalization, options)
            refit = Model(experiment, model.normalization, unwanted)
            tested = evaluate_contrast(refit, fit_model(refit, options), contrast, unshrunken)
            table = (
                score_sets(refit, tested, sets.gene_sets, _settings(sets, number), options) if sets else None
            )
        except InputError:  # these labels cannot be fitted, as when they coincide with a covariate
            return None
        return _tally(tested, table, options), float(tested.genes["neglog10p"].fillna(0).max())

    found = [each for each in in_parallel(discoveries, range(len(nulls.makers))) if each is not None]
    if not found:
        return _skipped("these samples have no other labelling that can be fitted")
    tallies, strongest = [tally for tally, _ in found], max(best for _, best in found)
    real = _tally(result, sets.real if sets else None, options)
    real = {what: count for what, count in real.items() if any(what in tally for tally in tallies)}
    shuffled = {what: [tally[what] for tally in tallies if what in tally] for what in real}
    unmatched = int((result.genes["neglog10p"][discovered(result, options)] > strongest).sum())
    findings = (
        _of_genes(real["genes"], shuffled["genes"], unmatched, options),
        *(_limits(len(found), nulls.exhaustive) if real["genes"] else ()),
        *(_of_sets(method, real[method], shuffled[method], alpha) for method in list(real)[1:]),
    )
    return Shuffles(findings, nulls.scheme, nulls.exhaustive, real, shuffled, strongest)


def _settings(sets: SetTesting, shuffle: int) -> Mapping[str, Any]:
    if shuffle < SHUFFLES_IF_SLOW:
        return sets.settings
    quick = [each for each in sets.settings["methods"] if each["method"] not in SLOW_SET_TESTS]
    return {**sets.settings, "methods": quick}


def _skipped(reason: str) -> Shuffles:
    return Shuffles((Finding(TOPIC, "skipped", f"Labels were not shuffled: {reason}."),))


def _tally(result: ContrastResult, sets: pd.DataFrame | None, options: Options) -> dict[str, int]:
    tally = {"genes": int(discovered(result, options).sum())}
    if sets is not None:
        called = sets[sets["padj"] < options["alpha"]].drop_duplicates(["method", "collection", "set"])
        by_method = called["method"].value_counts().reindex(sets["method"].unique(), fill_value=0)
        tally |= {str(method): int(count) for method, count in by_method.items()}
    return tally


def standing(real: int, shuffled: list[int], alpha: float) -> str:
    """How the real discoveries compare: "none", "chance", "rivalled", "inflated" or "clear"."""
    rivals = sum(count >= real for count in shuffled)
    if real == 0:
        return "none"
    if rivals and (1 + rivals) / (1 + len(shuffled)) > BY_LUCK:
        return "chance"
    if median_low(shuffled) > TOO_MANY * alpha * real:
        return "inflated"
    return "rivalled" if rivals else "clear"


def _limits(tried: int, exhaustive: bool) -> Iterator[Finding]:
    if tried < MOST_SHUFFLES:
        few = (
            f"With only {counted(tried, 'other labelling')}"
            if exhaustive
            else f"With only {counted(tried, 'seeded shuffle')}"
        )
        text = (
            f"{few}, this can expose a faulty test but not prove an effect: luck puts the real labels "
            f"first 1 time in {tried + 1}."
        )
        yield Finding("few shuffles", "note", text)


def _of_genes(real: int, shuffled: list[int], unmatched: int, options: Options) -> Finding:
    """`unmatched` discoveries have a smaller p-value than any gene in any shuffle."""
    typical, rivals = median_low(shuffled), sum(count >= real for count in shuffled)
    rank = standing(real, shuffled, options["alpha"])
    as_many = f"{rivals} of {counted(len(shuffled), 'shuffle')} of the labels found as many genes"
    usually = f"Shuffled labels find {counted(typical, 'gene') if typical else 'no gene'}"
    if min(shuffled) < max(shuffled):
        usually = usually.replace("find", "typically find") + f" (at most {max(shuffled):,})"
    if rank == "none":
        return Finding(TOPIC, "passed", f"{usually}.")
    usually += f", against the real {real:,}"
    if rank == "clear":
        return Finding(TOPIC, "passed", f"{usually}.")
    if unmatched == real:  # a short list of strong genes, as from a knock-out
        return Finding(TOPIC, "passed", f"{usually}, and never one as strong as these.")
    if rank == "rivalled":
        return Finding(TOPIC, "note", f"{usually}: the samples may also differ in another way as large.")
    text = (
        f"{as_many} as the real labels ({real:,}), so this list may be chance or a hidden batch."
        if rank == "chance"
        else f"{usually}, so about {percent(typical / real)} of this list may be false."
    )
    if unmatched:
        text += f" Trust first the {unmatched:,} marked `beats_shuffles` in stability.tsv."
    if options["method"]["method"] != "robust-ql":
        text += " Try `method: robust-ql`."
    return Finding(TOPIC, "warning", text)


def _of_sets(method: str, real: int, shuffled: list[int], alpha: float) -> Finding:
    usually = f"typically {median_low(shuffled):,} (at most {max(shuffled):,})" if any(shuffled) else "none"
    text = (
        f"`{method}` finds {counted(real, 'gene set')}, and {usually} in {counted(len(shuffled), 'shuffle')}"
    )
    if standing(real, shuffled, alpha) in ("chance", "inflated"):
        return Finding("shuffled gene sets", "warning", f"{text}: read its list as a ranking, not as tests.")
    return Finding("shuffled gene sets", "passed", f"{text}.")

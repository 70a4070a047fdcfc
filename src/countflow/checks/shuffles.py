"""The whole analysis again on shuffled labels, where every discovery is false."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from countflow.analysis.correction import estimate_unwanted
from countflow.analysis.normalization import normalize
from countflow.analysis.types import Contrast, ContrastResult, Model, Options
from countflow.arrays import Floats
from countflow.checks.nulls import null_designs
from countflow.checks.refits import affordable, bare_result, discovered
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
TESTS_OF_GROUPS = ("edger-exact", "deseq1")
GENES, TOPIC = "genes", "shuffled labels"

Standing: TypeAlias = Literal["none", "chance", "inflated", "rivalled", "clear"]


@dataclass(frozen=True)
class SetTesting:
    gene_sets: GeneSets
    settings: Mapping[str, Any]  # the config's `enrichment`
    real: pd.DataFrame  # the table of enrichment.tsv


@dataclass(frozen=True)
class _Outcome:
    """Of one labelling."""

    tally: dict[str, int]  # its discoveries: of genes, then of each test of gene sets
    strengths: Floats  # the genes' neglog10p, the largest first


def shuffle_labels(
    model: Model, result: ContrastResult, options: Options, sets: SetTesting | None = None, share: float = 1
) -> Shuffles:
    """The filter stands, and so does a normalisation that knows no labels; all else is made again."""
    scope = affordable(model, result, options, TOPIC, (FEWEST_SHUFFLES, MOST_SHUFFLES), share)
    model, result = scope.model, scope.result
    nulls = null_designs(model.experiment.design, result.contrast, scope.refits, options["seed"])
    if not nulls.keeps_groups and (user := _user_of_groups(result.contrast, options)):
        return _skipped(f"that would not test this contrast alone, and {user} allows no other scheme")

    renormalised = model.normalization.method == "centred-tmm" and nulls.keeps_groups and scope.has_all_genes

    def rerun(number: int) -> _Outcome | None:
        try:
            design, contrast = nulls.makers[number]()
            experiment = replace(model.experiment, design=design)
            normalization = normalize(experiment, options) if renormalised else model.normalization
            refit = Model(experiment, normalization, estimate_unwanted(experiment, normalization, options))
            tested = bare_result(refit, contrast, options, result.genes.index)
            table = (
                score_sets(refit, tested, sets.gene_sets, _settings(sets, number), options) if sets else None
            )
        except InputError:  # these labels cannot be fitted, as when they coincide with a covariate
            return None
        return _outcome(tested, table, options)

    outcomes = [each for each in in_parallel(rerun, range(len(nulls.makers))) if each is not None]
    if not outcomes:
        return _skipped("these samples have no other labelling that can be fitted")
    table = sets.real if sets else None
    if sets and not scope.has_all_genes:
        table = score_sets(model, result, sets.gene_sets, sets.settings, options)
    real = _outcome(result, table, options)
    tallies = {what: [each.tally[what] for each in outcomes if what in each.tally] for what in real.tally}
    set_tests, alpha = [what for what in tallies if what != GENES], options["alpha"]
    findings = (
        _of_genes(real, outcomes, options),
        *(_limits(len(outcomes), nulls.exhaustive) if real.tally[GENES] else ()),
        *(_of_sets(method, real.tally[method], tallies[method], alpha) for method in set_tests),
        *scope.notes,
    )
    strongest = max(float(each.strengths[0]) for each in outcomes)
    return Shuffles(
        findings,
        nulls.scheme,
        nulls.exhaustive,
        real={what: real.tally[what] for what, counts in tallies.items() if counts},
        shuffled={what: counts for what, counts in tallies.items() if counts},
        strongest=strongest,
        beaten_by=result.genes["neglog10p"].dropna() > strongest,
        is_partial=not scope.has_all_genes,
    )


def _user_of_groups(contrast: Contrast, options: Options) -> str | None:
    """A step that reads the contrast's groups from the labels, so that reversed signs do not reach it."""
    method, correction = options["method"]["method"], options["correction"]
    if method in TESTS_OF_GROUPS:
        return f"`{method}`"
    replicates = correction["replicates"] or contrast.columns
    if correction["method"] == "ruvs" and set(replicates) & set(contrast.columns):
        return "RUVs, which takes its replicates from them,"
    return None


def _settings(sets: SetTesting, shuffle: int) -> Mapping[str, Any]:
    if shuffle < SHUFFLES_IF_SLOW:
        return sets.settings
    quick = [each for each in sets.settings["methods"] if each["method"] not in SLOW_SET_TESTS]
    return {**sets.settings, "methods": quick}


def _skipped(reason: str) -> Shuffles:
    return Shuffles((Finding(TOPIC, "skipped", f"Labels were not shuffled: {reason}."),))


def _outcome(result: ContrastResult, sets: pd.DataFrame | None, options: Options) -> _Outcome:
    tally = {GENES: int(discovered(result, options).sum())}
    if sets is not None:
        called = sets[sets["padj"] < options["alpha"]].drop_duplicates(["method", "collection", "set"])
        by_method = called["method"].value_counts().reindex(sets["method"].unique(), fill_value=0)
        tally |= {str(method): int(count) for method, count in by_method.items()}
    return _Outcome(tally, np.sort(np.nan_to_num(result.genes["neglog10p"].to_numpy()))[::-1])


def standing(real: int, shuffled: list[int], rivals: int, alpha: float) -> Standing:
    """How the real discoveries compare with the shuffles', of which `rivals` did as well."""
    if real == 0:
        return "none"
    if rivals and (1 + rivals) / (1 + len(shuffled)) > BY_LUCK:
        return "chance"
    if median_low(shuffled) > TOO_MANY * alpha * real:
        return "inflated"
    return "rivalled" if rivals else "clear"


def _limits(tried: int, exhaustive: bool) -> Iterator[Finding]:
    if tried < MOST_SHUFFLES:
        text = (
            f"With only {counted(tried, 'other labelling' if exhaustive else 'seeded shuffle')}, this can "
            f"expose a faulty test but not prove an effect: 1 time in {tried + 1}, luck puts the real "
            "labels first."
        )
        yield Finding("few shuffles", "note", text)


def _of_genes(outcome: _Outcome, others: list[_Outcome], options: Options) -> Finding:
    """A shuffle rivals the real list if as many of its best genes are, on average, as strong.

    Their number would be a poor measure: one that follows shared variation finds many genes, but weak ones.
    """
    real, shuffled = outcome.tally[GENES], [each.tally[GENES] for each in others]
    best = outcome.strengths[:real]
    rivals = sum(bool(each.strengths[:real].sum() >= best.sum()) for each in others)
    unmatched = int((best > max(each.strengths[0] for each in others)).sum())
    rank, typical = standing(real, shuffled, rivals, options["alpha"]), median_low(shuffled)
    found = counted(typical, "gene") if typical else "no gene"
    usually = f"Shuffled labels typically find {found} (at most {max(shuffled):,})"
    if min(shuffled) == max(shuffled):
        usually = f"Shuffled labels find {found}"
    if rank == "none":
        return Finding(TOPIC, "passed", f"{usually}.")
    usually += f", against the real {real:,}"
    if rank == "clear":
        return Finding(TOPIC, "passed", f"{usually}{', which are stronger' * (max(shuffled) >= real)}.")
    if unmatched == real:  # a short list of strong genes, as from a knock-out
        return Finding(TOPIC, "passed", f"{usually}, and never one as strong as these.")
    if rank == "rivalled":
        return Finding(TOPIC, "note", f"{usually}: the samples may also differ in another way as large.")
    share = f"about {percent(typical / real)}" if typical < real else "most"
    text = f"{usually}, so {share} of this list may be false."
    if rank == "chance":
        text = (
            f"{rivals} of {counted(len(shuffled), 'shuffle')} of the labels gave as strong a list as the "
            f"real {counted(real, 'gene')}, so it may be chance or a hidden batch."
        )
    if unmatched:
        text += f" Trust first the {unmatched:,} marked `beats_shuffles` in stability.tsv."
    if options["method"]["method"] != "robust-ql":
        text += " Try `method: robust-ql`."
    return Finding(TOPIC, "warning", text)


def _of_sets(method: str, real: int, shuffled: list[int], alpha: float) -> Finding:
    if not shuffled:
        return Finding("shuffled gene sets", "skipped", f"`{method}` cannot be run on these shuffles.")
    usually = f"typically {median_low(shuffled):,} (at most {max(shuffled):,})" if any(shuffled) else "none"
    text = (
        f"`{method}` finds {counted(real, 'gene set')}, and {usually} in {counted(len(shuffled), 'shuffle')}"
    )
    if standing(real, shuffled, sum(count >= real for count in shuffled), alpha) in ("chance", "inflated"):
        return Finding("shuffled gene sets", "warning", f"{text}: read its list as a ranking, not as tests.")
    return Finding("shuffled gene sets", "passed", f"{text}.")

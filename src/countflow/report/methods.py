"""The methods paragraph: what ran, as a paper would state it."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import yaml

from countflow.analysis.correction import NAMES as CORRECTIONS
from countflow.report.findings import AnalysisFindings
from countflow.report.sections.similarity import top_genes_name, values_name
from countflow.report.words import rate
from countflow.wording import counted, joined

NORMALIZATIONS = {
    "ratio": "the median of ratios (Anders and Huber 2010)",
    "poscounts": "the median of ratios over positive counts (DESeq2's poscounts; Love et al. 2014)",
    **dict.fromkeys(("tmm", "centred-tmm"), "the trimmed mean of M-values (TMM; Robinson and Oshlack 2010)"),
    "upper-quartile": "their upper quartiles (Bullard et al. 2010)",
    "median": "their median counts",
    "total": "their total counts",
}
TESTS = {
    "robust-ql": "countflow's own robust quasi-likelihood test: a moderated t- or F-test of effects "
    "estimated from the deviance residuals of winsorised counts, with the negative binomial variances of "
    "edgeR 4 (Chen et al. 2025) and an allowance for variation that genes share",
    "edger-ql": "the quasi-likelihood F-test of edgeR 4, on negative binomial models with bias-adjusted "
    "deviances and empirical Bayes moderation (Chen et al. 2025)",
    "edger-lrt": "the likelihood ratio test of edgeR, on negative binomial models (McCarthy et al. 2012)",
    "edger-exact": "the exact negative binomial test of edgeR (Robinson and Smyth 2008)",
    "deseq2": "the negative binomial model of DESeq2, with shrunken dispersions (Love et al. 2014)",
    "deseq1": "the exact negative binomial test of DESeq (Anders and Huber 2010)",
    "voom": "linear models of log counts per million with voom's precision weights (Law et al. 2014) and "
    "robust empirical Bayes moderation (Phipson et al. 2016)",
}
ADJUSTMENTS = {
    "bh": "for multiple testing (Benjamini and Hochberg 1995)",
    "independent-filtering": "for multiple testing (Benjamini and Hochberg 1995), after independent "
    "filtering on the mean count (Bourgon et al. 2010)",
    "ihw": "by independent hypothesis weighting on the mean count (Ignatiadis et al. 2016)",
}
SHRINKAGE = {
    "apeglm": "a Cauchy prior, as in apeglm (Zhu et al. 2019)",
    "normal": "a normal prior (Love et al. 2014)",
}
SET_TESTS = {
    "ora": "the hypergeometric test",
    "goseq": "goseq with its allowance for gene length (Young et al. 2010)",
    "gsea": "preranked GSEA (Subramanian et al. 2005) with multilevel p-values (Korotkevich et al. 2021)",
    "camera": "camera (Wu and Smyth 2012)",
    "fry": "fry, a fast form of ROAST (Wu et al. 2010)",
    "gage": "GAGE (Luo et al. 2009)",
}
CORRELATIONS = {
    "estimated": "was estimated from the residuals",
    "moderated": "was estimated from the residuals and, as countflow's own addition, moderated across sets",
}
BACKGROUNDS = {
    "tested": "the tested genes",
    "annotated": "the tested genes that the collection annotates",
    "auto": "the tested genes or, for a broad collection that annotates under half of them, the annotated "
    "ones",
}
DISPERSION_KEYS = {
    "use": "the {} estimate",
    "value": "a stated value of {:g}",
    "prior_df": "{:g} prior degrees of freedom",
    "trend": "the trend '{}'",
    "blind": "all samples taken as replicates",
}


def methods_paragraph(analysis: AnalysisFindings, config: Mapping[str, Any], version: str) -> str:
    sentences = [
        f"Counts were analysed with countflow {version}, an independent implementation of the methods cited.",
        _samples(analysis),
        _filter(analysis),
        _normalization(analysis),
        _correction(analysis),
        *_test(analysis),
        f"Principal components were computed from {values_name(analysis, config['plots'])} of the "
        f"{top_genes_name(len(analysis.exploration.top), config['plots'])}.",
        _gene_sets(analysis, config["enrichment"]) if analysis.gene_sets else "",
        _checks(analysis),
    ]
    return " ".join(filter(None, sentences))


def references(paragraphs: Sequence[str]) -> list[tuple[str, str, str]]:
    """Citation, journal and DOI of each work that the paragraphs cite."""
    known = yaml.safe_load((files(__package__) / "references.yaml").read_text("utf-8"))
    return [(cited, *place) for cited, place in known.items() if any(cited in text for text in paragraphs)]


def _checks(analysis: AnalysisFindings) -> str:
    parts = [contrast.checks for contrast in analysis.contrasts if contrast.checks]
    refits = {
        "on shuffled labels": any(checks.shuffles.shuffled for checks in parts),
        "without one sample at a time": any(len(checks.robustness.leave_one_out.samples) for checks in parts),
    }
    made = [words for words, done in refits.items() if done]
    return f"As a check that changed no result, the analysis was repeated {joined(made)}." if made else ""


def _samples(analysis: AnalysisFindings) -> str:
    options, steps = analysis.options, []
    if options["subset"]:
        steps.append(f"selecting by {joined(list(options['subset']))}")
    if options["exclude"]:
        steps.append(f"excluding {joined([str(name) for name in options['exclude']], 20)}")
    if options["missing"] == "drop":
        steps.append("leaving out any that lacked a value of the design")
    if options["collapse"]:
        steps.append(f"summing technical replicates by {options['collapse']}")
    after = f", after {joined(steps)}" if steps else ""
    return f"The analysis used {counted(len(analysis.samples), 'sample')}{after}."


def _filter(analysis: AnalysisFindings) -> str:
    rule = analysis.options["filter"]
    match rule["method"]:
        case "auto":
            kept = "that passed edgeR's design-aware expression filter (Chen et al. 2016)"
        case "min_total":
            kept = f"with a total count of at least {rule['min_total']:g}"
        case "min_cpm":
            samples = counted(rule["min_samples"], "sample")
            kept = f"with at least {rule['min_cpm']:g} counts per million in at least {samples}"
        case _:
            kept = "with any count"
    genes = counted(len(analysis.model.experiment.tested), "gene")
    return f"Of {genes}, the {len(analysis.gene_ids):,} {kept} were tested."


def _normalization(analysis: AnalysisFindings) -> str:
    asked, normalization = analysis.options["normalization"], analysis.model.normalization
    details = []
    if normalization.method in ("tmm", "centred-tmm"):
        trim = asked["trim"]
        details.append(
            f"trimming {rate(trim['log_ratio'])} by log ratio and {rate(trim['abundance'])} by abundance"
        )
    if asked["reference"]:
        details.append(f"against {asked['reference']}")
    if asked["controls"]:
        details.append("on control genes alone")
    if analysis.options["library_size"]:
        details.append(f"with library sizes from the column {analysis.options['library_size']}")
    if normalization.length_factors is not None:
        details.append("with offsets for each gene's effective length (Soneson et al. 2015)")
    text = ", ".join([f"Libraries were normalised by {NORMALIZATIONS[normalization.method]}", *details]) + "."
    if normalization.method == "centred-tmm":
        text += (
            " As countflow's own addition, the factors were then centred wherever the typical gene's fitted "
            "means still differed."
        )
    return text


def _correction(analysis: AnalysisFindings) -> str:
    asked, factors = analysis.options["correction"], analysis.model.unwanted.factors.shape[1]
    if asked["method"] == "none":
        return ""
    paper = "Leek 2014" if asked["method"] == "sva" else "Risso et al. 2014"
    form = "countflow's calibrated form of " if asked["calibrated"] else ""
    kind = "empirical" if asked["controls"] == "empirical" else "given"
    controls = f" from {kind} control genes" if asked["controls"] else ""
    chosen = (
        ", a number chosen from the data without regard to the discoveries," if asked["k"] == "auto" else ""
    )
    outcome = (
        f"{counted(factors, 'factor')}{chosen} entered the model"
        if factors
        else "no factor entered the model"
    )
    method = f"{form}{CORRECTIONS[asked['method']]} ({paper})"
    if analysis.model.unwanted.scale_df is not None:
        outcome += "; p-values allow for the factors' uncertainty"
    return f"Unwanted variation was estimated by {method}{controls}, and {outcome}."


def _test(analysis: AnalysisFindings) -> list[str]:
    options = analysis.options
    method = options["method"]["method"]
    contrasts = [findings.result.contrast for findings in analysis.contrasts]
    sentences = [f"Genes were tested under the design {analysis.design.formula} by {TESTS[method]}."]
    if method == "deseq2":
        by_ratio = options["method"]["test"] == "lrt"
        kinds = dict.fromkeys(
            "likelihood ratio" if by_ratio or c.is_drop or not c.is_directed else "Wald" for c in contrasts
        )
        sentences.append(
            f"P-values came from {joined(list(kinds))} tests, with outliers found by Cook's distance."
        )
    given = {
        key: value for key, value in options["dispersion"].items() if value is not None and value is not False
    }
    if given:
        sentences.append(
            "For dispersions it used "
            f"{joined([DISPERSION_KEYS[key].format(value) for key, value in given.items()])}."
        )
    if options["block"]:
        sentences.append(
            f"Samples of one {options['block']} were modelled as correlated (Smyth et al. 2005)."
        )
    treat = "" if method.startswith("deseq") else " (McCarthy and Smyth 2009)"
    for threshold in sorted({contrast.lfc_threshold for contrast in contrasts} - {0}):
        names = joined([contrast.name for contrast in contrasts if contrast.lfc_threshold == threshold], 20)
        sentences.append(
            f"For {names}, the test was against an absolute log₂ fold change of {threshold:g}{treat}."
        )
    sentences.append(
        f"P-values were adjusted within each contrast {ADJUSTMENTS[options['adjust']['method']]}, and genes "
        f"were called significant at a false discovery rate of {rate(options['alpha'])}."
    )
    if options["shrink"]["method"] != "none" and any(contrast.is_directed for contrast in contrasts):
        sentences.append(
            "For ranking and plots, fold changes were also shrunk with "
            f"{SHRINKAGE[options['shrink']['method']]}."
        )
    return sentences


def _gene_sets(analysis: AnalysisFindings, asked: Mapping[str, Any]) -> str:
    tables = [findings.enrichment.table for findings in analysis.contrasts if findings.enrichment]
    ran = dict.fromkeys(
        method for table in tables for method in table["method"].unique() if method in SET_TESTS
    )
    if not ran or analysis.gene_sets is None:
        return ""
    by_source: dict[str, list[str]] = {}
    for collection in analysis.gene_sets.collections:
        by_source.setdefault(collection.source, []).append(collection.name)
    sources = joined([f"{', '.join(names)} ({source})" for source, names in by_source.items()], 20)
    text = (
        f"Gene sets of {asked['min_size']} to {asked['max_size']} genes from {sources} were tested by "
        f"{joined([SET_TESTS[method] for method in ran])}."
    )
    if "camera" in ran:
        correlation = CORRELATIONS.get(asked["correlation"], f"was fixed at {asked['correlation']}")
        text += f" In camera, the correlation between a set's genes {correlation}."
    if ran.keys() & {"ora", "goseq"}:
        change = f" with an absolute log₂ fold change above {asked['min_lfc']:g}" if asked["min_lfc"] else ""
        directions = "apart" if asked["direction"] == "separate" else "together"
        text += f" Hits were the significant genes{change}, with those up and down tested {directions}."
        text += f" The background was {BACKGROUNDS[asked['background']]}."
    return (
        text
        + " The sets' p-values were adjusted within each collection and test (Benjamini and Hochberg 1995)."
    )

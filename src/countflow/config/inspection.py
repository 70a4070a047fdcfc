"""Reads all that a config names, so that its own problems and those of its files are reported together."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from countflow.analysis.controls import control_mask
from countflow.analysis.prepare import prepare
from countflow.config.resolve import Config, usable_part
from countflow.config.validate import AnalysisPlan, gather_plans
from countflow.counts import Counts
from countflow.enrichment.lengths import needs_lengths, require_lengths
from countflow.errors import InputError, Problems, listed
from countflow.genesets.files import gene_set_files
from countflow.genesets.load import load_gene_sets
from countflow.genesets.organisms import cached_organism
from countflow.genesets.types import GeneSets
from countflow.inputs.controls import controls_file, with_controls
from countflow.inputs.counts import read_counts
from countflow.inputs.files import file_kind
from countflow.inputs.sheet import read_sheet
from countflow.inputs.sources import COUNT_KEYS, PLACEHOLDER, gene_files, input_files

CONTROLLED_STEPS = ("normalization", "correction")


@dataclass
class Inspection:
    config: Config
    sheet: pd.DataFrame
    plans: dict[str, AnalysisPlan]
    counts: Counts | None = None
    gene_sets: GeneSets | None = None
    tested: dict[str, int] = field(default_factory=dict)  # by analysis, the genes that pass its filter
    notes: dict[str, list[str]] = field(default_factory=dict)  # by analysis, what its counts gave rise to
    lacks_organism: bool = False  # its files are not in the cache yet


def inspect_config(raw: Any, source: str = "", *, files_may_be_absent: bool = False) -> Inspection:
    """Raises one InputError for everything. `source` names the config's file. Downloads and fits nothing."""
    config, mistakes = usable_part(raw)
    problems = Problems()
    for mistake in mistakes:
        problems.add(f"{source}: {mistake}" if source else str(mistake))
    wrong_keys = {mistake.keys[0] for mistake in mistakes}
    sheet = None
    if not wrong_keys & {"samples", "sample_column"}:
        with problems.collecting():
            sheet = read_sheet(config)
    if Path(config["outdir"] or "").is_file():
        problems.add(f"outdir: {config['outdir']} is a file. Name a folder.")
    if sheet is None:
        matrix = [config["counts"]] if config["counts"] and not PLACEHOLDER.search(config["counts"]) else []
        for path in () if files_may_be_absent else [*matrix, *gene_files(config), *gene_set_files(config)]:
            with problems.collecting():
                file_kind(path)
        raise InputError(*problems.found)

    found = Inspection(config, sheet, gather_plans(config, sheet, problems))

    def readable(paths: list[str]) -> bool:
        return not files_may_be_absent or all(Path(path).exists() for path in paths)

    with problems.collecting():
        misspelled = not config["counts"] and wrong_keys - set(config)
        if not (wrong_keys & set(COUNT_KEYS) or misspelled) and readable(input_files(config, sheet)):
            found.counts = read_counts(config, sheet)
    if readable(gene_set_files(config)):
        with problems.collecting():
            _match_gene_sets(found)
    for name, plan in found.plans.items():
        files = [path for step in CONTROLLED_STEPS if (path := controls_file(plan.options[step]))]
        if readable(files):
            with problems.collecting(f"analysis '{name}'"):
                for path in files:
                    file_kind(path)  # says so if it is absent
                if found.counts:
                    _try_counts(found, name, found.counts)
    problems.raise_if_any()
    return found


def _match_gene_sets(found: Inspection) -> None:
    config = found.config
    if found.counts is None:
        if absent := [path for path in gene_set_files(config) if not Path(path).exists()]:
            raise InputError(f"gene_sets: there is no file {listed(absent)}. Check the path.")
        return
    has_sets = config["gene_sets"] or config["organism"]
    if has_sets and needs_lengths(config["enrichment"]):
        require_lengths(found.counts)
    organism = cached_organism(config["organism"]) if config["organism"] else None
    found.lacks_organism = bool(config["organism"]) and organism is None
    # Without the organism's gene names, sets of symbols would seem to match nothing.
    if (config["gene_sets"] or organism) and not found.lacks_organism:
        found.gene_sets = load_gene_sets(config, found.counts, organism)


def _try_counts(found: Inspection, name: str, counts: Counts) -> None:
    plan = found.plans[name]
    experiment = prepare(counts, plan.design, plan.options)
    found.tested[name], found.notes[name] = int(experiment.tested.sum()), list(experiment.notes)
    for step in CONTROLLED_STEPS:
        if plan.options[step]["controls"] in (None, "empirical") or found.config["organism"]:
            continue  # an organism's symbols, by which controls may be named, come with the run
        controls = with_controls(plan.options[step], counts.genes)["controls"]
        if not (matched := int(control_mask(counts.genes, controls).sum())):
            raise InputError(
                f"{step}.controls: no gene matches them. The genes are named like "
                f"{listed(counts.genes.index[:3])}. Give ids of that kind, or symbols with a `genes` table."
            )
        found.notes[name].append(f"{matched:,} genes match the controls of the {step}.")

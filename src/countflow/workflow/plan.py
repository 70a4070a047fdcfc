"""All that the DAG depends on, from the config and the sample sheet.

Validating designs takes pandas and formulaic, whose imports cost as much as the rest of a run that has
nothing to do. So a plan is kept, and used again while the config, the code and its files stay the same.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from countflow.files import read_json, write_json
from countflow.workflow.fingerprints import digest, files_digest, software_digest

STATE = Path(".snakemake", "countflow")
WILDCARD_MARKS = "{}<>"  # Snakemake reads these in a path as wildcards and path variables


@dataclass(frozen=True)
class Analysis:
    options: dict[str, Any]
    contrasts: dict[str, Any]  # by name, with `each` and `by` expanded
    samples: int
    controls: dict[str, list[str]]  # the file, if any, that "normalization" and "correction" read
    has_known_batches: bool  # columns of the design that no contrast tests


@dataclass(frozen=True)
class Plan:
    config: dict[str, Any]
    analyses: dict[str, Analysis]
    samples: int
    keys: dict[str, list[str]]  # for "counts" and "design", the keys of the config that the step reads
    count_files: list[str]
    gene_set_files: list[str]
    plan_files: list[str]  # what was read to make the plan: the sheet, and any files of contrasts

    @cached_property
    def outdir(self) -> Path:
        return Path(self.config["outdir"])

    @cached_property
    def work(self) -> Path:
        """Where the rules keep their logs and the files that they hand each other."""
        return STATE / digest(str(self.outdir))[:8]

    @cached_property
    def inputs(self) -> list[str]:
        controls = [
            path for one in self.analyses.values() for files in one.controls.values() for path in files
        ]
        return list(dict.fromkeys([*self.plan_files, *self.count_files, *self.gene_set_files, *controls]))

    @property
    def has_gene_sets(self) -> bool:
        return bool(self.config["gene_sets"] or self.config["organism"])

    @property
    def matrix_suffix(self) -> str:
        return ".parquet" if self.config["matrices"] == "parquet" else ".tsv.gz"

    @property
    def corrected(self) -> list[str]:
        """The analyses that estimate unwanted variation."""
        return [name for name, one in self.analyses.items() if one.options["correction"]["method"] != "none"]

    @property
    def contrast_names(self) -> list[tuple[str, str]]:
        return [(name, contrast) for name, one in self.analyses.items() for contrast in one.contrasts]

    def settings(self, *keys: str) -> dict[str, Any]:
        """A rule takes only the keys that it reads, so that a change to any other does not rerun it."""
        return {key: self.config[key] for key in keys}

    def options(self, analysis: str, *keys: str) -> dict[str, Any]:
        return {key: self.analyses[analysis].options[key] for key in keys}

    def outline(self, analyses: Sequence[str]) -> dict[str, Any]:
        """The options of these analyses, and the names of their contrasts."""
        chosen = {name: self.analyses[name] for name in analyses}
        return {
            name: {"options": one.options, "contrasts": list(one.contrasts)} for name, one in chosen.items()
        }

    def for_analyses(self, *patterns: Path | str, among: Sequence[str] | None = None) -> list[str]:
        names = self.analyses if among is None else among
        return [str(pattern).format(analysis=name) for name in names for pattern in patterns]

    def for_contrasts(self, *patterns: Path | str, among: Sequence[str] | None = None) -> list[str]:
        return [
            str(pattern).format(analysis=name, contrast=contrast)
            for name in (self.analyses if among is None else among)
            for contrast in self.analyses[name].contrasts
            for pattern in patterns
        ]


def declarable(paths: Sequence[str]) -> list[str]:
    """The paths that Snakemake would take as written. A rule follows the others by their digest alone."""
    return [path for path in paths if set(path).isdisjoint(WILDCARD_MARKS)]


def plan_run(raw: Mapping[str, Any], config_files: Sequence[Path] = ()) -> Plan:
    """Raises InputError for whatever is wrong with the config, the sheet, a design or a contrast."""
    texts = [Path(file).read_bytes() for file in config_files]  # a key written twice shows only there
    kept = STATE / "plans" / f"{digest((raw, texts, software_digest()))}.json"
    if kept.exists():
        fields = read_json(kept)
        if fields.pop("files_digest") == files_digest(fields["plan_files"]):
            return Plan(
                **fields | {"analyses": {name: Analysis(**one) for name, one in fields["analyses"].items()}}
            )
    from countflow.workflow.planning import make_plan

    plan = make_plan(raw, config_files)
    if "*" not in (plan.config["counts"] or ""):  # such a pattern may match other files tomorrow
        with suppress(FileNotFoundError):  # a second run is writing the same plan
            write_json(kept, asdict(plan) | {"files_digest": files_digest(plan.plan_files)})
    return plan

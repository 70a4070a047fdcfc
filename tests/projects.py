"""Working directories in which the workflow runs for real, as a user would run it."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml
from reference import ROOT

from countflow.simulate import simulate, write_simulation

COUNTFLOW = (sys.executable, "-m", "countflow")
RUN = (*COUNTFLOW, "run", "config.yaml")
SNAKEMAKE = (sys.executable, "-m", "snakemake")
IN_CLONE = (*SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--cores", "2")
TREATMENT = ["condition", "treated", "control"]
GENES = "results/analyses/main/contrasts/treatment/genes.tsv"


@dataclass(frozen=True)
class Project:
    folder: Path

    def __truediv__(self, name):
        return self.folder / name

    def call(self, *command, fails=False, **options):
        """What the command printed."""
        done = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert bool(done.returncode) == fails, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def run(self, *options, **how):
        return self.call(*RUN, *options, **how)

    def start(self, *command, **options):
        """In a process group of its own, for `kill`."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, start_new_session=True, **pipes, **options)

    def would_run(self, **how):
        """The rules that a run would execute, but for the bookkeeping that follows any change."""
        rules = set(re.findall(r"^(?:local)?rule (\w+):", self.run("--dry-run", **how), re.MULTILINE))
        return rules - {"all", "accept_inputs", "checksum_inputs"}

    def copy(self, folder):
        """With its files' times, so that the copy is up to date if this one is."""
        return Project(shutil.copytree(self.folder, folder / "project"))

    @property
    def config(self):
        return yaml.safe_load((self / "config.yaml").read_text())

    def configure(self, config):
        (self / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def files(self, outdir="results"):
        """The bytes and the time of every file in the output folder."""
        paths = (path for path in (self / outdir).rglob("*") if path.is_file())
        return {
            str(path.relative_to(self / outdir)): (path.read_bytes(), path.stat().st_mtime_ns)
            for path in paths
        }

    def tables(self, outdir="results"):
        found = {name: content for name, (content, _) in self.files(outdir).items() if ".tsv" in name}
        assert found
        return found

    def table(self, name):
        return pd.read_csv(self / name, sep="\t", index_col=0, engine="pyarrow")


def kill(process):
    """As a power cut would: the run and all its jobs, with no chance to tidy up."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def small_project(folder, **size):
    """One analysis with one contrast, not yet run."""
    write_simulation(simulate(**{"genes": 400, "samples": 8, "sets": 12} | size), folder)
    project = Project(folder)
    analysis = {"design": "~ condition", "contrasts": {"treatment": TREATMENT}}
    files = {"counts": "counts.tsv.gz", "samples": "samples.tsv", "gene_sets": {"simulated": "sets.gmt"}}
    project.configure(files | {"checks": False, "analyses": {"main": analysis}})
    return project


def repository(folder):
    """A git repository of the checkout as it is now, tagged `tested`."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "-z"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init",), ("add", "."), ("commit", "-m", "Snapshot"), ("tag", "tested")):
        Project(folder).call(*git, *command)
    return folder


def downstream_of_counting(project, snakefile):
    """Gives the project a workflow of its own, which makes the counts and uses countflow as a module."""
    (project / "counts.tsv.gz").rename(project / "reads")
    (project / "Snakefile").write_text(f"""
configfile: "config.yaml"

module countflow:
    snakefile: {snakefile}
    config: config

use rule * from countflow as countflow_*

rule all:
    default_target: True
    input: rules.countflow_all.input

rule count:
    input: "reads"
    output: "counts.tsv.gz"
    shell: "cp {{input}} {{output}}"
""")


def assert_equal_to_six_digits(project, other):
    """The promise between unlike environments."""
    assert project.tables().keys() == other.tables().keys()
    for name in project.tables():
        ours, theirs = (each.table(f"results/{name}") for each in (project, other))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6, atol=1e-9, obj=name)

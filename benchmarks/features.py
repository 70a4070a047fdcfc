"""Time each feature through the Python API, the CLI and Snakemake on two cores, and print a Markdown table.

python -m benchmarks.features [WORD ...]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.harness import AIRWAY_WITH_GO, SHARED
from benchmarks.pipeline import COMMANDS, timed
from countflow import differential_expression
from countflow.analysis.methods import METHODS
from countflow.simulate import simulate, write_simulation

Config = dict[str, Any]

ANALYSES: dict[str, Config] = {
    **{f"`{method}`": {"method": method} for method in METHODS},
    **{f"`{correction}`": {"correction": correction} for correction in ("ruvg", "ruvs", "ruvr", "sva")},
    "`voom` with `block`": {"method": "voom", "block": "cell"},
    "`shrink: normal`": {"method": "deseq2", "shrink": "normal"},
    "`ihw`": {"adjust": "ihw"},
    "`lfc_threshold`": {"lfc_threshold": 0.5},
}
SET_TESTS = ("ora", "goseq", "camera", "fry", "gage", "gsea")
GENES, SAMPLES = 30_000, 120


def airway(_: Path) -> Config:
    lengths = str(SHARED / "data/pickrell2010/genes.tsv.gz")
    return AIRWAY_WITH_GO | {"genes": [AIRWAY_WITH_GO["genes"], lengths]}


def simulated(folder: Path) -> Config:
    """With the columns and levels of airway, so that the same analyses apply."""
    made = simulate(genes=GENES, samples=SAMPLES, seed=23, batches=12)
    made.samples["cell"] = made.samples["batch"]
    made.samples["dex"] = made.samples["condition"].map({"treated": "trt", "control": "untrt"})
    write_simulation(made, folder)
    files = {"counts": "counts.tsv.gz", "samples": "samples.tsv", "genes": "genes.tsv"}
    return {key: str(folder / name) for key, name in files.items()} | {
        "gene_sets": {"simulated": str(folder / "sets.gmt")}
    }


def configs(inputs: Config) -> dict[str, Config]:
    """Unpaired, since the exact tests take no covariate. Only the set tests get gene sets."""
    unpaired = AIRWAY_WITH_GO["analyses"]["main"] | {"design": "~ dex"}
    with_sets = inputs | {"checks": False, "analyses": {"main": unpaired}}
    plain = {key: value for key, value in with_sets.items() if key != "gene_sets"}
    return {
        **{name: plain | {"analyses": {"main": unpaired | options}} for name, options in ANALYSES.items()},
        "`rlog`": plain | {"analyses": {"main": unpaired | {"transform": "rlog"}}},
        **{f"`{test}`": with_sets | {"enrichment": {"methods": [test]}} for test in SET_TESTS},
        "checks": plain | {"checks": True},
    }


def in_memory(config: Config, analysis: Config) -> float:
    """The better of two calls, since the first loads the kernels."""
    counts, samples = (pd.read_csv(config[key], sep="\t", index_col=0) for key in ("counts", "samples"))
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        differential_expression(counts, samples, "~ dex", ["dex", "trt", "untrt"], threads=2, **analysis)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def row(name: str, config: Config) -> list[str]:
    """The API goes first, which leaves the feature's kernels compiled for the runs."""
    cells = [f"{in_memory(config, ANALYSES[name]):.2f}" if name in ANALYSES else ""]
    for command in COMMANDS:
        with tempfile.TemporaryDirectory(prefix="countflow-benchmark-") as scratch:
            cells.append(f"{timed(Path(scratch), config, command).seconds:.1f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only features whose name has one of these")
    words = parser.parse_args().words
    ways = " | ".join(["API", *(f"`{command}`" for command in COMMANDS)])
    print(f"| Feature | airway: {ways} | {GENES:,} x {SAMPLES}: {ways} |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory(prefix="countflow-benchmark-") as scratch:
        small, large = (configs(inputs(Path(scratch))) for inputs in (airway, simulated))
        for name in small:
            if any(word in name for word in words):
                print(
                    f"| {' | '.join([name, *row(name, small[name]), *row(name, large[name])])} |", flush=True
                )


if __name__ == "__main__":
    main()

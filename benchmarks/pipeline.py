"""Time whole runs, from files to report.html on two cores, and print a Markdown table.

python -m benchmarks.pipeline [airway] [first] [checks] [wide] [cohort]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil
import yaml

from benchmarks.harness import AIRWAY_WITH_GO
from countflow.layout import workflow_root
from countflow.simulate import Simulation, simulate, write_simulation

COMMANDS = {
    "countflow run": ["countflow", "run", "config.yaml"],
    "snakemake": [
        "snakemake",
        "--snakefile",
        str(workflow_root() / "Snakefile"),
        "--configfile",
        "config.yaml",
    ],
}
AIRWAY = AIRWAY_WITH_GO | {"enrichment": {"methods": ["ora", "camera", "gsea"]}, "checks": False}
SIMULATED = {
    "counts": "counts.tsv.gz",
    "samples": "samples.tsv",
    "genes": "genes.tsv",
    "gene_sets": {"simulated": "sets.gmt"},
    "checks": False,
    "analyses": {
        "main": {"design": "~ batch + condition", "contrasts": {"x": ["condition", "treated", "control"]}}
    },
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the peak, over all processes together


def _resident(process: psutil.Process) -> int:
    total = 0
    for each in [process, *process.children(recursive=True)]:
        try:
            total += each.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total


def timed(folder: Path, config: dict[str, Any], command: str = "countflow run", **environment: str) -> Cost:
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    program, *arguments = COMMANDS[command]
    with (folder / "run.log").open("w") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [Path(sys.executable).with_name(program), *arguments, "--cores", "2"],
            cwd=folder,
            stdout=log,
            stderr=log,
            env=os.environ | environment,
        )
        while True:
            try:
                status = process.wait(timeout=0.2)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _resident(process))
    if status:
        raise RuntimeError((folder / "run.log").read_text())
    return Cost(time.perf_counter() - start, peak / 1e9)


Row = tuple[str, Cost, float | None, float | None]  # with its limits in seconds and gigabytes


def airway(scratch: Path) -> Iterator[Row]:
    timed(scratch / "warm", AIRWAY | {"checks": True})
    for command in COMMANDS:
        plain = timed(scratch / command, AIRWAY, command)
        yield f"airway with GO, `{command}`", plain, 17, None
        yield "the same again, with nothing to do", timed(scratch / command, AIRWAY, command), 1.5, None
    checked = timed(scratch / "checked", AIRWAY | {"checks": True}, "snakemake")
    yield "airway with GO and the checks", checked, plain.seconds + 10, None


def first(scratch: Path) -> Iterator[Row]:
    config, cache = AIRWAY | {"checks": True}, str(scratch / "cache")
    cold, warm = (timed(scratch / name, config, COUNTFLOW_CACHE=cache) for name in ("cold", "later"))
    yield "airway with GO and the checks, as the first run after installing", cold, warm.seconds + 45, None


def _without_and_with_checks(
    folder: Path, simulation: Simulation, config: dict[str, Any], title: str, *limits: float | None
) -> Iterator[Row]:
    """`limits` are the seconds and gigabytes of the run without checks."""
    costs = []
    for checked in (False, True):
        write_simulation(simulation, own := folder.with_name(f"{folder.name} {checked}"))
        costs.append(timed(own, config | {"checks": checked}))
    yield title, costs[0], *limits
    yield "the same with the checks", costs[1], 4 * costs[0].seconds, None


def checks(scratch: Path) -> Iterator[Row]:
    simulation = simulate(genes=20_000, samples=300, seed=11, batches=4)
    sheet = simulation.samples.assign(arm=[f"arm{number % 5}" for number in range(300)])
    pairs = {"design": "~ batch + condition + arm", "contrasts": {"x": {"each": "arm", "against": "pairs"}}}
    for name, analyses in {"one contrast": SIMULATED["analyses"], "ten contrasts": {"main": pairs}}.items():
        given = replace(simulation, samples=sheet), SIMULATED | {"analyses": analyses}
        yield from _without_and_with_checks(
            scratch / name, *given, f"20,000 x 300, simulated, {name}", None, None
        )


def _simulated(scratch: Path, genes: int, samples: int, seconds: float, gigabytes: float) -> Iterator[Row]:
    simulation = simulate(genes=genes, samples=samples, seed=11, batches=4)
    title = f"{genes:,} x {samples:,}, simulated"
    yield from _without_and_with_checks(scratch / "run", simulation, SIMULATED, title, seconds, gigabytes)


RUNS = {
    "airway": airway,
    "first": first,
    "checks": checks,
    "wide": lambda scratch: _simulated(scratch, 60_000, 1000, 90, 3),
    "cohort": lambda scratch: _simulated(scratch, 20_000, 10_000, 600, 8),
}


def _against(value: float, limit: float | None) -> str:
    return f"{value:.3g} | " + ("" if limit is None else f"{limit:.3g}" + " **missed**" * (value > limit))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    print("| Run | Seconds | Target | Peak GB | Target |\n|---|---|---|---|---|")
    for name in parser.parse_args().runs:
        with tempfile.TemporaryDirectory(prefix="countflow-benchmark-") as scratch:
            for title, cost, seconds, gigabytes in RUNS[name](Path(scratch)):
                cells = title, _against(cost.seconds, seconds), _against(cost.gigabytes, gigabytes)
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

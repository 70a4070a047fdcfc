"""The report's size, and how soon it answers in headless Chromium: python -m benchmarks.report [REPORT ...]

Without arguments it runs the workflow on airway with the Gene Ontology, and on a simulated cohort with ten
contrasts of 30,000 genes and 200 samples, and measures their reports.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from playwright.sync_api import Browser

from benchmarks.harness import AIRWAY_WITH_GO
from countflow.simulate import simulate, write_simulation
from tests.browser import LAPTOP, chromium

# Does something in the page, and ends with the first frame after a change that shows the answer.
ANSWERED = """(widget, [target, action, answer]) => new Promise((resolve) => {
  const painted = () => requestAnimationFrame(() => setTimeout(resolve));
  new MutationObserver(painted).observe(widget.querySelector(answer), { childList: true, subtree: true });
  const element = widget.querySelector(target);
  if (action === "click") return element.click();
  element.value = action;
  element.dispatchEvent(new Event("input", { bubbles: true }));
})"""
ACTIONS = {
    "click a gene": ("[data-genes]", "tbody tr:last-child", "click", ".legend"),
    "sort by name": ("[data-genes]", "thead button", "click", "tbody"),
    "search": ("[data-genes]", "input", "1", "tbody"),
    "click a set": ("[data-sets]", "tbody tr", "click", ".finding"),
}


def airway(folder: Path) -> dict[str, Any]:
    return AIRWAY_WITH_GO


def cohort(folder: Path) -> dict[str, Any]:
    simulation = simulate(genes=30_000, samples=200, sets=5000)
    samples = simulation.samples
    within = samples.groupby("condition").cumcount() % samples["condition"].map({"control": 2, "treated": 3})
    groups = samples["condition"] + within.astype(str)
    write_simulation(replace(simulation, samples=samples.assign(group=groups)), folder)
    contrasts = {"groups": {"each": "group", "against": "pairs"}}
    return {
        "counts": "counts.tsv.gz",
        "samples": "samples.tsv",
        "genes": "genes.tsv",
        "gene_sets": {"sets": "sets.gmt"},
        "checks": False,  # they would take most of the time, and add little to the page
        "analyses": {"main": {"design": "~ group", "filter": "none", "contrasts": contrasts}},
    }


def run_workflow(case: Callable[[Path], dict[str, Any]], folder: Path) -> Path:
    folder.mkdir()
    (folder / "config.yaml").write_text(yaml.safe_dump({**case(folder), "matrices": "none"}))
    command = [
        Path(sys.executable).with_name("countflow"),
        "run",
        "config.yaml",
        "--cores",
        "2",
        "--until",
        "report",
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "results" / "report.html"


def measure(browser: Browser, report: Path) -> None:
    page = browser.new_page(viewport=LAPTOP)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def clocks() -> tuple[float, float]:
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        return time.perf_counter(), metrics["ThreadTime"]

    def show(what: str, start: tuple[float, float]) -> None:
        wall, busy = (now - then for now, then in zip(clocks(), start, strict=True))
        print(f"  {what:<14}{wall:6.2f} s, {busy:5.2f} s of the page's thread")

    print(f"{report}: {report.stat().st_size / 1e6:.1f} MB")
    start = clocks()
    page.goto(report.resolve().as_uri())
    page.wait_for_selector(".plot[data-drawn]")
    show("first plot", start)
    page.wait_for_selector("body[data-state=complete]", timeout=120_000)
    for what, (selector, *action) in ACTIONS.items():
        for widget in page.locator(selector).all()[:1]:
            widget.scroll_into_view_if_needed()
            page.wait_for_timeout(3000)  # for the plots nearby to be drawn
            start = clocks()
            widget.evaluate(ANSWERED, action)
            show(what, start)
    page.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        reports = [Path(name) for name in sys.argv[1:]]
        reports = reports or [run_workflow(case, Path(scratch, case.__name__)) for case in (airway, cohort)]
        with chromium() as browser:
            for report in reports:
                measure(browser, report)


if __name__ == "__main__":
    main()

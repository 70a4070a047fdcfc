"""What the Snakefile does around its rules."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from countflow.errors import InputError, listed
from countflow.files import read_json
from countflow.interpreter import collect_garbage_seldom
from countflow.workflow import mends
from countflow.workflow.example import example_config
from countflow.workflow.fingerprints import files_digest
from countflow.workflow.outdir import Outdir
from countflow.workflow.plan import Plan, plan_run
from countflow.workflow.summary import closing_summary, is_whole_run

NAME = "[A-Za-z0-9][A-Za-z0-9_.-]*"
MARKER = "started"

_until_the_end = ExitStack()


@contextmanager
def _exiting_on_bad_input() -> Iterator[None]:
    """Snakemake would show any exception as a fault in the Snakefile, with its lines."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: validating the config needs {error.name} beside Snakemake, also with `--sdm conda`. "
            "Install countflow there (`pip install .` in a clone), or start Snakemake with `uv run`."
        )


def _is_standalone(workflow: Any) -> bool:
    """As opposed to a part of someone else's workflow."""
    folder = Path(workflow.main_snakefile).resolve().parent
    return workflow.modifier.is_main_snakefile() and any(
        (place / "rules" / "setup.smk").is_file() for place in (folder, folder / "workflow")
    )


def plan_or_exit(config: Mapping[str, Any], workflow: Any) -> Plan:
    """The plan for the user's config, or for the example if there is none."""
    mends.look_behind_ancient_inputs()
    if standalone := _is_standalone(workflow):
        collect_garbage_seldom()
        mends.compare_params_without_pandas()
        mends.exit_without_waiting_for_timers()
    files = list(workflow.overwrite_configfiles) if standalone else []
    if standalone and not files and not {"counts", "samples", "analyses"} & set(config):
        config = example_config() | dict(config)
    with _exiting_on_bad_input():
        plan = plan_run(config, files)
        if standalone:  # in another workflow, a rule may yet make them
            _require(plan.inputs)
        if workflow.is_main_process:
            _forget_what_is_stale(plan)
    logger.info(f"Results go to {plan.outdir}", extra={"countflow_outdir": plan.outdir.absolute()})
    return plan


def _require(paths: list[str]) -> None:
    if missing := [path for path in paths if not Path(path).exists()]:
        raise InputError(
            f"The config names {listed(missing)}, which cannot be found. "
            f"Check the spelling; paths start at the working directory, {Path.cwd()}."
        )


def keep_inputs_safe(plan: Plan, results: Sequence[str]) -> None:
    """Snakemake would delete an input that is also an output, if their paths were spelled differently."""
    expression = (
        plan.outdir / "expression" / f"{unit}{plan.matrix_suffix}" for unit in ("cpm", "rpkm", "tpm")
    )
    outputs = {*map(_identity, results), *map(_identity, expression)} - {None}
    if both := [path for path in plan.inputs if _identity(path) in outputs]:
        sys.exit(f"Error: {listed(both)} would be both an input and an output. Copy it, or change `outdir`.")


def _identity(path: str | Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def _forget_what_is_stale(plan: Plan) -> None:
    """Remove the markers that stand for something which Snakemake cannot see, if it is no longer so."""
    if not Outdir(plan.outdir).is_adopted_by(plan.work / MARKER):
        (plan.work / MARKER).unlink(missing_ok=True)
    for path in list(plan.work.rglob("[!.]*.listing.json")):
        listing = read_json(path)
        changed = "digest" in listing and listing["digest"] != files_digest(listing["files"])
        if changed or not all(Path(file).exists() for file in listing["files"]):
            path.unlink()


def begin(plan: Plan, workflow: Any) -> None:
    """Before the first job: lock the output folder, and have the jobs forked where they can be."""
    with _exiting_on_bad_input():
        Outdir(plan.outdir).lock_for_run()
    # Jobs in an env or on another machine need a new interpreter, and forking is unsafe on macOS.
    is_plain = workflow.local_exec and not workflow.deployment_settings.deployment_method
    if is_plain and sys.platform == "linux" and _is_standalone(workflow):
        from countflow.workflow.fork_server import ForkServer

        server = _until_the_end.enter_context(closing(ForkServer()))
        _until_the_end.enter_context(mends.running_scripts_with(server.run))


def end() -> None:
    _until_the_end.close()


def announce(plan: Plan, workflow: Any) -> None:
    if _is_standalone(workflow) and is_whole_run(workflow.dag_settings):
        logger.info(closing_summary(plan.outdir))

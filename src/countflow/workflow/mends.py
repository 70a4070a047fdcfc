"""Where Snakemake 9.27 needs help. Each can go once the oldest supported Snakemake does without it."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from subprocess import CalledProcessError
from typing import Any

from snakemake.dag import DAG
from snakemake.persistence import PersistenceBase
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript
from snakemake.sourcecache import LocalGitFile


@cache
def look_behind_ancient_inputs() -> None:
    """Make Snakemake see that a job's params or inputs changed while a job that it only waits for reruns.

    Snakemake does not examine the jobs downstream of one that must run, as they will run anyway. Behind an
    `ancient` input they will not, and an old result would stand. So those edges are hidden while it decides.
    """
    decide = DAG.update_needrun

    async def update_needrun(dag: Any, *arguments: Any, **options: Any) -> None:
        hidden = [
            (waiting, job, files)
            for waiting in list(dag.depending.values())
            for job, files in waiting.items()
            if files and all([file.is_ancient and await file.exists() for file in files])
        ]
        for waiting, job, _ in hidden:
            del waiting[job]
        try:
            await decide(dag, *arguments, **options)
        finally:
            for waiting, job, files in hidden:
                waiting[job] = files

    DAG.update_needrun = update_needrun


def compare_params_without_pandas() -> None:
    """None here is a DataFrame, and importing pandas to find out is a quarter of a run with nothing to do."""
    if plain := getattr(PersistenceBase, "_serialize_param_builtin", None):
        PersistenceBase._serialize_param_pandas = plain


def exit_without_waiting_for_timers() -> None:
    """The scheduler sets a timer of a second after each job, and Python would not exit before the last."""

    def reevaluate_after(scheduler: Any, delay: float) -> None:
        timer = threading.Timer(delay, scheduler._open_jobs.release)
        timer.daemon = True
        timer.start()

    JobScheduler._schedule_reevalutation = reevaluate_after


@contextmanager
def running_scripts_with(run: Callable[[str, Mapping[str, str]], int]) -> Iterator[None]:
    """Snakemake starts a new interpreter for each script, and has no setting for another way."""

    def execute_script(script: Any, path: str, edit: bool = False) -> None:
        environment = {"OMP_NUM_THREADS": str(script.threads), "TMPDIR": script.resources.tmpdir}
        if code := run(path, environment):
            raise CalledProcessError(code, path)

    original, PythonScript.execute_script = PythonScript.execute_script, execute_script
    try:
        yield
    finally:
        PythonScript.execute_script = original


def locate_scripts_in_git(workflow: Any) -> None:
    """Under gitfile(), Snakemake fails on a relative `script:` as it looks for changed code."""
    for rule in workflow.rules:
        if isinstance(rule.basedir, LocalGitFile) and str(rule.script).startswith("../../scripts/"):
            rule.script = rule.basedir.join(rule.script).get_path_or_uri(secret_free=True)

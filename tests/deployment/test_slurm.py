"""Needs the `slurm` extra, and ../shared/with-slurm to start a private cluster without a network."""

import os
import subprocess
import sys
import time

import pytest
from projects import RUN, Project, small_project
from reference import ROOT, shared

pytestmark = pytest.mark.deployment

ON_SLURM = (
    *("--profile", "workflow/profiles/slurm", "--cores", "2"),
    *("--slurm-status-command", "squeue", "--slurm-no-account"),  # this cluster keeps no accounts
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
)


def jobs(*states):
    """The id, comment, memory and time limit of each job that SLURM remembers."""
    command = ["squeue", "--noheader", "--states", ",".join(states), "--sort=i", "--format=%i|%k|%m|%l"]
    return [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]


def cancel(process, group):
    """Cancels the group's job as soon as it runs."""
    while process.poll() is None:
        for job in jobs("running"):
            if group in job[1]:
                subprocess.run(["scancel", job[0]], check=True)
                return job
        time.sleep(0.2)
    pytest.fail(process.stdout.read())


def test_cancelled_jobs_are_resumed_and_give_the_same_bytes(request, tmp_path):
    if "WITH_SLURM" not in os.environ:
        again = [sys.executable, "-m", "pytest", "-m", "deployment", request.node.nodeid]
        assert "1 passed" in Project(ROOT).call(shared("with-slurm"), *again)
        return
    local, fresh = small_project(tmp_path / "local"), small_project(tmp_path / "cluster")
    for project in (local, fresh):
        project.configure(project.config | {"checks": True})
    local.run()

    with fresh.start(*RUN, *ON_SLURM, "--retries", "0") as first:
        cancel(first, "fit")
        printed = first.communicate()[0]
    assert first.returncode == 1, printed
    assert not (fresh / "results/report.html").exists()

    with fresh.start(*RUN, *ON_SLURM) as second:
        cancelled = cancel(second, "test_contrast")
        printed = second.communicate()[0]
    assert second.returncode == 0, printed

    assert fresh.tables() == local.tables()
    assert "read_counts" not in printed
    completed = jobs("completed")
    [retried] = [job for job in completed if "test_contrast" in job[1]]
    assert int(retried[2].rstrip("M")) == 2 * int(cancelled[2].rstrip("M"))
    assert retried[3] != cancelled[3]
    assert len(completed) <= 10, completed  # six groups, three checks and their verdict

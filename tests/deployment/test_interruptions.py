"""Faults that are too slow, or need too much, for the usual tests."""

import os
import signal

import pytest
from projects import RUN

pytestmark = pytest.mark.deployment

# On a 1 MB disk that is nearly full, run; then make room, run again, and keep the results.
FULL_DISK = """
mount -t tmpfs -o size=1M tmpfs "$0" && head -c 950K /dev/zero > "$0/ballast" || exit
! "$@" && cp -a "$0" when_full && mount -o remount,size=200M "$0" && "$@" && cp -a "$0" afterwards
"""
# Kills the whole run once for each rule, when its job has written a file and is about to give it its name.
POWER_CUTS = """
import os, pathlib, sys
def hook(event, arguments):
    if event == "os.rename" and ".partial-" in str(arguments[0]) and ".snakemake/scripts/" in sys.argv[0]:
        rule = pathlib.Path("killed", sys.argv[0].split(".")[-2])
        if not rule.exists():
            rule.touch()
            os.killpg(0, 9)
sys.addaudithook(hook)
"""


def assert_whole_or_absent(project, finished, outdir="results"):
    assert all(
        content == finished[name] for name, (content, _) in project.files(outdir).items() if name in finished
    )


def test_a_run_is_killed_at_each_stage_and_still_ends_with_the_same_bytes(original, fresh):
    (fresh / "sitecustomize.py").write_text(POWER_CUTS)
    (fresh / "killed").mkdir()
    finished, environment = original.tables(), os.environ | {"PYTHONPATH": str(fresh.folder)}
    while True:
        with fresh.start(*RUN, "--cores", "1", env=environment) as run:
            printed = run.communicate()[0]
        if run.returncode != -signal.SIGKILL:
            break
        assert_whole_or_absent(fresh, finished)
    assert run.returncode == 0, printed
    assert len(list((fresh / "killed").iterdir())) >= 19
    assert fresh.tables() == finished
    assert fresh.files().keys() == original.files().keys()


@pytest.mark.parametrize("folder", ["results", ".snakemake"])
def test_a_full_disk_stops_the_run_and_the_same_command_completes_it(original, fresh, folder):
    (fresh / folder).mkdir()
    printed = fresh.call("unshare", "--map-root-user", "--mount", "sh", "-c", FULL_DISK, folder, *RUN)
    assert "No space left on device" in printed
    assert_whole_or_absent(fresh, original.tables(), "when_full")
    assert fresh.tables("afterwards" if folder == "results" else "results") == original.tables()

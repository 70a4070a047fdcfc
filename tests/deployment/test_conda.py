"""Needs conda on the PATH, or micromamba to install it."""

import json
import os
import shutil

import pytest
from projects import IN_CLONE, Project, assert_equal_to_six_digits
from reference import ROOT

pytestmark = pytest.mark.deployment


def test_each_rule_runs_in_its_pinned_env_and_gives_the_same_results(original, fresh, tmp_path):
    path = os.environ["PATH"]
    if not shutil.which("conda"):
        Project(tmp_path).call(
            "micromamba", "create", "-y", "-p", tmp_path / "conda", "-c", "conda-forge", "conda"
        )
        path = f"{tmp_path / 'conda' / 'condabin'}{os.pathsep}{path}"

    printed = fresh.call(
        *IN_CLONE, "--configfile", "config.yaml", "--sdm", "conda", env=os.environ | {"PATH": path}
    )

    assert "Using pinnings" in printed
    assert "Failed to install conda environment from pin file" not in printed
    assert_equal_to_six_digits(fresh, original)
    versions = json.loads((fresh / "results/provenance.json").read_text())["versions"]
    pins = (ROOT / "envs" / "dispersions.linux-64.pin.txt").read_text()
    assert all(f"/{name}-{versions[name]}-" in pins for name in ("python", "numpy", "numba", "pandas"))

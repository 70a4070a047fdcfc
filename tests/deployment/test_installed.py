"""Needs uv, which fetches any Python that it does not find."""

import json
import os

import pytest
from projects import GENES, SNAKEMAKE, Project, assert_equal_to_six_digits, downstream_of_counting

pytestmark = pytest.mark.deployment

CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
# A mount, because permissions do not bind root.
READ_ONLY = ("unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"')


@pytest.fixture(scope="module")
def wheel(snapshot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    Project(snapshot).call("uv", "build", "--out-dir", folder)  # by way of the source archive
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(("python", "source"), [("3.11", "wheel"), ("3.12", "git"), ("3.13", "wheel")])
def test_a_read_only_install_gives_the_same_results(
    python, source, wheel, snapshot, original, fresh, tmp_path
):
    venv, here = tmp_path / "venv", Project(tmp_path)
    package = wheel if source == "wheel" else f"git+{snapshot.as_uri()}@tested"
    here.call("uv", "venv", "--no-project", "--python", python, venv, env=CLEAN)
    here.call("uv", "pip", "install", "--compile-bytecode", "--python", venv, package, env=CLEAN)
    countflow = (*READ_ONLY, venv, venv / "bin" / "countflow")
    env = CLEAN | {"COUNTFLOW_CACHE": str(tmp_path / "cache")}

    fresh.call(*countflow, "run", "config.yaml", env=env)

    assert_equal_to_six_digits(fresh, original)
    assert json.loads((fresh / "results/provenance.json").read_text())["versions"]["python"].startswith(
        python
    )
    here.call(*countflow, "example", "example", env=env)
    example = Project(tmp_path / "example")
    assert "rule report:" in example.call(*countflow, "run", "config.yaml", "--dry-run", env=env)


def test_as_a_module_through_gitfile(snapshot, original, fresh):
    downstream_of_counting(fresh, f"gitfile({str(snapshot)!r}, path='workflow/Snakefile', tag='tested')")
    fresh.call(*SNAKEMAKE, "--cores", "2")
    assert (fresh / GENES).exists()
    assert fresh.tables() == original.tables()
    assert "Nothing to be done" in fresh.call(*SNAKEMAKE, "--cores", "2")

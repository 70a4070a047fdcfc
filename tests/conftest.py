import pytest
from hypothesis import settings
from projects import small_project

# Seeded and quick. No deadline: an example may be the one that compiles a kernel.
settings.register_profile("countflow", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("countflow")


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A small project after one undisturbed local run. Tests must not change it."""
    project = small_project(tmp_path_factory.mktemp("original"))
    project.run()
    return project


@pytest.fixture
def fresh(tmp_path):
    """The same project before any run."""
    return small_project(tmp_path / "fresh")

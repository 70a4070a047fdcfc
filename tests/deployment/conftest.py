"""Every way of running must give the results of a plain local run."""

import pytest
from projects import repository


@pytest.fixture(scope="session")
def snapshot(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("repository"))

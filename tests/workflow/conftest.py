import pytest


@pytest.fixture
def finished(original, tmp_path):
    return original.copy(tmp_path)

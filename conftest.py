"""Settings for every test, including the examples in docstrings."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Test processes already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _examples_write_elsewhere(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        request.getfixturevalue("monkeypatch").chdir(folder)


def pytest_collection_finish():
    """The collector of cycles need not search the libraries and the tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_ignore_collect(collection_path):
    """Searching the tests' own helpers for examples would import them, and some patch the code."""
    is_helper = collection_path.suffix == ".py" and not collection_path.name.startswith("test_")
    return (is_helper and collection_path.is_relative_to(Path(__file__).parent / "tests")) or None

"""Settings for every test, including the examples in docstrings."""

import gc
import os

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

import pytest


@pytest.fixture(autouse=True)
def _sharing(shared_results):
    pass

import pytest

from tests.sharing import shared_results  # noqa: F401


@pytest.fixture(autouse=True)
def _sharing(shared_results):  # noqa: F811
    pass

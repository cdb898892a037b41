import math

import pytest

from tests.sharing import few_seeds, shared_results  # noqa: F401


@pytest.fixture(autouse=True)
def _no_news_of_progress(monkeypatch):
    """Or what a command prints would depend on how busy the machine is."""
    monkeypatch.setattr("adaptive.cli.terminal._FIRST_NEWS", math.inf)

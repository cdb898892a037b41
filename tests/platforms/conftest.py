import os

import pytest

from adaptive.supplies.platforms import server
from tests.platforms.fake_studio import FakeStudio
from tests.platforms.real_studio import RealStudio, RunningStudio
from tests.platforms.site import Site


@pytest.fixture
def fake_studio():
    with FakeStudio() as studio:
        yield studio


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    if running := os.environ.get("LABEL_STUDIO_RUNNING"):  # PORT:TOKEN of one kept for testing
        port, token = running.split(":")
        yield RunningStudio(f"http://127.0.0.1:{int(port)}", token)
        return
    program = os.environ.get("LABEL_STUDIO_PROGRAM")
    if not program:
        pytest.fail("These tests need a real server: run `make test-label-studio`.")
    with RealStudio(program, tmp_path_factory.mktemp("label-studio")) as studio:
        yield studio


@pytest.fixture
def real_studio(real_server):
    yield (studio := RunningStudio(real_server.url, real_server.token))
    studio.remove_accounts()


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.label_studio)])
def either_studio(request):
    return request.getfixturevalue(f"{request.param}_studio")


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(server.Server._send.retry, "sleep", asked.append)
    return asked


@pytest.fixture
def make_site(fake_studio, tmp_path, monkeypatch, waits):
    monkeypatch.setenv("LABEL_STUDIO_URL", fake_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", fake_studio.token)
    return lambda **settings: Site(fake_studio, tmp_path / "job", **settings)


@pytest.fixture
def either_site(either_studio, tmp_path, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", either_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", either_studio.token)
    return lambda **settings: Site(either_studio, tmp_path / "job", **settings)


@pytest.fixture
def site(make_site):
    return make_site()

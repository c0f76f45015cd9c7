import pytest

from tests.web.servers import serving


@pytest.fixture(scope="session")
def server():
    with serving("default") as process:
        yield process

import pytest

from tests.web import pages
from tests.web.servers import serving


@pytest.fixture(scope="session")
def server():
    with serving("default") as process:
        yield process


@pytest.fixture(scope="module")
def browser():
    with pages.chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with pages.checked_page(browser) as opened:
        yield opened

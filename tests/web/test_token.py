import pytest
from fastapi.testclient import TestClient

from zero.web import guard
from zero.web.app import make_app


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_only_loopback_goes_without_a_token(address):
    assert guard.new_token("127.0.0.1") is guard.new_token("::1") is None
    assert len({guard.new_token(address) for _ in range(2)} - {None}) == 2


def test_the_token_lets_a_browser_in_from_then_on():
    browser = TestClient(make_app("default", "0.0.0.0", token="sesame"), "http://localhost")
    for path in ("/", "/api/model", "/?token=", "/?token=s%C3%A9same"):
        assert browser.get(path).status_code == 403
    page = browser.get("/?token=sesame")
    assert (page.status_code, page.url.query) == (200, b"")
    assert browser.get("/api/model").json()["name"] == "default"

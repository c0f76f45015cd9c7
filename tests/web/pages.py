"""The page in headless Chromium. It may ask only the server that it came from."""

import contextlib
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from sgfmill import sgf_grammar

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
needs_chromium = pytest.mark.skipif(
    CHROMIUM is None, reason="needs Chromium: apt-get install chromium"
)
expect.set_options(timeout=180_000)  # A first search compiles.


@contextlib.contextmanager
def chromium():
    # No name resolves, so Chromium's own services can't call home either.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[offline, "--disable-quic"])


@contextlib.contextmanager
def checked_page(browser):
    page, hosts, errors = browser.new_page(), set(), []
    page.on(
        "request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).hostname)
    )
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert (hosts, errors) == ({"127.0.0.1"}, [])


def point_on_page(page, point, size):
    place = "(board, [x, y]) => new DOMPoint(x, y).matrixTransform(board.getScreenCTM()).toJSON()"
    found = page.locator("#board").evaluate(place, [100 * (point % size), 100 * (point // size)])
    return found["x"], found["y"]


def stones(page, kind=""):
    return page.locator(f"#board .stone{kind}:not(.ghost, .expected)")


def new_game(page, url, **fields):
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Your move.")
    for name, value in fields.items():
        page.fill(f"[name={name}]", str(value))
    page.select_option("[name=strength]", "level=13")
    with page.expect_response("**/api/view"):
        page.get_by_text("New game").click()
    expect(page.locator("#board .coordinate")).to_have_count(4 * fields["size"])


def open_record(page, text, name="a.sgf"):
    data = text.encode() if isinstance(text, str) else text
    page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": data})


def click(page, point, size):
    page.mouse.click(*point_on_page(page, point, size))


def saved(page):
    """The name and the bytes of the file."""
    with page.expect_download() as download:
        page.click("#save")
    return download.value.suggested_filename, download.value.path().read_bytes()


def nodes_of(data):
    """By sgfmill: each node's properties, under the choices of child that lead to it."""
    found = {}
    waiting = [((n,), tree) for n, tree in enumerate(sgf_grammar.parse_sgf_collection(data))]
    while waiting:
        place, tree = waiting.pop()
        for depth, properties in enumerate(tree.sequence):
            found[place := place + (0,) * bool(depth)] = properties
        waiting += [((*place, n), child) for n, child in enumerate(tree.children)]
    return found

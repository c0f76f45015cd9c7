"""The page in headless Chromium. It may ask only the server that it came from."""

import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from sgfmill import sgf

import zero
from tests.runs import TINY
from tests.web.servers import serving

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium: apt-get install chromium")
expect.set_options(timeout=180_000)  # A first search compiles.

MARKUP = "<img src=x onerror=alert(1)>"
RECORD = f"(;SZ[5]KM[0.5]PB[{MARKUP}]RE[W+R];B[cc]C[{MARKUP}];W[bb];B[aa];W[cb];B[ee];W[db])"


@pytest.fixture(scope="module")
def browser():
    # No name resolves, so Chromium's own services can't call home either.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[offline, "--disable-quic"])


@pytest.fixture
def page(browser):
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
    page.select_option("[name=simulations]", "16")
    with page.expect_response("**/api/view"):
        page.get_by_text("New game").click()
    expect(page.locator("#board .coordinate")).to_have_count(4 * fields["size"])


def open_record(page, text):
    page.set_input_files("#file", {"name": "a.sgf", "mimeType": "", "buffer": text.encode()})


def test_a_game_to_the_score(page, server):
    new_game(page, server.url, size=5, komi=0.5)
    status, corner = page.locator("#status"), point_on_page(page, 0, 5)
    page.mouse.click(*corner)
    expect(stones(page)).to_have_count(2)
    page.click("#undo")
    expect(stones(page)).to_have_count(0)
    page.click("#resign")
    expect(status).to_have_text("White wins by resignation.")
    page.click("#undo")
    expect(status).to_have_text("Your move.")
    page.mouse.click(*corner)
    while True:
        expect(status).to_have_text(re.compile("Your move|Zero passed|wins"))
        if "wins" in status.inner_text():
            break
        page.click("#pass")
    expect(status).to_contain_text("White wins by 25.5")
    with page.expect_download() as download:
        page.click("#save")
    record = sgf.Sgf_game.from_bytes(download.value.path().read_bytes())
    assert (record.get_root().get("RE"), record.get_komi()) == ("W+25.5", 0.5)
    assert record.get_main_sequence()[1].get_move() == ("b", (4, 0))

    while (living := stones(page, ".white:not(.dead)")).count():
        point = living.first.get_attribute("data-point")
        page.mouse.click(*point_on_page(page, int(point), 5))
        expect(stones(page, f".white.dead[data-point='{point}']")).to_have_count(1)
    expect(status).to_contain_text("White wins by 0.5: Black 0, White 0")


def test_a_stone_shows_before_any_answer_and_a_lost_connection_keeps_the_game(page, server):
    new_game(page, server.url, size=5, handicap=2)
    expect(stones(page)).to_have_count(3)
    expect(page.locator("#status")).to_have_text("Your move.")
    taken = {int(each.get_attribute("data-point")) for each in stones(page).all()}
    page.route("**/api/**", lambda route: route.abort())
    page.mouse.click(*point_on_page(page, min(set(range(25)) - taken), 5))
    assert stones(page, ".black").count() == 3
    expect(page.locator("#message")).to_contain_text("connection to Zero is lost")
    expect(page.locator("#undo")).to_be_disabled()
    page.unroute("**/api/**")
    expect(stones(page, ".white")).to_have_count(2)
    expect(page.locator("#message")).to_be_hidden()
    page.reload()
    expect(stones(page)).to_have_count(5)
    expect(page.locator("[name=simulations]")).to_have_value("16")


def test_a_connection_that_hangs_counts_as_lost(page, server):
    new_game(page, server.url, size=5)
    expect(page.locator("#status")).to_have_text("Your move.")
    page.route("**/api/**", lambda route: None)
    page.mouse.click(*point_on_page(page, 12, 5))
    expect(page.locator("#message")).to_contain_text("connection to Zero is lost")
    page.unroute("**/api/**")
    expect(stones(page, ".white")).to_have_count(1)
    expect(page.locator("#message")).to_be_hidden()


def test_a_long_wait_for_analysis_is_explained(page, server):
    new_game(page, server.url, size=5)
    expect(page.locator("#status")).to_have_text("Your move.")
    page.route("**/api/analyse*", lambda route: None)
    page.check("#analyse")
    expect(page.locator("#waiting")).to_be_visible()
    page.unroute("**/api/analyse*")
    page.check("#show-ownership")
    expect(page.locator("#board .hint.best")).to_have_count(1)
    expect(page.locator("#waiting")).to_be_hidden()


def test_a_record_is_reviewed_and_analysed(page, server):
    new_game(page, server.url, size=5)
    open_record(page, RECORD)
    status = page.locator("#status")
    expect(status).to_contain_text("Move 0 of 6")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#comment")).to_have_text(MARKUP)
    expect(page.locator("#black")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0

    expect(page.locator("#review-status")).to_contain_text("Black wins")
    page.locator("#worst button").first.click()
    expect(status).to_have_text(re.compile("Move (3 of 6: A5|5 of 6: E1)"))
    page.mouse.click(*point_on_page(page, 20, 5))
    expect(status).to_contain_text("Variation")
    page.keyboard.press("End")
    expect(status).to_have_text("Move 6 of 6: D4 · White wins by resignation")

    open_record(page, "(;SZ[5];B[cc];W[cc])")
    expect(page.locator("#message")).to_contain_text("C3 is occupied")
    expect(stones(page)).to_have_count(6)

    page.check("#analyse")
    expect(page.locator("#board .hint.best")).to_have_count(1)
    page.mouse.click(*point_on_page(page, 20, 5), delay=1000)  # It is redrawn meanwhile.
    expect(status).to_contain_text("Variation, move 7")
    with page.expect_download() as download:
        page.click("#save")
    saved = sgf.Sgf_game.from_bytes(download.value.path().read_bytes())
    assert saved.get_last_node().get_move() == ("b", (0, 0)) and saved.get_winner() is None
    page.locator("#candidates tbody tr").first.hover()
    expect(page.locator("#board .number").nth(1)).to_have_text("2")
    page.check("#show-ownership")
    page.check("#show-policy")
    expect(page.locator("#board .owner").first).to_be_visible()
    expect(page.locator("#board .hint.prior").first).to_be_visible()


@pytest.mark.slow
def test_a_run_is_watched_while_it_trains(page, trained_run, tmp_path):
    run = shutil.copytree(trained_run, tmp_path / "run")
    with serving(run) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Run").click()
        expect(page.locator("#run-game-name")).to_have_text("Game of iteration 6")
        expect(page.locator("#checkpoints figure")).to_have_count(2)
        zero.train_model(TINY.replace(iterations=9), run)
        expect(page.locator("#run-status")).to_contain_text("Iteration 9")
        expect(page.locator("#checkpoints figcaption").last).to_contain_text("9: Black")
        page.locator("#run-game").fill("0")
        first = sgf.Sgf_game.from_bytes((run / "games/000001.sgf").read_bytes())
        moves = len(first.get_main_sequence()) - 1
        expect(page.locator("#run-game-name")).to_have_text("Game of iteration 1")
        expect(page.locator("#status")).to_contain_text(f"Move {moves} of {moves}")

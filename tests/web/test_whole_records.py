"""The page holds all of a record, and gives all of it back."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.pages import click, needs_chromium, nodes_of, open_record, saved, stones

pytestmark = needs_chromium

ROOT = r"SZ[9]KM[6.5]DT[2024-01-11]EV[A \] league]PB[黒]BR[3k]RE[W+2.5]XY[own][values]CA[UTF-8]"
PROBLEM = "AB[cc]AW[gg]PL[W]C[A or B?];LB[gc:A][cg:B]TR[cc]"
BRANCHES = "(;W[gc]WL[29.5];B[cg]C[Sharp];W[ee];;C[No move here];B[])(;W[cg]C[Also good]SQ[aa:bb])"
COLLECTION = f"(;{ROOT}{PROBLEM}{BRANCHES})(;SZ[5]PB[Second];B[cc])(;SZ[25];B[yy])"


@pytest.fixture
def status(page, server):
    page.goto(server.url)
    expect(page.locator("#status")).to_have_text("Your move.")
    return page.locator("#status")


def test_every_node_and_property_is_saved_with_the_review_and_a_trial(page, status):
    open_record(page, COLLECTION, name="club games.sgf")
    expect(status).to_have_text("Move 0 of 4")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(stones(page)).to_have_count(3)
    click(page, 0, 9)
    expect(status).to_have_text("Variation, move 2: A9")
    expect(page.locator("#review-status")).to_contain_text("Black's win rate")
    name, data = saved(page)
    before, after = nodes_of(COLLECTION.encode()), nodes_of(data)
    assert name == "club games.sgf"
    for place, properties in before.items():
        for key, values in properties.items():
            kept = after[place][key]
            assert kept[0].startswith(values[0]) if key == "C" else kept == values
    assert after[0, 0, 0, 1] == {"B": [b"aa"]}
    assert b"Zero: Black's win rate" in after[0, 0, 0]["C"][0] and "SBKV" in after[0, 0, 0]


def test_letters_comments_branches_and_further_games_are_shown(page, status):
    open_record(page, COLLECTION)
    expect(page.locator("#comment")).to_have_text("A or B?")
    expect(page.locator("#terms")).to_contain_text("Japanese rules (assumed) · komi 6.5")
    top = page.locator("#graph").bounding_box()["y"]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#board .label")).to_have_text(["A", "B"])
    expect(page.locator("#branches button")).to_have_text(["A: G7", "B: C3"])
    page.get_by_text("B: C3").click()
    expect(page.locator("#comment")).to_have_text("Also good")
    expect(page.locator("#board .symbol")).to_have_count(4)
    page.click("#try-pass")
    for key, shown in (("ArrowLeft", "move 1: C3"), ("ArrowRight", "move 2: pass")):
        page.keyboard.press(key)
        expect(status).to_have_text(f"Variation, {shown}")
    for key in ("Escape", "End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#comment")).to_have_text("No move here")
    assert page.locator("#graph").bounding_box()["y"] == top
    page.select_option("#games", "1")
    expect(page.locator("#black")).to_have_text("Second")
    expect(page.locator("#games option").last).to_be_disabled()


def test_a_refused_move_and_a_refused_file_are_explained(page, status):
    open_record(page, "(;SZ[5]AB[ba][ab][bc]AW[ca][db][cc][bb][ed][de];B[cb];)")
    expect(status).to_have_text("Move 0 of 1")
    page.keyboard.press("End")
    expect(status).to_contain_text("Move 1 of 1")
    for point, cause in ((6, "B4 is a ko"), (0, "A5 is suicide"), (1, "B5 is occupied")):
        click(page, point, 5)
        expect(page.locator("#message")).to_contain_text(cause)
    open_record(page, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR(;AB[\x93", name="a.png")
    expect(page.locator("#message")).to_have_text("Zero: this is not an SGF game record")


def reviewed(number, action, best, loss):
    move = {"number": number, "colour": 1 - number % 2, "action": action, "best_action": best}
    return json.dumps(move | {"black_win_rate": 0.6, "black_lead": 2, "loss": loss}) + "\n"


def test_a_review_resumes_and_says_what_each_move_cost(page, status):
    answers = {"0": reviewed(1, 0, 12, 0.001), "1": reviewed(2, 1, 12, 0.3)}
    page.route("**/api/review*", lambda route: route.fulfill(body=answers[route.request.url[-1]]))
    open_record(page, "(;SZ[5];B[aa];W[ba])")
    expect(page.locator("#review-status")).to_have_text("Reviewing: 1 of 2 moves")
    for name in ("Play", "Review"):
        page.get_by_role("button", name=name, exact=True).click()
    page.locator("#worst button").click()
    expect(page.locator("#review-status")).to_contain_text("lead +2.0. Best was C3; this lost 30%")
    expect(page.locator("#board .better")).to_have_attribute("data-point", "12")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#review-status")).to_contain_text("As good as C3.")


@pytest.mark.slow
def test_a_19x19_game_is_reviewed(page, status):
    open_record(page, "(;KM[6.5];B[pd];W[dp];B[pp];W[dd];B[fq];W[cn])")
    expect(page.locator("#board .coordinate")).to_have_count(4 * 19)
    page.keyboard.press("End")
    expect(page.locator("#review-status")).to_have_text(re.compile(r"Black wins \d+%, lead"))

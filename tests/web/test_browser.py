"""Playing, reviewing and watching on the page."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from sgfmill import sgf

import zero
from tests.runs import TINY
from tests.web.pages import (
    click,
    needs_chromium,
    new_game,
    open_record,
    point_on_page,
    saved,
    stones,
)
from tests.web.servers import serving

pytestmark = needs_chromium

MARKUP = "<img src=x onerror=alert(1)>"
RECORD = f"(;SZ[5]KM[0.5]PB[{MARKUP}]RE[W+R];B[cc]C[{MARKUP}];W[bb];B[aa];W[cb];B[ee];W[db])"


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
    record = sgf.Sgf_game.from_bytes(saved(page)[1])
    assert (record.get_root().get("RE"), record.get_komi()) == ("W+25.5", 0.5)
    assert record.get_main_sequence()[1].get_move() == ("b", (4, 0))

    while (living := stones(page, ".white:not(.dead)")).count():
        point = living.first.get_attribute("data-point")
        page.mouse.click(*point_on_page(page, int(point), 5))
        expect(stones(page, f".white.dead[data-point='{point}']")).to_have_count(1)
    expect(status).to_contain_text("White wins by 0.5: Black 0, White 0")

    # The marks are in the saved file, and a second click takes one back.
    dead = stones(page, ".dead").count()
    open_record(page, saved(page)[1])
    expect(status).to_contain_text("Move 0")
    page.keyboard.press("End")
    expect(stones(page, ".dead")).to_have_count(dead)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(status).to_contain_text("Click a group")
    click(page, int(point), 5)
    expect(stones(page, f".white:not(.dead)[data-point='{point}']")).to_have_count(1)


def test_a_new_game_loses_neither_the_last_one_nor_the_form(page, server):
    new_game(page, server.url, size=5, komi=3)
    click(page, 12, 5)
    expect(stones(page)).to_have_count(2)
    page.fill("[name=handicap]", "2")
    page.select_option("[name=rules]", "Japanese")
    page.press("[name=komi]", "Enter")
    expect(page.locator("#terms")).to_have_text("Japanese rules · komi 3")
    page.reload()
    expect(page.locator("[name=handicap]")).to_have_value("2")
    expect(page.locator("[name=komi]")).to_have_value("3")
    page.select_option("#games", "0")
    expect(page.locator("#terms")).to_have_text("Chinese rules · komi 3")
    expect(stones(page, ".black[data-point='12']")).to_have_count(1)


def test_a_failed_move_can_be_asked_for_again(page, server):
    new_game(page, server.url, size=5)
    page.route("**/api/move*", lambda route: route.fulfill(status=500))
    click(page, 12, 5)
    expect(page.locator("#status")).to_contain_text("Zero couldn't answer")
    page.unroute("**/api/move*")
    page.click("#retry")
    expect(stones(page)).to_have_count(2)


def test_a_saved_game_is_played_on(page, server):
    new_game(page, server.url, size=5)
    open_record(page, "(;SZ[5]PB[Ann]PW[Bob]RE[B+R];B[cc];W[bb];B[dd])")
    expect(page.locator("#status")).to_have_text("Move 0 of 3")
    page.keyboard.press("ArrowRight")
    expect(stones(page)).to_have_count(1)
    page.click("#play-on")
    expect(page.locator("#status")).to_have_text("Your move.")
    click(page, 16, 5)
    expect(stones(page, ".black")).to_have_count(2)
    name, data = saved(page)
    record = sgf.Sgf_game.from_bytes(data)
    assert (len(record.get_main_sequence()), record.get_winner()) == (4, None)
    assert (name, record.get_player_name("b")) == ("game.sgf", "Zero")


def test_a_phone_on_its_side_shows_the_whole_board_and_the_buttons(page, server):
    page.set_viewport_size({"width": 667, "height": 375})
    page.goto(server.url)
    for name in ("#board", "#pass", "#resign"):
        expect(page.locator(name)).to_be_in_viewport(ratio=0.99)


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
    expect(page.locator("[name=strength]")).to_have_value("level=13")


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
    worst = page.locator("#worst button").first
    expect(page.locator("#worst")).to_contain_text("5. B E1")  # The list grows with the review.
    expect(worst).to_have_text(re.compile("B (A5|E1)"))
    worst.click()
    expect(status).to_have_text(re.compile("Move (3 of 6: A5|5 of 6: E1)"))
    page.mouse.click(*point_on_page(page, 20, 5))
    expect(status).to_contain_text("Variation")
    page.keyboard.press("Escape")
    page.keyboard.press("End")
    expect(status).to_have_text("Move 6 of 6: D4 · White wins by resignation")

    open_record(page, "(;SZ[5];B[cc];W[cc])")
    expect(page.locator("#message")).to_contain_text("C3 is occupied")
    expect(stones(page)).to_have_count(6)

    page.check("#analyse")
    expect(page.locator("#board .hint.best")).to_have_count(1)
    page.mouse.click(*point_on_page(page, 20, 5), delay=1000)  # It is redrawn meanwhile.
    expect(status).to_contain_text("Variation, move 7")
    kept = sgf.Sgf_game.from_bytes(saved(page)[1])
    assert (len(kept.get_main_sequence()), kept.get_winner()) == (7, "w")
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
        page.route("**/api/run", lambda route: route.fulfill(status=500))
        expect(page.locator("#run-status")).to_contain_text("Trying again")
        page.unroute("**/api/run")
        zero.train_model(TINY.replace(iterations=9), run)
        expect(page.locator("#run-status")).to_contain_text("Iteration 9")
        expect(page.locator("#checkpoints figcaption").last).to_have_text(re.compile("9: B.*pass"))
        expect(page.locator("#run-game-name")).to_have_text("Game of iteration 9")
        page.locator("#run-game").fill("0")
        first = sgf.Sgf_game.from_bytes((run / "games/000001.sgf").read_bytes())
        moves = len(first.get_main_sequence()) - 1
        expect(page.locator("#run-game-name")).to_have_text("Game of iteration 1")
        expect(page.locator("#status")).to_contain_text(f"Move {moves} of {moves}")
        page.keyboard.press("ArrowLeft")  # The slider still has the focus.
        expect(page.locator("#status")).to_contain_text(f"Move {moves - 1} of {moves}")
        expect(page.locator("#run-game-name")).to_have_text("Game of iteration 1")

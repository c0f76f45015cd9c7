import jax
import jax.numpy as jnp
import pytest
from sgfmill import sgf

from tests.boards import action
from zero.engine.config import EngineConfig
from zero.engine.engine import Engine
from zero.engine.evaluator import NetworkEvaluator
from zero.engine.review import Assessment, MoveReview, assessor, review
from zero.engine.review_formats import annotate, as_json, table_row
from zero.engine.session import Session
from zero.go import BLACK, WHITE, bitboard
from zero.go.position import mover_sign
from zero.go.rule_sets import CHINESE
from zero.nets.prediction import Prediction
from zero.records.record import parse_record
from zero.records.terms import Terms
from zero.search.config import DEEP_SEARCH


def count_stones(positions, symmetries):
    """A network to which each stone of a lead is worth about 5% of the games."""
    black, white = bitboard.unpack(positions.boards[:, 0]).sum(axis=(2, 3)).T
    value = mover_sign(positions) * (black - white - positions.komi) / 10
    return Prediction(jnp.zeros((len(value), positions.size**2 + 1)), value)


class Counter:
    """It counts stones in the same way, doesn't look ahead, and always likes A5."""

    def __init__(self):
        self.asked = []

    def __call__(self, line, colour, komi):
        self.asked.append(line.moves)
        lead = (1 if colour == BLACK else -1) * (line.board.sum() - komi)
        return Assessment(0, 0.5 + lead / 20, lead)


def reviewed(nodes, assess, komi=0):
    return list(review(parse_record(f"(;SZ[5]RU[NZ]{nodes})".encode()).line, komi, assess))


def test_win_rates_are_blacks_after_each_move():
    moves = reviewed(";B[bb];B[cc];W[dd];AB[ea:ec];W[];B[aa]", Counter(), komi=1)
    assert [move.number for move in moves] == [1, 2, 3, 4, 5]
    assert [move.colour for move in moves] == [BLACK, BLACK, WHITE, WHITE, BLACK]
    assert [move.action for move in moves] == [6, 12, 18, 25, 0]
    rates = [move.black_win_rate for move in moves]
    assert rates == pytest.approx([0.5, 0.55, 0.5, 0.65, 0.7], abs=1e-5)
    assert [move.black_lead for move in moves] == [0, 1, 0, 3, 4]
    # No move lost a stone, and the stones that were set up are not White's fault.
    assert [move.loss for move in moves] == pytest.approx([0] * 5, abs=1e-5)


def test_each_position_is_searched_once():
    assess = Counter()
    assert len(reviewed(";B[];W[]" * 16, assess)) == 32
    assert assess.asked == list(range(33))
    assert reviewed("AB[aa]", assess) == []


@pytest.mark.parametrize(("own", "other"), ["BW", "WB"])
def test_a_search_finds_the_capture_that_was_missed(own, other):
    evaluator = NetworkEvaluator(jax.tree_util.Partial(count_stones))
    session = Session(evaluator, 256, DEEP_SEARCH.replace(unvisited_penalty=0))
    assess = assessor(Engine(session, EngineConfig(seed=0)), simulations=64)
    # Four stones have their last liberty at E5.
    setup = f"A{other}[aa:da]A{own}[ab:db]"
    (missed,) = reviewed(f"{setup};{own}[]", assess)
    (taken,) = reviewed(f"{setup};{own}[ea]", assess)
    assert missed.best_action == taken.best_action == action("E5", 5)
    assert missed.loss > 0.05
    assert taken.loss == 0
    assert (taken.black_win_rate > missed.black_win_rate) == (own == "B")


RECORD = (
    "(;SZ[5]CA[GB2312]PB[古力]XY[kept]C[a\\] [b];B[aa]C[Fine.]TR[aa]"
    "(;W[bb];C[Pause.];B[cc];W[];AB[ee]B[ed])(;W[dd]C[Or this.];B[de]))"
).encode("gbk")
TERMS = Terms(5, 7.5, CHINESE, assumed=frozenset(["rules"]))
MOVES = [
    MoveReview(1, BLACK, 0, 0.5, None, 0, 0.0),
    MoveReview(2, WHITE, 6, 0.75, None, 18, 0.25),  # The record has this variation already.
    MoveReview(3, BLACK, 12, 0.25, None, 1, 0.5),
    MoveReview(4, WHITE, 25, 0.26, None, 1, 0.01),
    MoveReview(5, BLACK, 19, 0.0, None, 1, 0.26),
]


def test_an_annotated_record_keeps_what_it_had():
    game = sgf.Sgf_game.from_bytes(annotate(parse_record(RECORD), MOVES, TERMS).encode())
    root, first, second, pause, third, fourth, fifth = game.get_main_sequence()
    assert (root.get("PB"), root.get("XY"), first.get("TR")) == ("古力", "kept", {(4, 0)})
    assert root.get("C") == "a] [b\n\nZero: reviewed with komi 7.5 and Chinese rules."
    assert first.get("C") == "Fine.\n\nZero: Black's win rate is 50.0%. Best move."
    assert second.get("C") == "Zero: Black's win rate is 75.0%. Best was D2. White lost 25.0%."
    rates = [node.get("SBKV") for node in (first, second, third, fourth, fifth)]
    assert rates == ["50.00", "75.00", "25.00", "26.00", "0.00"]
    assert (len(first), first[1].get("C"), len(first[1])) == (2, "Or this.", 1)
    assert [child.get_move() for child in pause] == [("b", (2, 2)), ("b", (4, 1))]
    assert (pause.get("C"), len(third), len(fourth)) == ("Pause.", 1, 1)


def test_a_second_review_replaces_the_first():
    once = annotate(parse_record(RECORD), MOVES, TERMS)
    assert annotate(parse_record(once.encode()), MOVES, TERMS) == once


def test_table_and_json():
    assert table_row(MOVES[1], 5).split() == ["2", "W", "B4", "75.0%", "D2", "25.0%"]
    row = {"number": 4, "colour": "W", "move": "pass", "black_win_rate": 0.26, "best_move": "B5"}
    terms = {"size": 5, "komi": 7.5, "rules": "Chinese", "assumed": ["rules"]}
    moves = [row | {"loss": 0.01, "black_lead": None}]
    assert as_json(MOVES[3:4], TERMS) == terms | {"moves": moves}


def test_words_that_a_user_added_to_a_review_stay():
    once = annotate(parse_record(RECORD), MOVES, TERMS).replace("Best move.", "Best move. Or C3?")
    assert "Or C3?" in annotate(parse_record(once.encode()), MOVES, TERMS)

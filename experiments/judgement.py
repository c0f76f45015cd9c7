"""Can a player believe a model's win rates, and does it finish a decided game sensibly?

    python experiments/judgement.py calibration MODEL SIZE GAMES
    python experiments/judgement.py endings MODEL SIZE GAMES
    python experiments/judgement.py reviews MODEL RECORD...

Each uses the engine as a GUI or `zero analyze` does, with a review's simulations.
"""

import sys
from pathlib import Path

import numpy as np
import scipy

import zero
from zero import records
from zero.engine.config import EngineConfig
from zero.engine.count import chains
from zero.engine.review import assessor, review
from zero.go.line import Line
from zero.go.position import BLACK, max_moves
from zero.players import engine_of
from zero.runtime import process
from zero.supervised.held_out import mean_over_games

SIMULATIONS = 100
SEED = 2  # The sharpening of win rates was fitted to the games of seeds 0 and 1.
FAIR_KOMI = 7
HOPELESS = 0.01  # Resigning above this would make the win rates come true by themselves.
OPENING = 30  # moves
ENDING = 20  # A pass may be right in a record's last moves.


def own_game(engine, size, komi):
    """Returns the last line, the winner's sign, and Black's win rate after each search."""
    line, rates = Line.empty(size), []

    def watch(is_final):
        if is_final:
            rate = engine.session.candidates()[0].win_rate
            rates.append(rate if line.to_play == BLACK else 1 - rate)

    engine.new_game()
    while not line.has_two_passes and line.moves < max_moves(size):
        action = engine.choose(line, line.to_play, komi, watch=watch)
        if action is None:
            return line, -1 if line.to_play == BLACK else 1, rates
        line = line.play(line.to_play, action)
    return line, np.sign(engine.count(line, komi).score(komi)), rates


def calibration(model, size, games, simulations=SIMULATIONS):
    """For 60% to 90%: the leader's mean win rate near it, the share that it won, its interval."""
    engine = engine_of(model, EngineConfig(simulations=simulations, resign=HOPELESS, seed=SEED))
    rows = []
    for game in range(games):
        _, winner, rates = own_game(engine, size, komi=FAIR_KOMI + game % 6 - 2.5)
        rows += [(max(p, 1 - p), (p > 0.5) == (winner > 0), game) for p in rates]
    said, won, game = map(np.array, zip(*rows, strict=True))
    bands = [abs(said - centre) < 0.05 for centre in (0.6, 0.7, 0.8, 0.9)]
    return [(said[at].mean(), *mean_over_games(1.0 * won[at], game[at])) for at in bands if any(at)]


def fills_an_eye(line):
    """Whether the last move filled a point that one chain of its own colour surrounded."""
    colour, action = line.move
    before, point = line.previous.board, np.arange(line.size**2).reshape(line.size, -1) == action
    beside = scipy.ndimage.binary_dilation(point) & ~point
    own = before * (before == (1 if colour == BLACK else -1))
    return beside.any() and any(chain[beside].all() for chain in chains(own))


def has_open_border(count):
    """Whether some neutral point is out of reach of either side, as no mere dame is."""
    living = count.line.board * ~count.dead
    near = [scipy.ndimage.binary_dilation(living == stone, iterations=2) for stone in (1, -1)]
    return bool(np.any((count.area == 0) & ~(near[0] & near[1])))


def endings(model, size, games, simulations=SIMULATIONS):
    """Each game's faults, where the komi is 40 points from fair."""
    engine = engine_of(model, EngineConfig(simulations=simulations, resign=0, seed=SEED))
    for game in range(games):
        komi = FAIR_KOMI + 0.5 + (40 if game % 2 else -40)
        line, _, _ = own_game(engine, size, komi)
        yield {
            "did not end": not line.has_two_passes,
            "left a border open": has_open_border(engine.count(line, komi)),
            "filled an eye": any(fills_an_eye(each) for each in line.backwards() if each.move),
        }


def reviews(model, paths, simulations=SIMULATIONS, ending=ENDING):
    """For each record, the early moves whose best was a pass, and the opening's win rates."""
    assess = assessor(engine_of(model, EngineConfig(seed=0)), simulations)
    for record in map(records.read_record, paths):
        moves, passing = list(review(record.line, record.terms.komi, assess)), record.line.size**2
        early = moves[: len(moves) - ending]
        passes = [move.number for move in early if move.best_action == passing]
        yield passes, [move.black_win_rate for move in moves[:OPENING]]


def main(question, model, *words):
    model = zero.load_model(model)
    if question == "calibration":
        for said, won, (low, high) in calibration(model, *map(int, words)):
            print(f"Where it said {said:.0%}, it won {won:.0%} ({low:.0%} to {high:.0%}).")
    elif question == "endings":
        games = list(endings(model, *map(int, words)))
        for fault in games[0]:
            print(f"{sum(game[fault] for game in games)} of {len(games)} games {fault}.")
    else:
        for path, (passes, rates) in zip(words, reviews(model, map(Path, words)), strict=True):
            opening = f"{min(rates):.0%} to {max(rates):.0%}"
            print(f"{Path(path).name}: Black had {opening}; early passes: {passes}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("calibration", "endings", "reviews"):
        sys.exit(__doc__)
    process.configure()
    main(*sys.argv[1:])

import argparse
import json
from pathlib import Path

from zero.cli.show import print_facts, read_and_warn
from zero.engine import review_formats
from zero.engine.review import review
from zero.errors import ZeroError
from zero.go import Go
from zero.models import load_model
from zero.players import review_player
from zero.runtime import files, process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="an SGF game record")
    add("--model", default="default", metavar="M", help="a run or a model file [%(default)s]")
    add("--simulations", type=int, default=100, metavar="N", help="a position [%(default)s]")
    add("--komi", type=float, metavar="K", help="[the record's]")
    add("--json", action="store_true", help="print the review as JSON")
    add("--sgf", metavar="OUT", help="also write the record, with the review in it, to this file")


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    record = read_and_warn(arguments.file)
    out = None if arguments.sgf is None else _destination(arguments.sgf, arguments.file)
    game = Go(record.size, record.komi if arguments.komi is None else arguments.komi)
    player = review_player(load_model(arguments.model), arguments.simulations, game.size)
    if not arguments.json:
        print_facts(record, game.komi)
        print(f"\n{review_formats.TABLE_HEADER}", flush=True)
    moves = []
    for move in review(record.line, game.komi, player):
        moves.append(move)
        if not arguments.json:
            print(review_formats.table_row(move, game.size), flush=True)
    if arguments.json:
        print(json.dumps(review_formats.as_json(moves, game.size, game.komi)))
    if out:
        files.write_text(out, review_formats.annotate(record, moves, game.komi))


def _destination(out: str, source: str) -> Path:
    path = Path(out).expanduser()
    if path.exists() and not path.is_file():
        raise ZeroError(f"--sgf needs the name of a file, and {out!r} is not one")
    if path.exists() and path.samefile(Path(source).expanduser()):
        raise ZeroError(f"--sgf {out} would overwrite the record itself; name another file")
    return path.resolve()

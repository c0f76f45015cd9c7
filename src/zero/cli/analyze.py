import argparse
import contextlib
import json
import sys

from zero.cli import outputs, own_code, rules_flag
from zero.cli.show import print_facts, read_and_warn
from zero.engine import review_formats
from zero.engine.config import EngineConfig
from zero.engine.review import assessor, review
from zero.errors import ZeroError
from zero.go import Go
from zero.models import load_model
from zero.players import engine_of
from zero.runtime import files, paths, process, progress

_NO_BAR = contextlib.nullcontext(lambda: None)  # The table's rows show the progress.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a game record in SGF, GIB or NGF")
    own_code.add_model(parser, "the run directory or model file that reviews")
    add(
        "--simulations",
        type=int,
        default=100,
        metavar="N",
        help="simulations for each position [%(default)s]",
    )
    add("--komi", type=float, metavar="K", help="the komi to judge the game by [the record's]")
    rules_flag.add(parser, "the rules to judge the game by [the record's]")
    add("--json", action="store_true", help="print the review as JSON")
    add("--sgf", metavar="OUT", help="also write the record, with the review in it, to this file")
    outputs.add_flag(parser)


def run(arguments: argparse.Namespace) -> None:
    process.configure()
    record = read_and_warn(arguments.file, arguments.rules)
    out = None if arguments.sgf is None else _destination(arguments)
    terms = record.terms
    if arguments.komi is not None:
        terms = terms._replace(komi=arguments.komi, assumed=terms.assumed - {"komi"})
    game = Go(terms.size, terms.komi)  # This refuses a komi that can't be.
    model = load_model(arguments.model, network=own_code.load(arguments.network))
    model.require_size(game.size)
    engine = engine_of(model, EngineConfig(seed=0))
    assess = assessor(engine, arguments.simulations)
    if sys.stderr.isatty():
        print(f"zero: compiling the search for {game.size}x{game.size}", file=sys.stderr)
    if not arguments.json:
        print_facts(record, terms)
        print(f"\n{review_formats.TABLE_HEADER}", flush=True)
    moves = []
    with progress.counter("moves", record.line.moves) if arguments.json else _NO_BAR as count:
        for move in review(record.line, game.komi, assess):
            moves.append(move)
            count()
            if not arguments.json:
                print(review_formats.table_row(move, game.size), flush=True)
    if arguments.json:
        print(json.dumps(review_formats.as_json(moves, terms)))
    if out:
        files.write_text(out, review_formats.annotate(record, moves, terms))


def _destination(arguments: argparse.Namespace) -> paths.Path:
    out = paths.local(arguments.sgf)
    if out.exists() and out.samefile(paths.local(arguments.file)):
        raise ZeroError(f"--sgf {out} would overwrite the record itself; name another file")
    return outputs.destination(arguments.sgf, arguments, review_formats.is_unedited_review)

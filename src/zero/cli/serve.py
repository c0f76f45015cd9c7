import argparse

from zero.cli import own_code
from zero.cli.extras import needing
from zero.runtime import process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    own_code.add_model(parser, "a model file to play, or a run directory to play and watch")
    add(
        "--port",
        type=int,
        default=8019,
        metavar="N",
        help="the port to listen on; 0 takes any free one [%(default)s]",
    )
    add(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; beyond loopback it asks for a token [%(default)s]",
    )


def run(arguments: argparse.Namespace) -> None:
    with needing("web"):
        from zero.web.server import serve
    process.leave_accelerators()
    process.configure()
    serve(arguments.model, arguments.host, arguments.port, own_code.load(arguments.network))

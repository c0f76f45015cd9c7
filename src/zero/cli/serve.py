import argparse

from zero.cli.extras import needing_web


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default="default", metavar="M", help="a model, or a run to watch [%(default)s]")
    add("--port", type=int, default=8019, metavar="N", help="0 takes any free one [%(default)s]")
    add("--host", default="127.0.0.1", help="where to listen; there is no login [%(default)s]")


def run(arguments: argparse.Namespace) -> None:
    with needing_web():
        from zero.web.server import serve
    serve(arguments.model, arguments.host, arguments.port)

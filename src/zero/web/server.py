"""`zero serve`: the page and its routes, on a socket."""

import os
import socket
from types import FrameType

import uvicorn

from zero.errors import ZeroError
from zero.networks import Custom
from zero.web import guard
from zero.web.app import make_app


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # The pages hold the games, so there is nothing to save, and no search worth waiting for.
        os._exit(0)


def serve(model: str, host: str, port: int, network: Custom | None = None) -> None:
    """Serves until Ctrl-C or SIGTERM."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", error)
        raise ZeroError(f"can't listen on {host}, port {port}: {cause}") from error
    with listening:
        address, port = listening.getsockname()[:2]
        token = guard.new_token(address)
        app = make_app(model, host, network, token)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name, query = f"[{name}]" if ":" in name else name, f"/?token={token}" if token else ""
        print(f"Open http://{name}:{port}{query} in a browser. Ctrl-C stops.", flush=True)
        _Server(uvicorn.Config(app, log_level="warning")).run([listening])

"""The routes of `zero serve`. They are the page's own, and private like any module."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles

from zero.engine.levels import LEVELS
from zero.errors import ZeroError
from zero.go import rule_sets
from zero.models import load_model
from zero.networks import Custom
from zero.records import sgf
from zero.runtime import paths
from zero.runtime.run_directory import RunDirectory
from zero.web import games, guard, thinking, trees, watching
from zero.web.games import Game

Tab = Annotated[str, Query(max_length=64)]
Json = dict[str, Any]


def make_app(
    source: str, host: str, network: Custom | None = None, token: str | None = None
) -> FastAPI:
    """`source` is a model. If it is a run, the page can also watch that."""
    thinker = thinking.Thinker(load_model(source, network=network))
    is_run = source != "default" and paths.locate(source).is_dir()
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guarded(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Any:
        refusal = guard.refusal(request.headers, host)
        response = (
            _error(*refusal) if refusal else _sign_in(request, token) or await answer(request)
        )
        response.headers.update(guard.HEADERS)
        return response

    @app.exception_handler(ZeroError)
    def explained(request: Request, error: Exception) -> Response:
        return _error(400, str(error))

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: Any) -> Response:
        first = error.errors()[0]
        return _error(400, f"{first['loc'][-1]}: {first['msg']}")

    @app.get("/api/model")
    async def model() -> Json:
        """This waits for no thread, so the page also uses it to check that the server is up."""
        model = thinker.model
        return {
            "name": source,
            "iteration": model.iteration,
            "size": model.size,
            "komi": model.komi,
            "fits_any_board": model.network.fits_any_board,
            "is_run": is_run,
            "rules": [rules.name for rules in rule_sets.BY_NAME.values()],
            "levels": list(LEVELS),
            "max_bytes": sgf.MAX_BYTES,
        }

    app.include_router(_rules(thinker), prefix="/api")
    app.include_router(_searches(thinker), prefix="/api")
    if is_run:
        app.include_router(_run(RunDirectory(source), network), prefix="/api/run")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _error(status: int, cause: str) -> Response:
    return JSONResponse({"error": cause}, status)


def _sign_in(request: Request, token: str | None) -> Response | None:
    """None if the visitor may go on. The address with the token sets a cookie that holds it."""
    if token is None:
        return None
    name = guard.cookie_name(token)
    if guard.is_token(request.query_params.get("token", ""), token):
        response = RedirectResponse("./", 303)  # This takes the token out of the address bar.
        response.set_cookie(name, token, httponly=True, samesite="lax")
        return response
    if guard.is_token(request.cookies.get(name, ""), token):
        return None
    return _error(403, "open the address that `zero serve` printed, with its token")


def _rules(thinker: thinking.Thinker) -> APIRouter:
    router = APIRouter()

    @router.post("/handicap")
    def handicap(game: Game, stones: int = 0) -> list[str]:
        return games.handicap_stones(game.size, stones)

    @router.post("/view")
    def view(game: Game) -> Json:
        return games.view(game) | {"is_compiled": game.size in thinker.sizes_compiled}

    @router.post("/score")
    def score(
        game: Game,
        clicked: Annotated[list[games.Point], Body(default_factory=list)],
        dead: Annotated[list[games.Point] | None, Body()] = None,
    ) -> Json:
        return games.score(thinker.count(game), game.komi, dead, clicked)

    @router.post("/open")
    def open_record(
        data: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
    ) -> Json:
        return trees.opened(data)

    @router.post("/save")
    def save(games: list[trees.Tree]) -> Json:
        return {"sgf": "".join(map(trees.as_sgf, games))}

    return router


async def _while_awaited(request: Request, work: Callable[..., Any], *arguments: object) -> Any:
    """Runs `work` in a thread, with a last argument that is set once the page stops waiting."""
    gone = threading.Event()
    # The body has been read, so all that can still come is the end of the connection.
    listening = asyncio.ensure_future(request.receive())
    listening.add_done_callback(lambda _: gone.set())
    try:
        return await run_in_threadpool(work, *arguments, gone)
    except thinking.Abandoned:
        return None
    finally:
        listening.cancel()


def _searches(thinker: thinking.Thinker) -> APIRouter:
    router = APIRouter()

    @router.post("/move")
    async def move(
        request: Request,
        game: Game,
        tab: Tab,
        simulations: Annotated[int | None, Query(ge=1, le=thinking.MAX_SIMULATIONS)] = None,
        level: int | None = None,
    ) -> Json:
        strength = {"simulations": simulations, "level": level}
        return {"action": await _while_awaited(request, thinker.move, tab, game, strength)}

    @router.post("/analyse")
    async def analyse(
        request: Request, game: Game, tab: Tab, ownership: bool = False
    ) -> Json | None:
        return await _while_awaited(request, thinker.analyse, tab, game, ownership)

    @router.post("/review")
    def review(game: Game, done: int = 0) -> Response:
        lines = (json.dumps(move) + "\n" for move in thinker.review(game, done))
        return StreamingResponse(lines, media_type="application/x-ndjson")

    return router


def _run(run: RunDirectory, network: Custom | None) -> APIRouter:
    router = APIRouter()

    @router.get("")
    def status() -> Json:
        return watching.status(run)

    @router.get("/games/{iteration}")
    def game(iteration: int) -> Json:
        return trees.opened(watching.game(run, iteration))

    @router.post("/models/{iteration}")
    def judge(game: Game, iteration: int) -> Json:
        model = watching.model(run, iteration, network)
        return watching.first_sight(model, game.line(), game.komi)

    return router

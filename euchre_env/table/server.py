"""The web table: the application, and serving it."""

import errno
import socket
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from .._util.errors import ConfigError, EuchreError, StorageError
from .._util.progress import progress_bar, warn
from ..game import Game
from .guard import Guard, is_loopback
from .history_routes import history_routes
from .levels import LEVELS, Players
from .play_routes import playing_routes, settings_routes
from .store import StaleError, Store, UnknownGameError

_STATUS: dict[type[Exception], int] = {UnknownGameError: 404, StaleError: 409, StorageError: 503}


def _refuse(_: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{'.'.join(map(str, problem['loc'])):.80}: {problem['msg']}"
    text = message.encode(errors="replace").decode()
    return JSONResponse({"error": text}, _STATUS.get(type(error), 400))


def create_app(store: Store, players: Players, host: str, seed: int | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, host=host)
    for kind in EuchreError, RequestValidationError:
        app.add_exception_handler(kind, _refuse)
    routers = settings_routes(store, players), playing_routes(store, players, seed)
    for router in (*routers, history_routes(store)):
        app.include_router(router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(f"port {port} is in use; choose another with --port") from None
        raise ConfigError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def _warm_up(players: Players) -> None:
    """Compile the kernels now, not at someone's first move."""
    game = Game(seed=0)
    with progress_bar("starting", len(LEVELS)) as show:
        for done, key in enumerate(LEVELS):
            show(done, "the first start compiles the rules")
            game.apply(players.act(key, game.view()))


def serve(host: str, port: int, data: Path | None, models: Sequence[str], seed: int | None) -> None:
    store = Store(data)
    with _listen(host, port) as listener, closing(Players(models, seed)) as players:
        _warm_up(players)
        if not is_loopback(host):
            warn("anyone who can reach this address can play here and reset the statistics")
        name = f"[{host}]" if ":" in host else host
        print(f"The table is at http://{name}:{listener.getsockname()[1]}/", flush=True)
        app = create_app(store, players, host, seed)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])

"""The web table: the application, and serving it."""

import errno
import mimetypes
import secrets
import socket
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import psutil
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from .._util.errors import ConfigError, EuchreError, IllegalActionError, StorageError
from .._util.progress import progress_bar, warn
from ..game import Game
from ..game.narration import in_symbols
from .changes import Changes
from .chart_routes import chart_routes
from .guard import Guard, is_loopback
from .history_routes import history_routes
from .invitations import seat_for
from .levels import LEVELS, Players
from .par_routes import par_routes
from .places import Place
from .play_routes import Tables, playing_routes
from .preferences import settings_routes
from .reviews import Reviews
from .seating_routes import seating_routes
from .store import StaleError, Store, UnknownGameError

_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_STATUS: dict[type[Exception], int] = {UnknownGameError: 404, StaleError: 409, StorageError: 503}


def _refuse(_: Request, error: Exception) -> JSONResponse:
    message = in_symbols(str(error)) if isinstance(error, IllegalActionError) else str(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{'.'.join(map(str, problem['loc'])):.80}: {problem['msg']}"
    text = message.encode(errors="replace").decode()
    return JSONResponse({"error": text}, _STATUS.get(type(error), 400))


def create_app(
    tables: Tables, host: str, key: str, address: str | None, seed: int | None
) -> FastAPI:
    app, store = FastAPI(openapi_url=None), tables.store
    app.add_middleware(Guard, host=host, key=key)
    for kind in EuchreError, RequestValidationError:
        app.add_exception_handler(kind, _refuse)

    def by_id(handle: str) -> Place:
        return Place(handle)

    def by_link(handle: str) -> Place:
        return Place(*seat_for(store, handle), handle)

    app.include_router(playing_routes(tables, by_id), prefix="/api/games/{handle}")
    app.include_router(playing_routes(tables, by_link), prefix="/api/seats/{handle}")
    app.include_router(settings_routes(store, tables.players, address), prefix="/api")
    app.include_router(seating_routes(tables, seed), prefix="/api")
    app.include_router(history_routes(tables), prefix="/api")
    app.include_router(chart_routes(tables), prefix="/api")
    app.include_router(par_routes(store), prefix="/api")
    for suffix, media_type in _TYPES.items():  # the Windows registry may say otherwise
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _reachable_name(host: str) -> str:
    """For an address that stands for all of this machine's, one that others can use."""
    if host in ("0.0.0.0", "::", ""):
        found = (each for own in psutil.net_if_addrs().values() for each in own)
        names = (each.address for each in found if each.family == socket.AF_INET)
        return next((name for name in names if not is_loopback(name)), "127.0.0.1")
    return f"[{host}]" if ":" in host else host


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


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, changes: Changes) -> None:
        super().__init__(config)
        self._changes = changes

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._changes.close()
        await super().shutdown(sockets)


def serve(host: str, port: int, data: Path | None, models: Sequence[str], seed: int | None) -> None:
    store = Store(data)
    with _listen(host, port) as listener, closing(Players(models, seed)) as players:
        _warm_up(players)
        store.set_preference("key", key := store.preference("key") or secrets.token_urlsafe(18))
        tables = Tables(store, players, Reviews(store, key), Changes())
        store.on_change = tables.changes.announce  # type: ignore[method-assign]
        address = f"http://{_reachable_name(host)}:{listener.getsockname()[1]}/"
        is_shared = not is_loopback(host)
        link = f"{address}?key={key}" if is_shared else address
        print(f"The table is at {link}", flush=True)
        if is_shared:
            warn(
                "that key opens your settings and games; give friends the links under Friends instead"
            )
        app = create_app(tables, host, key, address if is_shared else None, seed)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        with closing(tables.reviews):
            _Server(config, tables.changes).run([listener])

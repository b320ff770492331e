"""The web table: the application, and serving it."""

import mimetypes
import secrets
import signal
import socket
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from .._util.errors import EuchreError, IllegalActionError, StorageError
from .._util.progress import progress_bar
from .._util.signals import stop_signals
from ..game import Game
from ..game.drawing import in_symbols
from .api.addresses import Site, greet, has_desktop, listen, opened_browser, public_origin
from .api.history import history_routes, par_routes
from .api.play import chart_routes, hint_routes, playing_routes
from .api.seats import door_routes, qr_routes, seating_routes
from .api.tables import Tables, saved_settings, settings_routes
from .api.visitors import HOST_ONLY, Cookies, Guard, StrangerError, hosts_key
from .session.levels import LEVELS, Players
from .session.reviews import Reviews
from .session.searches import BusyError
from .store.store import StaleError, Store, UnknownGameError

_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_STATUS: dict[type[Exception], int] = {
    StrangerError: 401,
    UnknownGameError: 404,
    StaleError: 409,
    BusyError: 429,
    StorageError: 503,
}


def _refuse(_: Request, error: Exception) -> JSONResponse:
    message = in_symbols(str(error)) if isinstance(error, IllegalActionError) else str(error)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{'.'.join(map(str, problem['loc'])):.80}: {problem['msg']}"
    text = message.encode(errors="replace").decode()
    return JSONResponse({"error": text}, _STATUS.get(type(error), 400))


def _front_page(request: Request, key: str | None = None) -> Response:
    if key is None:
        return FileResponse(_STATIC / "index.html")
    welcome = RedirectResponse("/", 303)  # which takes the key out of the address bar
    request.app.state.cookies.swap_key(request, welcome, key)
    return welcome


def create_app(tables: Tables, site: Site, secret: str) -> FastAPI:
    app, store = FastAPI(openapi_url=None), tables.store
    app.add_middleware(Guard, site=site)
    for kind in EuchreError, RequestValidationError:
        app.add_exception_handler(kind, _refuse)
    app.state.cookies = Cookies(store, secret)
    app.include_router(door_routes(tables, app.state.cookies), prefix="/api")
    searching = hint_routes, chart_routes, par_routes
    for routes in playing_routes, seating_routes, history_routes, *searching:
        app.include_router(routes(tables), prefix="/api")
    app.include_router(qr_routes(), prefix="/api")
    app.include_router(
        settings_routes(store, tables.players), prefix="/api", dependencies=HOST_ONLY
    )
    for suffix, media_type in _TYPES.items():  # the Windows registry may say otherwise
        mimetypes.add_type(media_type, suffix)
    app.get("/")(_front_page)
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    return app


def _warm_up(players: Players, store: Store) -> None:
    """Compile what the next game's players need. Other levels and hints wait for their first use."""
    chosen = saved_settings(store, players)
    game = Game(seed=0)
    with progress_bar("starting", 2) as show:
        for done, key in enumerate([chosen.partner, chosen.opponents]):
            show(done, "the first start compiles the rules")
            if key in LEVELS:  # an agent of the user's is not asked about a game that is not played
                game.apply(players.act(key, game.view()))


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, tables: Tables) -> None:
        super().__init__(config)
        self._tables = tables

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        """Stop on SIGHUP too. An exception from its handler would end only the request in hand."""
        with super().capture_signals(), ExitStack() as handlers:
            for number in stop_signals():
                handlers.callback(signal.signal, number, signal.signal(number, self.handle_exit))
            yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._tables.let_go()
        await super().shutdown(sockets)


def serve(
    host: str,
    port: int,
    public_url: str | None,
    data: Path | None,
    models: Sequence[str],
    seed: int | None,
    new_key: bool,
    open_browser: bool,
) -> None:
    public = None if public_url is None else public_origin(public_url)
    store = Store(data)
    with listen(host, port) as listener, closing(Players(models, seed)) as players:
        _warm_up(players, store)
        secret = store.preference("secret") or secrets.token_urlsafe(18)
        store.set_preference("secret", secret)
        key = hosts_key(store, replace=new_key)
        tables = Tables(store, players, Reviews(store, secret), seed)
        bound, port = listener.getsockname()[:2]
        site = Site(host, bound, port, public)
        app = create_app(tables, site, secret)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        with closing(store), closing(tables), ExitStack() as browser:
            greet(site, key)
            if open_browser and has_desktop():
                browser.enter_context(opened_browser(site, key, store.path.parent))
            _Server(config, tables).run([listener])

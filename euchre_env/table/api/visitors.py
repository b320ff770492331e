"""Whose request it is, and which requests are refused."""

import hashlib
import secrets
import sqlite3
from typing import Annotated, NamedTuple

from fastapi import Depends, Request
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..._util.errors import EuchreError
from ...records.record import MOST_RECORD_BYTES, TOO_LARGE
from ..session.people import HOST, Person, device_of, new_device
from ..store.links import spend_links_of
from ..store.store import Store
from .addresses import Site

# Refuse requests from other sites, and bodies that are too big.
#
# Routes find the `site` in `request.state`, with the `origin` of the page that a request should come from.

MOST_BODY_BYTES = 2**14
_UPLOAD_PATH = "/api/reviews"
_BEHIND_A_PROXY = "Behind a proxy or tunnel, euchre serve needs its address as --public-url"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    def _origin(self, request: HTTPConnection) -> str:
        """A table with a public address can still be opened at its own, over plain HTTP."""
        public, host = self._site.public, request.headers.get("host", "")
        if public and (
            request.scope["scheme"] == "https"
            or public.endswith(f"//{host}")
            or public == request.headers.get("origin")
        ):
            return public
        return f"http://{host}"

    def _answer(self, request: HTTPConnection) -> Response | None:
        """A refusal, or None if the request may go on to the application."""
        path, state = request.scope["path"], request.state
        state.site, state.origin = self._site, self._origin(request)
        if refusal := self._refusal(request.headers, path, state.origin):
            return JSONResponse({"error": refusal[1]}, refusal[0])
        return None

    def _refusal(self, headers: Headers, path: str, origin: str) -> tuple[int, str] | None:
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not self._site.answers_to(host):
            return 400, f"the Host header does not name this table. {_BEHIND_A_PROXY}"
        if headers.get("origin", origin) != origin:
            return 403, f"requests from other sites are refused. {_BEHIND_A_PROXY}"
        if "transfer-encoding" in headers or not length.isdecimal():
            return 411, "a body needs a Content-Length"
        most = MOST_RECORD_BYTES if path == _UPLOAD_PATH else MOST_BODY_BYTES
        if len(length) > 12 or int(length) > most:
            if path == _UPLOAD_PATH:
                return 413, f"this file cannot be read: {TOO_LARGE}"
            return 413, f"the request is over the limit of {most // 1024} KiB"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        own = self._answer(HTTPConnection(scope)) if scope["type"] == "http" else None
        await (own or self._app)(scope, receive, send_guarded)


_YEAR = 365 * 86400
_HOSTS_MARK = "host."  # starts a host's cookie, and is part of what the stored digest covers
_HOSTS_ADDRESS = "the address, with its key, that euchre serve printed"


class StrangerError(EuchreError):
    """The browser belongs to nobody, or not to someone who may do this."""


class Caller(NamedTuple):
    person: Person
    is_host: bool  # and so may change the settings, invite friends and see everyone's results


def hosts_key(store: Store, replace: bool) -> str:
    """The key that signs the host in. A new one signs out all that the last had let in."""
    if not replace and (key := store.preference("key")):
        return key
    key = secrets.token_urlsafe(18)
    with store.transaction() as sql:
        sql.execute("INSERT OR REPLACE INTO preferences VALUES ('key', ?)", (key,))
        sql.execute("DELETE FROM devices WHERE person = ?", (HOST,))
        spend_links_of(sql, HOST)
    return key


def new_cookie(sql: sqlite3.Connection, person_id: str, is_host: bool = False) -> str:
    """Sign a browser in as that person, and give the value of its cookie."""
    cookie = (_HOSTS_MARK if is_host else "") + secrets.token_urlsafe(24)
    new_device(sql, person_id, cookie)
    return cookie


class Cookies:
    """Browsers share cookies between ports, so each table's cookie has a name of its own."""

    def __init__(self, store: Store, secret: str) -> None:
        self._store = store
        self._name = f"euchre-{hashlib.sha256(f'name {secret}'.encode()).hexdigest()[:8]}"

    def browser_of(self, request: Request) -> str:
        """The request's cookie, which is alike for the tabs of one browser."""
        return request.cookies.get(self._name, "")

    def _device(self, request: Request) -> tuple[Person, bool] | None:
        with self._store.reading() as sql:
            return device_of(sql, self.browser_of(request))

    def known(self, request: Request) -> Caller | None:
        """Whoever is signed in in the request's browser."""
        person, is_signed_in = self._device(request) or (None, False)
        if not (person and is_signed_in):
            return None
        return Caller(person, is_host=self.browser_of(request).startswith(_HOSTS_MARK))

    def last_user(self, request: Request) -> Person | None:
        """The person whose browser this is, or was until it was signed out."""
        device = self._device(request)
        return device[0] if device else None

    def caller(self, request: Request) -> Caller:
        if known := self.known(request):
            return known
        if person := self.last_user(request):
            raise StrangerError(
                f"{person.label} has moved to another device, or was removed by the host. "
                "To play in this browser again, ask for a new link"
            )
        raise StrangerError(
            f"open the link that you were sent or, if you are the host, {_HOSTS_ADDRESS}"
        )

    def give(self, request: Request, response: Response, cookie: str) -> None:
        secure = request.state.origin.startswith("https:")
        response.set_cookie(self._name, cookie, _YEAR, httponly=True, samesite="lax", secure=secure)

    def swap_key(self, request: Request, response: Response, key: str) -> None:
        """Sign the browser in as the host, if that is the host's key. No cookie holds the key."""
        right, known = self._store.preference("key"), self.known(request)
        is_right = right and secrets.compare_digest(key.encode(errors="replace"), right.encode())
        if is_right and not (known and known.is_host):
            with self._store.transaction() as sql:
                self.give(request, response, new_cookie(sql, HOST, is_host=True))


def _visitor(request: Request) -> Caller:
    cookies: Cookies = request.app.state.cookies
    return cookies.caller(request)


Visitor = Annotated[Caller, Depends(_visitor)]


def _host_only(visitor: Visitor) -> None:
    if not visitor.is_host:
        raise StrangerError(f"this is for the host: open {_HOSTS_ADDRESS}")


HOST_ONLY = [Depends(_host_only)]

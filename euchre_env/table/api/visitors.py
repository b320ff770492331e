"""Whose request it is, and which requests are refused."""

import hashlib
import secrets
from typing import Annotated

from fastapi import Depends, Request
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..._util.errors import EuchreError
from ...records.formats import MOST_RECORD_BYTES, TOO_LARGE
from ..game import HOST, Caller, Person
from ..session.tables import Tables
from .addresses import Site

_YEAR = 365 * 86400
_HOSTS_MARK = "host."  # starts a host's cookie, and is part of what the stored digest covers
_HOSTS_ADDRESS = "the address, with its key, that euchre serve printed"
MOST_BODY_BYTES = 2**14
_UPLOAD_PATH = "/api/reviews"
_BEHIND_A_PROXY = "Behind a proxy or tunnel, euchre serve needs its address as --public-url"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class StrangerError(EuchreError):
    """The browser belongs to nobody, or not to someone who may do this."""


class Guard:
    """Middleware that refuses requests from other sites, and bodies that are too big.

    Routes find the `site` in `request.state`, with the `origin` that the request's page must have.
    """

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    def _origin(self, request: HTTPConnection) -> str:
        """Tell the public address from the table's own, which still works over plain HTTP."""
        public, host = self._site.public, request.headers.get("host", "")
        if public and (
            request.scope["scheme"] == "https"
            or public.endswith(f"//{host}")
            or public == request.headers.get("origin")
        ):
            return public
        return f"http://{host}"

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers, origin = request.headers, request.state.origin
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not self._site.answers_to(host):
            return 400, f"the Host header does not name this table. {_BEHIND_A_PROXY}"
        if headers.get("origin", origin) != origin:
            return 403, f"requests from other sites are refused. {_BEHIND_A_PROXY}"
        if "transfer-encoding" in headers or not length.isdecimal():
            return 411, "a body needs a Content-Length"
        is_upload = request.scope["path"] == _UPLOAD_PATH
        most = MOST_RECORD_BYTES if is_upload else MOST_BODY_BYTES
        if len(length) > 12 or int(length) > most:
            if is_upload:
                return 413, f"this file cannot be read: {TOO_LARGE}"
            return 413, f"the request is over the limit of {most // 1024} KiB"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            request = HTTPConnection(scope)
            request.state.site, request.state.origin = self._site, self._origin(request)
            if refusal := self._refusal(request):
                status, message = refusal
                app = JSONResponse({"error": message}, status)
        await app(scope, receive, send_guarded)


def tables_of(request: Request) -> Tables:
    tables: Tables = request.app.state.tables
    return tables


def _cookie_name(request: Request) -> str:
    """Give each table's cookie a name of its own, since browsers share cookies between ports."""
    digest = hashlib.sha256(f"name {tables_of(request).secret}".encode()).hexdigest()
    return f"euchre-{digest[:8]}"


def cookie_of(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def device_of(request: Request) -> tuple[Caller | None, Person | None]:
    """Give who is signed in, and the browser's last user, whose cards it has seen in any case."""
    cookie = cookie_of(request)
    person, is_signed_in = tables_of(request).store.user_of(cookie)
    if person and is_signed_in:
        return Caller(person, is_host=cookie.startswith(_HOSTS_MARK)), person
    return None, person


def caller_of(request: Request) -> Caller:
    caller, last_user = device_of(request)
    if caller:
        return caller
    if last_user:
        raise StrangerError(
            f"{last_user.label} has moved to another device, or was removed by the host. "
            "To play in this browser again, ask for a new link"
        )
    raise StrangerError(
        f"open the link that you were sent or, if you are the host, {_HOSTS_ADDRESS}"
    )


def sign_in(request: Request, response: Response, person_id: str, is_host: bool) -> None:
    cookie = (_HOSTS_MARK if is_host else "") + secrets.token_urlsafe(24)
    tables_of(request).store.sign_in(person_id, cookie)
    name, secure = _cookie_name(request), request.state.origin.startswith("https:")
    response.set_cookie(name, cookie, _YEAR, httponly=True, samesite="lax", secure=secure)


def sign_in_by_key(request: Request, response: Response, key: str) -> None:
    """Sign the browser in as the host, if that is the host's key. No cookie holds the key."""
    right, (caller, _) = tables_of(request).store.preference("key"), device_of(request)
    is_right = right and secrets.compare_digest(key.encode(errors="replace"), right.encode())
    if is_right and not (caller and caller.is_host):
        sign_in(request, response, HOST, is_host=True)


async def _tables(request: Request) -> Tables:  # FastAPI would give a plain function a thread
    return tables_of(request)


Server = Annotated[Tables, Depends(_tables)]
Visitor = Annotated[Caller, Depends(caller_of)]


def _host_only(visitor: Visitor) -> None:
    if not visitor.is_host:
        raise StrangerError(f"this is for the host: open {_HOSTS_ADDRESS}")


HOST_ONLY = [Depends(_host_only)]

"""Refuse requests from other sites and bodies that are too big, and say whose a request is.

Routes find two facts in `request.state`. `has_key` means that the browser holds the host's key.
`is_local` means that it is surely on this machine, with no proxy between it and the table.
The `site` is there too, and the `origin` of the page from which the request should come.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..records.refusals import MOST_RECORD_BYTES, TOO_LARGE
from .addresses import Site

MOST_BODY_BYTES = 2**14
_UPLOAD_PATH = "/api/reviews"
HOST_COOKIE = "euchre-host"
_YEAR = 365 * 86400
_PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded-",
    "x-real-ip",
    "x-original-",
    "cf-",
    "true-client-ip",
)
BEHIND_A_PROXY = "Behind a proxy or tunnel, euchre serve needs its address as --public-url"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def set_cookie(request: HTTPConnection, response: Response, name: str, value: str) -> None:
    secure = request.state.origin.startswith("https:")
    response.set_cookie(name, value, _YEAR, httponly=True, samesite="lax", secure=secure)


def _is_forwarded(request: HTTPConnection) -> bool:
    """A bare nginx adds no header, but speaks HTTP/1.0. A bare tunnel has a port of its own."""
    own_port = request.scope["server"][1]
    _, colon, port = request.headers.get("host", "").rpartition("]")[2].partition(":")
    return (
        any(name.startswith(_PROXY_HEADERS) for name in request.headers)
        or request.scope["http_version"] == "1.0"
        or (port if colon else "80") != str(own_port)
    )


class Guard:
    def __init__(self, app: ASGIApp, site: Site, key: str) -> None:
        self._app, self._site, self._key = app, site, key

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._key.encode())

    def _origin(self, request: HTTPConnection) -> str:
        """A table with a public address can still be opened at its own, over plain HTTP."""
        public, host = self._site.public, request.headers.get("host", "")
        if public and (
            _is_forwarded(request)
            or public.endswith(f"//{host}")
            or public == request.headers.get("origin")
        ):
            return public
        return f"http://{host}"

    def _answer(self, request: HTTPConnection) -> Response | None:
        """A refusal or a redirect, or None if the request may go on to the application."""
        path, state = request.scope["path"], request.state
        state.site, state.origin = self._site, self._origin(request)
        state.has_key = self._is_key(request.cookies.get(HOST_COOKIE))
        state.is_local = not self._site.is_shared and not _is_forwarded(request)
        if refusal := self._refusal(request.headers, path, state.origin):
            return JSONResponse({"error": refusal[1]}, refusal[0])
        if path == "/" and self._is_key(request.query_params.get("key")):
            welcome = RedirectResponse("/", 303)  # which also takes the key out of the address bar
            set_cookie(request, welcome, HOST_COOKIE, self._key)
            return welcome
        return None

    def _refusal(self, headers: Headers, path: str, origin: str) -> tuple[int, str] | None:
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not self._site.answers_to(host):
            return 400, f"the Host header does not name this table. {BEHIND_A_PROXY}"
        if headers.get("origin", origin) != origin:
            return 403, f"requests from other sites are refused. {BEHIND_A_PROXY}"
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

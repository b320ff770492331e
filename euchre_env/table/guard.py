"""Refuse requests from other sites and bodies that are too big, and say whose a request is.

Routes find two facts in `request.state`. `has_key` means that the browser holds the host's key.
`is_local` means that it is surely on this machine, with no proxy between it and the table.
"""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..records.refusals import MOST_RECORD_BYTES, TOO_LARGE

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
_FOR_FRIENDS = ("/api/seats/", "/api/reviews/")  # what follows these cannot be guessed
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


def set_cookie(request: HTTPConnection, response: Response, name: str, value: str) -> None:
    secure = request.state.is_https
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
    def __init__(self, app: ASGIApp, host: str, key: str, public_url: str | None = None) -> None:
        self._app, self._host, self._key = app, host.lower(), key
        self._public_url = public_url

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._key.encode())

    def _answer(self, request: HTTPConnection) -> Response | None:
        """A refusal or a redirect, or None if the request may go on to the application."""
        path = request.scope["path"]
        request.state.has_key = self._is_key(request.cookies.get(HOST_COOKIE))
        request.state.is_local = (
            is_loopback(self._host) and not self._public_url and not _is_forwarded(request)
        )
        request.state.is_https = False
        if refusal := self._refusal(request.headers, path):
            return JSONResponse({"error": refusal[1]}, refusal[0])
        if path == "/" and self._is_key(request.query_params.get("key")):
            welcome = RedirectResponse("/", 303)  # which also takes the key out of the address bar
            set_cookie(request, welcome, HOST_COOKIE, self._key)
            return welcome
        is_private = path.startswith("/api/") and not path.startswith(_FOR_FRIENDS)
        is_host = request.state.is_local or request.state.has_key
        if is_private and not is_host:
            error = (
                "this is for the host: open the address, with its key, that euchre serve printed"
            )
            return JSONResponse({"error": error}, 401)
        return None

    def _is_our_name(self, header: str) -> bool:
        """DNS rebinding needs a name of the attacker's, so bare addresses are safe."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or is_loopback(self._host):
            return is_loopback(name)
        machine = socket.gethostname().lower()
        return bool(_address(name)) or name in (self._host, machine, f"{machine}.local")

    def _refusal(self, headers: Headers, path: str) -> tuple[int, str] | None:
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        if not self._is_our_name(host):
            return 400, "the Host header does not name this table"
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "requests from other sites are refused"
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

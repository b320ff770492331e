"""Refuse requests that another site could have made a browser send, and bodies that are too big."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..records.record import MOST_RECORD_BYTES

MOST_BODY_BYTES = 2**14
UPLOAD_PATH = "/api/review"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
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


class Guard:
    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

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
        most = MOST_RECORD_BYTES if path == UPLOAD_PATH else MOST_BODY_BYTES
        if len(length) > 12 or int(length) > most:
            return 413, f"the request is over the limit of {most // 1024} KiB"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (
            refusal := self._refusal(Headers(scope=scope), scope["path"])
        ):
            app = JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_guarded)

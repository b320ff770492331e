"""Refuse requests from other sites, and bodies that are too big.

Routes find the `site` in `request.state`, with the `origin` of the page that a request should come from.
"""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..records.refusals import MOST_RECORD_BYTES, TOO_LARGE
from .addresses import Site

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

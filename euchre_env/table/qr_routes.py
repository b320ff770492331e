"""A link to this table as a QR code, for a friend's phone."""

import io
import re
from typing import Annotated

import segno
from fastapi import APIRouter, Query, Request, Response

from .._util.errors import ConfigError
from .addresses import friends_address

_AFTER_THE_BASE = re.compile(r"[\w#/?=&.~-]{0,200}", re.ASCII)
_MOST_LINK_LENGTH = 500


def qr_routes() -> APIRouter:
    router = APIRouter()

    @router.get("/qr")
    def qr_code(
        request: Request, link: Annotated[str, Query(max_length=_MOST_LINK_LENGTH)]
    ) -> Response:
        bases = filter(None, (friends_address(request), f"{request.state.origin}/"))
        rests = (link.removeprefix(base) for base in bases if link.startswith(base))
        if not any(_AFTER_THE_BASE.fullmatch(rest) for rest in rests):
            raise ConfigError("only a link to this table is drawn as a QR code")
        segno.make_qr(link).save(svg := io.BytesIO(), "svg", scale=5, unit="px", light="white")
        return Response(svg.getvalue(), media_type="image/svg+xml")

    return router

"""Whose request it is. Routes ask for a `Visitor`, and some only for the host."""

import hashlib
import secrets
from typing import Annotated, NamedTuple

from fastapi import Depends, Request, Response

from .._util.errors import EuchreError
from .guard import BEHIND_A_PROXY, HOST_COOKIE, set_cookie
from .people import HOST, Person, device_of, find_person
from .store import Store


class StrangerError(EuchreError):
    """The browser belongs to nobody, or not to someone who may do this."""


class Caller(NamedTuple):
    person: Person
    is_host: bool  # and so may change the settings, invite friends and see everyone's results


def _digest(purpose: str, key: str) -> str:
    return hashlib.sha256(f"{purpose} {key}".encode()).hexdigest()


class Cookies:
    """Browsers share cookies between ports, so each table's cookie has a name of its own."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key
        self._name, self._local_host = f"euchre-{_digest('name', key)[:8]}", _digest("local", key)

    def browser_of(self, request: Request) -> str:
        """Alike for the tabs of one browser, and empty for a program that keeps no cookies."""
        return request.cookies.get(self._name) or request.cookies.get(HOST_COOKIE, "")

    def known(self, request: Request) -> Caller | None:
        """By its cookies alone. Raises if its person has moved to another device."""
        cookie = request.cookies.get(self._name, "")
        is_marked = secrets.compare_digest(
            cookie.encode(errors="replace"), self._local_host.encode()
        )
        with self._store.reading() as sql:
            if request.state.has_key or (is_marked and request.state.is_local):
                return Caller(find_person(sql, HOST), is_host=True)
            device = device_of(sql, cookie)
        if device is None:
            return None
        person, is_signed_in = device
        if not is_signed_in:
            raise StrangerError(
                f"{person.label} has moved to another device, or was removed by the host. "
                "To play in this browser again, ask for a new link"
            )
        return Caller(person, is_host=person.id == HOST and request.state.is_local)

    def caller(self, request: Request) -> Caller:
        """A browser that is nobody else's is the host's, if it runs where the table does."""
        if known := self.known(request):
            return known
        if not request.state.is_local and not request.state.site.is_shared:
            raise StrangerError(f"this request came through a proxy. {BEHIND_A_PROXY}")
        if not request.state.is_local:
            raise StrangerError(
                "open the link that you were sent or, if you are the host, "
                "the address with its key that euchre serve printed"
            )
        with self._store.reading() as sql:
            return Caller(find_person(sql, HOST), is_host=True)

    def give_device(self, request: Request, response: Response, cookie: str) -> None:
        set_cookie(request, response, self._name, cookie)

    def mark_as_hosts(self, request: Request, response: Response) -> None:
        """So that the host's own browser cannot also sit down as a friend."""
        self.give_device(request, response, self._local_host)

    def give_key(self, request: Request, response: Response) -> None:
        set_cookie(request, response, HOST_COOKIE, self._key)


def _visitor(request: Request) -> Caller:
    cookies: Cookies = request.app.state.cookies
    return cookies.caller(request)


Visitor = Annotated[Caller, Depends(_visitor)]


def _host_only(visitor: Visitor) -> None:
    if not visitor.is_host:
        raise StrangerError(
            "this is for the host: open the address, with its key, that euchre serve printed"
        )


HOST_ONLY = [Depends(_host_only)]

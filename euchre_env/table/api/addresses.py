"""Where the table listens, and the addresses at which its host and their friends find it."""

import errno
import html
import io
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import segno
from fastapi import Request
from pydantic import HttpUrl, TypeAdapter, ValidationError
from rich.console import Console

from ..._util.errors import ConfigError
from ..._util.progress import warn

_ROUTES = Path("/proc/net/route")  # Linux only; elsewhere the adapters' names decide
_VIRTUAL = (
    *("br-", "bridge", "docker", "lxc", "lxd", "podman", "veth", "virbr"),
    *("vboxnet", "virtualbox", "vmnet", "vmware"),
    *("tailscale", "tap", "tun", "utun", "wg", "zt"),
)


def _default_route_metrics() -> dict[str, int]:
    """Find the adapters that have a default route. The system uses that with the lowest metric."""
    try:
        rows = [line.split() for line in _ROUTES.read_text().splitlines()[1:]]
    except OSError:
        return {}
    return {
        adapter: int(metric)
        for adapter, destination, _, _, _, _, metric, mask, *_ in rows
        if destination == mask == "00000000"
    }


def best_own_address(with_ipv6: bool) -> str | None:
    """Guess this machine's address on its network, if it has one, from the system's own tables."""
    families = (socket.AF_INET, socket.AF_INET6) if with_ipv6 else (socket.AF_INET,)
    running = {adapter for adapter, state in psutil.net_if_stats().items() if state.isup}
    metrics = _default_route_metrics()
    ranked = []
    for adapter, entries in psutil.net_if_addrs().items():
        addresses = [ip_address(each.address) for each in entries if each.family in families]
        for address in addresses:
            if adapter in running and not (address.is_loopback or address.is_link_local):
                is_virtual = adapter.lower().startswith(_VIRTUAL)
                rank = is_virtual, metrics.get(adapter, float("inf")), address.version
                ranked.append((rank, str(address)))
    return min(ranked, key=lambda each: each[0])[1] if ranked else None


def _numeric(name: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(name: str) -> bool:
    address = _numeric(name)
    return address.is_loopback if address else name == "localhost"


def _is_wildcard(name: str) -> bool:
    address = _numeric(name)
    return address is not None and address.is_unspecified


def _url(name: str, port: int) -> str:
    return f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"


def public_origin(url: str) -> str:
    """Write an address as browsers do: in lower-case ASCII, with no default port and no slash."""
    with suppress(ValidationError):
        parts = urlsplit(str(TypeAdapter(HttpUrl).validate_python(url)))
        if parts.path == "/" and not ("@" in parts.netloc or parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc}"
    raise ConfigError(
        "--public-url needs an address such as https://euchre.example.org, with no user name or "
        "path, since the table must not share its cookies with other pages"
    )


def listen(host: str, port: int) -> socket.socket:
    """Open the table's socket, which on `::` takes IPv4 connections too."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    is_dual = family == socket.AF_INET6 and _is_wildcard(host)
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=is_dual)
    except (OSError, ValueError, TypeError) as error:  # the last is for a name that is not valid
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ConfigError(f"port {port} is in use; choose another with --port") from None
        cause = getattr(error, "strerror", error)
        raise ConfigError(f"cannot listen on {host:.80}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


@dataclass(frozen=True)
class Site:
    host: str  # as it was asked for, which may be a name
    bound: str  # the numeric address that the table listens on
    port: int
    public: str | None = None  # the origin of the proxy or tunnel in front

    @property
    def is_shared(self) -> bool:
        """Whether it is meant to be reached from other machines."""
        return bool(self.public) or not _is_loopback(self.bound)

    @property
    def local_url(self) -> str:
        """The address for a browser or a proxy on this machine."""
        return _url("127.0.0.1" if _is_wildcard(self.bound) else self.bound, self.port)

    def shared_url(self) -> str | None:
        """Give the address for other machines, if they can reach the table."""
        if self.public:
            return f"{self.public}/"
        if not self.is_shared:
            return None
        if _is_wildcard(self.bound):
            best = best_own_address(with_ipv6=":" in self.bound)
            return _url(best, self.port) if best else None
        return _url(self.bound if _numeric(self.host) else self.host, self.port)

    def answers_to(self, host_header: str) -> bool:
        """Say whether a Host header names this table. DNS rebinding cannot use a bare address."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if _is_loopback(name) or (self.public and name == urlsplit(self.public).hostname):
            return True
        if _is_loopback(self.bound):
            return name == self.host.lower()
        machine = socket.gethostname().lower()
        return bool(_numeric(name)) or name in (self.host.lower(), machine, f"{machine}.local")


def friends_address(request: Request) -> str | None:
    """Give the base of friends' links, or None if only this machine can reach the table."""
    site: Site = request.state.site
    name = request.url.hostname or ""
    # A machine's name for itself often stands for loopback, and then others may not know it.
    reached = name if _numeric(name) else request.scope["server"][0]
    is_for_others = not (_is_loopback(name) or _is_loopback(reached) or _is_wildcard(name))
    if is_for_others and not site.public:
        return f"http://{request.url.netloc}/"
    return site.shared_url()


def _print_qr_code(link: str) -> None:
    """Draw the link, if the terminal can. The colours are set, as cameras need dark on light."""
    console = Console(highlight=False, markup=False)
    if console.is_terminal and not console.options.ascii_only:
        blocks = io.StringIO()
        segno.make_qr(link).terminal(blocks, compact=True)
        console.print(blocks.getvalue().rstrip("\n"), style="bright_white on black", soft_wrap=True)


def greet(site: Site, key: str) -> None:
    shared_url = site.shared_url()
    link = f"{shared_url or site.local_url}?key={key}"
    print(f"The table is at {link}", flush=True)
    if not site.is_shared:
        return
    if site.public:
        print(f"Point your proxy or tunnel at {site.local_url}", flush=True)
    if shared_url:
        _print_qr_code(link)
    else:
        warn("this machine is on no network, so nobody else can reach the table yet")
    warn("that key opens your settings and games; give friends the links under Friends instead")


def has_desktop() -> bool:
    """Say whether a person is at a screen. With none, a text browser would take the terminal."""
    has_screen = sys.platform in ("win32", "darwin") or any(
        os.getenv(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    return has_screen and sys.stdout.isatty()


@contextmanager
def opened_browser(site: Site, key: str, folder: Path) -> Iterator[None]:
    """Open the table through a private file, since every account can read a browser's arguments."""
    page = folder.resolve() / f"open-{site.port}.html"
    link = html.escape(f"{site.local_url}?key={key}")
    page.unlink(missing_ok=True)
    page.touch(0o600, exist_ok=False)
    try:
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={link}">'
            f'<title>Euchre</title><a href="{link}">Open the table</a>',
            encoding="utf-8",
        )
        # Some browsers' commands do not return until the browser is closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
    finally:
        page.unlink(missing_ok=True)

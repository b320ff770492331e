"""What `euchre serve` prints once the table is ready, and the browser that it opens."""

import html
import io
import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import segno
from rich.console import Console

from .._util.progress import warn
from .addresses import Site


def _print_qr_code(link: str) -> None:
    """Only on a terminal that can draw it. The colours are set, as cameras need dark on light."""
    console = Console(highlight=False, markup=False)
    if console.is_terminal and not console.options.ascii_only:
        segno.make_qr(link).terminal(blocks := io.StringIO(), compact=True)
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
    """Whether a person started this at a screen. With none, a text browser would take the terminal."""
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

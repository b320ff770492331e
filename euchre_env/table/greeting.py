"""What `euchre serve` prints once the table is ready."""

import io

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
    if not site.is_shared:
        print(f"The table is at {site.local_url}", flush=True)
        return
    shared_url = site.shared_url()
    link = f"{shared_url or site.local_url}?key={key}"
    print(f"The table is at {link}", flush=True)
    if site.public:
        print(f"Point your proxy or tunnel at {site.local_url}", flush=True)
    if shared_url:
        _print_qr_code(link)
    else:
        warn("this machine is on no network, so nobody else can reach the table yet")
    warn("that key opens your settings and games; give friends the links under Friends instead")

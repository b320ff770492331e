from typing import Annotated

import typer

from .options import Data, DealSeed


def serve(
    models: Annotated[
        list[str] | None, typer.Argument(help="More agents to offer, such as .onnx files.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address of a proxy or tunnel in front of the table."),
    ] = None,
    new_key: Annotated[
        bool,
        typer.Option("--new-key", help="Replace the host's key, and sign out the host's browsers."),
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the table in this desktop's browser.")] = True,
    data: Data = None,
    seed: DealSeed = None,
) -> None:
    """Open a card table in the browser."""
    from ..table import server

    server.serve(host, port, public_url, data, models or [], seed, new_key, browser)

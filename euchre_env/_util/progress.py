"""Progress and warnings, on stderr so that results can be piped."""

import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO, Any, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_LOG_SECONDS = 15  # between lines, where stderr is not a terminal
# Unseen parts of a spelling: the joiners of Persian, Indic scripts and emoji, and the tags of flags.
_JOINERS = {"\u200c", "\u200d", *map(chr, range(0xE0020, 0xE0080))}


class _Stderr:
    """Whatever `sys.stderr` now is. Work must go on, and be saved, after its terminal has closed."""

    def write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            sys.stderr.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


_console = Console(
    file=cast(IO[str], _Stderr()), markup=False, highlight=False, emoji=False, soft_wrap=True
)

Show = Callable[[float, str], None]
compiling_is_news = threading.Event()  # a command sets it; a program that imports us is not told


def printable(text: str) -> str:
    """Text from outside, on one line and without anything that would steer a terminal."""

    def is_kept(char: str) -> bool:
        is_newer_than_python = unicodedata.category(char) == "Cn"
        return char.isprintable() or char in _JOINERS or is_newer_than_python

    return "".join(char if is_kept(char) else " " for char in text)


def announce(message: str) -> None:
    _console.print(printable(message))


def warn(message: str) -> None:
    announce(f"warning: {message}")


def announce_compiling() -> None:
    if compiling_is_news.is_set():
        compiling_is_news.clear()
        announce("Compiling a part on its first use, which can take half a minute. It is kept.")


@contextmanager
def progress_bar(title: str, total: float, visible: bool = True) -> Iterator[Show]:
    """Show progress as a bar, or as a line now and then in a log. It gives `show(done, note)`."""
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    note_column = TextColumn("{task.description}", markup=False)
    bar = Progress(
        title, *columns, note_column, console=_console, transient=True, redirect_stderr=False
    )
    task, logged = bar.add_task("", total=total), time.monotonic()

    def show(done: float, note: str) -> None:
        nonlocal logged
        done = min(done, total)  # work that is done in chunks, or against a clock, runs over
        bar.update(task, completed=done, description=printable(note))
        if visible and not _console.is_terminal and time.monotonic() - logged >= _LOG_SECONDS:
            logged = time.monotonic()
            _console.print(f"{title} {done / total:4.0%}  {printable(note)}")

    with bar if visible and _console.is_terminal else nullcontext():
        yield show

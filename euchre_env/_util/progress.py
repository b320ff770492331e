"""Progress and warnings, on stderr so that results can be piped."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_LOG_SECONDS = 15  # between lines, where stderr is not a terminal
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Show = Callable[[float, str], None]


def printable(text: str) -> str:
    """Text from outside, on one line and without anything that would steer a terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def warn(message: str) -> None:
    _console.print(f"warning: {printable(message)}")


def shout(message: str) -> None:
    """A warning that cannot be missed."""
    _console.print(f"{'!' * 72}\nwarning: {printable(message)}\n{'!' * 72}", style="bold red")


@contextmanager
def progress_bar(title: str, total: float, visible: bool = True) -> Iterator[Show]:
    """Gives `show(done, note)`."""
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    note_column = TextColumn("{task.description}", markup=False)
    bar = Progress(title, *columns, note_column, console=_console, transient=True)
    task, logged = bar.add_task("", total=total), time.monotonic()

    def show(done: float, note: str) -> None:
        nonlocal logged
        bar.update(task, completed=done, description=printable(note))
        if visible and not _console.is_terminal and time.monotonic() - logged >= _LOG_SECONDS:
            logged = time.monotonic()
            _console.print(f"{title} {done / total:4.0%}  {printable(note)}")

    with bar if visible and _console.is_terminal else nullcontext():
        yield show

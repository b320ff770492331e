"""The signals that ask a program to stop, and making sure that it does."""

import atexit
import os
import signal
import socket
import sys
import threading
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any, NoReturn

INTERRUPTED = 130  # the exit status
_GRACE_SECONDS = 5  # for saving and closing, after a signal
_WAKE_SECONDS = 0.1


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP, unless `nohup` has muted it."""
    signals = [signal.SIGINT, signal.SIGTERM]
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    if hangup is not None and signal.getsignal(hangup) != signal.SIG_IGN:
        signals.append(hangup)
    if sys.platform == "win32":
        signals.append(signal.SIGBREAK)
    return signals


def wait_for_any(futures: Collection[Future[Any]]) -> set[Future[Any]]:
    """Those that are done, once one is. Unlike a wait without a limit, it cannot miss Ctrl-C.

    A signal may be delivered to any thread, but only the main one runs Python's handler, and
    nothing wakes it for that. On Windows no signal ends a wait.
    """
    while not (done := wait(futures, _WAKE_SECONDS, FIRST_COMPLETED).done):
        pass
    return done


def exit_now() -> NoReturn:
    """As an interrupted program ends, but without waiting for its other threads."""
    atexit._run_exitfuncs()  # noqa: SLF001  which end the outside bots
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(INTERRUPTED)


def exit_soon(seconds: float) -> None:
    """End the program after this long, unless it has ended by itself."""
    timer = threading.Timer(seconds, exit_now)
    timer.daemon = True
    timer.start()


def enforce_interruptions() -> None:
    """End the program even if a user's code swallows the `KeyboardInterrupt`, or never lets it in.

    A part that has set a handler of its own, as the trainer does, is left to stop in its own time.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)

    def listen() -> None:
        while numbers := reader.recv(1):
            if signal.getsignal(numbers[0]) is signal.default_int_handler:
                exit_soon(_GRACE_SECONDS)

    threading.Thread(target=listen, daemon=True).start()
    if sys.platform != "win32":  # or a signal to a forked helper would end this program
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

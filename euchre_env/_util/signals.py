"""The signals that ask a program to stop, and making sure that it does."""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

INTERRUPTED = 130  # the exit status
_GRACE_SECONDS = 5  # for saving and closing, after a signal


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP, unless `nohup` has muted it."""
    signals = [signal.SIGINT, signal.SIGTERM]
    hangup = getattr(signal, "SIGHUP", None)  # Windows has none
    if hangup is not None and signal.getsignal(hangup) != signal.SIG_IGN:
        signals.append(hangup)
    if sys.platform == "win32":
        signals.append(signal.SIGBREAK)
    return signals


def exit_now() -> NoReturn:
    """As an interrupted program ends, but without waiting for its other threads."""
    atexit._run_exitfuncs()  # noqa: SLF001  which end the outside bots
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(INTERRUPTED)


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
                time.sleep(_GRACE_SECONDS)
                exit_now()

    threading.Thread(target=listen, daemon=True).start()
    if sys.platform != "win32":  # or a signal to a forked helper would end this program
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

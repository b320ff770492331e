"""One process of an outside bot, which is sent a request only once it has answered the last.

The pipes are read and written directly, which costs a fraction of what an event loop does. A
watchdog thread ends a process that overstays, and so frees whoever waits for it.
"""

import contextlib
import itertools
import math
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from typing import IO, Any, cast

import psutil

from .._util.errors import AgentError
from .outside_answers import Answer, read_answer

MOST_LINE_BYTES = 2**16
_START_FACTOR = 6  # the first answer may take this many times as long, for loading
_GRACE_SECONDS = 0.2  # for a bot to end by itself once its input has
_TICK_SECONDS = 0.1
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # Windows has no sessions


class _Watch:
    """What a process's two threads share. They hold no bot, so one that is dropped is ended."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process, self._tail = process, b""
        self.deadline, self.has_overstayed = math.inf, False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._has_ended = threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stderr) as stream:
            while chunk := os.read(stream.fileno(), 4096):
                self._tail = (self._tail + chunk)[-4096:]

    def _keep_time(self) -> None:
        while not self._has_ended.wait(_TICK_SECONDS):
            if time.monotonic() > self.deadline:
                self.has_overstayed = True
                self.kill()

    def kill(self) -> None:
        if not self._has_ended.is_set():
            self._has_ended.set()
            _kill_family(self._process.pid)

    def last_line(self) -> str:
        """Of stderr, once the process has ended."""
        self._listener.join(1)
        return self._tail.decode(errors="replace").strip().rpartition("\n")[2]


class BotProcess:
    def __init__(self, name: str, words: list[str], seconds: float) -> None:
        self._name, self._seconds = name, seconds
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        try:  # a session of its own keeps Ctrl-C from it, and lets us end all that it starts
            self._process = subprocess.Popen(
                words, start_new_session=True, creationflags=_OWN_GROUP, **pipes
            )
        except OSError as error:
            raise AgentError(f"cannot start {name}: {error}") from None
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._watch = _Watch(self._process)
        weakref.finalize(self, self._watch.kill)
        self._ids, self._request_id, self._echoes_ids = itertools.count(1), 0, False
        self._family: list[psutil.Process] = []

    @property
    def _allowed_seconds(self) -> float:
        return self._seconds * _START_FACTOR if self._request_id == 1 else self._seconds

    def send(self, request: str) -> None:
        """It is as `requests_for` writes it."""
        self._request_id = next(self._ids)
        self._watch.deadline = time.monotonic() + self._allowed_seconds
        with contextlib.suppress(OSError, ValueError):  # it has ended, which `receive` will say
            self._input.write(f'{{"id": {self._request_id}, {request}}}\n'.encode())
            self._input.flush()
        self._watch.deadline = math.inf

    def receive(self, forgives: bool) -> Answer:
        """Its time runs from now, since it may have answered while another was waited for."""
        self._watch.deadline = time.monotonic() + self._allowed_seconds
        line = self._output.readline(MOST_LINE_BYTES + 1)
        self._watch.deadline = math.inf
        if self._watch.has_overstayed:
            raise AgentError(
                f"{self._name} gave no answer in {self._allowed_seconds:g} seconds; "
                "does it flush its output?"
            )
        if len(line) > MOST_LINE_BYTES and not line.endswith(b"\n"):
            raise AgentError(
                f"{self._name} gave an answer over the limit of {MOST_LINE_BYTES} bytes"
            )
        if not line:
            stop_all([self])
            status = f"{self._name} ended with status {self._process.returncode} before answering"
            said = self._watch.last_line()
            raise AgentError(f"{status}: {said:.200}" if said else status)
        answer = read_answer(self._name, line, forgives)
        self._check_id(answer, self._request_id)
        return answer

    def _check_id(self, answer: Answer, request_id: int) -> None:
        """A bot opts in by echoing the first, as an older one may mean something else by "id"."""
        if request_id == 1:
            self._echoes_ids = answer.id == 1
        if self._echoes_ids and answer.id not in (None, request_id):
            raise AgentError(
                f'{self._name} answered request {request_id} with "id" {answer.id!r:.40}; '
                'give each request one answer, with its own "id" or none'
            )

    def ask_to_end(self) -> None:
        self._family += _family_of(self._process.pid)
        with contextlib.suppress(OSError):
            self._input.close()

    def end_by(self, deadline: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(deadline - time.monotonic(), 0))
        self._watch.kill()
        _kill_all(self._family)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)


def stop_all(bots: list[BotProcess]) -> None:
    for bot in bots:
        bot.ask_to_end()
    deadline = time.monotonic() + _GRACE_SECONDS
    for bot in bots:
        bot.end_by(deadline)


def _family_of(pid: int) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _kill_family(pid: int) -> None:
    _kill_all(_family_of(pid))
    if sys.platform != "win32":  # its group also holds the children whose parents have gone
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)

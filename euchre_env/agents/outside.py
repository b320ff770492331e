"""`exec:COMMAND`: an outside program as an agent, one JSON object per line each way."""

import contextlib
import json
import os
import queue
import shlex
import signal
import subprocess
import threading
import weakref
from collections import deque
from typing import IO

import psutil

from .._util.errors import AgentError, EuchreError
from ..core.games import Games
from ..game import View
from ..game.position import state_of
from ..game.refusals import action_in
from .base import Agent, Player, held_to_rules, traits_of

MOST_LINE_BYTES = 2**16
DEFAULT_SECONDS = 10.0
_START_FACTOR = 6  # the first answer may take this many times as long, for loading


class OutsideAgent(Agent):
    def __init__(self, command: str, seconds: float) -> None:
        self.name, self._seconds = f"exec:{command}", seconds
        self._allowance = seconds * _START_FACTOR
        try:
            words = command if os.name == "nt" else shlex.split(command)
            if not command.strip():
                raise ValueError("the command is empty")
            pipe = subprocess.PIPE
            # A session of its own keeps Ctrl-C from it, and lets us end all that it starts.
            self._process = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise AgentError(f"cannot start {self.name}: {error}") from None
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._last_words: deque[bytes] = deque(maxlen=1)
        self._listener = threading.Thread(
            target=_listen, args=(self._process.stderr, self._last_words), daemon=True
        )
        self._listener.start()
        talk = (self._process, self._requests, self._answers)
        threading.Thread(target=_converse, args=talk, daemon=True).start()
        self._stop = weakref.finalize(self, _stop, self._process, self._requests)

    def close(self) -> None:
        self._stop()

    def act(self, view: View) -> str:
        if not self._stop.alive:
            raise AgentError(f"{self.name} has been stopped")
        try:
            held_to_rules(self.name, Games.of([state_of(view)]), [answer := self._ask(view)])
            return action_in(state_of(view), answer)
        except BaseException:
            self.close()  # a late answer would be taken for the next one
            raise

    def _ask(self, view: View) -> str:
        self._requests.put(json.dumps(view.to_dict()).encode() + b"\n")
        try:
            line = self._answers.get(timeout=self._allowance)
        except queue.Empty:
            raise AgentError(
                f"{self.name} gave no answer in {self._allowance:g} seconds; does it flush its output?"
            ) from None
        self._allowance = self._seconds
        if not line:
            self._listener.join(1)
            self.close()
            said = b"".join(self._last_words).decode(errors="replace").strip()
            status = f"{self.name} ended with status {self._process.returncode} before answering"
            raise AgentError(f"{status}: {said:.200}" if said else status)
        if len(line) > MOST_LINE_BYTES:
            raise AgentError(
                f"{self.name} gave an answer over the limit of {MOST_LINE_BYTES} bytes"
            )
        with contextlib.suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"action": str(action)}:
                    return action
        said = line.decode(errors="replace").strip()
        raise AgentError(f'{self.name} answered {said!r:.120}, not {{"action": "..."}}')


def _converse(
    process: subprocess.Popen[bytes],
    requests: queue.SimpleQueue[bytes],
    answers: queue.SimpleQueue[bytes],
) -> None:
    """On a thread, because a write can block as well as a read."""
    assert process.stdin and process.stdout
    with contextlib.suppress(OSError), process.stdout, process.stdin:
        while request := requests.get():
            process.stdin.write(request)
            process.stdin.flush()
            answers.put(process.stdout.readline(MOST_LINE_BYTES + 1))
    answers.put(b"")


def _listen(stderr: IO[bytes], last_words: deque[bytes]) -> None:
    with stderr:
        while line := stderr.readline(4096):
            if line.strip():
                last_words.append(line)


def _stop(process: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    family = []
    with contextlib.suppress(psutil.Error):  # Windows has no process groups to end
        family = psutil.Process(process.pid).children(recursive=True)
    requests.put(b"")
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(0.2)  # a bot that is well ends when its input does
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
    for child in family:
        with contextlib.suppress(psutil.Error):
            child.kill()
    process.wait()


def answer_requests(player: Player, requests: IO[bytes], answers: IO[str]) -> None:
    """The other end of the protocol. A bad request is answered with `error`, and play goes on."""
    if isinstance(player, Agent) and traits_of(player).remembers:
        raise AgentError(f"{player.name} has a memory, but requests do not say which table asks")
    while line := requests.readline(MOST_LINE_BYTES + 1):
        if len(line) > MOST_LINE_BYTES:
            raise AgentError(f"a request is over the limit of {MOST_LINE_BYTES} bytes")
        if line.strip():
            try:
                answer = {"action": player.act(View.from_dict(json.loads(line)))}
            except EuchreError as error:
                answer = {"error": str(error)}
            except (ValueError, RecursionError) as error:
                answer = {"error": f"the request is not JSON: {error}"}
            print(json.dumps(answer), file=answers, flush=True)

"""`exec:COMMAND`: an outside program as an agent, one JSON object per line each way."""

import os
import shutil
import threading
from collections import defaultdict, deque
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError
from ..game.writing_requests import requests_for
from .asking import certain_logits, codes_of_answers
from .base import BatchAgent, Traits
from .names import command_words
from .outside_answers import Answer, logits_given
from .outside_process import BotProcess, stop_all
from .seats import Seats

DEFAULT_SECONDS = 10.0
Place = tuple[int, int]  # a seat, and a half of the duplicate deals


class _Choice(NamedTuple):
    """A bot's answer at one view, once it has been checked."""

    view_key: int
    code: int
    logits: Array | None


def _find_program(word: str) -> str | None:
    """Windows lets a suffix such as .exe or .cmd be left out, but only its shells add it."""
    suffixes = [*os.getenv("PATHEXT", "").split(os.pathsep), ""]
    return next(filter(None, (shutil.which(word + suffix) for suffix in suffixes)), None)


class OutsideAgent(BatchAgent):
    """Each seat has a process of its own, and another for the second half of a duplicate deal."""

    traits = Traits()

    def __init__(self, command: str, seconds: float) -> None:
        self.name, self._command, self._seconds = f"exec:{command}", command, seconds
        words = command_words(command)
        if not words or not (program := _find_program(words[0])):
            raise AgentError(f"cannot start {self.name}: there is no such program")
        self._words = [program, *words[1:]]
        self._bots: dict[Place, BotProcess] = {}
        self._turn, self._starting = threading.Lock(), threading.Lock()
        self._is_stopped = False

    def fresh(self) -> BatchAgent:
        twin = OutsideAgent(self._command, self._seconds)
        twin.name = self.name
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return OutsideAgent, (self._command, self._seconds), {"name": self.name}

    def choose(self, seats: Seats) -> Array:
        choices = self._choices(seats, wants_probabilities=False)
        seats.keep(self, [None] * len(seats))
        return np.array([choice.code for choice in choices], np.int64)

    def logits(self, seats: Seats) -> Array | None:
        """The answers are kept for `choose`, so that a bot is asked only once for each choice."""
        choices = self._choices(seats, wants_probabilities=True)
        seats.keep(self, choices)
        if all(choice.logits is None for choice in choices):
            return None
        logits = certain_logits(np.array([choice.code for choice in choices]))
        for row, choice in enumerate(choices):
            if choice.logits is not None:
                logits[row] = choice.logits
        return logits

    def _choices(self, seats: Seats, wants_probabilities: bool) -> list[_Choice]:
        """Those that are kept for these very views, and new ones for the rest."""
        choices, keys = seats.recall(self), seats.records.view_keys(seats.records.rows)
        rows = [row for row, kept in enumerate(choices) if not kept or kept.view_key != keys[row]]
        if not rows:
            return choices
        try:
            answers = self._ask(asked := seats.take(np.array(rows)), wants_probabilities)
            codes = codes_of_answers(self.name, asked, [answer.action for answer in answers])
            for row, code, answer in zip(rows, codes, answers, strict=True):
                given = answer.probabilities if wants_probabilities else None
                logits = logits_given(self.name, seats.records[row], given)
                choices[row] = _Choice(keys[row], code, logits)
        except BaseException:
            self.close()  # a late answer would be taken for the next one
            raise
        return choices

    def _bot_at(self, place: Place) -> BotProcess:
        with self._starting:  # one that is being started must not be left behind by `close`
            if self._is_stopped:
                raise AgentError(f"{self.name} has been stopped")
            if place not in self._bots:
                self._bots[place] = BotProcess(self.name, self._words, self._seconds)
            return self._bots[place]

    def _ask(self, seats: Seats, wants_probabilities: bool) -> list[Answer]:
        """The processes think side by side, each about one request at a time."""
        halves = (seats.tables % 2).tolist() if seats.are_duplicates else [0] * len(seats)
        rows_of: defaultdict[Place, deque[int]] = defaultdict(deque)
        for row, place in enumerate(zip(seats.seats.tolist(), halves, strict=True)):
            rows_of[place].append(row)
        requests, answers = requests_for(seats.records), [Answer("")] * len(seats)
        if wants_probabilities:
            requests = [f'{request}, "probabilities": true' for request in requests]
        with self._turn:
            thinking = deque((self._bot_at(place), rows) for place, rows in rows_of.items())
            for bot, rows in thinking:
                bot.send(requests[rows[0]])
            while thinking:
                bot, rows = thinking.popleft()
                answers[rows.popleft()] = bot.receive(forgives=seats.tally is not None)
                if rows:
                    bot.send(requests[rows[0]])
                    thinking.append((bot, rows))
        return answers

    def close(self) -> None:
        super().close()
        with self._starting:
            self._is_stopped = True
        stop_all(list(self._bots.values()))

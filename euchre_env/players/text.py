"""Agents that answer in text: Python objects with `act`, and language models."""

import copy
import inspect
import random
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, wait
from typing import Any, Self

import numpy as np

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import AgentError, EuchreError
from .._util.threads import WAKE_SECONDS, Threads
from ..core.cards import CODES, NONE
from ..game import View
from ..game.free_answers import read_free_answer
from ..game.notation import CODE_OF, parse_action
from ..game.position import state_of
from ..game.prompts import prompt_again
from ..play.agent import Agent, BatchAgent, Traits, codes_of_answers
from ..play.seats import Seats

MOST_CONCURRENCY = 256


def declared_traits(template: object) -> Traits:
    """A subclass of a `BatchAgent` that defines `act` has only inherited its parent's."""
    traits = getattr(template, "traits", None)
    if isinstance(traits, dict) and traits and traits.keys() <= set(Traits._fields):
        raise AgentError("traits must be made by euchre_env.Traits, as in Traits(remembers=False)")
    is_inherited = isinstance(template, BatchAgent)
    return traits if isinstance(traits, Traits) and not is_inherited else Traits()


class OnePerSeat(BatchAgent):
    """Seats a user's object with `act(view)`. If it remembers, each seat gets one of its own."""

    def __init__(self, template: Any, make: Callable[[], Any] | None = None) -> None:
        """`template` is an instance or a class. Seats get what `make` gives, or else copies of it."""
        self._template, self._make = template, make
        self.traits = declared_traits(template)
        kind = template if isinstance(template, type) else type(template)
        self.name = str(getattr(template, "name", kind.__name__))
        own_probabilities = getattr(kind, "probabilities", Agent.probabilities)
        self._has_probabilities = own_probabilities is not Agent.probabilities

    def _players(self, seats: Seats) -> list[Any]:
        if not self.traits.remembers:
            return [self._template] * len(seats)
        players = seats.recall(self)
        for row, player in enumerate(players):
            if player is None:
                players[row] = self._new_player(int(seats.records.random_state[row, 0]))
                seats.take(slice(row, row + 1)).keep(self, [players[row]])
        return players

    def _new_player(self, seed: int) -> Any:
        made = self._make() if self._make else self._template
        if made is not self._template:
            return made
        copies: dict[int, Any] = {}
        try:
            player = copy.deepcopy(made, copies)
        except Exception as error:
            raise AgentError(
                f"each seat plays its own copy of {self.name}, which cannot be copied ({error!s:.80}); "
                "pass its class or a function that makes one or, if it keeps nothing between calls, "
                "give it traits = Traits(remembers=False)"
            ) from error
        _reseed_generators(copies.values(), seed)
        return player

    def choose(self, seats: Seats) -> Array:
        pairs = zip(self._players(seats), seats.views(), strict=True)
        return codes_of_answers(self.name, seats, [player.act(view) for player, view in pairs])

    def logits(self, seats: Seats) -> Array | None:
        if not self._has_probabilities:
            return None
        chances = np.zeros((len(seats), CODES))
        for row, (player, view) in enumerate(zip(self._players(seats), seats.views(), strict=True)):
            for action, chance in player.probabilities(view).items():
                chances[row, CODE_OF[parse_action(action)]] = chance
        if not ((chances >= 0).all() and (chances * seats.records.legal_flags()).any(1).all()):
            raise AgentError(
                f"{self.name} must give probabilities of 0 or more to its legal actions"
            )
        with np.errstate(divide="ignore"):
            return np.log(chances * seats.records.legal_flags())

    def see_endings(self, seats: Seats) -> None:
        for player, view in zip(self._players(seats), seats.views(), strict=True):
            if hasattr(player, "end_hand"):
                player.end_hand(view)

    def close(self) -> None:
        """A template that the user made is the user's to close."""
        super().close()
        is_ours = self._make and not isinstance(self._template, type)
        if is_ours and hasattr(self._template, "close"):
            self._make = None
            self._template.close()


def _reseed_generators(parts: Iterable[Any], seed: int) -> None:
    """Otherwise every copy would draw the very same random numbers, on every deal."""
    torch = sys.modules.get("torch")
    for number, part in enumerate(parts):
        if isinstance(part, random.Random):
            part.seed(seed + number)
        elif isinstance(part, np.random.BitGenerator):
            part.state = type(part)(seed + number).state
        elif isinstance(part, np.random.Generator):
            _reseed_generators([part.bit_generator], seed + number)
        elif isinstance(part, np.random.RandomState):
            part.seed((seed + number) % 2**32)
        elif torch and isinstance(part, torch.Generator):
            part.manual_seed(seed + number)


class TextAgent(BatchAgent):
    """Makes an agent of a function from a prompt to free text, such as a language model.

    An answer that is illegal, unreadable or ambiguous is asked for once more, with the reason.

    Args:
        ask: Takes a prompt and returns the answer. It is called from threads.
        concurrency: The most calls that are made at a time.
    """

    def __init__(self, ask: Callable[[str], str], concurrency: int = 8) -> None:
        super().__init__()
        if not callable(ask) or inspect.iscoroutinefunction(ask):
            raise AgentError(
                f"ask must be an ordinary function from a prompt to text, not {ask!r:.60}"
            )
        concurrency = converted("concurrency", int, concurrency)
        if not 1 <= concurrency <= MOST_CONCURRENCY:
            raise AgentError(f"concurrency must be from 1 to {MOST_CONCURRENCY}, not {concurrency}")
        self._ask, self._threads = ask, Threads(concurrency)
        self._times_closed, self._is_twin = 0, False
        self.traits = Traits(
            remembers=False,
            thread_safe=True,
            deals_at_once=max(64, 4 * concurrency),  # a quarter as many whole games are played
            side_by_side=True,
        )

    def choose(self, seats: Seats) -> Array:
        unwanted, forgives = threading.Event(), seats.tally is not None
        closed_before = 0 if self._is_twin else self._times_closed  # a twin stays closed

        def code_for(view: View) -> int:
            if self._times_closed != closed_before:
                raise CancelledError
            try:
                return NONE if unwanted.is_set() else self._code_for(view, unwanted, forgives)
            except BaseException:
                unwanted.set()
                raise

        try:
            calls = [self._threads.submit(code_for, view) for view in seats.views()]
            while self._times_closed == closed_before:
                done, pending = wait(calls, WAKE_SECONDS, FIRST_EXCEPTION)
                codes = [call.result() for call in calls if call in done]  # or the first error
                if not pending:
                    return np.array(codes, np.int64)
            raise CancelledError
        finally:
            unwanted.set()

    def _code_for(self, view: View, unwanted: threading.Event, forgives: bool) -> int:
        prompt = view.to_prompt()
        for _ in range(2):
            answer = self._ask(prompt)
            try:
                return read_free_answer(state_of(view), answer)
            except EuchreError as error:
                reason = str(error)
            if unwanted.is_set():
                return NONE
            prompt = prompt_again(view, str(answer), reason)
        if forgives:
            return NONE
        raise AgentError(
            f"{self.name} answered {answer!r:.120} at its second try: {reason}; "
            'in evaluate and par, on_illegal="random" counts such answers and plays on'
        )

    def fresh(self) -> Self:
        """Return a twin for a match, whose calls are abandoned when that ends or is interrupted."""
        twin = copy.copy(self)
        vars(twin).pop("_own_table", None)
        vars(twin).update(_times_closed=0, _is_twin=True)
        return twin

    def __deepcopy__(self, _: Any) -> Self:
        """Copies share `ask`, which may hold a model or a connection, and the limit on calls."""
        return self.fresh()

    def close(self) -> None:
        """Abandon the calls that are under way."""
        super().close()
        self._times_closed += 1

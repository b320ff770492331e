"""What an agent is, and how it is asked for moves."""

import functools
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from pydantic import SkipValidation

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import AgentError, EuchreError
from .._util.seeds import SEEDS, as_seed, scrambled
from ..core.cards import CODES, NONE
from ..core.games import Games
from ..game import View
from ..game.game import endings_before
from ..game.notation import ACTION_TEXT, CODE_OF, parse_seat
from ..game.position import state_of
from ..game.refusals import legal_code
from .model import Model
from .seats import Memory, Seats


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def ask(agent: "BatchAgent", seats: Seats) -> Array:
    """A legal code for each seat, all of which have a real choice."""
    codes = np.asarray(agent.choose(seats))
    if codes.shape != (len(seats),) or codes.dtype.kind not in "iu":
        raise AgentError(f"{agent.name} must choose {len(seats)} integer codes, not {codes!r:.60}")
    codes = np.ascontiguousarray(codes, np.int64)
    is_illegal = seats.records.are_illegal(seats.records.rows, codes)
    if not is_illegal.any():
        return codes
    if seats.tally is None:
        raise AgentError(f"{agent.name} chose an illegal action; seats.codes_of converts actions")
    seats.tally.add(illegal=int(is_illegal.sum()))
    return np.where(is_illegal, seats.records.random_codes(), codes)


def ask_once(agent: "BatchAgent", seats: Seats) -> Array:
    """For callers who may ask at a forced move, or twice: neither must advance a memory."""
    records = seats.records
    is_new = records.have_choices(records.rows)
    if is_new.all() and not agent.traits.remembers:
        return ask(agent, seats)
    codes = records.copy().random_codes()  # which is the only one, where the move is forced
    if agent.traits.remembers:
        keys = records.view_keys(records.rows)
        for row, answer in enumerate(seats.recall((agent, "last answer"))):
            if answer and answer[0] == keys[row]:
                codes[row], is_new[row] = answer[1], False
    if len(rows := np.flatnonzero(is_new)):
        codes[rows] = ask(agent, asked := seats.take(rows))
        if agent.traits.remembers:
            asked.keep((agent, "last answer"), zip(keys[rows], codes[rows], strict=True))
    return codes


def logits_of(agent: "BatchAgent", seats: Seats) -> Array | None:
    logits = agent.logits(seats)
    if logits is not None and np.shape(logits) != (len(seats), CODES):
        raise AgentError(
            f"{agent.name} must give logits by code, {(len(seats), CODES)}, not {np.shape(logits)}"
        )
    return logits


def certain_logits(codes: Array) -> Array:
    """Those of an agent that is sure of these choices."""
    return np.where(np.arange(CODES) == codes[:, None], 0.0, -np.inf)


def codes_of_answers(name: str, seats: Seats, answers: Sequence[Any]) -> Array:
    """From answers in text. With a tally, an illegal one becomes NONE, for `ask` to replace."""
    records, codes = seats.records, np.full(len(seats), NONE)
    for row, (phase, answer) in enumerate(zip(records.phase.tolist(), answers, strict=True)):
        if (
            type(answer) is str
            and answer in CODE_OF
            and ACTION_TEXT[phase][CODE_OF[answer]] == answer
        ):
            codes[row] = CODE_OF[answer]
    # Those in the usual notation are checked all at once, and only the others are parsed.
    for row in np.flatnonzero(records.are_illegal(records.rows, codes)).tolist():
        try:
            codes[row] = legal_code(records[row], answer := answers[row])
        except EuchreError as error:
            if seats.tally is not None:
                codes[row] = NONE
                continue
            way_out = "" if isinstance(answer, str) else "; view.action_to_text converts an integer"
            raise AgentError(f"{name} answered {answer!r:.60}: {error}{way_out}") from None
    return codes


@dataclass
class _Seat:
    memory: Memory = field(default_factory=lambda: Memory(1))
    endings: list[View] = field(default_factory=list)  # those that it has been shown
    last_choice: View | None = None  # in the hand after those

    def can_go_on_to(self, endings: list[View], view: View) -> bool:
        """Whether this view, after these endings, belongs to the game that the seat is playing."""
        shown = len(self.endings)
        if endings[:shown] != self.endings:
            return False
        earlier, later = self.last_choice, [*endings, view][shown]
        if earlier is None:
            return True
        is_same_deal = (earlier.hand, earlier.upcard) == (later.hand, later.upcard)
        return is_same_deal and later.history[: len(earlier.history)] == earlier.history


class OwnTable:
    """A view from a `Game` brings the endings that its seat has missed, or starts a new game."""

    def __init__(self, agent: "BatchAgent", seed: int | None, game_id: str = "") -> None:
        """With a `game_id`, that alone decides whom a pool draws, so a restart changes nobody."""
        self._agent, self._random = agent, np.random.default_rng(seed)
        self._seats = {seat: _Seat() for seat in "NESW"}
        self._game_id = game_id
        self._side_keys: Array | None = None
        self._first_deal: tuple[str, str] | None = None  # of the game that the keys are for

    def act(self, view: View) -> str:
        (code,) = ask_once(self._agent, self._to_choose(view))
        return ACTION_TEXT[state_of(view).phase][int(code)]

    def probabilities(self, view: View) -> dict[str, float]:
        seats = self._to_choose(view)
        logits = logits_of(self._agent, seats) if len(view.legal) > 1 else None
        if logits is None:
            choice = self.act(view)
            return {action: float(action == choice) for action in view.legal}
        (chances,) = softmax(logits.astype(float))
        return {action: float(chances[CODE_OF[action]]) for action in view.legal}

    def end_hand(self, view: View) -> None:
        seat = self._seats[view.seat]
        if self._agent.traits.remembers and view not in seat.endings[-1:]:
            self._catch_up(view)
            self._show(view)

    def recall_game(self, view: View) -> None:
        """Take a seat that is new to this game through the choices and endings that came before."""
        seat = self._seats[view.seat]
        if not self._agent.traits.remembers or seat.endings or seat.last_choice:
            return
        for seen in [*(endings_before(view) or ()), view]:
            *earlier, _ = state_of(seen).replay()
            for position in [] if self._agent.traits.only_endings else earlier:
                if position.to_act == parse_seat(view.seat):
                    self.act(View(position, position.to_act))
            if seen is not view:
                self._show(seen)

    def close(self) -> None:
        for name, seat in self._seats.items():
            seat.memory.forget()
            self._seats[name] = _Seat()
        self._side_keys = None

    def _show(self, ending: View) -> None:
        seat = self._seats[ending.seat]
        self._agent.see_endings(self._as_seats(ending, parse_seat(ending.seat)))
        seat.endings.append(ending)
        seat.last_choice = None

    def _to_choose(self, view: View) -> Seats:
        if not isinstance(view, View):
            raise AgentError(f"an agent is given a view, as from game.view(), not {view!r:.60}")
        if view.to_act != view.seat:
            raise AgentError(f"{view.seat} is not to act, so there is nothing to choose")
        if self._agent.traits.remembers:
            self._catch_up(view)
            self._seats[view.seat].last_choice = view
        return self._as_seats(view, NONE)

    def _catch_up(self, view: View) -> None:
        if (endings := endings_before(view)) is None:
            return
        if not self._seats[view.seat].can_go_on_to(endings, view):
            self._seats[view.seat].memory.forget()
            self._seats[view.seat] = _Seat()
        for ending in endings[len(self._seats[view.seat].endings) :]:
            self._show(ending)

    def _as_seats(self, view: View, viewer: int) -> Seats:
        records = Games.of([state_of(view)])
        if not records.random_state.any():  # only a view from a batch brings its seat's stream
            records.set_random_state(self._random.integers(SEEDS, size=1))
        keys = self._keys_for(view, records) if self._agent.traits.is_pool else None
        return Seats(records, records.rows, self._seats[view.seat].memory, viewer, side_keys=keys)

    def _keys_for(self, view: View, records: Games) -> Array:
        """A game is known by its first deal. A view that brings no past changes nothing."""
        if self._game_id:
            return scrambled(np.array([[zlib.crc32(self._game_id.encode())]]), np.arange(2))
        first_deal = self._first_deal
        if (endings := endings_before(view)) is not None:
            first = [*endings, view][0]
            first_deal = first.dealer, first.upcard
        if self._side_keys is None or first_deal != self._first_deal:
            self._side_keys, self._first_deal = records.side_keys(records.rows), first_deal
        return self._side_keys


MOST_SAMPLED_DEALS = 20_000


class Traits(NamedTuple):
    """What an agent declares about itself. The defaults are safe for any."""

    remembers: bool = True  # if not, it keeps nothing between calls, and is not shown endings
    repeats: bool = False  # the same events always bring the same move
    thread_safe: bool = False  # threads may call it at the same time
    fast: bool = False  # a search can afford to play hands out with it
    deals_at_once: int = 64  # in a match: fewer for a slow agent, so that progress shows
    models: tuple[Model, ...] = ()  # the model files that it plays with
    is_pool: bool = False  # it plays as a member that `seats.side_keys` draws for each episode
    only_endings: bool = False  # are what it remembers, so past choices need not be asked again
    side_by_side: bool = False  # many answers take no longer than one, so tables wait to be asked


FAST = Traits(remembers=False, repeats=True, thread_safe=True, fast=True, deals_at_once=1024)


class Agent:
    """An agent in text: define `act`. Each seat at each table plays a copy of its own."""

    name = "agent"
    traits = Traits()

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if cls.act is Agent.act:
            raise TypeError(f"{cls.__name__} must define act(view)")
        return super().__new__(cls)

    def __init__(self, seed: int | None = None) -> None:
        self._seed = None if seed is None else as_seed(seed)

    def act(self, view: View) -> str:
        """One of `view.legal`."""
        raise NotImplementedError

    def probabilities(self, view: View) -> dict[str, float]:
        """Of each legal action. An agent that has none gives 1 to its choice."""
        choice = self.act(view)
        return {action: float(action == choice) for action in view.legal}

    def end_hand(self, view: View) -> None:
        """Be shown a finished hand, from one's own seat."""

    def close(self) -> None:
        """Release anything that it holds, such as an outside process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class BatchAgent(Agent):
    """An agent that answers for many seats at once: define `choose`. Every built-in agent is one.

    All seats share it, so whatever it remembers goes into `seats.keep`, and it draws its random
    numbers from `seats.records`.
    """

    _seed: int | None = None

    def choose(self, seats: Seats) -> Array:
        """An action code for each seat."""
        raise NotImplementedError

    def logits(self, seats: Seats) -> Array | None:
        """`[seat, code]`, with minus infinity for what it never does; None if it only chooses.

        Asking for these changes no memory.
        """
        return None

    def see_endings(self, seats: Seats) -> None:
        """Be shown finished hands."""

    def fresh(self) -> "BatchAgent":
        """For another match or thread: a twin with processes of its own, or else the agent itself."""
        return self

    @functools.cached_property
    def _own_table(self) -> OwnTable:
        """For single views. It is made on first use, so that unseeded copies differ."""
        return OwnTable(self, self._seed)

    def act(self, view: View) -> str:
        return self._own_table.act(view)

    def probabilities(self, view: View) -> dict[str, float]:
        return self._own_table.probabilities(view)

    def end_hand(self, view: View) -> None:
        self._own_table.end_hand(view)

    def close(self) -> None:
        if "_own_table" in vars(self):
            self._own_table.close()


class CanAct(Protocol):
    def act(self, view: View) -> str: ...


_OneAgent = str | PathLike[str] | CanAct | Callable[[], CanAct]
AgentLike = SkipValidation[_OneAgent | Sequence[_OneAgent] | Mapping[Any, float]]  # or a pool


def check_deals(deals: int, name: str = "deals") -> int:
    if not 2 <= (deals := converted(name, int, deals)) <= MOST_SAMPLED_DEALS:
        raise AgentError(f"{name} must be from 2 to {MOST_SAMPLED_DEALS}, not {deals}")
    return deals

"""Networks as agents: any function from observations to logits, or a model file."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._util.arguments import checked
from .._util.arrays import Array
from .._util.errors import AgentError, ConfigError
from ..core.games import Games
from ..encoding import ENCODINGS, Encoding
from ..game.rules import encoding_for, encoding_of
from .asking import softmax
from .base import FAST, BatchAgent
from .model import CHUNK, Model, masked
from .seats import Seats
from .tensors import are_probabilities, on_arrays, untracked


def _arrays(parts: Iterable[Any]) -> tuple[Array, ...]:
    return tuple(np.array(untracked(part)) for part in parts)


class Policy(BatchAgent):
    """Plays the legal action with the highest logit, or samples if `temperature` is above zero.

    `fn(observations, masks)` gives logits or probabilities, on numpy batches. With an
    `initial_state`, an array or a tuple of arrays for one seat,
    `fn(observations, masks, states)` gives `(logits, states)`.
    It may give torch tensors, and may be a torch module, which need not take the masks.
    """

    @checked
    def __init__(
        self,
        fn: Callable[..., Any],
        initial_state: Any = None,
        *,
        encoding: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> None:
        super().__init__(seed)
        if not 0 <= temperature <= 100:
            raise ConfigError(f"temperature must be from 0 to 100, not {temperature}")
        encoding_for([], encoding)
        self._fn, self._version, self.temperature = on_arrays(fn), encoding, temperature
        self._is_tuple = isinstance(initial_state, tuple)
        self._initial: tuple[Array, ...] = ()
        if initial_state is not None:
            self._initial = _arrays(initial_state if self._is_tuple else [initial_state])
        self.traits = FAST._replace(
            remembers=bool(self._initial), repeats=not temperature, thread_safe=False
        )

    def _encoding(self, records: Games) -> Encoding:
        return encoding_of(records, self._version)

    def _call(self, seats: Seats, version: int, advance: bool) -> Array:
        observations, masks = seats.observations(version)
        states: tuple[Array, ...] = ()
        if self._initial:
            before = (self._initial if kept is None else kept for kept in seats.recall(self))
            states = tuple(map(np.stack, zip(*before, strict=True)))
        try:
            logits, after = self._answer(observations, masks, states)
        except Exception as error:
            if other := self._encoding_that_fits(version):
                raise AgentError(
                    f"{self.name} reads encoding {other.version} ({other.size} inputs), but was "
                    f"given encoding {version} ({observations.shape[1]}); make it with "
                    f"Policy(..., encoding={other.version}), and play rules that this can express"
                ) from error
            raise
        if advance and states:
            seats.keep(self, zip(*after, strict=True))
        return logits

    def _encoding_that_fits(self, failed: int) -> Encoding | None:
        """One whose blanks it can answer, if it cannot answer those of the encoding that failed."""
        states, fitting = tuple(np.stack([part] * 2) for part in self._initial), {}
        for version, encoding in ENCODINGS.items():
            blank = np.zeros((2, encoding.size), np.float32)
            with contextlib.suppress(Exception):
                self._answer(blank, np.ones((2, encoding.actions), np.int8), states)
                fitting[version] = encoding
        return None if failed in fitting else next(iter(fitting.values()), None)

    def _answer(
        self, observations: Array, masks: Array, states: tuple[Array, ...]
    ) -> tuple[Array, tuple[Array, ...]]:
        """The masked logits, and the next states."""
        if not states:
            return self._masked(self._fn(observations, masks), masks), ()
        answer = self._fn(observations, masks, states if self._is_tuple else states[0])
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise AgentError(f"{self.name} has an initial_state, so it must give (logits, states)")
        after = _arrays(answer[1] if self._is_tuple else answer[1:])
        if (gave := [part.shape for part in after]) != (wanted := [part.shape for part in states]):
            raise AgentError(f"{self.name} was given states of shape {wanted}, but gave {gave}")
        return self._masked(answer[0], masks), after

    def _masked(self, outputs: Any, masks: Array) -> Array:
        logits = masked(self.name, outputs := untracked(outputs), masks)
        if (rows := are_probabilities(outputs := np.asarray(outputs))).any():
            logs = np.log(np.maximum(outputs[rows], np.finfo(np.float32).tiny))
            logits[rows] = masked(self.name, logs, masks[rows])
        return logits

    def _action_logits(self, seats: Seats, advance: bool) -> tuple[Encoding, Array]:
        encoding = self._encoding(seats.records)
        if len(seats) <= CHUNK:
            return encoding, self._call(seats, encoding.version, advance)
        chunks = (seats.take(slice(start, start + CHUNK)) for start in range(0, len(seats), CHUNK))
        return encoding, np.concatenate([self._call(c, encoding.version, advance) for c in chunks])

    def choose(self, seats: Seats) -> Array:
        records = seats.records
        encoding, logits = self._action_logits(seats, advance=True)
        if self.temperature:
            chances = softmax(logits.astype(np.float32) / self.temperature)
            return encoding.codes_of(
                records, records.rows, records.draw_columns(records.rows, chances)
            )
        return encoding.codes_of(records, records.rows, logits.argmax(1))

    def logits(self, seats: Seats) -> Array:
        encoding, logits = self._action_logits(seats, advance=False)
        scaled = logits / (self.temperature or 1)
        return encoding.by_code(seats.records, logits > -np.inf, scaled, -np.inf)

    def see_endings(self, seats: Seats) -> None:
        self._action_logits(seats, advance=True)


class ModelAgent(Policy):
    def __init__(self, model: Model, seed: int | None = None, temperature: float = 0) -> None:
        super().__init__(model.run, model.initial_state, temperature=temperature, seed=seed)
        self._model, self.name = model, model.name
        self.traits = self.traits._replace(thread_safe=True, models=(model,))

    def _encoding(self, records: Games) -> Encoding:
        return self._model.encoding_of(records)

    def _masked(self, outputs: Any, masks: Array) -> Array:
        """A file's outputs are logits, whatever they add up to."""
        return masked(self.name, outputs, masks)

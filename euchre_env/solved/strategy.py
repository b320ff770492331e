"""A table of probabilities for every state of a small game: an agent, and the file that holds it."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._util.arrays import Array
from .._util.checkpoints import STRATEGY_MARK
from .._util.errors import AgentError, ConfigError, RefusalError
from .._util.files import atomic_file, check_output, user_path
from ..core.cards import CODES, HIDDEN
from ..core.games import Games
from ..game.rules import Rules, rules_of
from ..play.agent import FAST, BatchAgent
from ..play.seats import Seats
from ..players.pair import DelegatingAgent
from .tree import FIRST_CHOICE, RENAMED, Tree, game_trees, write_keys

STRATEGY_FORMAT = 1
_ROUNDING = 1e-3  # in the sum of a state's probabilities


def _one_hand_of(rules: Rules) -> Rules:
    """Leave out the settings that matter only between hands."""
    return replace(rules, target=Rules.target, after_pass_out=Rules.after_pass_out)


class Strategy(BatchAgent):
    """An agent that draws its moves from a policy for each tree of a game. It ignores the score.

    Make one with `Strategy.of`, `CFR.strategy` or `load_agent`.

    Args:
        rules: The game that it plays.
        keys: The key of every state, in rising order.
        codes: Its actions by `[state, place]`, padded with a code that is never legal.
        chances: Their probabilities.
    """

    def __init__(self, rules: Rules, keys: Array, codes: Array, chances: Array) -> None:
        super().__init__()
        self.rules, self._keys, self._codes, self._chances = rules, keys, codes, chances
        self.traits = FAST._replace(repeats=False)

    @classmethod
    def of(cls, trees: Sequence[Tree], policies: Sequence[Array]) -> Self:
        """Make the agent that plays these policies.

        Args:
            trees: All that `game_trees` gave.
            policies: One for each tree. Each state's probabilities are scaled to add up to 1.
        """
        upcards = sorted(tree.upcard for tree in trees)
        whole = sorted(tree.upcard for tree in game_trees(trees[0].rules)) if trees else None
        if upcards != whole or len(policies) != len(trees):
            raise ConfigError("a strategy needs all the trees of its game, and a policy for each")
        keys = np.sort(np.concatenate([tree.key[FIRST_CHOICE:] for tree in trees]))
        shape = len(keys), max(np.diff(tree.first).max() for tree in trees)
        codes, chances = np.full(shape, HIDDEN, np.int8), np.zeros(shape, np.float32)
        for tree, policy in zip(trees, policies, strict=True):
            states = np.argsort(tree.key)[FIRST_CHOICE:]
            sequences, places = tree.sequences_of(states)
            rows, columns = np.searchsorted(keys, tree.key[states]), tree.first[states]
            cells = rows[places], sequences - columns[places]
            codes[cells], chances[cells] = tree.code[sequences], tree.normalised(policy)[sequences]
        return cls(trees[0].rules, keys, codes, chances)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file whose path then names this agent.

        Args:
            path: The file, with any name. It is in NumPy's `.npz` format.
            overwrite: Whether to replace a file that is there.
        """
        check_output(path := user_path(path), overwrite)
        members: dict[str, Any] = {
            STRATEGY_MARK: np.array(STRATEGY_FORMAT),
            "rules": np.array(json.dumps(self.rules.to_dict())),
            "keys": self._keys,
            "codes": self._codes,
            "chances": self._chances,
        }
        with atomic_file(path) as file:
            np.savez_compressed(file, **members)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the file at `path`, which `save` wrote."""
        try:
            with path.open("rb") as opened, np.load(opened) as file:
                if (version := int(file[STRATEGY_MARK])) == STRATEGY_FORMAT:
                    rules = Rules.from_dict(json.loads(str(file["rules"])))
                    keys, codes, chances = file["keys"], file["codes"], file["chances"]
                    _check_table(keys, codes, chances)
                    return cls(rules, keys, codes, chances)
        except Exception as error:  # damaged bytes can raise nearly anything
            raise AgentError(f"{path} is a damaged or truncated strategy ({error!s:.80})") from None
        raise AgentError(
            f"{path} has strategy_format {version}, but this release reads {STRATEGY_FORMAT}; "
            "upgrade euchre-env"
        )

    def chances(self, views: Games) -> Array:
        """Give the probabilities of the seats to act in `views`, by `[row, code]`."""
        self._check_rules(views)
        keys, renamings = np.empty((2, len(views)), np.int64)
        write_keys(views.records, keys, renamings)
        chances, rows = (
            views.legal_flags().astype(float),
            views.rows[views.have_choices(views.rows)],
        )
        states = np.searchsorted(self._keys[:-1], keys[rows])
        if (self._keys[states] != keys[rows]).any():
            raise AgentError(f"{self.name} lacks some states of its game; solve it again")
        codes = RENAMED[renamings[rows, None], self._codes[states]]
        chances[rows[:, None], codes] = self._chances[states]
        return chances

    def _check_rules(self, views: Games) -> None:
        settings = views.settings(views.rows)
        is_new = np.r_[True, (settings[1:] != settings[:-1]).any(1)]
        for rules in {
            rules_of(views[row]) for row in np.flatnonzero(is_new[: len(views)]).tolist()
        }:
            if rules != self.rules and _one_hand_of(rules) != _one_hand_of(self.rules):
                raise RefusalError(
                    f"{self.name} is a strategy for {self.rules} rules, and cannot play {rules}; "
                    f"choose --rules {self.rules}"
                )

    def choose(self, seats: Seats) -> Array:
        """Draw a code for each of `seats`."""
        return seats.records.draw_columns(seats.records.rows, self.chances(seats.records))

    def logits(self, seats: Seats) -> Array:
        """Give the logarithms of the probabilities of `seats`."""
        with np.errstate(divide="ignore"):
            logits: Array = np.log(self.chances(seats.records))
        return logits


def _check_table(keys: Array, codes: Array, chances: Array) -> None:
    is_shaped = codes.ndim == 2 and codes.shape == chances.shape and keys.shape == codes.shape[:1]
    if not is_shaped or codes.dtype != np.int8 or not 0 <= codes.min() <= codes.max() < CODES:
        raise ValueError("its arrays do not fit together")
    if not (chances.min() >= 0 and np.abs(chances.sum(1) - 1).max() < _ROUNDING):
        raise ValueError("its probabilities do not add up to 1")


def strategies_in(agent: BatchAgent) -> list[Strategy]:
    """List the strategies that play for an agent, which may be a pair or a pool."""
    if isinstance(agent, DelegatingAgent):
        return [strategy for part in agent.agents for strategy in strategies_in(part)]
    return [agent] if isinstance(agent, Strategy) else []

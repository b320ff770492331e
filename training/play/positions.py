"""Saved positions that a share of the training hands start from."""

import hashlib
import json

import numpy as np

from euchre_env import ConfigError, read_positions
from euchre_env._util.arrays import Array
from euchre_env.toolkit import Encoding, Games, believed_games

from ..setup.config import Config
from .dealing import highest_target

_DEALS_EACH = 256


class Positions:
    def __init__(self, config: Config, encoding: Encoding) -> None:
        self._share = config.positions_share if config.positions else 0
        saved = read_positions(config.positions) if self._share else []
        self._views, self._deals = [one.view for one in saved], dict[int, Games]()
        # Of the positions alone, so that a file that is only saved again is the same.
        facts = [view.to_dict() | {"rules": str(view.rules)} for view in self._views]
        self.digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).digest()
        for number, view in enumerate(self._views, 1):
            if encoding.lacks(view.rules) or view.rules.target > highest_target(config):
                raise ConfigError(
                    f"position {number} of {config.positions} is under {view.rules} rules, which "
                    'this run does not play; add them to "rules"'
                )

    def start_some(self, games: Games, random: np.random.Generator) -> Array:
        """Replace the first hands by positions, each on a deal that fits it, and give their rows."""
        rows = games.rows[: round(self._share * len(games))]
        if len(rows):
            drawn = random.integers([len(self._views), _DEALS_EACH], size=(len(rows), 2))
            games.data[rows] = [
                self._deals_for(number).data[deal] for number, deal in drawn.tolist()
            ]
            games.seed(rows, random.integers(2**62, size=len(rows)))
        return rows

    def _deals_for(self, number: int) -> Games:
        if number not in self._deals:
            self._deals[number] = believed_games(self._views[number], _DEALS_EACH, seed=number)
        return self._deals[number]

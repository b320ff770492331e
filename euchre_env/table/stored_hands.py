"""A hand from its row in the database."""

import functools
import json

from ..game import Game, Hand, Rules
from ..game.position import state_of


@functools.lru_cache(4096)
def _replayed(deal: str, actions: str, rules: str) -> Hand:
    """Every request loads its game, of which only the last hand can have changed."""
    game = Game.from_deal(**json.loads(deal), rules=Rules.from_dict(json.loads(rules)), seed=0)
    for action in json.loads(actions):
        game.apply(action)
    return game.finished_hands[0] if game.finished_hands else Hand(state_of(game))


def stored_hand(deal: str, actions: str, rules: str) -> Hand:
    return Hand(state_of(_replayed(deal, actions, rules)).copy())

"""Requests of the bot protocol, for many views at once. A match writes one for every move."""

import functools
import json

import numpy as np

from ..core.cards import NONE
from ..core.games import Games
from ..encoding.base import Encoding
from .integer_actions import ordering_encoding
from .notation import ACTION_TEXT, CARD_TEXT, SEATS, texts
from .rules import rules_of

_QUOTED = np.array([list(map(json.dumps, by_code)) for by_code in ACTION_TEXT], object)


@functools.lru_cache(4096)
def _hand(cards: int) -> str:
    return json.dumps(texts(cards))


def _legal_in_order(views: Games, encoding: Encoding) -> list[list[str]]:
    """In the order of the action mask."""
    rows, codes = map(np.ascontiguousarray, np.nonzero(views.legal_flags()))
    order = np.lexsort((encoding.actions_of(views, rows, codes), rows))
    words = _QUOTED[views.phase[rows], codes][order].tolist()
    ends = np.cumsum(np.bincount(rows, minlength=len(views))).tolist()
    return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _under_one_set_of_rules(views: Games) -> list[str]:
    rules, seats = rules_of(views[0]), views.to_act
    settings = json.dumps(rules.to_dict())
    columns = (
        *(array.tolist() for array in (seats, views.dealer, views.score, views.field("upcard"))),
        *(array.tolist() for array in (views.dealt[views.rows, seats], views.kitty, views.moves)),
        _QUOTED[views.turns >> 2, views.history].tolist(),
        _legal_in_order(views, ordering_encoding(rules)),
    )
    requests = []
    for seat, dealer, score, upcard, hand, kitty, moves, actions, legal in zip(
        *columns, strict=True
    ):
        request = (
            f'"rules": {settings}, "seat": "{SEATS[seat]}", "dealer": "{SEATS[dealer]}", '
            f'"score": {{"NS": {score[0]}, "EW": {score[1]}}}, "upcard": "{CARD_TEXT[upcard]}", '
            f'"hand": {_hand(hand)}, "actions": [{", ".join(actions[:moves])}], '
            f'"legal": [{", ".join(legal)}]'
        )
        if NONE not in kitty:
            request += f', "kitty": {json.dumps([CARD_TEXT[card] for card in kitty])}'
        requests.append(request)
    return requests


def requests_for(views: Games) -> list[str]:
    """For each seat to act: `View.to_dict` as JSON, without its braces so that keys can be added."""
    settings = views.settings(views.rows)
    if (settings == settings[0]).all():
        return _under_one_set_of_rules(views)
    return [_under_one_set_of_rules(views.take(slice(row, row + 1)))[0] for row in views.rows]

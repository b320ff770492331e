"""Rebuild what a seat has seen from a request of the bot protocol."""

from collections.abc import Mapping
from typing import Any

from .._util.errors import EuchreError, IllegalActionError, ImpossiblePositionError
from ..core.cards import ALL_CARDS, HIDDEN, SUIT_OF
from ..core.one_game import OneGame
from ..core.sampling import sampled
from ..core.state import DISCARDING, HAND_OVER, PLAYING
from .deals import dealt_game
from .notation import CODE_OF, SEATS, SUIT_NAMES, is_card, parse_action, parse_seat, split_list
from .refusals import legal_code
from .rules import as_rules


def read_request(request: Mapping[str, Any]) -> tuple[OneGame, int]:
    """The record and the seat, unless no game could reach them."""
    if not isinstance(request, Mapping):
        raise ImpossiblePositionError("a view must be an object with seat, dealer, upcard, hand")
    for key in ("seat", "dealer", "upcard", "hand"):
        if key not in request:
            raise ImpossiblePositionError(f'the view has no "{key}"')
    seat, hands = parse_seat(request["seat"]), {request["seat"]: request["hand"]}
    rules = as_rules(request.get("rules"))
    game = dealt_game(rules, hands, request["upcard"], request["dealer"], request.get("score"))
    for number, action in enumerate(split_list(request.get("actions", []), "actions"), 1):
        try:
            game.apply(_seen_code(game, seat, parse_action(action)))
        except EuchreError as error:
            raise ImpossiblePositionError(f"action {number}: {error}") from None
    sampled(game.seen_by(seat), seat, 1, 0)
    return game, seat


def _seen_code(game: OneGame, viewer: int, action: str) -> int:
    if game.to_act == viewer or game.phase == HAND_OVER:
        return legal_code(game, action)
    actor = SEATS[game.to_act]
    if game.phase == DISCARDING:
        if action != "discard":
            raise IllegalActionError(f'{actor} discards face down here: write just "discard"')
        return HIDDEN
    if game.phase != PLAYING:
        game.hands[game.to_act] = ALL_CARDS  # for all the viewer knows, it has a natural trump
        return legal_code(game, action)
    if not is_card(action):
        raise IllegalActionError(f"{actor} has to play a card here")
    if reason := _why_not_held(game, viewer, CODE_OF[action]):
        raise IllegalActionError(f"{actor} cannot play {action}: {reason}")
    return CODE_OF[action]


def _why_not_held(game: OneGame, viewer: int, card: int) -> str | None:
    suit = SUIT_OF[game.trump, card]
    if sum(game.played) >> card & 1:
        return "it has been played"
    if card == game.upcard and game.to_act != game.taker:
        return "it is the upcard, which that seat did not pick up"
    if not game.deck >> card & 1:
        return "it is not in the deck under these rules"
    if not game.unseen_by(viewer) >> card & 1:
        return f"it was dealt to {SEATS[viewer]}"
    if game.voids[game.to_act] >> suit & 1:
        return f"it failed to follow {SUIT_NAMES[suit]} earlier"
    return None

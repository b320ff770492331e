"""A game record from a deal that someone wrote down."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._util.errors import ImpossiblePositionError
from ..core.cards import bitboard
from ..core.one_game import OneGame
from .notation import CARD_TEXT, SEATS, SIDES, parse_card, parse_cards, parse_seat
from .rules import Rules


def set_score(game: OneGame, score: Mapping[str, int] | None) -> None:
    if score is None:
        return
    if not isinstance(score, Mapping) or set(score) != set(SIDES):
        raise ImpossiblePositionError(f'a score looks like {{"NS": 8, "EW": 9}}, not {score!r:.60}')
    for side, name in enumerate(SIDES):
        points: Any = score[name]
        if isinstance(points, bool) or not hasattr(points, "__index__"):
            raise ImpossiblePositionError(
                f"{name}'s score must be a whole number, not {points!r:.40}"
            )
        if not 0 <= points < game.target:
            raise ImpossiblePositionError(
                f"{name} cannot have {points} points during a game to {game.target}"
            )
        game.score[side] = points


def dealt_game(
    rules: Rules,
    hands: Mapping[str, str | Iterable[str]],
    upcard: str,
    dealer: str,
    score: Mapping[str, int] | None,
) -> OneGame:
    """A record at the start of the bidding. Seats that `hands` leaves out hold nothing."""
    game = OneGame.blank(rules)
    game.upcard, game.dealer = parse_card(upcard), parse_seat(dealer)
    set_score(game, score)
    places = {game.upcard: "the upcard"}
    for name, hand in hands.items():
        seat, cards = parse_seat(name), parse_cards(hand)
        if len(cards) != 5:
            raise ImpossiblePositionError(f"{SEATS[seat]} must be dealt 5 cards, not {len(cards)}")
        for card in cards:
            if card in places:
                raise ImpossiblePositionError(
                    f"{CARD_TEXT[card]} is dealt twice: {places[card]} and in {SEATS[seat]}'s hand"
                )
            places[card] = f"in {SEATS[seat]}'s hand"
        game.dealt[seat] = bitboard(cards)
    for card in places:
        if not game.deck >> card & 1:
            raise ImpossiblePositionError(f"{CARD_TEXT[card]} is not in the deck under these rules")
    game.start_hand()
    return game

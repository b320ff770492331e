"""A game record from a deal that someone wrote down."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._util.errors import ImpossiblePositionError
from ..core.cards import NONE, bitboard
from ..core.one_game import OneGame
from .notation import CARD_TEXT, SEATS, SIDES, parse_card, parse_cards, parse_seat
from .refusals import why_not_in_deck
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
    kitty: str | Iterable[str] | None,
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
        _note_places(places, cards, f"in {SEATS[seat]}'s hand")
        game.dealt[seat] = bitboard(cards)
    game.kitty[:] = [NONE] * 3
    if kitty is not None:
        _note_places(places, cards := parse_cards(kitty), "in the kitty")
        if len(cards) < 3:
            raise ImpossiblePositionError(f"a kitty needs its top 3 cards, not {len(cards)}")
        if rules.going_under != "never":
            game.kitty[:] = cards[:3]
    for card in places:
        if not game.deck >> card & 1:
            raise ImpossiblePositionError(f"{CARD_TEXT[card]} {why_not_in_deck(card)}")
    game.start_hand()
    return game


def _note_places(places: dict[int, str], cards: list[int], place: str) -> None:
    for card in cards:
        if card in places:
            raise ImpossiblePositionError(
                f"{CARD_TEXT[card]} is dealt twice: {places[card]} and {place}"
            )
        places[card] = place

"""Rebuild what a seat has seen from a request of the bot protocol."""

import difflib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .._util.errors import EuchreError, IllegalActionError, ImpossiblePositionError, NotationError
from ..core.cards import CARDS, HIDDEN, NONE, SUIT_OF
from ..core.one_game import OneGame
from ..core.sampling import sampled
from ..core.state import DISCARDING, GIVING, HAND_OVER, PLAYING, SHOWING
from .deals import dealt_game
from .notation import (
    ACTION_TEXT,
    CARD_TEXT,
    CODE_OF,
    SEATS,
    SUIT_NAMES,
    SUITS,
    TRUMP_NAMES,
    VERBS,
    is_card,
    parse_action,
    parse_seat,
    split_list,
    unnamed_card,
)
from .position import Position
from .refusals import action_in, legal_code, why_not_in_deck
from .rules import as_rules

_KEYS = {"rules", "seat", "dealer", "score", "upcard", "hand", "actions", "legal", "kitty"}

_SMALL_RANKS = "789TQ"  # a jack may be a bower


class _SmallCards:
    """Each card told as `Xc` is read as the lowest club that the request names nowhere else."""

    def __init__(self, deck: int, words: list[str]) -> None:
        self._deck, self._chosen, self._named = deck, set[str](), set[str]()
        for word in words if any(map(unnamed_card, words)) else ():
            with suppress(NotationError):  # it is read again in its turn
                self._named.add(parse_action(word).split()[-1])

    def _lowest(self, suit: int, fits: Callable[[str], object]) -> str:
        cards = (rank + SUITS[suit] for rank in _SMALL_RANKS)
        for card in cards:
            if self._deck >> CODE_OF[card] & 1 and fits(card):
                self._chosen.add(card)
                return card
        raise ImpossiblePositionError(
            f"no small card in {SUIT_NAMES[suit]} is left for X{SUITS[suit].lower()} to be; "
            "give that card's rank"
        )

    def dealt(self, word: str) -> str:
        if not (unnamed := unnamed_card(word)):
            return word
        return self._lowest(unnamed[1], lambda card: card not in self._named | self._chosen)

    def moved(self, game: OneGame, viewer: int, suit: int) -> str:
        """The one that the seat to act parts with. It may be an upcard that was named."""

        def fits(card: str) -> object:
            code = CODE_OF[card]
            if game.to_act == viewer:
                return game.hands[viewer] >> code & 1
            is_free = card not in self._named or code == game.upcard
            return is_free and not _why_not_held(game, viewer, code)

        return self._lowest(suit, fits)

    def check_trick(self, game: OneGame) -> None:
        """Who won a trick must not rest on the ranks that were chosen here."""
        if not self._chosen or game.table or not (tricks := Position(game).tricks):
            return
        plays, winner = tricks[-1]
        best = dict(plays)[winner]
        rivals = [card for _, card in plays if card in self._chosen and card[1] == best[1]]
        if best in rivals and len(rivals) > 1:
            raise ImpossiblePositionError(
                f"one of several unnamed cards wins trick {len(tricks)}; give the winner's rank"
            )


def read_request(request: Mapping[str, Any]) -> tuple[OneGame, int]:
    """The game record and the seat. A position that no game could reach is refused."""
    if not isinstance(request, Mapping):
        raise ImpossiblePositionError("a view must be an object with seat, dealer, upcard, hand")
    # Other programs may add keys of their own, so only likely misspellings are refused.
    for key in request.keys() - _KEYS:
        if meant := difflib.get_close_matches(str(key).lower(), _KEYS - request.keys(), 1, 0.8):
            raise ImpossiblePositionError(f'the view has "{key}"; did you mean "{meant[0]}"?')
    for key in ("seat", "dealer", "upcard", "hand"):
        if key not in request:
            raise ImpossiblePositionError(f'the view has no "{key}"')
    seat, rules = parse_seat(request["seat"]), as_rules(request.get("rules"))
    dealer, upcard = SEATS[parse_seat(request["dealer"], seat)], request["upcard"]
    actions, has_kitty = request.get("actions", []), request.get("kitty") is not None
    hand, moves = split_list(request["hand"], "cards"), split_list(actions, "actions")
    kitty = split_list(request["kitty"], "cards") if has_kitty else []
    small = _SmallCards(OneGame.blank(rules).deck, [upcard, *hand, *kitty, *moves])
    hand, kitty = list(map(small.dealt, hand)), list(map(small.dealt, kitty))
    deal = small.dealt(upcard), dealer, request.get("score"), kitty if has_kitty else None
    game = dealt_game(rules, {request["seat"]: hand}, *deal)
    for number, action in enumerate(moves, 1):
        try:
            # Any rank does until it is known whose card it is.
            unnamed = unnamed_card(action)
            text = action_in(game, f"{unnamed[0]} 9{SUITS[unnamed[1]]}" if unnamed else action)
            if isinstance(actions, str):
                text = _after_unseen(game, seat, text, is_run_on="," not in actions)
            if unnamed:
                text = text[:-2] + small.moved(game, seat, unnamed[1])
            game.apply(_seen_code(game, seat, text))
            small.check_trick(game)
        except EuchreError as error:
            raise ImpossiblePositionError(f"action {number}: {error}") from None
    if has_kitty and (game.under != seat or game.shown[2] == NONE):
        raise ImpossiblePositionError('a view has a "kitty" only once its seat has gone under')
    sampled(game.seen_by(seat), seat, 1, 0)  # raises if no deal fits
    return game, seat


def _after_unseen(game: OneGame, viewer: int, text: str, is_run_on: bool) -> str:
    """People leave out a card that they did not see laid down, or run it into the next one."""
    while game.to_act != viewer and game.phase in (DISCARDING, GIVING):
        if game.phase == GIVING and game.maker == viewer:
            break
        rest = text.removeprefix(f"{VERBS[game.phase]} ") if is_run_on else text
        if not is_card(rest):
            break
        game.apply(HIDDEN)
        text = rest
    return text


def _seen_code(game: OneGame, viewer: int, action: str) -> int:
    if game.to_act == viewer or game.phase == HAND_OVER:
        if game.phase == SHOWING and game.shown[1] != NONE and game.kitty[0] == NONE:
            raise IllegalActionError('give the three cards that you took as "kitty"')
        return legal_code(game, action)
    actor, verb, code = SEATS[game.to_act], VERBS.get(game.phase, "play"), CODE_OF[action]
    is_gift_to_viewer = game.phase == GIVING and game.maker == viewer
    if game.phase in (DISCARDING, GIVING) and not is_gift_to_viewer:
        if action != verb:
            raise IllegalActionError(f'{actor} {verb}s face down here: write just "{verb}"')
        return HIDDEN
    if game.phase in (SHOWING, GIVING, PLAYING):
        if code >= CARDS or action != ACTION_TEXT[game.phase][code]:
            raise IllegalActionError(f"{actor} has to {verb} a card here")
        if reason := _why_not_held(game, viewer, code):
            raise IllegalActionError(f"{actor} cannot {verb} {CARD_TEXT[code]}: {reason}")
        if game.phase != SHOWING:
            return code
    game.assume_hand(game.to_act, game.unseen_by(viewer))  # for all the viewer knows, it holds any
    return legal_code(game, action)


def _why_not_held(game: OneGame, viewer: int, card: int) -> str | None:
    if sum(game.played) >> card & 1:
        return "it has been played"
    if card in game.shown:
        return "it was shown, and is out of play"
    if card == game.upcard and game.to_act != game.taker:
        return "it is the upcard, which that seat did not pick up"
    if card == game.gift and game.to_act != game.maker:
        return f"it was given to {SEATS[game.maker]}"
    if not game.deck >> card & 1:
        return f"it {why_not_in_deck(card)}"
    if not game.unseen_by(viewer) >> card & 1:
        how = "dealt to" if game.dealt[viewer] >> card & 1 else "taken by"
        return f"it was {how} {SEATS[viewer]}"
    if game.phase == PLAYING and game.voids[game.to_act] >> (suit := SUIT_OF[game.trump, card]) & 1:
        return f"it failed to follow {TRUMP_NAMES[suit]} earlier"
    return None

"""Written deals and requests of the bot protocol, to and from game records."""

import difflib
import functools
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from .._util.errors import EuchreError, IllegalActionError, ImpossiblePositionError, NotationError
from ..core.cards import CARDS, HIDDEN, NONE, SUIT_OF, bitboard
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.sampling import sampled
from ..core.state import DISCARDING, GIVING, HAND_OVER, PLAYING, SHOWING
from ..encoding.base import Encoding
from .notation import (
    ACTION_TEXT,
    CARD_TEXT,
    CODE_OF,
    SEATS,
    SIDES,
    SUIT_NAMES,
    SUITS,
    TRUMP_NAMES,
    VERBS,
    is_card,
    parse_action,
    parse_card,
    parse_cards,
    parse_seat,
    split_list,
    texts,
    unnamed_card,
)
from .position import Position
from .refusals import action_in, legal_code, ordering_encoding, why_not_in_deck
from .rules import Rules, as_rules, rules_of


def set_written_score(game: OneGame, score: Mapping[str, int] | None) -> None:
    if score is None:
        return
    if not isinstance(score, Mapping) or set(score) != set(SIDES):
        raise ImpossiblePositionError(f'a score looks like {{"NS": 8, "EW": 9}}, not {score!r:.60}')
    for name in SIDES:
        points: Any = score[name]
        if isinstance(points, bool) or not hasattr(points, "__index__"):
            raise ImpossiblePositionError(
                f"{name}'s score must be a whole number, not {points!r:.40}"
            )
        if not 0 <= points < game.target:
            raise ImpossiblePositionError(
                f"{name} cannot have {points} points during a game to {game.target}"
            )
    game.set_score([score[name] for name in SIDES])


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
    turned, dealers_seat = parse_card(upcard), parse_seat(dealer)
    set_written_score(game, score)
    places = {turned: "the upcard"}
    dealt = [0] * 4
    for name, hand in hands.items():
        seat, cards = parse_seat(name), parse_cards(hand)
        if len(cards) != 5:
            raise ImpossiblePositionError(f"{SEATS[seat]} must be dealt 5 cards, not {len(cards)}")
        _note_places(places, cards, f"in {SEATS[seat]}'s hand")
        dealt[seat] = bitboard(cards)
    top = [] if kitty is None else parse_cards(kitty)
    _note_places(places, top, "in the kitty")
    if kitty is not None and len(top) < 3:
        raise ImpossiblePositionError(f"a kitty needs its top 3 cards, not {len(top)}")
    for card in places:
        if not game.deck >> card & 1:
            raise ImpossiblePositionError(f"{CARD_TEXT[card]} {why_not_in_deck(card)}")
    kept = top if game.allows_going_under else []
    game.set_deal(dealer=dealers_seat, upcard=turned, dealt=dealt, kitty=kept)
    return game


def _note_places(places: dict[int, str], cards: list[int], place: str) -> None:
    for card in cards:
        if card in places:
            raise ImpossiblePositionError(
                f"{CARD_TEXT[card]} is dealt twice: {places[card]} and {place}"
            )
        places[card] = place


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

"""Say why an action is illegal. Whether it is, only the core decides."""

from .._util.errors import IllegalActionError
from ..core.cards import ALONE, CALL, CARDS, DEFEND_ALONE, PASS
from ..core.one_game import OneGame
from ..core.state import DEFENDING, DISCARDING, HAND_OVER, PLAYING, ROUND_ONE, ROUND_TWO
from .notation import ACTION_TEXT, CARD_TEXT, CODE_OF, SUIT_NAMES, parse_action, texts

_TASKS = {PLAYING: "play a card", DISCARDING: "discard", DEFENDING: "say if you defend alone"}


def legal_code(game: OneGame, action: str) -> int:
    """The code of a text action that the seat to act may take."""
    code = CODE_OF[text := parse_action(action)]
    if text != ACTION_TEXT[game.phase][code] or not game.legal >> code & 1:
        raise IllegalActionError(why_illegal(game, code, text))
    return code


def why_illegal(game: OneGame, code: int, text: str = "") -> str:
    """`text` is the action as it was given, whose verb may belong to another phase."""
    phase, meant = game.phase, ACTION_TEXT[game.phase][code]
    text, choices = text or meant, ", ".join(texts(game.legal, phase))
    if phase == HAND_OVER:
        return f"cannot take {text}: play is over"
    if text == meant and code < CARDS and phase >= DISCARDING:
        return _why_not_card(game, code)
    if phase <= ROUND_TWO and PASS <= code < DEFEND_ALONE:
        return _why_not_bid(game, code)
    return f"{text} is not possible now; it is time to {_TASKS.get(phase, 'bid')}: {choices}"


def _why_not_card(game: OneGame, card: int) -> str:
    hand = game.hands[game.to_act]
    if not hand >> card & 1:
        return f"you do not hold {CARD_TEXT[card]}: your hand is {', '.join(texts(hand))}"
    if game.phase == DISCARDING:
        return "these rules do not allow discarding the upcard"
    note = f" ({CARD_TEXT[card]} is the left bower, a trump)" * (card // 8 == game.led)
    return f"must follow {SUIT_NAMES[game.led]}: you hold {', '.join(texts(game.legal))}{note}"


def _why_not_bid(game: OneGame, code: int) -> str:
    if code == PASS:
        return "the dealer is stuck and must name a suit"
    suit, turned = code - (ALONE if code >= ALONE else CALL), game.upcard_suit
    if game.phase == ROUND_ONE and suit != turned:
        return f"only {SUIT_NAMES[turned]}, the upcard's suit, can be made trump in round one"
    if game.legal >> (ALONE + suit) & 1:
        return "the dealer's partner may order up only alone (Canadian loner)"
    if game.phase != ROUND_ONE and suit == turned and not game.name_turned_down:
        return f"{SUIT_NAMES[suit]} were turned down and cannot be named"
    return f"calling {SUIT_NAMES[suit]} needs a card printed in that suit (natural trump)"

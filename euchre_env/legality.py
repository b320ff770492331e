"""Say why an action is illegal. Whether it is, only the core decides."""

from .core import cards
from .core.engine import legal
from .core.state import DEFENDING, DISCARDING, HAND_OVER, PLAYING, ROUND_ONE, State
from .errors import IllegalActionError
from .notation import ACTION_TEXT, CARD_TEXT, SUIT_NAMES, parse_action, texts


def legal_code(game: State, action: str) -> int:
    """The code of a text action that the seat to act may take."""
    code = parse_action(action)
    if not legal(game) >> code & 1:
        raise IllegalActionError(why_illegal(game, code))
    return code


def why_illegal(game: State, code: int) -> str:
    phase, text = game["phase"], ACTION_TEXT[code]
    choices = ", ".join(texts(legal(game)))
    if phase == HAND_OVER:
        return f"cannot take {text}: play is over"
    hand = int(game["hands"][game["to_act"]])
    if phase == PLAYING and code < cards.CARDS:
        if hand >> code & 1:
            return f"must follow {SUIT_NAMES[game['led']]}: you hold {choices}" + _bower_note(
                game, code
            )
        return f"you do not hold {text}: your hand is {', '.join(texts(hand))}"
    if phase == DISCARDING and cards.DISCARD <= code < cards.HIDDEN_DISCARD:
        card = code - cards.DISCARD
        if hand >> card & 1:
            return "these rules do not allow discarding the upcard"
        return f"you do not hold {CARD_TEXT[card]}: your hand is {', '.join(texts(hand))}"
    if phase < DEFENDING and cards.PASS <= code < cards.DEFEND_ALONE:
        return _why_not_bid(game, code)
    task = {PLAYING: "play a card", DISCARDING: "discard", DEFENDING: "say if you defend alone"}
    return f"{text} is not possible now; it is time to {task.get(phase, 'bid')}: {choices}"


def _bower_note(game: State, card: int) -> str:
    printed_as_led = card // 6 == game["led"]
    return f" ({CARD_TEXT[card]} is the left bower, a trump)" if printed_as_led else ""


def _why_not_bid(game: State, code: int) -> str:
    if code == cards.PASS:
        return "the dealer is stuck and must name a suit"
    suit, turned = (code - cards.CALL) & 3, game["upcard"] // 6
    if game["phase"] == ROUND_ONE and suit != turned:
        return f"only {SUIT_NAMES[turned]}, the upcard's suit, can be made trump in round one"
    if legal(game) >> (cards.ALONE + suit) & 1:
        return "the dealer's partner may order up only alone (Canadian loner)"
    if game["phase"] != ROUND_ONE and suit == turned and not game["name_turned_down"]:
        return f"{SUIT_NAMES[suit]} were turned down and cannot be named"
    return f"calling {SUIT_NAMES[suit]} needs a card printed in that suit (natural trump)"

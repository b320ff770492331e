"""The one table that defines the observation. Trained models depend on every entry."""

from typing import NamedTuple

OBSERVATION_VERSION = 1


class Block(NamedTuple):
    name: str
    start: int
    labels: tuple[str, ...]
    meaning: str

    @property
    def stop(self) -> int:
        return self.start + len(self.labels)


SEAT_LABELS = ("me", "left", "partner", "right")
SUIT_LABELS = ("trump", "next", "off1", "off2")
_RANKS = ("right left A K Q T 9", "A K Q T 9", "A K Q J T 9", "A K Q J T 9")
CARD_LABELS = tuple(
    f"{suit} {rank}"
    for suit, ranks in zip(SUIT_LABELS, _RANKS, strict=True)
    for rank in ranks.split()
)
ACTION_LABELS = (
    *CARD_LABELS,
    "pass",
    *(f"{bid} {suit}" for bid in ("call", "alone") for suit in SUIT_LABELS),
    "defend alone",
)
_PHASES = ("round one", "round two", "lone defence", "discard", "play")
_SETTINGS = (
    "stick_the_dealer",
    "same-dealer",
    "name_turned_down",
    "maker picks up",
    "discard_upcard",
    "may defend alone against a loner",
    "may always defend alone",
    "left-of-loner",
    "canadian_loner",
    "natural_trump",
)
_NEED = (*(f"at most {points}" for points in range(1, 11)), "hundredths")
_TRICKS = tuple(f"at least {tricks}" for tricks in range(1, 6))

BLOCKS: list[Block] = []


def _block(name: str, labels: tuple[str, ...], meaning: str) -> int:
    BLOCKS.append(Block(name, BLOCKS[-1].stop if BLOCKS else 0, labels, meaning))
    return BLOCKS[-1].start


def _per_seat(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{seat}: {label}" for seat in SEAT_LABELS for label in labels)


PHASE = _block("phase", _PHASES, "round one, round two, lone defence, discard or play")
HAND = _block("hand", CARD_LABELS, "the cards I hold")
UPCARD = _block("upcard", CARD_LABELS, "the card that was turned up")
DEALER = _block("dealer", SEAT_LABELS, "who dealt")
PASSED_ONCE = _block("passed_once", SEAT_LABELS, "who passed in round one")
PASSED_TWICE = _block("passed_twice", SEAT_LABELS, "who passed in round two")
MAKER = _block("maker", SEAT_LABELS, "who made trump")
SITTING_OUT = _block("sitting_out", SEAT_LABELS, "whose partner is alone")
SUIT_LENGTHS = _block("suit_lengths", SUIT_LABELS, "my cards in each suit, over 6")
MY_VOIDS = _block("my_voids", SUIT_LABELS[1:], "the side suits in which I hold nothing")
OUR_NEED = _block("our_need", _NEED, "points we need: at most 1, ..., at most 10; then over 100")
THEIR_NEED = _block("their_need", _NEED, "the same for them")
RULES = _block("settings", _SETTINGS, "a flag per setting, two for `defend_alone`")
CALLING_SIZE = BLOCKS[-1].stop  # a bid depends on nothing after this

TO_ACT = _block("to_act", SEAT_LABELS, "whose turn it is")
HOLDS_UPCARD = _block("holds_upcard", SEAT_LABELS, "who picked up the upcard and has not played it")
MY_DISCARD = _block("discard", CARD_LABELS, "my own discard")
PLAYED = _block("played", _per_seat(CARD_LABELS), "the cards each seat has played")
TRICK_OF = _block("trick_of", CARD_LABELS, "the trick in which each card fell, over 5")
LEADS = _block("leads", CARD_LABELS, "the cards that opened a trick")
TABLE = _block("table", CARD_LABELS, "the cards of the trick in progress")
LEADER = _block("leader", SEAT_LABELS, "who leads this trick")
LED_SUIT = _block("led_suit", SUIT_LABELS, "the suit to follow")
WINNING_SEAT = _block("winning_seat", SEAT_LABELS, "who is winning this trick")
OUR_TRICKS = _block("our_tricks", _TRICKS, "tricks we have taken: at least 1, ..., at least 5")
THEIR_TRICKS = _block("their_tricks", _TRICKS, "the same for them")
VOIDS = _block("voids", _per_seat(SUIT_LABELS), "the suits each seat has failed to follow")
UNSEEN = _block("unseen", CARD_LABELS, "the cards that another seat might hold")
UNSEEN_LENGTHS = _block("unseen_lengths", SUIT_LABELS, "unseen cards in each suit, over 7")
WINNERS = _block("winners", CARD_LABELS, "my cards that beat the trick so far")
BOSSES = _block("bosses", CARD_LABELS, "my cards with no unseen card above them in their suit")
TABLE_BOSS = _block(
    "table_boss",
    ("boss", "trump"),
    "the winning card has no unseen card above it in its suit; it is a trump",
)
OBSERVATION_SIZE = BLOCKS[-1].stop

# `state()` is North's observation, then each seat's hand and the discard in North's frame.
STATE_SIZE = OBSERVATION_SIZE + 5 * len(CARD_LABELS)

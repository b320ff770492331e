"""From one deal's tags to a written deal."""

from typing import TypeVar

from ..._util.errors import StorageError
from ...core.cards import BEATERS, NONE
from ...core.engine import wins_so_far
from ...game.notation import SEAT_NAMES, TRUMPS
from ..written import (
    ORDERED_UP,
    PASSED,
    UNKNOWN_CARD,
    Cards,
    Exchanges,
    WrittenCard,
    WrittenDeal,
)
from .spelling import (
    NOTHING,
    calls_of,
    card_of,
    cards_of,
    hand_of,
    is_meant_as_call,
    is_meant_as_card,
    seat_of,
)
from .tags import DAMAGED_LINE, Tags

Each = TypeVar("Each")
_MOST_CALLS = 16


def by_seat(text: str, tag: str) -> list[str]:
    """`"W:a b c d"` goes clockwise from that seat. This gives them from North."""
    first, _, rest = text.partition(":")
    seat, parts = seat_of(first, tag), rest.split()
    if len(parts) != 4:
        raise StorageError(f"{tag} should give a seat, and then something for each of four players")
    return _from_north(parts, seat)


def _from_north(clockwise: list[Each], first: int) -> list[Each]:
    return [clockwise[(seat - first) % 4] for seat in range(4)]


def _calls(tags: Tags, dealer: int) -> tuple[list[str], bool]:
    """And whether the maker is alone."""
    auction = tags.only("Auction")
    said = calls_of(" ".join(word for row in auction.rows(is_meant_as_call) for word in row))
    if said and seat_of(auction.value, "Auction") != (dealer + 1) % 4:
        raise StorageError("the bidding does not start at the dealer's left")
    if len(said) > _MOST_CALLS:
        raise StorageError(f"the bidding has more than {_MOST_CALLS} calls")
    made = next((at for at, (call, _) in enumerate(said) if call != PASSED), None)
    if made is None:
        return [call for call, _ in said], False
    maker, declarer = (dealer + 1 + made) % 4, tags.value("Declarer")
    if declarer and seat_of(declarer, "Declarer") != maker:
        raise StorageError(f"in the bidding {SEAT_NAMES[maker]} calls, but Declarer is {declarer}")
    if calls_of(contract := tags.value("Contract")) not in ([], [said[made]]):
        raise StorageError(f"the bidding does not end in its Contract, {contract:.20}")
    return [call for call, _ in said], said[made][1]


def _moved(tags: Tags, name: str) -> list[tuple[int, Cards]]:
    """Each seat that such a tag names, with its cards."""
    parts = (tag.value.split(":") for tag in tags.every(name))
    return [(seat_of(seat, name), cards_of(rest[-1] if rest else "")) for seat, *rest in parts]


def _exchanges(tags: Tags) -> list[Exchanges]:
    """The one meaning that they have, or none if they are not played here."""
    taken, shown = (
        [(seat, cards) for seat, cards in _moved(tags, name) if len(cards) > 1]
        for name in ("CardsAdded", "CardsRemoved")
    )
    went_under, passed = {seat for seat, _ in taken + shown}, _moved(tags, "CardsPassed")
    if max(len(went_under), len(taken), len(shown)) > 1:
        return []
    exchanges = Exchanges(
        under=went_under.pop() if went_under else NONE,
        shown=shown[0][1] if shown else None,
        taken=taken[0][1] if taken else None,
    )
    if not passed:
        return [exchanges]
    (partner, gift), *back = passed
    if [seat for seat, _ in back] not in ([], [partner ^ 2]) or any(len(c) > 1 for _, c in passed):
        return []
    if gift == cards_of(tags.value("Undealt"))[:1]:  # here a dealer who sits out does not pick up
        return []
    gift_discard = back[0][1] if back else None
    return [exchanges._replace(maker=partner ^ 2, gift=gift, gift_discard=gift_discard)]


def _rows(tags: Tags) -> tuple[list[list[int]], int]:
    """Each trick's cards from North, with NONE for a seat that has none, and the first column."""
    play = tags.only("Play")
    rows = list(play.rows(is_meant_as_card))
    # Once the hand is over, a remark such as "HA HA" or "why SA" cannot be a trick that is cut short.
    rows[5:] = [row for row in rows[5:] if len(list(filter(is_meant_as_card, row))) > 2]
    if not rows:
        return [], NONE
    if len(rows) > 10 or any(len(row) > 4 for row in rows):
        raise StorageError("Play should have a row of four cards for each trick")
    cards = [[NONE if text == NOTHING else card_of(text) for text in row] for row in rows]
    first = seat_of(play.value, "Play")
    return [_from_north(row + [NONE] * (4 - len(row)), first) for row in cards], first


def _tricks(rows: list[list[int]], leader: int, trump: int, sitting_out: int) -> list[Cards]:
    """In the order of play, which follows from who won each trick."""
    tricks: list[Cards] = []
    for row in rows:
        seats = [(leader + turn) % 4 for turn in range(4)]
        seats = [seat for seat in seats if seat != sitting_out or row[seat] != NONE]
        while seats and row[seats[-1]] == NONE:
            seats.pop()
        cards = [row[seat] for seat in seats]
        if NONE in cards:
            raise StorageError(f"in trick {len(tricks) + 1} a seat plays before its turn has come")
        tricks.append(list(map(WrittenCard.exactly, cards)))
        best = NONE
        for seat in seats:
            if wins_so_far(BEATERS[trump], best, row[seat]):
                best, leader = row[seat], seat
    return tricks


def written_deal(tags: Tags) -> WrittenDeal:
    if damaged := tags.every(DAMAGED_LINE):
        raise StorageError(f'line {damaged[0].value} should be a tag, such as [Dealer "W"]')
    dealer = seat_of(tags.value("Dealer"), "Dealer")
    hands = by_seat(dealt, "Deal") if (dealt := tags.value("Deal")) else []
    upcard, *kitty = cards_of(tags.value("Undealt")) or [UNKNOWN_CARD]
    (calls, is_alone), (rows, leader) = _calls(tags, dealer), _rows(tags)
    tricks: list[Cards] = []
    if rows and (not calls or calls[-1] == PASSED):
        raise StorageError("cards are played, but the bidding does not end in a trump")
    if rows:
        sitting_out = (dealer + len(calls) + 2) % 4 if is_alone else NONE
        leader = (leader + 1) % 4 if leader == sitting_out else leader
        tricks = _tricks(rows, leader, TRUMPS.index(calls[-1]), sitting_out)
    if 0 < len(calls) <= 4 and upcard.text.endswith(calls[-1]):
        calls[-1] = ORDERED_UP
    discards = [cards for _, cards in _moved(tags, "CardsRemoved") if len(cards) == 1]
    if len(discards) > 1:
        raise StorageError("it has more than one discard")
    return WrittenDeal(
        dealer=dealer,
        upcard=upcard,
        hands=list(map(hand_of, hands)),
        kitty=kitty,
        calls=calls,
        is_alone=is_alone,
        discard=discards[0] if discards else [],
        exchanges=_exchanges(tags),
        leader=leader if rows else None,
        tricks=tricks,
        gives_every_exchange=True,
    )

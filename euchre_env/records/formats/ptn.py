"""Read PTN, the records of deals that Trickster Cards gives its players.

A deal is a series of tags, such as `[Dealer "W"]`, some with rows of calls or cards beneath them.
PTN has no games, so deals are joined into one while the table is the same and the scores follow on.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from ..._util.errors import StorageError
from ...core.cards import BEATERS, NONE
from ...core.engine import wins_so_far
from ...core.scoring import MOST_POINTS
from ...core.settings import MOST_TARGET
from ...game import Rules
from ...game.notation import CODE_OF, SEAT_NAMES, SEATS, SUIT_SYMBOLS, SUITS, TRUMPS
from ..record import record_of
from ..written import (
    MOST_DEALS,
    NAME_LENGTH,
    ORDERED_UP,
    PASSED,
    UNKNOWN_CARD,
    Cards,
    Exchanges,
    Json,
    Problem,
    RecordFile,
    UnplayedRule,
    WrittenCard,
    WrittenDeal,
    WrittenGame,
    unplayed_rules,
)
from .egn_schema import shaped

_NOTHING = "-"
_SUITS_IN_A_HAND = "SHDC"
_CALLS = {"PASS": PASSED, "NT": "N"} | dict(zip(SUIT_SYMBOLS, SUITS, strict=True))
_CALLS |= {suit: suit for suit in SUITS}
_AS_EMOJI = re.compile("[\ufe0e\ufe0f]")  # phones add one of these to a suit's symbol
_DAMAGED_LINE = "damaged line"  # the name of a tag that stands in for one, with its number
# Older records leave the quotes within a value unescaped, and some closing brackets out.
_TAG = re.compile(r'\[\s*(\w+)\s*["“](.*)["”]\s*\]?\s*(?:[%;].*)?')
# Other text in brackets is a remark, such as the "[image: deal.png]" of a mail.
_MEANT_AS_TAG = re.compile(
    r'\[\s*(?:\w*\s*["“]|(?:Event|Game\w+|Deal|Dealer|Undealt|Auction|Cards\w+|Play)\b)',
    re.IGNORECASE,
)
_COMMENT = re.compile(r"[%;].*|\{.*")
_FIRST_TAGS = re.compile(
    r'^[> \t]*\[(?:Event|GameCode|Deal)[ \t]*["“]', re.IGNORECASE | re.MULTILINE
)
_ACCOUNT = re.compile(r"\(\d[^()]*\)$")
_NO_RULES = ("noWatching", "noSuggestions")  # options that do not bear on the play
_JSON_OBJECT = TypeAdapter(Json)
_MOST_CALLS = 16
_TABLE = attrgetter("players", "rules", "unplayed_rules")
Each = TypeVar("Each")


def games(file: RecordFile) -> Iterator[WrittenGame]:
    text = file.text
    if text.lstrip().startswith("{") or not _FIRST_TAGS.search(text.replace("\r", "\n")):
        return
    deals = list(_deals_in(text))
    if len(deals) > MOST_DEALS:
        raise StorageError(f"it holds more than {MOST_DEALS:,} deals")
    game, *others = singles = list(map(_game_of_one_deal, deals))
    unread = [deal for each in singles for deal in each.deals if isinstance(deal, Problem)]
    if [problem.kind for problem in unread] == ["unsupported"] * len(singles):
        raise StorageError(f"{unread[0].reason}, which is not played here")
    for later in others:
        if not _join(game, later):
            yield game
            game = later
    yield game


class Tag(NamedTuple):
    name: str  # in lower case
    value: str
    lines: list[list[str]]  # the words of each

    def rows(self, is_entry: Callable[[str], object]) -> Iterator[list[str]]:
        """The lines that start with such entries, or mostly hold them. The rest are remarks."""
        for words in self.lines:
            fits = [bool(is_entry(word)) for word in words if word != _NOTHING]
            if all(fits[:2]) or fits.count(True) >= fits.count(False):
                yield words if any(map(is_entry, words[4:])) else words[:4]


class Tags(list[Tag]):
    """The tags of one deal."""

    def every(self, name: str) -> list[Tag]:
        return [tag for tag in self if tag.name == name.lower()]

    def only(self, name: str) -> Tag:
        """The one tag of that name, or an empty one if it is not there."""
        first, *others = self.every(name) or [Tag(name.lower(), "", [])]
        if others:
            raise StorageError(f"it has {name} twice; each deal should start with Event")
        return first

    def value(self, name: str) -> str:
        return self.only(name).value


def _deals_in(text: str) -> Iterator[Tags]:
    """Each deal's tags. Text above the first, such as a covering message, is passed over."""
    tags = Tags()
    for number, quoted in enumerate(text.splitlines(), 1):
        line = quoted.strip().lstrip("> \t\ufeff")  # as in a reply, or where files were joined
        if found := _TAG.fullmatch(line):
            value = re.sub(r'\\(["\\])', r"\1", found[2]).strip()
            tag = Tag(found[1].lower(), value, [])
            if tag.name == "event" and len(tags) > 1:
                yield tags
                tags = Tags()
            tags.append(tag)
        elif tags and _MEANT_AS_TAG.match(line):
            tags.append(Tag(_DAMAGED_LINE, str(number), []))
        elif tags and (words := _COMMENT.sub("", line).replace(",", " ").split()):
            tags[-1].lines.append(words)
    yield tags


def _players(tags: Tags) -> list[str]:
    """The names without their account numbers. A bot keeps its mark."""
    names = (next((tag.value for tag in tags.every(seat)), "") for seat in SEAT_NAMES)
    bare = (_ACCOUNT.sub("", name).strip()[:NAME_LENGTH] for name in names)
    return [name or seat for name, seat in zip(bare, SEAT_NAMES, strict=True)]


def _score_after(tags: Tags) -> list[int] | None:
    if not (text := tags.value("GameScores")):
        return None
    scores = _by_seat(text, "GameScores")
    if scores[:2] != scores[2:] or not all(re.fullmatch("[0-9]{1,3}", each) for each in scores):
        raise StorageError("GameScores should give four scores, the same for partners")
    return list(map(int, scores[:2]))


def _game_of_one_deal(tags: Tags) -> WrittenGame:
    game = WrittenGame(players=_players(tags), gives_every_card_played=True)
    try:
        if name := _other_game(tags):
            return replace(game, deals=[Problem("unsupported", f"it is a deal of {name}")])
        game.rules, game.unplayed_rules = _rules_in(tags)
        game.final_score = _score_after(tags)
        game.deals = [_written_deal(tags)]
    except StorageError as error:
        game.deals = [Problem("unreadable", str(error))]
    if game.final_score:
        (deal,) = record_of(game).deals
        points = [0, 0] if deal.stops_early else deal.points
        if points:
            before = [score - won for score, won in zip(game.final_score, points, strict=True)]
            game.initial_score = before if min(before) >= 0 else None
    return game


def _join(game: WrittenGame, later: WrittenGame) -> bool:
    """Add a game of one deal to the game before it, if it goes on from there."""
    before, after = game.final_score, later.final_score
    if _TABLE(game) != _TABLE(later):
        return False
    if before is None or after is None:
        goes_on = before is None and after is None
    elif game.initial_score is None or max(before) >= game.rules.target:
        goes_on = False
    else:
        gained = [now - then for now, then in zip(after, before, strict=True)]
        is_one_deals_gain = min(gained) == 0 and max(gained) <= MOST_POINTS
        goes_on = later.initial_score == before or (not later.initial_score and is_one_deals_gain)
        if goes_on and not later.initial_score:
            game.stated_points[len(game.deals)] = gained
    if goes_on:
        game.deals += later.deals
        game.final_score = after
    return goes_on


def _options(tags: Tags) -> Json:
    try:
        return _JSON_OBJECT.validate_json(tags.value("GameOptionsJson") or "{}")
    except ValueError:
        raise StorageError("its options (GameOptionsJson) are damaged") from None


def _other_game(tags: Tags) -> str | None:
    """The game's name, if the deal is not one of Euchre."""
    code = tags.value("GameCode")
    if not code and not tags.every("Undealt"):
        raise StorageError("it has neither a GameCode nor an upcard, so it may not be Euchre")
    if code and code.lower() != "euchre":
        return f"{code:.40}"
    variation = _options(tags).get("variation")
    if variation:
        return "Bid Euchre" if variation == 1 else f"variation {variation!r:.20} of Euchre"
    return None


class _Options(BaseModel, strict=True, alias_generator=to_camel, extra="allow"):
    game_over_score: int = Field(10, ge=1, le=MOST_TARGET)
    stick_the_dealer: bool = False
    allow_notrump: bool = False
    call_for_best: bool = False
    go_under: bool = False


def _rules_in(tags: Tags) -> tuple[Rules, list[UnplayedRule]]:
    options = shaped(_Options, _options(tags))
    cards = tags.value("Deal") + tags.value("Undealt")  # no option that we know gives the deck
    rules = Rules(
        target=options.game_over_score,
        stick_the_dealer=options.stick_the_dealer,
        no_trump=options.allow_notrump,
        partners_best=options.call_for_best,
        going_under="any-three" if options.go_under else "never",
        lowest_rank=next((rank for rank in (7, 8) if str(rank) in cards), 9),
    )
    others = [name for name, value in (options.model_extra or {}).items() if value]
    return rules, unplayed_rules(sorted(set(others).difference(_NO_RULES)))


def _by_seat(text: str, tag: str) -> list[str]:
    """`"W:a b c d"` goes clockwise from that seat. This gives them from North."""
    first, _, rest = text.partition(":")
    seat, parts = _seat_of(first, tag), rest.split()
    if len(parts) != 4:
        raise StorageError(f"{tag} should give a seat, and then something for each of four players")
    return _from_north(parts, seat)


def _from_north(clockwise: list[Each], first: int) -> list[Each]:
    return [clockwise[(seat - first) % 4] for seat in range(4)]


def _calls(tags: Tags, dealer: int) -> tuple[list[str], bool]:
    """The calls from the dealer's left, and whether the maker is alone."""
    auction = tags.only("Auction")
    said = _calls_of(" ".join(word for row in auction.rows(_is_meant_as_call) for word in row))
    if said and _seat_of(auction.value, "Auction") != (dealer + 1) % 4:
        raise StorageError("the bidding does not start at the dealer's left")
    if len(said) > _MOST_CALLS:
        raise StorageError(f"the bidding has more than {_MOST_CALLS} calls")
    made = next((at for at, (call, _) in enumerate(said) if call != PASSED), None)
    if made is None:
        return [call for call, _ in said], False
    maker, declarer = (dealer + 1 + made) % 4, tags.value("Declarer")
    if declarer and _seat_of(declarer, "Declarer") != maker:
        raise StorageError(f"in the bidding {SEAT_NAMES[maker]} calls, but Declarer is {declarer}")
    contract = tags.value("Contract")
    if _calls_of(contract) not in ([], [said[made]]):
        raise StorageError(f"the bidding does not end in its Contract, {contract:.20}")
    return [call for call, _ in said], said[made][1]


def _moved(tags: Tags, name: str) -> list[tuple[int, Cards]]:
    """Each seat that such a tag names, with its cards."""
    parts = (tag.value.split(":") for tag in tags.every(name))
    return [(_seat_of(seat, name), _cards_of(rest[-1] if rest else "")) for seat, *rest in parts]


def _exchanges(tags: Tags) -> list[Exchanges]:
    """The one meaning of the cards that changed hands, or none if that is not played here."""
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
    if gift == _cards_of(tags.value("Undealt"))[:1]:  # here a dealer who sits out does not pick up
        return []
    gift_discard = back[0][1] if back else None
    return [exchanges._replace(maker=partner ^ 2, gift=gift, gift_discard=gift_discard)]


def _rows(tags: Tags) -> tuple[list[list[int]], int]:
    """Each trick's cards from North, with NONE for a seat that has none, and the first column."""
    play = tags.only("Play")
    rows = list(play.rows(_is_meant_as_card))
    # Once the hand is over, a remark such as "HA HA" or "why SA" cannot be a trick that is cut short.
    rows[5:] = [row for row in rows[5:] if len(list(filter(_is_meant_as_card, row))) > 2]
    if not rows:
        return [], NONE
    if len(rows) > 10 or any(len(row) > 4 for row in rows):
        raise StorageError("Play should have a row of four cards for each trick")
    cards = [[NONE if text == _NOTHING else _card_of(text) for text in row] for row in rows]
    first = _seat_of(play.value, "Play")
    return [_from_north(row + [NONE] * (4 - len(row)), first) for row in cards], first


def _tricks(rows: list[list[int]], leader: int, trump: int, sitting_out: int) -> list[Cards]:
    """The rows in the order of play, which follows from who won each trick."""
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


def _written_deal(tags: Tags) -> WrittenDeal:
    if damaged := tags.every(_DAMAGED_LINE):
        raise StorageError(f'line {damaged[0].value} should be a tag, such as [Dealer "W"]')
    dealer = _seat_of(tags.value("Dealer"), "Dealer")
    hands = _by_seat(tags.value("Deal"), "Deal") if tags.value("Deal") else []
    upcard, *kitty = _cards_of(tags.value("Undealt")) or [UNKNOWN_CARD]
    calls, is_alone = _calls(tags, dealer)
    rows, leader = _rows(tags)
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
        hands=list(map(_hand_of, hands)),
        kitty=kitty,
        calls=calls,
        is_alone=is_alone,
        discard=discards[0] if discards else [],
        exchanges=_exchanges(tags),
        leader=leader if rows else None,
        tricks=tricks,
        gives_every_exchange=True,
    )


def _is_meant_as_card(word: str) -> bool:
    """Whether a word looks like a card, even if PTN does not spell it so."""
    suit, rank = f"[CDHS{SUIT_SYMBOLS}]", "(?:[0-9TJQKA]|10)"
    bare = _AS_EMOJI.sub("", word)
    return bool(re.fullmatch(f"(?i:{suit}{rank})|{rank}(?i:{suit})", bare))


def _is_meant_as_call(word: str) -> bool:
    return _AS_EMOJI.sub("", word).upper().removesuffix("ALONE") in ("", *_CALLS)


def _seat_of(text: str, tag: str) -> int:
    letter = text.strip().upper()
    if letter not in SEATS:
        raise StorageError(f"{tag} should name a seat, as N, E, S or W")
    return SEATS.index(letter)


def _card_of(text: str) -> int:
    """A card written with its suit first, as in `HT`."""
    name = text.upper()
    if not re.fullmatch("[CDHS](?:[789TJQKA]|10)", name):
        raise StorageError(f"{text!r:.20} is not a card that is played here")
    return CODE_OF[name[1:].replace("10", "T") + name[0]]


def _cards_of(text: str) -> Cards:
    """Cards written with nothing between them."""
    names = re.findall(r"\S(?:10|\S)?", text.strip(_NOTHING))
    if len(names) > len(CODE_OF):
        raise StorageError("it lists more cards than a deck has")
    return [WrittenCard.exactly(_card_of(name)) for name in names]


def _hand_of(text: str) -> Cards:
    if text == _NOTHING:
        return []
    suits = text.replace("10", "T").split(".")
    if len(suits) != 4 or sum(map(len, suits)) > 10:
        raise StorageError(f"the hand {text!r:.30} should give spades.hearts.diamonds.clubs")
    held = zip(_SUITS_IN_A_HAND, suits, strict=True)
    return _cards_of("".join(suit + rank for suit, ranks in held for rank in ranks))


def _calls_of(text: str) -> list[tuple[str, bool]]:
    """The calls, each with whether it is to go alone."""
    words = re.sub(r"(?<=\S) ALONE", "ALONE", " ".join(_AS_EMOJI.sub("", text).upper().split()))
    calls = []
    for word in (word for word in words.split() if word != _NOTHING):
        if (call := _CALLS.get(word.removesuffix("ALONE"))) is None:
            raise StorageError(f"{word.lower()!r:.20} is not a call")
        calls.append((call, word.endswith("ALONE")))
    return calls

"""From PTN's text to games. Each deal stands alone there, and those that follow on are joined."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..._util.errors import StorageError
from ...core.scoring import MOST_POINTS
from ...game import Rules
from ...game.notation import SEAT_NAMES
from ..record import contents_of
from ..scoring import record_of
from ..written import Unread, WrittenGame
from .deals import by_seat, written_deal
from .options import other_game, rules_in
from .tags import Tags, deals_in

MOST_DEALS = 2000
_FIRST_TAGS = re.compile(
    r'^[> \t]*\[(?:Event|GameCode|Deal)[ \t]*["“]', re.IGNORECASE | re.MULTILINE
)
_ACCOUNT = re.compile(r"\(\d[^()]*\)$")


def is_ptn(text: str) -> bool:
    return not text.lstrip().startswith("{") and bool(_FIRST_TAGS.search(text.replace("\r", "\n")))


def _players(tags: Tags) -> list[str]:
    """Without their account numbers. A bot keeps its mark."""
    names = (next((tag.value for tag in tags.every(seat)), "") for seat in SEAT_NAMES)
    bare = (_ACCOUNT.sub("", name).strip()[:64] for name in names)
    return [name or seat for name, seat in zip(bare, SEAT_NAMES, strict=True)]


def _score_after(tags: Tags) -> list[int] | None:
    if not (text := tags.value("GameScores")):
        return None
    scores = by_seat(text, "GameScores")
    if scores[:2] != scores[2:] or not all(re.fullmatch("[0-9]{1,3}", each) for each in scores):
        raise StorageError("GameScores should give four scores, the same for partners")
    return list(map(int, scores[:2]))


def _game_of_one_deal(tags: Tags) -> WrittenGame:
    game = WrittenGame(
        players=_players(tags),
        rules=Rules(),
        deals=[],
        initial_score=None,
        gives_every_card_played=True,
    )
    try:
        if name := other_game(tags):
            return replace(game, deals=[Unread(f"it is a deal of {name}", "unsupported")])
        game.rules, game.unplayed_rules = rules_in(tags)
        game.final_score = _score_after(tags)
        game.deals = [written_deal(tags)]
    except StorageError as error:
        game.deals = [Unread(str(error))]
    if game.final_score:
        game.initial_score = _score_before(game, game.final_score)
    return game


def _score_before(game: WrittenGame, after: list[int]) -> list[int] | None:
    (deal,) = contents_of(record_of(game)).deals
    points = [0, 0] if deal.stops_early else deal.points
    if points is None:
        return None
    before = [score - gained for score, gained in zip(after, points, strict=True)]
    return before if min(before) >= 0 else None


def _table_of(game: WrittenGame) -> object:
    return game.players, game.rules, [rule.name for rule in game.unplayed_rules]


def _join(game: WrittenGame, later: WrittenGame) -> bool:
    """Add a game of one deal to the game before it, if it goes on from there."""
    before, after = game.final_score, later.final_score
    if _table_of(game) != _table_of(later):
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


def written_games(text: str) -> Iterator[WrittenGame]:
    if len(deals := list(deals_in(text))) > MOST_DEALS:
        raise StorageError(f"it holds more than {MOST_DEALS:,} deals")
    game, *others = map(_game_of_one_deal, deals)
    _refuse_other_games([game, *others])
    for later in others:
        if not _join(game, later):
            yield game
            game = later
    yield game


def _refuse_other_games(games: list[WrittenGame]) -> None:
    deals = [game.deals[0] for game in games]
    others = [deal for deal in deals if isinstance(deal, Unread) and deal.kind == "unsupported"]
    if len(others) == len(deals):
        raise StorageError(f"{others[0].reason}, which is not played here")

"""Score a deal whose points are certain although some of its play is not given."""

from ...core.bits import members
from ...core.cards import BEATERS, NONE
from ...core.engine import next_active
from ...core.scoring import points_for
from ...core.state import PLAYING
from ..written import UNKNOWN_CARD, Cards
from .main_line import MainLine


def certain_points(line: MainLine) -> int | None:
    """N-S's points, if they are the same whatever the cards are from where the line stopped."""
    game, tricks = line.game, line.tricks
    if game.phase != PLAYING or len(tricks) > 5:
        return None
    if any(len(trick) > line.players for trick in tricks):
        return None
    if any(len(trick) < line.players for trick in tricks[:-1]):
        return None
    standings = {(game.leader, game.tricks[0])}  # who may lead next, with N-S's tricks by then
    for number in range(sum(game.tricks), 5):
        given = tricks[number] if number < len(tricks) else []
        trick = given + [UNKNOWN_CARD] * (line.players - len(given))
        standings = {
            (winner, won + 1 if winner % 2 == 0 else won)
            for leader, won in standings
            for winner in _possible_winners(line, trick, leader)
        }
    points = {int(points_for(game.records[0], won)) for _, won in standings}
    return points.pop() if len(points) == 1 else None


def _possible_winners(line: MainLine, trick: Cards, leader: int) -> set[int]:
    beaters, seat = BEATERS[line.game.trump].tolist(), leader
    winning = {(NONE, NONE)}  # each card that may be winning so far, with its seat
    for written in trick:
        cards = members(line.playable_as(written, seat))
        winning = {
            (card, seat) if best == NONE or beaters[best] >> card & 1 else (best, best_seat)
            for best, best_seat in winning
            for card in cards
        }
        seat = next_active(line.game.sitting_out, seat)
    return {seat for _, seat in winning}

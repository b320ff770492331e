"""Reviews of recorded games, for people and as annotations."""

import copy
import re
from os import PathLike

from rich import box
from rich.console import Console
from rich.table import Table

from .._util.files import user_path
from .._util.progress import printable, progress_bar
from .._util.seeds import as_seed
from .._util.threads import all_cores
from ..game import Game
from ..game.drawing import CARD_STYLES, SEAT_NAME, encodable, in_symbols, points_text, position_html
from ..game.notation import SEATS, is_card
from ..play.agent import check_deals
from ..players.spec import load_guide_model
from ..report.render import DisplayedDict, paragraph, table_html
from .files import as_records
from .formats import egn_schema as schema
from .formats.egn import as_text
from .grading import (
    DEFAULT_DEALS,
    Json,
    folder_report,
    is_one_game,
    records_in,
    report_of,
    review_deals,
)
from .record import Record, check_has_deals, contents_of, ending_text, sides_text

TAGS = {"mistake": "[?]", "blunder": "[??]"}


def comment_on(move: Json) -> str:
    """For a move with a better one."""
    cost = f"{move['cost']:.2f} ± {move['cost_ci95']:.2f} points"
    caveat = (
        " A discard or an exchange is not recorded, so it is assumed." if move["assumed"] else ""
    )
    made = move["made"][0].upper() + move["made"][1:]
    return f"{made} cost {cost}. {move['advice']} instead. {move['reason']}{caveat}"


def luck_and_skill(report: Json, side: str, *, for_east_west: bool = False) -> str:
    parts = dict(report["luck_and_skill"])
    if for_east_west:
        for key in "margin", "luck_of_the_deal", "skill", "luck_in_play":
            parts[key] = -parts[key]
    text = (
        f"Over {parts['deals']} deal{'s' * (parts['deals'] != 1)}, the margin for {side} is "
        f"{points_text(parts['margin'], sign='+')}: {parts['luck_of_the_deal']:+z.1f} from the cards dealt, "
        f"{parts['skill']:+z.1f} ± {parts['skill_ci95']:.1f} from better or worse decisions, and "
        f"{parts['luck_in_play']:+z.1f} from how those decisions happened to turn out."
    )
    if parts["assumed_deals"]:
        text += (
            f" In {parts['assumed_deals']} of them the discard is not recorded, "
            "and the cards are valued as if it was the cheapest that fits."
        )
    return text


def _annotate(deal: schema.Deal, moves: list[Json]) -> None:
    bidding, play = deal.bidding, deal.play
    for index, move in enumerate(moves):
        if move["grade"] not in TAGS:
            continue
        if is_card(move["action"]):
            notes = play.play_annotations = play.play_annotations or {}
            place = sum(is_card(earlier["action"]) for earlier in moves[:index])
        else:  # a move that is no call has no place of its own, so it goes on the nearest call
            notes = bidding.call_annotations = bidding.call_annotations or {}
            earlier = (move["action"].split()[0] for move in moves[:index])
            place = sum(verb in ("pass", "call", "alone") for verb in earlier)
            is_bound = moves[0]["seat"] == SEATS[deal.initial_state.dealer]
            place = (
                len(bidding.calls) - 1 if is_bound else max(min(place, len(bidding.calls) - 1), 0)
            )
        text = f"{TAGS[move['grade']]} {comment_on(move)}"
        if text not in notes.setdefault(str(place), []):
            notes[str(place)].append(text)


def annotated(record: Record, report: Json) -> str:
    """The record in EGN 1.4 or later, with its own notes and lines kept and each mistake marked."""
    file = copy.deepcopy(contents_of(record).file)
    if re.match(r"1(\.[0-3](\.|$)|$)", file.version):  # its keys have been brought up to date
        file.version = schema.VERSION
    for deal, reviewed in zip(file.deals, report["deals"], strict=True):
        if isinstance(deal, schema.Deal):
            _annotate(deal, reviewed["moves"])
    return as_text(schema.as_json(file))


WEIGHED = "Points are weighed by the score: they count as they bear on winning the game."
NOTHING_GRADED = "No decision could be graded: that needs a legal deal and a known hand."


def players_table(report: Json) -> Table:
    table = Table("player", "graded", "best", "?", "??", "points lost", box=box.SIMPLE)
    for player in report["players"]:
        table.add_row(
            printable(f"{player.get('seat', '')} {player['name']}".strip()),
            *(str(player[key]) for key in ("decisions", "best", "mistakes", "blunders")),
            f"{player['cost']:z.2f} ± {player['cost_ci95']:.2f}" if player["decisions"] else "",
        )
    return table


def print_review(record: Record, report: Json, console: Console) -> None:
    console.print(sides_text(record.players))
    for note in record.notes:
        console.print(f"Note: {printable(note)}", style="yellow")
    score = record.initial_score
    for number, deal in enumerate(report["deals"]):
        result = "not scored"
        if deal["points"]:
            score = [before + gain for before, gain in zip(score, deal["points"], strict=True)]
            result = f"N-S {score[0]}, E-W {score[1]}"
        console.print(
            f"\nDeal {number + 1}: {deal['contract'] or 'unread'}; {result}", style="bold"
        )
        for problem in (problem for problem in record.problems if problem.deal == number):
            line = f"  {problem.kind}: {in_symbols(printable(str(problem)))}"
            console.print(encodable(line), style="yellow")
        for move in (move for move in deal["moves"] if move["grade"] in TAGS):
            line = f"  {TAGS[move['grade']]:4} {SEAT_NAME[move['seat']]}: {comment_on(move)}"
            console.print(encodable(line), style="red" if move["grade"] == "blunder" else None)
    if any(player["decisions"] for player in report["players"]):
        console.print(players_table(report))
        console.print(WEIGHED)
    else:
        console.print(f"\n{NOTHING_GRADED}")
    if report["luck_and_skill"]["deals"]:
        console.print(luck_and_skill(report, "N-S"))
    console.print(ending_text(record.finished, score), style="bold")


_MOST_DRAWN = 12


class Review(DisplayedDict):
    record: Record | None = None  # the game that it is about

    def show(self, console: Console) -> None:
        if self.record is None:
            console.print(players_table(self))
        else:
            print_review(self.record, self, console)

    def _mistakes(self) -> list[tuple[int, int, Json]]:
        """The deal, the move's place in it, and the move, with the costliest first."""
        found = [
            (number, place, move)
            for number, deal in enumerate(self["deals"])
            for place, move in enumerate(deal["moves"])
            if move["grade"] in TAGS
        ]
        return sorted(found, key=lambda mistake: -mistake[2]["cost"])

    def _mistakes_html(self) -> str:
        """The costliest as cards, where the record gives the position, and the rest as a table."""
        drawn: list[str] = []
        others = Table("deal", "", "seat", "mistake")
        for number, place, move in self._mistakes():
            tag, seat, comment = TAGS[move["grade"]], SEAT_NAME[move["seat"]], comment_on(move)
            view = None
            if self.record and len(drawn) < _MOST_DRAWN:
                view = dict(contents_of(self.record).deals[number].decisions()).get(place)
            if view is None:
                others.add_row(str(number + 1), tag, seat, comment)
            else:
                drawn.append(position_html(view, f"Deal {number + 1}, {seat} {tag} {comment}"))
        cards = f'{CARD_STYLES}<div class="euchre-grid">{"".join(drawn)}</div>'
        return cards + (table_html(others) if others.row_count else "")

    def _html(self) -> str:
        lines = [
            sides_text([player["name"] for player in self["players"]]),
            ending_text(self["finished"], self["final_score"]),
            *(f"Note: {note}" for note in self["notes"]),
            *(f"{one.kind}: {one}" for one in (self.record.problems if self.record else [])),
        ]
        parts = list(map(paragraph, lines))
        if any(player["decisions"] for player in self["players"]):
            parts += [table_html(players_table(self)), paragraph(WEIGHED)]
        else:
            parts.append(paragraph(NOTHING_GRADED))
        if self["luck_and_skill"]["deals"]:
            parts.append(paragraph(luck_and_skill(self, "N-S")))
        return "".join(parts) + self._mistakes_html()


class FolderReview(DisplayedDict):
    def to_dict(self) -> Json:
        return {**self, "games": {name: dict(game) for name, game in self["games"].items()}}

    @property
    def _heading(self) -> str:
        count = len(self["games"])
        return "Over 1 game:" if count == 1 else f"Over {count} games:"

    def show(self, console: Console) -> None:
        console.print(self._heading)
        console.print(players_table(self))

    def _html(self) -> str:
        return paragraph(self._heading) + table_html(players_table(self)) + paragraph(WEIGHED)


def review(
    record: Record | Game | str | PathLike[str],
    *,
    model: str = "champion",
    deals: int = DEFAULT_DEALS,
    seed: int = 0,
    progress: bool = False,
) -> Json:
    """The report that `euchre review --json` prints. `deals` are sampled for each decision."""
    if isinstance(record, str | PathLike):
        games = records_in(path := user_path(record))
        reports = {
            name: review(one, model=model, deals=deals, seed=seed, progress=progress)
            for name, one in games.items()
        }
        is_one = is_one_game(path, games)
        return reports[path.name] if is_one else FolderReview(folder_report(reports))
    record = check_has_deals(as_records(record)[0])
    reviews = review_deals(
        record, load_guide_model(model), check_deals(deals), as_seed(seed), all_cores()
    )
    done = []
    with progress_bar("reviewing", len(record.points), progress) as show:
        for deal in reviews:
            done.append(deal)
            show(len(done), f"deal {len(done)} of {len(record.points)}")
    report = Review(report_of(record, done))
    report.record = record
    return report

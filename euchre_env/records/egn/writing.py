"""Write games as EGN."""

import itertools
import json
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import SkipValidation

from ..._util.arguments import Flag, checked, converted
from ..._util.errors import ConfigError
from ..._util.files import check_writable, user_path
from ..._util.outputs import save_output
from ...agents.names import public_names
from ...core.bits import members
from ...core.cards import NONE
from ...core.one_game import OneGame
from ...core.state import DEFENDING, PLAYING
from ...game import Game, Hand
from ...game.notation import SEAT_NAMES, TRUMPS
from ...game.position import state_of
from . import schema
from .exchanges import written_exchanges
from .extras import DealExtras, Description, Extras
from .ruleset import ruleset_of
from .spelling import spell

MOST_RECORDED_PAIRS = 100_000
_NAME_LENGTH = 64
_COMMAND_OR_PATH = re.compile(r"exec:|[/\\]")  # in an agent's name, these may be private


def _defenders_have_answered(game: OneGame) -> bool:
    return game.phase != DEFENDING and any(move.phase == DEFENDING for move in game.moves_made())


def _extras(hand: Hand) -> DealExtras:
    """A defence against makers who are not alone, unless later moves show that there was none."""
    game = state_of(hand)
    if game.alone or not _defenders_have_answered(game):
        return DealExtras()
    if game.lone_defender == NONE and game.moves_made()[-1].phase != DEFENDING:
        return DealExtras()
    return DealExtras(lone_defender=game.lone_defender)


def _deal(hand: Hand, number: int) -> dict[str, Any]:
    game = state_of(hand)
    moves, passes = game.moves_made(), game.passes
    bidding: dict[str, Any] = {
        "phaseNumber": 0,
        "type": "EUCHRE_BIDDING",
        # EGN's calls start at the dealer's left, so those whom a joker skips are said to pass.
        "calls": ["Pass"] * (3 if game.dealer_is_bound and game.maker != NONE else passes),
    }
    if game.maker != NONE:
        bidding["calls"].append("Order" if passes < 4 else TRUMPS[game.trump].lower())
        bidding["isAlone"] = bool(game.alone)
    if game.alone and _defenders_have_answered(game):
        bidding["aloneDefender"] = game.lone_defender
    if game.discard != NONE:
        bidding["discard"] = spell(game.discard)
    if exchanges := written_exchanges(game):
        bidding["cardExchanges"] = exchanges
    cards = [spell(move.code) for move in moves if move.phase == PLAYING]
    size = 4 - len(hand.sitting_out)
    tricks = [cards[start : start + size] for start in range(0, len(cards), size)]
    play = [{"phaseNumber": 1, "type": "TRICK_PLAY", "tricks": tricks}] if tricks else []
    return {
        "dealNumber": number,
        "initialState": {
            "dealer": game.dealer,
            "upCard": spell(game.upcard),
            "playerCards": [list(map(spell, members(dealt))) for dealt in game.dealt],
        },
        "phases": [bidding, *play],
    }


def record_text(hands: Sequence[Hand], players: Sequence[str], date: str | None = None) -> str:
    if not hands:
        raise ConfigError("no hand of this game has finished yet")
    if len(hands) > schema.MOST_DEALS:
        raise ConfigError(f"a record holds at most {schema.MOST_DEALS} deals, not {len(hands)}")
    if len(players) != 4 or isinstance(players, str):
        raise ConfigError("give four players' names, for N, E, S and W")
    first, last = hands[0], hands[-1]
    extras = Extras(deals=dict(enumerate(map(_extras, hands))))
    metadata = {
        "description": str(Description(first.rules, extras)),
        **({"date": date} if date else {}),
        "players": [str(name)[-_NAME_LENGTH:] for name in players],
        "initialScore": list(first.score_before.values()),
        "finalScore": list(last.score.values()),
        "ruleset": ruleset_of(first.rules),
    }
    deals = [_deal(hand, number) for number, hand in enumerate(hands)]
    file = {
        "fileType": schema.FILE_TYPE,
        "version": schema.VERSION,
        "metadata": metadata,
        "deals": deals,
    }
    return as_text(file)


def as_text(file: dict[str, Any]) -> str:
    """Indented, but with a hand or a trick on one line."""
    short_words = r'\[\n(?: +"\w{1,5}",?\n)+ +\]'
    text = json.dumps(file, indent=1)
    return re.sub(short_words, lambda found: json.dumps(json.loads(found[0])), text) + "\n"


@checked
def write_record(
    game: Any,
    path: str | PathLike[str],
    players: SkipValidation[Sequence[str]] = SEAT_NAMES,
    *,
    overwrite: Flag = False,
) -> None:
    """Save every finished hand of a game or an environment, and the one in play if it has begun."""
    game = converted("game", Game, getattr(getattr(game, "unwrapped", game), "game", game))
    if not isinstance(players, str):
        shared = public_names(filter(_COMMAND_OR_PATH.search, map(str, players)))
        players = [shared.get(str(name), name) for name in players]
    save_output(user_path(path), record_text(hands_of(game), players), overwrite)


def hands_of(game: Game) -> list[Hand]:
    has_begun = not game.finished_hands or (game.actions and not game.is_over)
    return [*game.finished_hands, game] if has_begun else game.finished_hands


def match_recorder(folder: Path, lineup: Sequence[str], pairs: int) -> Callable[[Game], None]:
    """Saves the two tables of pair 1 as `000001a.egn` and `000001b.egn`, and so on."""
    if pairs > MOST_RECORDED_PAIRS:
        raise ConfigError(f"at most {MOST_RECORDED_PAIRS:,} deals or games can be recorded")
    if any(folder.glob("*.egn")):
        raise ConfigError(f"{folder} already holds records; choose another folder")
    check_writable(folder / "000001a.egn")
    numbers = itertools.count()

    def save(game: Game) -> None:
        pair, table = divmod(next(numbers), 2)
        players = [lineup[seat - table] for seat in range(4)]
        save_output(
            folder / f"{pair + 1:06}{'ab'[table]}.egn", record_text(hands_of(game), players)
        )

    return save

"""Fill in the cards that a record leaves out, so that one of its deals can be played on."""

import copy
from typing import NamedTuple

import numpy as np

from .._util.errors import StorageError
from ..agents.search.company import Copies
from ..agents.search.guide import Guide
from ..core.bits import members
from ..core.cards import NONE
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.state import PLAYING
from .checking.card_sets import union
from .checking.piles import Piles
from .deal import Deal

_CANDIDATES, _MOST_TRIES = 32, 400


class _Whole(NamedTuple):
    start: OneGame
    codes: list[int]

    def after(self, moves: int) -> OneGame:
        game = self.start.copy()
        for code in self.codes[:moves]:
            game.apply(code)
        return game

    @property
    def is_legal(self) -> bool:
        game = self.start.copy()
        for code in self.codes:
            if not game.legal >> code & 1:
                return False
            game.apply(code)
        return True


def _play_out_the_record(piles: Piles, random: np.random.Generator) -> list[int] | None:
    """Place the cards that are played after an unknown one, whose seats depend on what it was."""
    game, cards = piles.game.copy(), []
    named = union(options for options in piles.unfollowed if options.bit_count() == 1)
    for written in piles.unfollowed:
        if game.phase != PLAYING:
            break
        held = piles.held[game.to_act]
        options = written if written.bit_count() == 1 else written & ~named
        if not (options := options & held.possible & ~union(game.played)):
            return None
        cards.append(int(random.choice(members(options))))
        held.sure |= 1 << cards[-1]
        game.apply(cards[-1])
    return None if piles.narrow() else cards


def _fill(piles: Piles, random: np.random.Generator) -> bool:
    """False if the cards drawn first leave no room for the rest."""
    while piles.unknown:
        pile = piles.unknown[0]
        pile.sure |= 1 << int(random.choice(members(pile.possible & ~pile.sure)))
        if piles.narrow():
            return False
    return True


def _whole(start: OneGame, known: Piles, random: np.random.Generator) -> _Whole | None:
    piles = copy.deepcopy(known)
    if (later_cards := _play_out_the_record(piles, random)) is None or not _fill(piles, random):
        return None
    start, kitty = start.copy(), None
    if piles.taken.size:
        drawn = [card for card in members(piles.taken.sure) if card not in start.kitty]
        random.shuffle(drawn)
        kitty = [drawn.pop() if card == NONE else card for card in start.kitty]
    start.set_deal(dealt=[hand.sure for hand in piles.dealt], kitty=kitty)
    return _Whole(start, piles.codes() + later_cards)


def _candidates(start: OneGame, known: Piles, random: np.random.Generator) -> list[_Whole]:
    found: list[_Whole] = []
    for _ in range(_MOST_TRIES):
        if (whole := _whole(start, known, random)) and whole.is_legal:
            found.append(whole)
        if len(found) == _CANDIDATES:
            break
    if not found:
        raise StorageError("no cards were found that fit what the record leaves out")
    return found


def _drawn_by_fit(candidates: list[_Whole], guide: Guide, random: np.random.Generator) -> _Whole:
    """A seat that passed twice is seldom given both bowers."""
    games, players = Games.of(whole.start for whole in candidates), Copies(guide)
    weights = np.ones(len(candidates))
    for codes in np.array([whole.codes for whole in candidates]).T:
        weights *= players.chances(games, codes).mean(1)
        games.apply(games.rows, codes.copy())
    return candidates[random.choice(len(candidates), p=weights / weights.sum())]


def completed(deal: Deal, move: int, guide: Guide, random: np.random.Generator) -> OneGame:
    """A legal deal before that move, with every card that the record gives or implies in its place.

    The others are drawn to fit all of the deal's moves, the later ones too.
    """
    if deal.start is None or not deal.is_sound:
        raise StorageError("only a legal deal can be played on")
    whole = _Whole(deal.start.copy(), deal.codes)
    if deal.piles:
        whole = _drawn_by_fit(_candidates(deal.start, deal.piles, random), guide, random)
    if NONE in whole.start.kitty:
        whole.start.seed(int(random.integers(2**62)))
        whole.start.stack_kitty()
    return whole.after(move)

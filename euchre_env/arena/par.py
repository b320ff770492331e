"""Par: what one seat scores against what a reference would have scored in its place."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import AgentError, ConfigError
from .._util.intervals import Z95
from .._util.progress import progress_bar
from .._util.seeds import Purpose, as_seed, weighted_choice
from ..core.bits import members
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.win_chances import worth_to_actors
from ..game import Rules, View
from ..game.notation import ACTION_TEXT
from ..game.rules import MixLike, RuleMix, seeded_games
from ..game.saved_positions import MOST_POSITIONS, SavedPosition
from ..loading import Pool, PoolLike, Roster
from ..play.agent import AgentLike, BatchAgent
from ..play.seats import Memory
from ..players.spec import public_name
from ..search.rollouts import RolloutPolicy
from ..search.twins import Effort
from .departures import REFERENCE, SOUTH, TASKS, Departures, compared, play_games
from .entrants import mix_for
from .match import Referee, match_seeds
from .par_result import Lineup, ParResult, summarised
from .workers import Check, chunks_of, in_threads, tables_at_once

# A seat's result against par is exactly the sum of what each departure from the reference gains.
#
# Each gain is found by letting the reference play on from both moves, on the true deal and its twins.

PAR = "champion-2"
MOST_GAMES = 100_000
EFFORT = Effort(candidates=160, twins=56)
_CLOSER_LOOK = Effort(candidates=800, twins=240)
_DEPARTURES_AT_ONCE = 48
_DOUBT = 0.5  # points by which the cost on a single deal is discounted, in choosing the worst
Result = TypeVar("Result")


@dataclass
class Measurement:
    """The steps of `par`, at tables whose other players are known."""

    known: list[BatchAgent]  # the reference first
    seating: Array  # [game, seat]
    seed: int
    workers: int | None = None
    progress: bool = False

    def play(
        self, agent: BatchAgent, rules: Rules | RuleMix, seeds: Array
    ) -> tuple[Departures, Array]:
        """Also gives the number of hands in each game."""

        def play(agents: list[BatchAgent], chunk: slice, check: Check) -> tuple[Departures, Array]:
            *known, measured = agents
            games = seeded_games(rules, seeds[chunk])
            found, hands = play_games(measured, known, games, self.seating[chunk], check)
            found.games += chunk.start
            return found, hands

        lineup = [*self.known, agent]
        chunks = chunks_of(len(seeds), tables_at_once(lineup, whole_games=True))
        parts, hands = zip(*self._each(play, lineup, chunks, "playing", "games"), strict=True)
        return Departures.joined(parts), np.concatenate(hands)

    def gains(self, departures: Departures, effort: Effort = EFFORT) -> Array:
        """`[departure, 3]`: in points weighed by the score, in plain points, and a cautious first."""

        def value(agents: list[BatchAgent], chunk: slice, _: Check) -> Array:
            some = departures.take(departures.positions.rows[chunk])
            worlds = some.known_tables(agents).twins(effort, self._random(0, chunk.start))
            worth = worth_to_actors(some.positions)
            means, errors = worlds.gains(some.codes, np.array([worth.weighed, worth.points]))
            doubt = errors[0, 0] + _DOUBT / np.bincount(worlds.owners)
            return np.column_stack([*means[:, 0], means[0, 0] + doubt])

        chunks = chunks_of(len(departures), _DEPARTURES_AT_ONCE)
        parts = self._each(value, self.known, chunks, "valuing", "departures")
        return np.concatenate([np.empty((0, 3)), *parts])

    def costliest(self, departures: Departures, cautious: Array, count: int) -> list[SavedPosition]:
        """They are valued again on fresh deals, as those that chose them overstate their cost."""
        chosen = np.argsort(cautious, kind="stable")[: min(count, np.count_nonzero(cautious < 0))]

        def look_closer(agents: list[BatchAgent], chunk: slice, _: Check) -> SavedPosition:
            one = departures.take(chosen[chunk])
            position, (usual, taken) = one.positions[0], one.codes[:, 0].tolist()
            random = self._random(1, chunk.start)
            worlds = one.known_tables(agents).twins(_CLOSER_LOOK, random, with_truth=False)
            others = [code for code in members(position.legal) if code != usual]
            worth = worth_to_actors(one.positions).weighed
            gains, errors = map(np.ravel, worlds.gains(np.array([usual, *others]), worth))
            text, own = ACTION_TEXT[position.phase], others.index(taken)
            values = {text[code]: float(gain) for code, gain in zip(others, gains, strict=True)}
            return SavedPosition(
                View(position, SOUTH),
                bad=[text[taken]],
                better=text[usual],
                cost=-float(gains[own]),
                ci95=Z95 * float(errors[own]),
                values={text[usual]: 0.0} | values,
            )

        found = self._each(look_closer, self.known, chunks_of(len(chosen), 1), "checking", "moves")
        return sorted((one for one in found if one.cost > one.ci95), key=lambda one: -one.cost)

    def _random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([Purpose.TWINS, self.seed, *key])

    def _each(
        self,
        work: Callable[[list[BatchAgent], slice, Check], Result],
        lineup: Sequence[BatchAgent],
        chunks: list[slice],
        title: str,
        unit: str,
    ) -> list[Result]:
        results, total = [], chunks[-1].stop if chunks else 1
        with (
            progress_bar(title, total, self.progress) as show,
            closing(in_threads(work, lineup, lambda _: chunks, self.workers)) as done,
        ):
            for chunk, result in zip(chunks, done, strict=True):
                results.append(result)
                show(chunk.stop, f"{chunk.stop:,} of {total:,} {unit}")
        return results


def known_players(
    reference: BatchAgent, partners: Pool, opponents: Pool, games: int, seed: int
) -> tuple[list[BatchAgent], Array]:
    """With the seating, in which each seat is drawn from its pool for each game."""
    known = list(dict.fromkeys([reference, *partners.agents, *opponents.agents]))
    if reference.traits.is_pool:
        raise AgentError(f"{reference.name} is a pool, but the reference must be one agent")
    for agent in known:
        if agent.traits.is_pool:
            raise AgentError(
                f"par has to know who plays, so list the pairs of {agent.name}, as in pool:A+C,B+C"
            )
        if not agent.traits.repeats:
            role = "the reference" if agent is reference else "the other seats"
            raise AgentError(
                f"{agent.name} does not repeat itself, and par has to ask {role} what would be "
                "played with other cards; use eval instead or, if it has no chance in it, give it "
                "traits = Traits(repeats=True)"
            )
    if reference.traits.remembers:
        raise AgentError(
            f"{reference.name} has a memory, so it cannot be the reference; if it keeps nothing "
            "between calls, give it traits = Traits(remembers=False, repeats=True)"
        )
    tickets = np.random.default_rng([Purpose.SEATING, seed]).random((games, 4))
    seating = np.full((games, 4), REFERENCE)
    for seat, pool in {0: partners, 1: opponents, 3: opponents}.items():
        numbers = np.array([known.index(agent) for agent in pool.agents])
        seating[:, seat] = numbers[weighted_choice(pool.shares, tickets[:, seat])]
    return known, seating


@checked
def par(
    agent: AgentLike,
    partner: PoolLike = PAR,
    opponents: PoolLike = PAR,
    reference: AgentLike = PAR,
    games: int = 200,
    *,
    rules: MixLike = None,
    seed: int | None = 0,
    worst: Annotated[int, Field(ge=0, le=MOST_POSITIONS)] = 12,
    workers: int | None = None,
    progress: Flag = False,
    on_illegal: str = "raise",
) -> ParResult:
    """What an agent gains a hand on the `reference` in one seat, over whole games.

    The other three seats must repeat themselves. The result keeps the `worst` costliest positions.
    With `on_illegal="random"`, the agent's illegal answers are counted and replaced at random.
    """
    referee = Referee(on_illegal)
    if not 2 <= games <= MOST_GAMES:
        raise ConfigError(f"games must be from 2 to {MOST_GAMES:,}, not {games}")
    seeds = match_seeds(games, seed := as_seed(seed), "games")
    with Roster() as roster:
        measured, standard = roster.load(agent), roster.load(reference)
        partners, others = (Pool(players, roster=roster) for players in (partner, opponents))
        known, seating = known_players(standard, partners, others, games, seed)
        played = mix_for([measured, *known], rules)
        steps = Measurement(known, seating, seed, workers, progress)
        departures, hands = steps.play(referee.watch(measured), played, seeds)
        weighed, points, cautious = steps.gains(departures).T
        costliest = steps.costliest(departures, cautious, worst)
    lineup = Lineup(*(public_name(one.name) for one in (measured, partners, others, standard)))
    result = summarised(lineup, played, departures, hands, weighed, points, costliest)
    return replace(result, illegal_counts=referee.counts())


# A person plays few hands, so each is worth more deals than `par` gives an agent's.
_FAST_PLAYERS_EFFORT = Effort(candidates=400, twins=120)


def _moves_of(seat: int, hands: Sequence[OneGame]) -> tuple[Games, Array]:
    """The positions that the seat faced, and the code of its move in each."""
    faced = [position for hand in hands for position in list(hand.replay())[:-1]]
    codes = np.array([move.code for hand in hands for move in hand.moves_made()])
    positions = Games.of(faced)
    rows = np.flatnonzero(positions.to_act == seat)
    return positions.take(rows), codes[rows]


def would_repeat(player: BatchAgent, seat: int, hands: Sequence[OneGame]) -> bool:
    """Whether this player, who has no memory, makes every move that the seat made."""
    faced, taken = _moves_of(seat, hands)
    return not len(faced) or bool(
        (RolloutPolicy(player).codes_at(faced, faced.rows) == taken).all()
    )


def gains_in(
    hand: OneGame, seat: int, reference: BatchAgent, others: Mapping[int, BatchAgent], seed: int
) -> list[float]:
    """What the seat gained on the reference in each of TASKS, in points weighed by the score.

    `others` has the player in each other seat. They may draw at random, but must have no memory.
    """
    faced, taken = _moves_of(seat, [hand])
    if not len(faced):  # the seat sat out before its first turn
        return [0.0] * len(TASKS)
    known = list(dict.fromkeys([reference, *others.values()]))
    seating = np.full((len(faced), 4), REFERENCE)
    for other, player in others.items():
        seating[:, other] = known.index(player)
    codes, is_departure = compared(reference, faced, taken)
    first = np.zeros(len(faced), int)
    moves = Departures(faced, codes, first, first, seating, Memory(len(faced)))
    departures = moves.take(np.flatnonzero(is_departure))
    effort = _FAST_PLAYERS_EFFORT if all(player.traits.fast for player in known) else EFFORT
    weighed = Measurement(known, seating, seed, workers=1).gains(departures, effort)[:, 0]
    return [float(weighed[departures.tasks == task].sum()) for task in range(len(TASKS))]

"""Find by search, under all rules, positions in which a model's move is clearly wrong.

Every move of some hands is searched. Two kinds of slip are too rare to be met that way, so many more
hands are sifted for them: a ruff of partner's trick from the last seat, and a loner with a jack or the
joker up. There, a move that is nearly the model's choice counts too.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from euchre_env import SavedPosition, View, load_agent, write_positions
from euchre_env._util.intervals import Z95
from euchre_env._util.progress import progress_bar
from euchre_env._util.seeds import SEEDS
from euchre_env.arena.departures import STAGES, stages_of
from euchre_env.core.cards import ALONE, CALL, CODES, DEFEND_ALONE, JACK, JOKER, PASS, SUIT_CARDS
from euchre_env.core.sampling import sampled
from euchre_env.core.win_chances import worth_to_actors
from euchre_env.game.notation import ACTION_TEXT
from euchre_env.game.rules import as_mix, seeded_games
from euchre_env.search.beliefs import TypePosterior
from euchre_env.search.rollouts import POLICY, Determinizations, RolloutPolicy, action_values
from euchre_env.search.styles import CHAMPION
from euchre_env.toolkit import MAKER_TAKES, Games, Tables

RULES = as_mix({"standard": 0.2, "anything-goes": 0.2, "any": 0.6})
LONER_RULES = as_mix(
    {
        "any": 0.55,
        "joker=true": 0.15,
        "joker=true,lowest_rank=8": 0.15,
        "joker=true,lowest_rank=7": 0.15,
    }
)
HANDS_AT_ONCE, ALTERNATIVES = 500, 3
SIFTED_FOR_RUFFS, SIFTED_FOR_LONERS = 25, 400  # for each hand that is searched
NEARLY = 2.5  # logits
COSTLY = 0.15  # points, weighed by the score
SIEVES = (6, 24)  # uniform deals, on which a move must seem costly before it is searched
LONER_SIEVES = (3, 20, 400)


def new_hands(count, rules=RULES):
    games = seeded_games(rules, random.integers(SEEDS, size=count))
    games.set_score(random.random((count, 2)) * games.target[:, None])
    return games


def choices_among_strangers(hands):
    """The views at its real choices. Its partner is a stranger half of the time."""
    games, found = new_hands(hands), []
    seating = np.tile([0, 1, 0, 1], (hands, 1))
    seating[::2, 0] = 1

    def note(rows, _):
        found.append(games.views(rows[seating[rows, games.to_act[rows]] == 0]).data)

    Tables(games, [policy, strangers], seating).play(
        before_moves=note, is_decided=Games.score_settled
    )
    return Games(np.concatenate(found))


class UniformDeals:
    """The belief that all deals which fit are equally likely. Stand-ins for the champion play them."""

    def determinize(self, views, policy, deals, random):
        seeds = random.integers(SEEDS, size=len(views)).tolist()
        drawn = [sampled(views[row], views[row].to_act, deals, seeds[row]) for row in views.rows]
        games = Games(np.concatenate([each.data for each in drawn]))
        stand_ins = np.full((len(games), 4), POLICY + 1)
        styles = np.full((len(games), 4, 2), CHAMPION)
        return Determinizations(games, views.rows.repeat(deals), seating=stand_ins, styles=styles)


def gains_on_first(views, codes, belief, deals):
    """What each later one of `codes[action, view]` gains on the first, in weighed points."""
    values = action_values(views, belief, policy, deals, random, codes=codes)
    return values.gains(worth_to_actors(views).weighed)


def saved(view, codes, *cost):
    taken, better = (ACTION_TEXT[view.phase][code] for code in codes)
    return SavedPosition(View(view, view.to_act), [taken], better, *cost)


def searched(view, codes):
    """The better move is found on some deals, and its gain is measured on others."""
    views = Games.of([view])
    gains = gains_on_first(views, codes, TypePosterior(), 64).value[:, 0]
    if gains.max() < COSTLY:
        return None
    pair = codes[[0, 1 + gains.argmax()]]
    gain, error = (x.item() for x in gains_on_first(views, pair, TypePosterior(), 256))
    return saved(view, pair, gain, Z95 * error) if gain > max(COSTLY, 3 * error) else None


def costly_moves():
    views = choices_among_strangers(HANDS_AT_ONCE)
    logits = policy.logits_at(views, views.rows)
    codes = np.argsort(-logits, 1)[:, : 1 + ALTERNATIVES]
    codes = np.where(np.isfinite(np.take_along_axis(logits, codes, 1)), codes, codes[:, :1])
    for count in SIEVES:
        gains = gains_on_first(views, codes.T, UniformDeals(), count).value
        is_suspect = gains.max(0) >= COSTLY
        views, codes = views.take(is_suspect), codes[is_suspect]
    for row, stage in enumerate(stages_of(views, codes[:, 0], codes[:, 1])):
        if position := searched(views[row], codes[row]):
            yield STAGES[stage], position


def tempted(views, is_suspect):
    """The rows in which it nearly or really makes a move flagged in `[view, code]`, and those moves."""
    logits = policy.logits_at(views, views.rows)
    own = np.where(is_suspect, logits, -np.inf)
    rows = np.flatnonzero(own.max(1) > logits.max(1) - NEARLY)
    return rows, own[rows].argmax(1)


def wasted_ruffs():
    views = choices_among_strangers(HANDS_AT_ONCE * SIFTED_FOR_RUFFS)
    is_last = np.bitwise_count(views.field("table")) == 3
    views = views.take(is_last & (views.field("best_seat") == views.to_act ^ 2))
    trump, is_legal = views.field("trump"), views.legal_flags()
    is_trump = (SUIT_CARDS[trump, trump][:, None] >> np.arange(CODES) & 1) == 1
    could_discard = (is_legal & ~is_trump).any(1, keepdims=True)
    for row, ruff in zip(*tempted(views, is_trump & could_discard), strict=True):
        discards = np.flatnonzero(is_legal[row] & ~is_trump[row])
        if position := searched(views[row], np.append(ruff, discards)):
            yield "wasted ruff", position


def hopeless_loners():
    games = new_hands(HANDS_AT_ONCE * SIFTED_FOR_LONERS, LONER_RULES)
    upcards, has_gift = games.field("upcard"), games.field("partners_best") == 1
    is_rare = (upcards == JOKER) | ((upcards % 8 == JACK) & (random.random(len(games)) < 0.1))
    games = games.take(is_rare & ~has_gift & (games.field("pick_up") != MAKER_TAKES))
    for _ in range(2):  # half of them go on to the third seat
        games.apply(games.rows[::2], np.full(len(games.rows[::2]), PASS))
    views = games.views(games.rows)
    rows, codes = tempted(views, np.isin(np.arange(CODES), range(ALONE, DEFEND_ALONE)))
    views, is_suspect = views.take(rows), np.ones(len(rows), bool)
    for count in LONER_SIEVES:
        views, codes = views.take(is_suspect), codes[is_suspect]
        if not len(views):
            return
        ends = action_values(
            views, UniformDeals(), policy, count, random, codes=codes[None], to_the_end=True
        ).endings
        marches = ends.tricks[ends.rows, ends.maker & 1] == 5
        is_suspect = ~marches.reshape(-1, count).any(1)
    for row in np.flatnonzero(is_suspect):
        yield "hopeless loner", saved(views[row], [codes[row], codes[row] - ALONE + CALL])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--out", type=Path)
parser.add_argument("--hands", type=int, default=4000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
policy, strangers = RolloutPolicy(load_agent(args.model)), load_agent("strangers")
random, found = np.random.default_rng(args.seed), []
with progress_bar("searching", args.hands) as show:
    for done in range(0, args.hands, HANDS_AT_ONCE):
        found += [*costly_moves(), *wasted_ruffs(), *hopeless_loners()]
        show(done + HANDS_AT_ONCE, f"{len(found)} found")
print(f"{len(found)} positions in {args.hands:,} hands: {Counter(kind for kind, _ in found)}")
if args.out:
    write_positions([position for _, position in found], args.out)

"""The search's beliefs about the other seats' cards and styles."""

import runpy

import numpy as np
import pytest
from helpers import PRESETS, ROOT, position, somewhere

from euchre_env import Game, View, advise, load_agent, par
from euchre_env.core.sampling import sampled
from euchre_env.game.notation import CODE_OF
from euchre_env.game.position import state_of
from euchre_env.play.agent import softmax
from euchre_env.search.beliefs import TypePosterior, posterior_at, sample_deals, style_prior
from euchre_env.search.master import distinct_actions
from euchre_env.search.rollouts import StandIns
from euchre_env.search.styles import CHAMPION, chances_by_style, shipped_styles, stored_styles
from euchre_env.toolkit import ENCODINGS, Games, Memory, Seats, Tables, as_rules

STYLES, PRIOR = shipped_styles().names, TypePosterior()
effective_deals = runpy.run_path(str(ROOT / "benchmarks/beliefs.py"))["effective_deals"]


def champions_choices(rules):
    games, found = Games.new(as_rules(rules), np.arange(60)), []
    Tables(games, [load_agent("champion-2")]).play(
        before_moves=lambda rows, codes: found.append((games.data[rows], codes))
    )
    records, codes = map(np.concatenate, zip(*found, strict=True))
    return Games(records), codes


@pytest.mark.parametrize("rules", ["standard", "anything-goes"])
def test_the_compiled_network_is_the_plain_one_and_imitates_the_champion(rules):
    faced, codes = champions_choices(rules)
    stored = stored_styles()
    seen, masks = ENCODINGS[2].observations(faced, faced.rows)
    taken, expected = ENCODINGS[2].actions_of(faced, faced.rows, codes), []
    for row, features in enumerate(seen):
        part = "play" if taken[row] < 34 else "calling"
        heads = stored[f"{part}_heads"].swapaxes(1, 2)
        for layer in (stored[f"{part}_layer_{number}"] for number in range(3)):
            features = np.maximum(features[: len(layer) - 1] @ layer[:-1] + layer[-1], 0)
        logits = np.where(masks[row, :, None], np.append(features, 1) @ heads, -np.inf)
        expected.append(softmax(logits.T)[:, taken[row]])
    assert chances_by_style(faced, codes) == pytest.approx(np.array(expected), abs=0.05)
    stand_ins = StandIns(np.full((len(faced), 4, 2), CHAMPION))
    seats = Seats(faced.views(faced.rows), faced.rows, Memory(0))
    assert (
        (stand_ins.choose(seats) == codes).mean()
        > 0.87
        > (load_agent("rules").choose(seats) == codes).mean()
    )


@pytest.mark.parametrize("seed", range(24))
def test_believed_deals_are_legal_and_look_the_same_from_that_seat(seed):
    game = somewhere(["anything-goes", PRESETS[seed % len(PRESETS)]][seed % 2], seed)
    for seat in "NE":
        view = game.view(seat)
        for deal in view.sample(6, seed, policy="champion"):
            assert deal.view(seat) == view
            again = Game.from_deal(
                deal.dealt, deal.upcard, deal.dealer, rules=deal.rules, kitty=deal.kitty or None
            )
            for action in deal.actions:
                again.apply(action)


def shares_of_cards(games, weights=None):
    return np.average(games.dealt[..., None] >> np.arange(33) & 1, 0, weights)


def believed(view, count, seed):
    return sample_deals(PRIOR, view, view.to_act, count, np.random.default_rng(seed))[0]


def plain_weights(view, deals):
    """By importance sampling of whole deals."""
    replays, fits = deals.copy(), np.ones((4, 2, len(deals), len(STYLES)))
    replays.restart_hands()
    for move, (phase, actor, _) in enumerate(view.moves_made()):
        codes = deals.history[:, move].astype(np.int64)
        if actor != view.to_act:
            fits[actor, int(phase >= 4)] *= PRIOR.chances(replays, codes)
        replays.apply(replays.rows, codes)
    return ((fits[:, 0] @ PRIOR.probabilities) * fits[:, 1]).sum(2).prod(0)


@pytest.mark.parametrize(
    ("rules", "dealer", "actions"),
    [
        ("standard", "S", "pass, call H, discard, KC, 9C, AC, 9H, AS"),
        ("anything-goes", "W", "alone H, discard 9S, give, discard, AC, 9H"),
    ],
)
def test_deals_made_from_hands_are_distributed_as_weighed_whole_deals(rules, dealer, actions):
    request = {"seat": "W", "upcard": "QH", "hand": "KC TS 9S KH AD"}
    request |= {"rules": rules, "dealer": dealer, "actions": actions}
    view = state_of(View.from_dict(request))
    uniform = sampled(view, view.to_act, 30_000, 0)
    expected = shares_of_cards(uniform, plain_weights(view, uniform))
    found = shares_of_cards(believed(view, 4000, 0))
    assert (
        abs(found - expected).max() < 0.06 < 0.15 < abs(shares_of_cards(uniform) - expected).max()
    )


def test_the_stuck_dealers_deals_nearly_all_count_where_weighed_whole_deals_do_not():
    request = {"seat": "S", "dealer": "S", "upcard": "TH", "hand": "KS QS AC 9C 9D"}
    view = state_of(View.from_dict(request | {"actions": ["pass"] * 7}))

    def from_hands(seed):
        return believed(view, 500, seed).dealt

    def weighed(seed):
        deals = sampled(view, view.to_act, 500, seed)
        weights = plain_weights(view, deals)
        return np.random.default_rng(seed).choice(deals.dealt, 500, p=weights / weights.sum())

    assert effective_deals(from_hands, 12) > 250 > 150 > effective_deals(weighed, 12)


def after_hands(players, hands, seed):
    game, agents = Game("target=50", seed), dict(zip("NESW", map(load_agent, players), strict=True))
    while len(game.finished_hands) < hands:
        game.apply(agents[game.to_act].act(game.view()))
    return game


def test_it_learns_each_seats_style_from_the_hands_that_it_has_seen():
    players, hits = ["champion-2", "stranger-02", "rules", "stranger-10"], []
    for seed in range(4):
        odds = posterior_at(after_hands(players, 14, seed).view("S")).probabilities
        shares = (odds.sum(1) + odds.sum(2)) / 2
        hits.append([shares[seat, STYLES.index(players[seat])] for seat in (0, 1, 3)])
    first = [style_prior()[0].sum(0)[STYLES.index(players[seat])] for seat in (0, 1, 3)]
    assert (np.mean(hits, 0) > 2.5 * np.array(first)).all()


def test_master_reads_the_same_when_it_is_never_shown_an_ending():
    game, master = after_hands(["stranger-02"] * 4, 3, 0), load_agent("master:deals=8")
    master.act(view := game.view())
    (kept,) = master._own_table._seating.memory.of(master)[:, "NESW".index(view.seat)]
    assert np.allclose(kept, posterior_at(view).probabilities)
    assert not np.allclose(kept, style_prior(), atol=0.01)
    assert load_agent("master:deals=8").act(View.from_dict(view.to_dict())) in view.legal


def test_advice_takes_in_the_games_earlier_hands():
    view = after_hands(["stranger-02"] * 4, 6, 0).view()
    alone = View.from_dict(view.to_dict())
    assert advise(view, deals=50) != advise(alone, deals=50) == advise(alone, deals=50)


def test_touching_cards_are_searched_once():
    view = state_of(
        position("pass, pass, pass, alone H, discard 9H", north="AS KS TS 9C TC").view()
    )
    codes = np.array([CODE_OF[card] for card in ("KS", "AS", "TS", "9C", "TC")])
    assert distinct_actions(view, codes).tolist() == [True, False, True, True, False]


@pytest.mark.release
def test_master_gains_among_players_who_are_no_copies_of_it():
    result = par("master:deals=96", "stranger-35", "stranger-35", games=40, worst=0)
    assert result.mean > result.ci95

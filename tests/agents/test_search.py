"""The solver, the beliefs and the teacher, as users call them."""

import json

import numpy as np
import pytest
from helpers import position

from euchre_env import (
    ConfigError,
    Game,
    IllegalActionError,
    ImpossiblePositionError,
    Rules,
    advise,
    load_agent,
    solve,
)
from euchre_env._util.intervals import estimate
from euchre_env.arena import exploit
from euchre_env.arena.exploit import _standing
from euchre_env.game.notation import CODE_OF
from euchre_env.game.position import state_of
from euchre_env.play.model import shipped
from euchre_env.search import master as search
from euchre_env.toolkit import (
    FAST,
    SIGNS,
    BatchAgent,
    Copies,
    Games,
    ModelAgent,
    RolloutPolicy,
    Tables,
    TrueDeals,
    TypePosterior,
    action_values,
    load_model,
)


def test_solve_counts_the_tricks_of_the_side_to_act():
    hands = {"north": "9S TS 9C TC 9D", "east": "JS QS JC QC TD", "south": "KS KC QD KD AD"}
    game = position("pass, pass, pass, alone H", west="JH JD AH KH AS", **hands)
    tricks = solve(game)
    assert (list(tricks), set(tricks.values())) == (game.legal_actions(), {5})
    game.apply("discard 9H")
    assert set(solve(game).values()) == {0}
    with pytest.raises(ImpossiblePositionError, match="round one"):
        solve(Game(seed=0))


@pytest.mark.release
def test_believed_deals_give_the_maker_the_trumps_that_it_really_has():
    def trumps(game):
        colour = "CS" if game.trump in "CS" else "DH"
        return sum(
            c[1] == game.trump or (c[0] == "J" and c[1] in colour) for c in game.hands[game.maker]
        )

    agent, rows = load_agent("champion"), []
    for seed in range(600):
        game = Game(seed=seed)
        while game.phase != "play":
            game.apply(agent.act(game.view()))
        if game.to_act != game.maker:
            drawn = (game.view().sample(8, seed, policy) for policy in (None, "champion"))
            rows.append([trumps(game), *(np.mean(list(map(trumps, each))) for each in drawn)])
    truth, uniform, believed = np.mean(rows, 0)
    assert uniform < truth - 0.8
    assert believed == pytest.approx(truth, abs=0.1)


class LastLegal(BatchAgent):
    traits = FAST

    def choose(self, seats):
        return (seats.records.legal_flags() * np.arange(47)).argmax(1)


def test_action_values_on_true_deals_are_what_playing_on_pays():
    games, policy = Games.new(Rules(), np.arange(12)), load_agent("rules")
    values, errors = action_values(games, TrueDeals(), policy).means()
    assert np.array_equal(np.isfinite(values.T), games.legal_flags())
    rows, codes = games.legal_flags().nonzero()
    branches = games.take(rows)
    branches.apply(branches.rows, codes.copy())
    Tables(branches, [policy]).play()
    assert np.array_equal(values[codes, rows], branches.points * SIGNS[games.to_act[rows]])
    assert not errors[codes, rows].any()


@pytest.mark.parametrize("policy", ["rules", LastLegal()])
@pytest.mark.parametrize("belief", [TypePosterior(), Copies(RolloutPolicy(load_agent("rules")))])
def test_action_values_serve_many_positions_and_never_see_the_hidden_cards(belief, policy):
    def values_if(east, west):
        games = [position(north=hand, east=east, west=west) for hand in (lock, weak)]
        positions, random = Games.of(map(state_of, games)), np.random.default_rng(0)
        return action_values(positions, belief, load_agent(policy), 40, random).means()

    lock, weak, alone = "JH JD AH KH QH", "9C TC 9S TS 9D", CODE_OF["alone H"]
    values, errors = values_if("AC KC QC JC AD", "AS KS QS JS KD")
    assert (values[alone, 0], errors[alone, 0]) == (4, 0)
    assert values[alone, 1] < -1
    swapped, _ = values_if("AS KS QS JS KD", "AC KC QC JC AD")
    assert np.array_equal(values, swapped, equal_nan=True)


def test_action_values_refuse_an_illegal_code_and_an_empty_budget():
    games, policy = Games.new(Rules(), np.arange(2)), load_agent("rules")
    for code in CODE_OF["AS"], 99, -2:
        with pytest.raises(IllegalActionError, match="must be legal"):
            action_values(games, TrueDeals(), policy, codes=np.array([code]))
    with pytest.raises(ConfigError, match="at least 1"):
        action_values(games, TypePosterior(), policy, deals=0)


def test_advice_is_the_same_from_a_copy_of_the_champion(tmp_path):
    (tmp_path / "mine.onnx").write_bytes(load_model("champion").content)
    view = Game(seed=3).view()
    assert advise(view, model=tmp_path / "mine.onnx", deals=8) == advise(view, deals=8)


def test_advice_is_what_the_command_prints(euchre):
    view = position("pass, pass", south="JH JD AH 9C TC", upcard="KH").view()
    typed = "--hand", "JdJhAh9cTc", "--upcard", "HK", "--dealer", "left", "--actions", "pass pass"
    report = advise(view, deals=200)
    assert json.loads(euchre("advise", *typed, "--deals", 200, "--json")[1]) == report
    assert report["advice"] in euchre("advise", *typed, "--deals", 200)[1]


def test_a_dataset_holds_the_teachers_choices_and_values(euchre):
    assert (
        euchre("dataset", "champion-1", "--out", "rows.npz", "--hands", 6, "--values", 16)[0] == 0
    )
    rows = np.load("rows.npz")
    legal = rows["action_mask"] == 1
    logits = shipped("champion-1").run(rows["observation"], rows["action_mask"])
    assert np.array_equal(logits.argmax(1), rows["action"])
    assert np.array_equal(rows["probabilities"].argmax(1), rows["action"])
    assert np.array_equal(np.isfinite(rows["values"]), legal)
    assert (rows["version"], rows["encoding"], set(rows["deal"])) == (1, 1, set(range(6)))
    taken = rows["values"][np.arange(len(legal)), rows["action"]]
    assert np.corrcoef(taken, rows["points"])[0, 1] > 0.3


class Indifferent(ModelAgent):
    """Is believed to bid at random, whatever it holds, so that its passes tell nothing."""

    def __init__(self):
        super().__init__(shipped())

    def logits(self, seats):
        logits = super().logits(seats)
        bids = np.where(np.isfinite(logits), 0, -np.inf).astype(np.float32)
        return np.where(seats.records.phase[:, None] < 2, bids, logits)


def mean_gain(monkeypatch, actions):
    """Of a search between a stuck dealer's bids, the first of which is the policy's."""
    game = position(", ".join(["pass"] * 7), west="AC AS 9C 9S AH")
    view, codes = state_of(game.view()), np.array([CODE_OF[action] for action in actions])
    for module in exploit, search:
        monkeypatch.setattr(module, "ranked_actions", lambda *_: (codes, np.zeros(len(codes))))
    draws = map(np.random.default_rng, range(300))
    found = [exploit.departure(RolloutPolicy(Indifferent()), view, 12, random) for random in draws]
    departures = [gain for code, gain in found if code != codes[0]]
    assert len(departures) > 40
    return estimate(np.array(departures))


@pytest.mark.release
def test_a_best_policy_shows_no_regret_and_a_worse_one_does(monkeypatch):
    """By symmetry clubs and spades are worth the same. The deals that chose would say otherwise."""
    level, ci95 = mean_gain(monkeypatch, ["call C", "call S"])
    assert abs(level) < 1.5 * ci95 < 0.2
    gain, ci95 = mean_gain(monkeypatch, ["call D", "call S"])
    assert gain > 3 * ci95


@pytest.mark.slow
@pytest.mark.release
def test_exploit_finds_the_gains_against_weak_players(euchre):
    def report(agent):
        return json.loads(euchre("exploit", agent, "--seconds", 0, "--deals", 1000, "--json")[1])

    assert (weak := report("random"))["points_per_hand"] - weak["ci95"] > 1
    assert weak["search_regret"]["points_per_hand"] > weak["search_regret"]["ci95"]
    assert report("rules")["methods"]["champion"]["points_per_hand"] > 0.1


def test_the_best_exploit_is_the_surest_gain_and_else_the_largest():
    results = [(0.2, 0.01), (0.3, 0.25), (0.03, 0.04), (-0.004, 0.003)]
    standings = [_standing({"points_per_hand": mean, "ci95": ci95}) for mean, ci95 in results]
    assert standings == sorted(standings, reverse=True)

"""The baselines follow their papers, resume exactly, and learn."""

import numpy as np
import pytest
import torch
from helpers import Passer, last_state, same_tensors
from learners import learner_for

from euchre_env import ConfigError, evaluate
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env.toolkit import CALLER, SIGNS, Model, ModelAgent, Tables
from euchre_training import load_run, play_games, train
from euchre_training.methods.base import epsilon_greedy, generalised_advantages, legal_only
from euchre_training.run.folder import load_config

pytestmark = pytest.mark.slow
SOUTH = 2


def learner_of(name, *overrides):
    config = load_config(name, ["hands_per_update=64", *overrides])
    return learner_for(config)


def dealt(learner, seed=0):
    return learner.play.deal(np.random.default_rng(seed))


def uniform(observations, masks):
    return torch.zeros(masks.shape)


def games_of(learner, hands):
    empty = torch.zeros(learner.config.memory_size)
    return play_games(hands, learner.method.network.step, empty)


@pytest.mark.parametrize(
    "name", ["ppo", "plain-ppo", "mmd", "nfsp", "dmc", "recurrent", "league", "expert-iteration"]
)
def test_the_baselines_share_a_budget_and_an_encoding(name):
    config = load_config(name)
    assert (config.method, config.hands, config.seconds, config.encoding) == (name, 500_000, 0, 2)
    assert (config.eval_every, config.eval_deals) == (100_000, 2000)


def test_advantages_run_along_each_seats_own_choices():
    played = dealt(learner_of("plain-ppo")).play(uniform)
    values = torch.randn(len(played))
    expected, later = torch.zeros(len(played)), {}
    for row in reversed(range(len(played))):
        chooser = played.hands[row], played.games.to_act[row]
        value, advantage = later.get(chooser, (played.returns[row], 0))
        expected[row] = value - values[row] + 0.8 * advantage
        later[chooser] = values[row], expected[row]
    assert torch.allclose(generalised_advantages(played, values, 0.8), expected, atol=1e-5)


def test_exploration_is_spread_over_the_legal_actions():
    masks = torch.tensor([[True, True, False]])
    logits = epsilon_greedy(torch.nn.Identity(), 0.2)(torch.tensor([[1.0, 2, 3]]), masks)
    assert legal_only(logits, masks).softmax(1)[0].tolist() == pytest.approx([0.1, 0.9, 0])


def test_the_closed_form_of_magnetic_mirror_descent_is_the_optimum_of_its_loss():
    temperature, step_size = 0.3, 2.0
    method = learner_of("mmd", f"entropy={temperature}", f"proximity={1 / step_size}").method
    before, worth = torch.tensor([[0.7, 0.2, 0.1]]).log(), torch.tensor([0.0, 1, -0.5])
    logits = ((before + step_size * worth) / (1 + step_size * temperature)).requires_grad_()
    penalty, _ = method.penalty(logits.log_softmax(1), before, 0)
    (penalty - (logits.softmax(1) * worth).sum()).backward()
    assert logits.grad.abs().max() < 1e-6


def test_each_seat_follows_its_own_policy_for_the_hand():
    followed = np.random.default_rng(0).integers(2, size=(64, 4))

    def leaning(slope):
        return lambda _, masks: slope * torch.arange(masks.shape[1]).expand(masks.shape).float()

    played = dealt(learner_of("nfsp")).play_mixed([leaning(-100), leaning(100)], followed)
    for row, mask in enumerate(played.masks):
        lowest_and_highest = mask.nonzero()[[0, -1], 0]
        number = followed[played.hands[row], played.games.to_act[row]]
        assert played.actions[row] == lowest_and_highest[number]


def test_nfsp_keeps_the_latest_transitions_and_an_even_sample_of_responses():
    method = learner_of("nfsp", "replay_size=150", "reservoir_size=1000").method
    random = np.random.default_rng(0)
    for numbers in np.arange(10_000).reshape(-1, 100):
        method.remember_transitions({"action": numbers})
        method.remember_responses({"action": numbers}, random)
    assert sorted(method.replay["action"]) == list(range(9850, 10_000))
    assert np.bincount(method.reservoir["action"] // 2500) == pytest.approx([250] * 4, abs=50)


@pytest.mark.parametrize("anticipation", [0, 1])
def test_nfsp_imitates_only_its_best_response(anticipation):
    learner = learner_of("nfsp", f"anticipation={anticipation}", "steps=1")
    learner.update(0)
    assert learner.method.transitions > 64
    assert learner.method.responses == anticipation * learner.method.transitions


def test_whole_games_run_from_the_start_to_a_win_and_every_hand_is_counted():
    learner = learner_of("recurrent")
    events = games_of(learner, hands := dealt(learner))
    started, finished = hands.in_games
    games = len(events.sequences)
    assert (finished.score.max(1) >= 10).sum() == games == 7
    assert not started.score[:games].any()
    assert len(events.observations) - len(events.decisions) == len(finished)
    assert (events.decisions.games.dealt == finished.dealt[events.decisions.hands]).all()
    with pytest.raises(ConfigError, match="only once"):
        hands.play(uniform)

    learner = learner_of("recurrent", "reward=points")
    played = games_of(learner, hands := dealt(learner)).decisions
    points = hands.in_games.finished.points[played.hands] * SIGNS[SOUTH]
    assert played.returns.tolist() == points.tolist()
    learner.method.update = lambda hands, _: {"ended": len(games_of(learner, hands).observations)}
    learner.update(0)
    assert learner.hands_played not in (0, 64)


def test_each_other_seat_is_drawn_on_its_own():
    play, random = learner_of("recurrent").play, np.random.default_rng(0)
    play.deal(random)  # which numbers the players
    seating = np.concatenate([play.seat_games(4, 2, random) for _ in range(500)])
    assert (seating[:, SOUTH] == CALLER).all()
    assert [len(set(seating[:, seat])) for seat in (0, 1, 3)] == [32] * 3
    assert (seating[:, 1] == seating[:, 3]).mean() == pytest.approx(1 / 32, abs=0.02)


@pytest.mark.parametrize("remember", [True, False])
@pytest.mark.release
def test_the_seated_export_gives_the_logits_that_training_saw(remember):
    learner = learner_of("recurrent", f"remember={remember}".lower(), "hands_per_update=16")
    network = learner.method.network
    with torch.no_grad():
        for weights in network.cell.parameters():
            weights *= 4  # so that a missed event would show for long
    model = Model(learner.export({}), "the export")
    assert (model.initial_state is not None) == remember

    tables_played = []

    def run(tables, **options):
        tables_played.append((tables.games.copy(), tables.players, tables.seating))
        tables.play(**options)

    events = games_of(learner, learner.play.deal(np.random.default_rng(1), run))
    played, (games, players, seating) = events.decisions, tables_played[0]
    with torch.no_grad():
        rows, logits, _ = network.replay(events, events.sequences)
    replayed = legal_only(logits[rows.argsort()], played.masks).log_softmax(1)
    assert torch.allclose(replayed, played.log_policy, atol=1e-4)

    first_game = [row for row in events.sequences[0].tolist() if 0 <= row < len(played)]
    to_repeat, seen = iter(first_game), []

    class Seated(ModelAgent):
        """It is asked as any model is, and then repeats the move that training drew."""

        def _call(self, seats, version, advance):
            self.latest = super()._call(seats, version, advance)
            return self.latest

        def choose(self, seats):
            super().choose(seats)
            seen.append(torch.from_numpy(self.latest).log_softmax(1).clamp(min=-1e9))
            return seats.codes_of(played.actions[[next(to_repeat)]].numpy(), 2)

    game = games.take(slice(1))
    with Tables(game, players | {seating[0, SOUTH, 0]: Seated(model)}, seating[:1]) as tables:
        tables.play(after_hands=game.deal_next_hands)
    assert len(set(played.hands[first_game])) > 3
    assert torch.allclose(torch.cat(seen), played.log_policy[first_game], atol=1e-4)


@pytest.mark.parametrize("name", ["recurrent", "nfsp"])
@pytest.mark.release
def test_a_baseline_keeps_its_budget_and_resumes_bit_for_bit(name, tmp_path):
    small = {
        "hands": 200,
        "hands_per_update": 48,
        "eval_every": 100,
        "eval_deals": 2,
        "layers": [8],
    }
    if name == "nfsp":
        small |= {"replay_size": 500, "reservoir_size": 100, "steps": 2}
    counts = [0]
    train(name, tmp_path, overrides=small, callback=lambda row: counts.append(row["hands"]))
    assert counts[-2] < 200 <= counts[-1]
    assert len(checkpoints_of(tmp_path)) == 2
    whole = last_state(tmp_path)
    checkpoints_of(tmp_path)[-1].rename(tmp_path / "set aside")
    train(name, tmp_path, overrides=small, resume=True)
    assert same_tensors(last_state(tmp_path), whole)
    assert load_run(tmp_path).metrics[-1]["hands"] == counts[-1]


@pytest.mark.parametrize(("encoding", "warnings"), [(1, 1), (2, 0)])
@pytest.mark.release
def test_the_trainer_says_once_when_its_encoding_rules_a_track_out(
    encoding, warnings, tmp_path, capsys
):
    small = {"hands": 32, "hands_per_update": 16, "layers": [8], "eval_deals": 2}
    train("dmc", tmp_path, overrides=small | {"encoding": encoding})
    assert capsys.readouterr().err.count("transfer track") == warnings


@pytest.mark.release
@pytest.mark.parametrize("name", ["plain-ppo", "mmd", "nfsp", "recurrent"])
def test_a_baseline_learns_more_than_to_pass(name, tmp_path):
    passes = {"epochs": 2} if name == "recurrent" else {}  # it learns from only one seat
    policy = train(name, tmp_path, overrides={"hands": 60_000, "eval_deals": 20} | passes)
    passing, learnt = (evaluate(one, "random", deals=2000).mean for one in (Passer, policy))
    assert passing < 0.9 < learnt

"""Wherever an agent sits, it gets the same stream of events and so makes the same moves."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import recurrent
from helpers import ROOT
from served import Served

from euchre_env import Batch, Game, Hand, View, euchre_v0, evaluate, load_agent
from euchre_env.game.position import state_of
from euchre_env.play.agent import OwnTable
from euchre_env.records import read_record
from euchre_env.records.files import parse_record

NAME, RULES, GAME = f"py:{ROOT / 'tests/recurrent.py'}:make", "target=7", "euchre_env/Euchre-v0"


class Learner:
    """Runs the agent's function by hand, as one who trains it in an environment would."""

    def __init__(self):
        self.state = np.zeros(1, np.int64)

    def __call__(self, observation, action_mask):
        logits, self.state = recurrent.step(observation[None], None, self.state)
        return int(np.where(action_mask, logits[0], -1).argmax())


def check_moves(hands, seats):
    """The stream as the docs define it: each real choice, and each hand's end."""
    for seat in map("NESW".index, seats):
        learner = Learner()
        for hand in hands:
            for position, action in zip(state_of(hand).replay(), hand.actions, strict=False):
                if len((view := View(position, seat)).legal) > 1:
                    assert view.action_to_text(learner(**view.observation())) == action
            learner(**View(state_of(hand), seat).observation())


def in_a_match(**_):
    tables = []
    evaluate(NAME, "rules", games=2, rules=RULES, on_game=tables.append)
    return [(game.finished_hands, ("NS", "EW")[n % 2]) for n, game in enumerate(tables)]


def in_a_game_loop(**_):
    agent, played = load_agent(NAME), []
    for seed in 0, 1:  # it must notice that a new game has begun
        game = Game(RULES, seed)
        while not game.is_over:
            assert agent.act(game.view()) == agent.act(game.view())
            game.apply(agent.act(game.view()))
        for seat in "NESW":
            agent.end_hand(game.view(seat))
        played.append((game.finished_hands, "NESW"))
    return played


def in_a_batch(**_):
    (batch := Batch(1, RULES)).reset(seed=3)
    game = Game(RULES, 3)
    while not game.is_over:
        batch.actions_from(NAME, seats="EW")
        actions = np.maximum(batch.actions_from(NAME, "EW"), batch.actions_from("rules", "NS"))
        game.apply(batch.action_to_text(actions)[0])
        batch.step(actions)
    return [(game.finished_hands, "EW")]


def learning_in_a_batch(**_):
    batch, learners = Batch(1, RULES, show_endings=True), [Learner() for _ in range(4)]
    step, game = batch.reset(seed=3), Game(RULES, 3)
    while not step.terminated[0]:
        actions = np.array([learners[step.to_act[0]](step.observation[0], step.action_mask[0])])
        game.apply(batch.action_to_text(actions)[0])
        while len(game.legal_actions()) == 1:
            game.apply(game.legal_actions()[0])
        step = batch.step(actions)
        for ending in batch.endings.observation:
            for learner, observation in zip(learners, ending, strict=True):
                learner(observation, 0)
    return [(game.finished_hands, "NESW")]


def in_gymnasium(**_):
    env = gymnasium.make(GAME, rules=RULES, partner=NAME, opponents=NAME, show_endings=True)
    learner, observation, is_over = Learner(), env.reset(seed=4)[0], False
    while not is_over:
        observation, _, is_over, _, _ = env.step(learner(**observation))
    learner(**observation)
    return [(env.unwrapped.game.finished_hands, "NESW")]


def in_a_vector(**_):
    """A single environment with the same seed tells what was played."""
    options = {"rules": RULES, "opponents": NAME, "show_endings": True}
    envs, learner = gymnasium.make_vec(GAME, 1, **options), Learner()
    observations, is_over = envs.reset(seed=4)[0], False
    while not is_over:
        action = learner(observations["observation"][0], observations["action_mask"][0])
        observations, _, (is_over,), _, _ = envs.step(np.array([action]))
    learner(observations["observation"][0], 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("EVENT_LOG")
        env, learner = gymnasium.make(GAME, **options), Learner()
        observation, is_over = env.reset(seed=4)[0], False
        while not is_over:
            observation, _, is_over, _, _ = env.step(learner(**observation))
    return [(env.unwrapped.game.finished_hands, "ESW")]


def seated_in_pettingzoo(**_):
    (env := euchre_v0.env(RULES)).reset(seed=5)
    agent = load_agent(NAME)
    for _ in env.agent_iter():
        if env.last()[2]:
            env.step(agent.end_hand(env.view()))
        else:
            env.step(env.action_from_text(agent.act(env.view())))
    return [(env.game.finished_hands, "NESW")]


def learning_in_pettingzoo(**_):
    (env := euchre_v0.env(RULES, show_endings=True)).reset(seed=5)
    learners = {agent: Learner() for agent in env.agents}
    for agent in env.agent_iter():
        observation, _, is_over, _, _ = env.last()
        action = learners[agent](**observation)
        env.step(None if is_over else action)
    return [(env.game.finished_hands, "NESW")]


def in_the_trainer(tmp_path, **_):
    from euchre_training import train
    from euchre_training.methods.dmc import DeepMonteCarlo

    class Watched(DeepMonteCarlo):
        def update(self, hands, progress):
            metrics = super().update(hands, progress)
            played[:] = [([Hand(hands.games[row].copy())], "EW") for row in hands.games.rows]
            return metrics

    played, config = [], {"updates": 1, "hands_per_update": 16, "layers": [4], "eval_deals": 2}
    train(config | {"opponents": NAME}, tmp_path / "run", method=Watched)
    return played


def in_the_terminal(euchre, monkeypatch, **_):
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n" * 500))
    euchre("play", "--opponents", NAME, "--rules", RULES, "--data", ".", "--record", "game.egn")
    return [(read_record("game.egn").to_game().finished_hands, "NEW")]


def in_the_browser(tmp_path, **_):
    """Three pages look at each position at once."""
    table = Served(tmp_path, NAME)
    try:
        state = table.new_game({"target": 5}, NAME)
        path = f"games/{state['id']}"
        with ThreadPoolExecutor(3) as pages:
            while not state["is_won"]:
                for _ in "123":
                    pages.submit(table.client.get, path)
                state = table.advance(state)
        record = parse_record(table.client.get(f"{path}/record").content)
        return [(record.to_game().finished_hands, "NEW")]
    finally:
        table.kill()


@pytest.mark.parametrize(
    "play",
    [
        in_a_match,
        in_a_game_loop,
        in_a_batch,
        learning_in_a_batch,
        in_gymnasium,
        in_a_vector,
        seated_in_pettingzoo,
        learning_in_pettingzoo,
        pytest.param(in_the_trainer, marks=pytest.mark.slow),
        in_the_terminal,
        pytest.param(in_the_browser, marks=pytest.mark.slow),
    ],
)
def test_the_stream_is_the_same_everywhere(play, euchre, monkeypatch, tmp_path):
    def events():
        return sorted(Path(os.environ["EVENT_LOG"]).read_text().split())

    monkeypatch.setenv("EVENT_LOG", str(tmp_path / "shown"))
    played = play(euchre=euchre, monkeypatch=monkeypatch, tmp_path=tmp_path)
    shown = events()
    monkeypatch.setenv("EVENT_LOG", str(tmp_path / "expected"))
    for hands, seats in played:
        check_moves(hands, seats)
    assert shown == events()
    assert len(shown) > 10


def test_a_seat_is_taken_through_the_game_again_after_a_restart():
    game, unbroken = Game(RULES, 0), load_agent(NAME)
    while not game.is_over:
        (restarted := OwnTable(unbroken, 0)).recall_game(game.view())
        assert restarted.act(game.view()) == (action := unbroken.act(game.view()))
        game.apply(action)

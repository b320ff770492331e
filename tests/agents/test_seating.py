"""No two seats share eyes, and what is made for a seat is closed."""

import io
import json
import random
import threading

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, logged_bot

from euchre_env import Agent, AgentError, Batch, Game, Traits, evaluate, load_agent
from euchre_env.players.process import answer_requests


class Hoarder(Agent):
    """Keeps all that it is shown, and plays as `rules` unless that holds another seat's cards."""

    def __init__(self):
        self.seen, self.club = set(), load_agent("rules")

    def act(self, view):
        self.seen.add((view.seat, view.dealer, *view.hand))
        return self.club.act(view) if len(self.seen) == 1 else "I can see other cards"


HOARDER = Hoarder()
PASSED_AS = {
    "class": Hoarder,
    "instance": HOARDER,
    "factory": lambda: Hoarder(),
    "factory of one instance": lambda: HOARDER,
    "name": f"py:{__name__}:HOARDER",
    "pair": f"py:{__name__}:HOARDER+py:{__name__}:HOARDER",
}


@pytest.mark.parametrize("form", PASSED_AS)
def test_an_agent_that_hoards_gains_nothing_however_it_is_passed(form):
    hoarder = PASSED_AS[form]
    assert not evaluate(hoarder, "rules", deals=20).samples.any()
    assert not evaluate(hoarder, hoarder, deals=5).samples.any()
    envs = gymnasium.make_vec("euchre_env/EuchreHand-v0", 3, partner=hoarder, opponents=[hoarder])
    observations, batch = envs.reset(seed=0)[0], Batch(3, episode="hand")
    for _ in range(30):
        observations = envs.step(observations["action_mask"].argmax(1))[0]
        assert np.array_equal(actions := batch.actions_from(hoarder), batch.actions_from("rules"))
        batch.step(actions)
    assert not HOARDER.seen


def test_the_hoarder_does_notice_shared_eyes():
    (shared := Hoarder()).traits = Traits(remembers=False)
    with pytest.raises(AgentError, match="I can see other cards"):
        evaluate(shared, "rules", deals=2)


def test_a_bots_process_sees_one_seat_of_a_deal_and_only_once(tmp_path):
    outside, logs = logged_bot(tmp_path, "answer(request['legal'][0])")
    evaluate(outside, outside, deals=6, workers=1)
    seats = [{json.loads(line)["seat"] for line in log} for log in logs()]
    requests = [
        (process, json.dumps(json.loads(line) | {"id": None}))  # which alone would tell them apart
        for process, log in enumerate(logs())
        for line in log
    ]
    assert [len(own) for own in seats] == [1] * 8
    assert len(set(requests)) == len(requests)  # though both halves are played alike


def test_an_instance_that_cannot_be_copied_is_refused_with_the_ways_out():
    (locked := Hoarder()).lock = threading.Lock()
    with pytest.raises(AgentError, match=r"cannot be copied.*its class.*remembers=False"):
        evaluate(locked, "rules", deals=2)


@pytest.mark.parametrize("generator", [random.Random, np.random.default_rng, np.random.RandomState])
def test_copies_of_an_instance_draw_different_numbers(generator):
    class Drawing:
        chance = None

        def act(self, view):
            drawn.append(self.chance.random())
            return view.legal[0]

    drawn, agent = [], Drawing()
    agent.chance = generator(0)
    evaluate(agent, "rules", deals=10)
    assert len(set(drawn)) == len(drawn) > 40


def test_a_view_carries_its_seats_random_stream():
    class Wrapper:
        def act(self, view):
            return load_agent("random").act(view)

    assert not evaluate(Wrapper, "random", deals=10).samples.any()


class Counted(Agent):
    open = 0

    def __init__(self):
        Counted.open += 1

    def act(self, view):
        return view.legal[0]

    def probabilities(self, view):
        return dict.fromkeys(view.legal, 1 / len(view.legal))

    def close(self):
        Counted.open -= 1


@pytest.mark.parametrize("agent", [Counted, lambda: Counted()])
def test_every_instance_that_is_made_is_closed(agent):
    evaluate(agent, "rules", deals=10)
    assert Counted.open == 0
    envs, batch = gymnasium.make_vec("euchre_env/EuchreHand-v0", 2, opponents=agent), Batch(2)
    observations = envs.reset(seed=0)[0]
    for _ in range(20):
        observations = envs.step(observations["action_mask"].argmax(1))[0]
        batch.step(batch.actions_from(agent))
    assert 0 < Counted.open <= 2 * 2 + 2 * 4 + 2
    envs.close(), batch.close()
    assert Counted.open == 0


def test_a_dataset_holds_an_agents_own_probabilities(euchre):
    euchre("dataset", f"py:{__name__}:Counted", "--hands", 3, "--out", "rows.npz")
    rows = np.load("rows.npz")
    masks = rows["action_mask"]
    assert rows["probabilities"] == pytest.approx(masks / masks.sum(1, keepdims=True))
    assert Counted.open == 0


def test_a_request_to_euchre_bot_rebuilds_the_memory_of_its_hand():
    name, game = ROOT / "tests/stored/memory-2.onnx", Game(seed=1)
    seated, served = load_agent(name), load_agent(name)
    while not game.finished_hands:
        answers, request = io.StringIO(), json.dumps(game.view().to_dict())
        answer_requests(served, io.BytesIO(request.encode()), answers)
        assert json.loads(answers.getvalue())["action"] == (action := seated.act(game.view()))
        game.apply(action)

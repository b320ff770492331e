"""The optional parts of the bot protocol: a request's id, and probabilities."""

import io
import json

import numpy as np
import pytest
from helpers import PRESETS, bot, logged_bot, somewhere

from euchre_env import AgentError, Game, View, load_agent
from euchre_env.core.games import Games
from euchre_env.game.position import state_of
from euchre_env.game.protocol import requests_for
from euchre_env.players.process import answer_requests

VIEW = View.from_dict({"seat": "N", "dealer": "W", "upcard": "9H", "hand": "JH JD AH 9S TS"})
OTHER_VIEW = View.from_dict({"seat": "N", "dealer": "W", "upcard": "9C", "hand": VIEW.hand})


def answers_to(agent, *requests):
    lines, answers = "".join(json.dumps(request) + "\n" for request in requests), io.StringIO()
    answer_requests(load_agent(agent), io.BytesIO(lines.encode()), answers)
    return [json.loads(line) for line in answers.getvalue().splitlines()]


def logging_bot(folder, reply):
    """A bot that prints `reply`, and a function that gives the requests which it has had."""
    name, logs = logged_bot(folder, f"print(json.dumps({reply}), flush=True)")
    return name, lambda: [json.loads(line) for log in logs() for line in log]


def test_euchre_bot_echoes_an_id_in_errors_too():
    good = VIEW.to_dict()
    requests = good | {"id": "a"}, {"id": 0}, good | {"id": 3, "probabilities": "yes"}, good, ["id"]
    answers = answers_to("rules", *requests)
    assert [answer.pop("id", None) for answer in answers] == ["a", 0, 3, None, None]
    assert [key for answer in answers for key in answer] == [
        "action",
        "error",
        "error",
        "action",
        "error",
    ]
    assert "must be true or false" in answers[2]["error"]


def test_a_programs_own_keys_are_not_taken_for_misspellings_of_the_optional_ones():
    assert View.from_dict(VIEW.to_dict() | {"bid": 1, "uid": 2, "probability": 0.5}) == VIEW


def test_euchre_bot_gives_its_agents_probabilities():
    (answer,) = answers_to("champion", VIEW.to_dict() | {"probabilities": True})
    champion = load_agent("champion")
    assert answer == {"action": champion.act(VIEW), "probabilities": champion.probabilities(VIEW)}


def test_an_agent_that_only_chooses_is_sure_of_the_action_that_it_answers():
    answers = answers_to("random", *[VIEW.to_dict() | {"probabilities": True}] * 20)
    assert all(answer["probabilities"][answer["action"]] > 0 for answer in answers)
    assert len({answer["action"] for answer in answers}) == 3


def test_ids_count_up_and_probabilities_are_asked_for_only_when_needed(tmp_path):
    given = {"pass": 0.33, "order up": 0.66}
    reply = f"{{'id': request['id'], 'action': 'pass', 'probabilities': {given}}}"
    name, requests = logging_bot(tmp_path, reply)
    with load_agent(name) as agent:
        assert agent.act(VIEW) == "pass"
        chances = agent.probabilities(VIEW)
    assert chances == pytest.approx({"pass": 1 / 3, "call H": 2 / 3, "alone H": 0})
    assert [(one["id"], one.get("probabilities")) for one in requests()] == [(1, None), (2, True)]


@pytest.mark.parametrize("reply", ["{'action': 'pass'}", "request | {'action': 'pass'}"])
def test_a_bot_that_knows_neither_key_is_asked_once_and_is_sure(tmp_path, reply):
    name, requests = logging_bot(tmp_path, reply)
    with load_agent(name) as agent:
        assert agent.probabilities(VIEW) == {"pass": 1, "call H": 0, "alone H": 0}
        assert agent.act(VIEW) == "pass"
    assert len(requests()) == 1


def test_an_answer_that_came_with_probabilities_is_not_played_in_another_position(tmp_path):
    reply = "{'action': request['legal'][-1], 'probabilities': {request['legal'][-1]: 1}}"
    with load_agent(logging_bot(tmp_path, reply)[0]) as agent:
        assert agent.probabilities(VIEW)["alone H"] == 1
        assert agent.act(OTHER_VIEW) == "alone C"


def test_a_dataset_holds_a_bots_probabilities_from_one_request_for_each_choice(euchre, tmp_path):
    even = "dict.fromkeys(request['legal'], 1 / len(request['legal']))"
    reply = f"{{'action': request['legal'][0], 'probabilities': {even} if request['seat'] in 'NS' else None}}"
    name, requests = logging_bot(tmp_path, reply)
    euchre("dataset", name, "--hands", 3, "--seed", 0, "--out", "rows.npz")
    rows = np.load("rows.npz")
    masks, is_even = rows["action_mask"], rows["seat"] % 2 == 0
    expected = np.eye(masks.shape[1])[rows["action"]]
    expected[is_even] = (masks / masks.sum(1, keepdims=True))[is_even]
    assert rows["probabilities"] == pytest.approx(expected)
    assert len(requests()) == len(masks)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"action": None, "error": "out of cheese"}, "refused a request: 'out of cheese'"),
        ({"probabilities": [1, 0, 0]}, "must map legal actions to numbers"),
        ({"probabilities": {"pass": "1"}}, "'pass' has '1', not a number from 0 to 1"),
        ({"probabilities": {"pass": -1}}, "'pass' has -1"),
        ({"probabilities": {"pass": float("nan")}}, "'pass' has nan"),
        ({"probabilities": {"pass": 0.5}}, "their sum is 0.5"),
        ({"probabilities": {"JH": 1}}, "bad probabilities: .*time to bid"),
    ],
)
def test_a_refusal_or_bad_probabilities_get_a_clear_error(tmp_path, fields, reason):
    name = bot(tmp_path, f"print({json.dumps({'action': 'pass'} | fields)!r}, flush=True)")
    with load_agent(name) as agent, pytest.raises(AgentError, match=reason):
        agent.probabilities(VIEW)


def test_a_bot_that_echoes_ids_is_caught_answering_twice(tmp_path):
    say = "print(json.dumps({'id': request['id'], 'action': 'pass'}), flush=True)"
    with load_agent(bot(tmp_path, f"{say}; {say}")) as agent:
        assert agent.act(VIEW) == "pass"
        with pytest.raises(AgentError, match='answered request 2 with "id" 1'):
            agent.act(OTHER_VIEW)


def test_an_older_bot_may_keep_an_id_of_its_own(tmp_path):
    name, requests = logging_bot(tmp_path, "{'id': 'my bot', 'action': 'pass'}")
    with load_agent(name) as agent:
        assert [agent.act(VIEW), agent.act(OTHER_VIEW)] == ["pass", "pass"]
    assert len(requests()) == 2


def test_probabilities_that_were_not_asked_for_are_ignored(tmp_path):
    name, _ = logging_bot(tmp_path, "{'action': 'pass', 'probabilities': [0.2, 0.8]}")
    with load_agent(name) as agent:
        assert agent.act(Game(seed=0).view()) == "pass"


@pytest.mark.parametrize("presets", [["standard"], PRESETS])
def test_the_requests_of_a_match_are_what_each_view_gives(presets):
    views = [somewhere(preset, seed).view() for preset in presets for seed in range(40)]
    written = requests_for(Games.of(map(state_of, views)))
    assert [f"{{{request}}}" for request in written] == [
        json.dumps(view.to_dict()) for view in views
    ]

"""Seeded results of the public API, so that a change of behaviour is never an accident.

After a change that is meant, `python tests/project/test_pinned.py NAME...` pins those results again.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import euchre_env as euchre

STORED = Path(__file__).parents[1] / "stored"
PINNED = STORED / "pinned.json"


def figures(result):
    return [result.mean, result.ci95]


def moves_of(name, rules="standard"):
    """All four seats' moves in a short game, through single views."""
    game, moves = euchre.Game(replace(euchre.Rules.preset(rules), target=3), seed=4), []
    with euchre.load_agent(name, seed=1) as agent:
        while not game.is_over:
            moves.append(agent.act(game.view()))
            game.apply(moves[-1])
    return " / ".join(moves)


def matches():
    pairs = [
        ("rules", "random"),
        ("champion", "rules"),
        ("pimc:deals=4", "champion-1"),
        ("rules+random", "pool:random@3,strangers-test"),
        (STORED / "memory-2.onnx", "champion:temperature=1"),
    ]
    results = [figures(euchre.evaluate(a, b, deals=40, seed=3)) for a, b in pairs]
    games = euchre.evaluate("strangers", "rules", games=6, rules="any", seed=3)
    return [*results, figures(games)]


def single_views():
    return [moves_of("random"), moves_of("strangers", "anything-goes"), moves_of("rules+champion")]


def batch():
    games = euchre.Batch(16, encoding=2, rules="any", episode="game")
    games.reset(seed=5)
    totals = []
    for agent in "random", "strangers", "champion":
        for _ in range(40):
            actions = games.actions_from(agent)
            games.step(actions)
        totals.append(actions.tolist())
    return totals


def par():
    result = euchre.par("stranger-03", "strangers", "strangers", games=4, rules="target=4", worst=2)
    return [*figures(result), *(position.view.to_dict()["actions"] for position in result.worst)]


def tournaments():
    agents = ["rules", "random", "stranger-07"]
    ratings = euchre.rate(agents, deals=40).ratings
    return [
        [[one.agent, one.rating] for one in ratings],
        figures(euchre.compare(agents[:2], [agents[2], "stranger-08"], deals=40)),
        euchre.crossplay(agents, deals=40).gap,
    ]


def master():
    return moves_of("master:deals=40")


def advice():
    game, results = euchre.Game(seed=8), []
    for _ in range(8):
        answer = euchre.advise(game.view(), deals=40)
        results.append([answer["best"], [one["points"] for one in answer["actions"]]])
        game.apply(answer["best"])
    return results


def trained_policy(config, **overrides):
    """What a model makes of a few positions, after three small updates."""
    from euchre_training import train

    overrides |= {"updates": 3, "hands_per_update": 32, "eval_deals": 2, "precision": "float32"}
    with tempfile.TemporaryDirectory() as folder:
        train(config, Path(folder, "run"), overrides=overrides)
        agent = euchre.load_agent(Path(folder, "run"))
    game, rules, chances = euchre.Game(seed=2), euchre.load_agent("rules"), []
    for _ in range(8):
        chances += agent.probabilities(game.view()).values()
        game.apply(rules.act(game.view()))
    return chances


def ppo():
    return trained_policy("quick", calling_layers=[16], play_layers=[16], critic_layers=[8])


def playouts():
    return trained_policy("polish", init=str(STORED / "run-2/policy.onnx"))


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (matches, single_views, batch, par, tournaments, master, advice, ppo, playouts)
}


def flattened(value):
    if isinstance(value, list | tuple):
        return [leaf for part in value for leaf in flattened(part)]
    return [value.item() if isinstance(value, np.generic) else value]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name in ("ppo", "playouts") else [])
        for name in SCENARIOS
    ],
)
def test_seeded_results_are_as_pinned(name):
    pinned = json.loads(PINNED.read_text(encoding="utf-8"))[name]
    assert flattened(SCENARIOS[name]()) == pytest.approx(pinned, abs=1e-4)


if __name__ == "__main__":
    results = json.loads(PINNED.read_text(encoding="utf-8")) if PINNED.exists() else {}
    for name in sys.argv[1:] or SCENARIOS:
        results[name] = flattened(SCENARIOS[name]())
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
        PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")

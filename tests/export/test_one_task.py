"""A network that learnt only calling, or only card play, never plays its untrained half."""

import gymnasium
import onnx
import pytest
import torch
from helpers import plays_as

from euchre_env import AgentError, Batch, Game, advise, evaluate, load_agent
from euchre_env.play.model import load_model
from euchre_training import export_policy

HAND, GAME = "euchre_env/EuchreHand-v0", "euchre_env/Euchre-v0"
pytestmark = pytest.mark.slow


def exported(path, **options):
    torch.manual_seed(0)
    return export_policy(torch.nn.Linear(428, 34), path, **options)


@pytest.mark.release
def test_an_export_takes_its_task_and_helper_from_the_environment(tmp_path):
    env = gymnasium.make(GAME, task="calling", helper="champion-1")
    calls = exported(tmp_path / "calls.onnx", env=env)
    cards = exported(tmp_path / "cards.onnx", env=gymnasium.make_vec(GAME, 2, task="play"))
    whole = exported(tmp_path / "whole.onnx")
    assert plays_as(calls, f"{whole}+champion-1")
    assert plays_as(cards, f"rules+{whole}")
    assert plays_as(f"{calls}+{cards}", whole)
    assert not plays_as(calls, whole)
    with pytest.raises(AgentError, match="learnt only play, but is seated for calling"):
        load_agent(f"{cards}+{calls}")
    with pytest.raises(AgentError, match="search needs both parts"):
        load_agent(f"{calls}:deals=8")
    view = Game(seed=0).view()
    assert advise(view, model=calls, deals=8) == advise(view, model=f"{whole}+champion-1", deals=8)


def test_an_export_takes_nothing_from_the_programs_other_environments(tmp_path):
    gymnasium.make(HAND, task="calling")
    assert (
        load_model(path := exported(tmp_path / "mine.onnx", env=Batch(1, "redeal"))).task == "full"
    )
    assert str(evaluate(path, "rules", deals=2).rules) == "redeal"


def test_a_file_never_chooses_code_as_its_helper(tmp_path):
    env = gymnasium.make(HAND, task="calling", helper=["rules", "random"])
    path = exported(tmp_path / "calls.onnx", env=env)
    with pytest.raises(AgentError, match=r"as in .*calls\.onnx\+rules"):
        load_agent(path)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, load_model(path).metadata | {"helper": "exec:true"})
    onnx.save(model, path)
    with pytest.raises(AgentError, match="give it a helper"):
        load_agent(path)
    assert gymnasium.make(HAND, task="play", helper=path).reset(seed=0)

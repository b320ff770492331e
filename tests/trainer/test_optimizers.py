from types import SimpleNamespace

import pytest
import torch

from euchre_env._util.threads import Threads
from euchre_training.methods.optimizers import Muon, Soap


def one_process(dtype):
    ranks = SimpleNamespace(rank=0, count=1)
    return SimpleNamespace(
        dtype=dtype, ranks=ranks, learners=Threads(), sum_in_place=lambda _: None
    )


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_it_takes_the_steps_that_torchs_own_takes(shape, dtype):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.clone()
    settings = {"lr": 0.1, "weight_decay": 0.1}
    optimizers = [
        Muon([{"params": [ours], **settings}], one_process(dtype)),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw", momentum=0.9, **settings),
    ]
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


def test_an_idle_units_leftover_momentum_counts_as_zero():
    weights = torch.zeros(8, 8)
    weights.grad = torch.eye(8)
    weights.grad[0] = 1e-30
    Muon([{"params": [weights], "lr": 1, "weight_decay": 0}], one_process(torch.float32)).step()
    assert not weights[0].any()
    assert weights.diagonal()[1:].max() < 0


def test_the_shares_of_several_processes_add_up_to_the_whole_step():
    def step(rank, ranks):
        torch.manual_seed(0)
        weights = [torch.zeros(4, width) for width in (9, 3, 5, 5)]
        for weight in weights:
            weight.grad = torch.randn_like(weight)
        hardware = one_process(torch.float32)
        hardware.ranks.rank, hardware.ranks.count = rank, ranks
        Muon([{"params": weights, "lr": 1, "weight_decay": 0}], hardware).step()
        return torch.cat(weights, 1)

    assert torch.equal(step(0, 3) + step(1, 3) + step(2, 3), step(0, 1))


@pytest.mark.parametrize("shape", [(6, 12), (12, 6)])
def test_soap_solves_a_badly_conditioned_regression_that_adam_does_not(shape):
    torch.manual_seed(0)
    outputs, inputs = shape
    mixing = torch.linalg.qr(torch.randn(inputs, inputs)).Q * torch.logspace(0, -2, inputs)
    seen = torch.randn(200, inputs) @ mixing.T
    wanted = torch.randn(outputs, inputs)

    def error_after(make):
        weights = torch.zeros(shape, requires_grad=True)
        optimizer = make([{"params": [weights], "lr": 0.05, "weight_decay": 0}])
        for _ in range(150):
            optimizer.zero_grad()
            (seen @ (weights - wanted).T).square().mean().backward()
            optimizer.step()
        return (weights - wanted).norm().item()

    soap = error_after(lambda groups: Soap(groups, one_process(torch.float32)))
    assert soap < 0.3 * error_after(torch.optim.Adam)


def test_soap_leaves_the_weights_of_idle_inputs_and_survives_a_gradient_of_zero():
    torch.manual_seed(0)
    weights = torch.zeros(32, 357)
    optimizer = Soap(
        [{"params": [weights], "lr": 0.1, "weight_decay": 0}], one_process(torch.float32)
    )
    is_active = torch.rand(357) < 0.5
    for scale in 0, 1, 1, 0, 1:
        weights.grad = scale * torch.randn_like(weights) * is_active
        optimizer.step()
    assert weights.isfinite().all()
    assert weights[:, is_active].all()
    assert not weights[:, ~is_active].any()

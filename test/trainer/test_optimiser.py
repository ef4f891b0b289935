import pytest
import torch

from aeb_trainer.optimiser import Optimiser, schedule


def test_rate_warms_up_then_falls_and_no_step_is_wasted():
    rates = [schedule(step, 100) for step in range(100)]
    assert rates[:10] == pytest.approx([step / 10 for step in range(1, 11)])
    assert rates[9:] == sorted(rates[9:], reverse=True)
    assert 0 < rates[-1] < 0.001
    assert schedule(0, 1) == 1


def test_each_tensor_moves_in_proportion_to_its_size_and_zeros_move_too():
    weights = [torch.full((3,), size, requires_grad=True) for size in (100.0, 0.1, 0.0)]
    Optimiser(weights, rate=0.01, steps=1).step(0, sum(weight.sum() for weight in weights))
    assert [weight[0].item() for weight in weights] == pytest.approx([99, 0.099, -0.0001], rel=1e-3)


def test_an_infinite_gradient_moves_nothing():
    weight = torch.zeros(1, requires_grad=True)
    assert not Optimiser([weight], rate=0.01, steps=1).step(0, weight.sqrt().sum())
    assert weight.item() == 0

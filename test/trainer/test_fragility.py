import math

import numpy as np
import pytest
import torch

from aeb_trainer.fragility import fragility_index, fragility_loss


@pytest.mark.parametrize(
    ("losses", "target", "expected"),
    [([0.1, 0.2, 1.5], 0.8, 1.09679), ([1, -2], 0, 2.07809), ([0.1, 0.8], 0.8, 0), ([0.5, 1.5], 1, math.inf)],
)
def test_index_has_its_check_values(losses, target, expected):
    assert fragility_index(np.float64(losses), target) == pytest.approx(expected, abs=1e-5)


def gradient(losses, target=None):
    tensor = torch.tensor(losses, requires_grad=True)
    fragility_loss(tensor, target).backward()
    return tensor.grad.tolist()


def test_gradient_has_its_check_values():
    assert gradient([0.1, 0.2, 1.5], 0.8) == pytest.approx([0.17608, 0.19288, 0.63104], abs=1e-5)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_one_huge_loss_weighs_more_but_does_not_take_over_the_batch(scale):
    *others, outlier = gradient([0.0] * 127 + [scale * 50.0])
    assert 1.1 < outlier / others[0] < 1.5


@pytest.mark.parametrize("loss", [0.0, 2.0])
def test_equal_losses_weigh_alike(loss):
    assert gradient([loss] * 4) == [0.25] * 4


def test_a_nan_loss_stays_nan():
    assert fragility_loss(torch.tensor([1.0, math.nan])).isnan()

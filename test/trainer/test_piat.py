import pytest
import torch

from aeb_trainer.piat import BOUNDARY_LOSSES


@pytest.mark.parametrize(("loss", "moves_clean"), [("piat-kl", True), ("piat-listnet", False), ("piat-listmle", False)])
def test_each_variant_pushes_the_promoted_document_down_and_only_kl_moves_the_clean_list(loss, moves_clean):
    clean, attacked = (torch.tensor([[2, 1, last]], requires_grad=True) for last in (0.0, 1.5))
    gradients = torch.autograd.grad(BOUNDARY_LOSSES[loss](clean, attacked), [clean, attacked], materialize_grads=True)
    assert bool(gradients[0].any()) == moves_clean
    assert gradients[1][0, 2] > 0

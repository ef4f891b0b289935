from collections.abc import Callable
from pathlib import Path

import onnx
import pytest
import torch
from torch import Tensor, nn

from aeb_export.graph import Original, Refusal, difference, export_checked

pytestmark = pytest.mark.filterwarnings("ignore")


class Network(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (self.function(tokens),)


def exported_shape(function: Callable[[Tensor], Tensor], path: Path) -> list[str | int]:
    random = torch.Generator().manual_seed(0)
    batches = [{"x": torch.rand(shape, generator=random)} for shape in [(2, 5), (1, 9), (3, 4)]]
    export_checked(Original(Network(function), ["logits"], batches), path, lambda _: None)
    return [each.dim_param or each.dim_value for each in onnx.load(path).graph.input[0].type.tensor_type.shape.dim]


def test_a_faithful_trace_is_free_in_batch_and_length(tmp_path: Path) -> None:
    assert exported_shape(lambda x: x.mean(1, keepdim=True), tmp_path / "m.onnx") == ["batch", "tokens"]


def test_a_trace_that_fixes_its_batch_says_so(tmp_path: Path) -> None:
    assert exported_shape(lambda x: x.reshape(len(x), -1)[:, :2], tmp_path / "m.onnx") == [1, "tokens"]


def test_a_trace_that_runs_at_another_length_and_answers_wrongly_is_refused(tmp_path: Path) -> None:
    with pytest.raises(Refusal, match=r"shape \[1, 9\].*differ from the original's by 80"):
        exported_shape(lambda x: x.sum(1, keepdim=True) / int(x.shape[1]), tmp_path / "m.onnx")
    assert not (tmp_path / "m.onnx").exists()


def test_queries_may_swap_but_not_trade_their_boxes() -> None:
    logits, boxes = torch.rand(2, 1, 6, 4, generator=torch.Generator().manual_seed(0))
    assert difference([logits, boxes], [logits.flip(1), boxes.flip(1)]) == 0
    assert difference([logits, boxes], [logits, boxes.flip(1)]) > 0.1


@pytest.mark.parametrize("outputs", [1, 2])
def test_nan_is_no_agreement(outputs: int) -> None:
    ones = [torch.ones(1, 2, 4)] * outputs
    assert difference(ones, [each * torch.nan for each in ones]) > 1

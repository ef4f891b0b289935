"""Loads a saved model with its library's own code, and writes the files that say how to feed it."""

import inspect
import json
import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .graph import Feeds, Original, Refusal, cause_of
from .samples import SENTENCES, picture_batches

NO_OUTSIDE_CODE = {"trust_remote_code": False, "local_files_only": True}
# The limit that aeb assumes where a model's files state none.
USUAL_MAX_TOKENS = 512


class Plain(nn.Module):
    """A network with tensors in and out, in a fixed order."""

    def __init__(self, model: nn.Module, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        answer = self.model(**dict(zip(self.inputs, values, strict=True)))
        return (answer,) if isinstance(answer, Tensor) else tuple(answer[name] for name in self.outputs)


def name_imagenet_classes(config: dict[str, Any], out: Path) -> None:
    """timm's files leave ImageNet's names out. With its synset in front, a name fits data labelled by either."""
    from timm.data import ImageNetInfo, infer_imagenet_subset

    stated = config.get("pretrained_cfg", {}) | config
    subset = infer_imagenet_subset({"num_classes": stated.get("num_classes")})
    if subset and not stated.get("label_names") and not stated.get("id2label"):
        info = ImageNetInfo(subset)
        names = {i: f"{synset} {info.index_to_description(i)}" for i, synset in enumerate(info.label_names())}
        (out / "config.json").write_text(json.dumps(config | {"id2label": names}, indent=2), encoding="utf-8")


def load_timm(source: Path, out: Path) -> Original:
    import timm

    model = timm.create_model(f"local-dir:{source}", pretrained=True, exportable=True)
    settings = timm.data.resolve_model_data_config(model)
    transform = timm.data.create_transform(**settings)
    mode = "L" if settings["input_size"][0] == 1 else "RGB"
    batches = [
        {"pixel_values": torch.stack([transform(each.convert(mode)) for each in pictures])}
        for pictures in picture_batches()
    ]
    return Original(Plain(model, ["x"], ["logits"]), ["logits"], batches)


def load_weights(source: Path, architecture: str) -> Any:
    import transformers

    if not hasattr(transformers, architecture):
        raise Refusal(
            f"Transformers {transformers.__version__} has no {architecture}, and aeb runs no code that comes with a "
            "model. Give it as a Python function, model.py:predict, or set AEB_PYTHON to a Python that has it"
        )
    model, loading = getattr(transformers, architecture).from_pretrained(
        source,
        dtype=torch.float32,
        attn_implementation="eager",
        weights_only=True,
        output_loading_info=True,
        **NO_OUTSIDE_CODE,
    )
    # Transformers would fill these at random, and only warn.
    missing = sorted(key for key in loading["missing_keys"] if not key.endswith("num_batches_tracked"))
    if missing:
        raise Refusal(
            f"its files lack {len(missing)} of the weights of a {architecture}, such as {missing[0]}. "
            "Save the whole trained model, with its head"
        )
    model.config.use_cache = False
    return model


def text_batches(source: Path, model: Any, out: Path) -> list[Feeds]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, padding_side="right", **NO_OUTSIDE_CODE)
    tokenizer.save_pretrained(out)
    if not (out / "tokenizer.json").exists():
        raise Refusal(f"its {type(tokenizer).__name__} has no tokenizer.json form. Give it as a Python function")
    # aeb's own tokenizer is held to these.
    texts = [[each] for each in SENTENCES[:4]] + [SENTENCES[2:4]]
    tokens = [{"texts": each, "ids": tokenizer(*each)["input_ids"]} for each in texts]
    (out / "tokens.json").write_text(json.dumps(tokens))

    # As aeb pads: with the model's own token, which is how a decoder finds the end of a text.
    pad_id = getattr(model.config, "pad_token_id", None)
    tokenizer.pad_token_id = pad_id if pad_id is not None else (tokenizer.pad_token_id or 0)
    positions = getattr(model.config, "max_position_embeddings", 0)
    longest = min(tokenizer.model_max_length, positions - 2 if positions > 2 else USUAL_MAX_TOKENS)
    groups = [[SENTENCES[:2]], [SENTENCES[2:3]], [SENTENCES[3:], SENTENCES[:3]], [SENTENCES[1:2]]]
    options = {"padding": True, "truncation": True, "max_length": longest, "return_tensors": "pt"}
    return [dict(tokenizer(*group, **options)) for group in groups]


def image_batches(source: Path, model: Any, out: Path) -> list[Feeds]:
    import numpy as np
    from transformers import AutoImageProcessor

    mode = "L" if getattr(model.config, "num_channels", 3) == 1 else "RGB"
    groups = [[each.convert(mode) for each in pictures] for pictures in picture_batches()]
    is_timm = model.config.model_type == "timm_wrapper"
    if not is_timm and not any(source.glob("*processor_config.json")):
        # aeb will find its preprocessing by trial.
        size = getattr(model.config, "image_size", None)
        if size:
            height, width = (size, size) if isinstance(size, int) else size
            groups = [[each.resize((width, height)) for each in pictures] for pictures in groups]
        levels = [torch.tensor(np.stack([np.atleast_3d(each) for each in pictures])) for pictures in groups]
        return [{"pixel_values": each.permute(0, 3, 1, 2) / 127.5 - 1} for each in levels]

    processor = AutoImageProcessor.from_pretrained(source, **NO_OUTSIDE_CODE)
    if not is_timm:
        # This states the defaults too, which the original file may leave out.
        processor.save_pretrained(out)
    batches = [dict(processor(pictures, return_tensors="pt")) for pictures in groups]
    if len({batch["pixel_values"].shape[2:] for batch in batches}) > 1:
        # The input follows the picture. One batch at the full size is enough, since each takes seconds.
        for i in (0, 2):
            batches[i] = dict(processor(groups[i], do_resize=False, return_tensors="pt"))
    hides_padding = any("pixel_mask" in batch and not batch["pixel_mask"].all() for batch in batches)
    return batches if hides_padding else [{"pixel_values": batch["pixel_values"]} for batch in batches]


def load_transformers(kind: str, architecture: str, source: Path, out: Path) -> Original:
    model = load_weights(source, architecture)
    batches = (text_batches if kind == "text" else image_batches)(source, model, out)
    inputs = [name for name in inspect.signature(model.forward).parameters if name in batches[0]]
    outputs = ["logits", "pred_boxes"] if kind == "detection" else ["logits"]
    feeds = [{name: batch[name] for name in inputs} for batch in batches]
    return Original(Plain(model, inputs, outputs), outputs, feeds)


def load(kind: str, source: Path, out: Path) -> Original:
    """`kind` is timm, image, detection or text."""
    shutil.copyfile(source / "config.json", out / "config.json")
    try:
        config = json.loads((source / "config.json").read_text(encoding="utf-8-sig"))
        if kind == "timm" or config.get("model_type") == "timm_wrapper":
            name_imagenet_classes(config, out)
        if kind == "timm":
            return load_timm(source, out)
        return load_transformers(kind, config["architectures"][0], source, out)
    except (Refusal, ImportError):
        raise
    except Exception as error:
        if "weights_only" in str(error):
            raise Refusal(
                "its weights are a pickle that holds more than tensors, and loading that would run code. "
                "Save them as safetensors"
            ) from error
        raise Refusal(f"its files cannot be loaded: {cause_of(error)}. Save or download them again") from error

"""The demo's model as a Python function, and as two models of MLServer: one on tensors and one on PNG files."""

import base64
import io
import os
from typing import Any

import numpy as np
import onnxruntime
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse
from PIL import Image

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(os.environ["DEMO_MODEL"], options)


def predict(pictures: Any) -> Any:
    grey = np.stack([np.asarray(picture)[None, :, :, 0] for picture in pictures])
    return session.run(None, {"input": (grey / 255).astype(np.float32)})[0]


class Tensors(MLModel):  # type: ignore[misc]
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        logits = session.run(None, {"input": NumpyCodec.decode_input(payload.inputs[0])})[0]
        return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("logits", logits)])


class Pictures(MLModel):  # type: ignore[misc]
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        logits = predict([Image.open(io.BytesIO(base64.b64decode(each))) for each in payload.inputs[0].data])
        return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("logits", logits)])

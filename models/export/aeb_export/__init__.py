"""Exports a model that Transformers or timm saved to ONNX, and checks the export against the original."""

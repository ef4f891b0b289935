"""Trains the weights of an ONNX classifier and writes the same graph with the new weights."""

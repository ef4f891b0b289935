# The demo: a small arms race on Fashion-MNIST. Paths are relative to this file.
name: fashion-mnist
models:
  - path: model.onnx
    name: fashion-cnn
data:
  test: test-images-idx3-ubyte.gz
  train: train-images-idx3-ubyte.gz
search:
  queries: 12000
  finalists: 8
  finalistSamples: 250
harden:
  rounds: 2
  epochsPerRound: 4
evaluation:
  samples: 250
  attackSamples: 64

"""Trains a GCN (Kipf and Welling) or a GAT (Veličković et al.) in plain PyTorch, and exports it with free sizes.

python fit_gnn.py GRAPH.json FOLDER gcn gat. The file has sparse features, edges, labels and the train and val nodes.
"""

import copy
import json
import sys
import warnings
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPOCHS = 200


def add_at(rows: Tensor, values: Tensor, like: Tensor) -> Tensor:
    """Sums `values` by row. This form exports as one ScatterElements."""
    return torch.zeros_like(like).scatter_add(0, rows.view(-1, *[1] * (values.ndim - 1)).expand_as(values), values)


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, source: Tensor, target: Tensor) -> Tensor:
        h = x @ self.weight
        scale = add_at(target, torch.ones_like(target, dtype=h.dtype), h[:, 0]).pow(-0.5)
        return add_at(target, h[source] * (scale[source] * scale[target]).unsqueeze(1), h) + self.bias


class Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int, heads: int) -> None:
        super().__init__()
        self.heads, self.outputs = heads, outputs
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, heads * outputs)))
        self.sender = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, outputs)))
        self.receiver = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, outputs)))
        self.bias = nn.Parameter(torch.zeros(heads * outputs))

    def forward(self, x: Tensor, source: Tensor, target: Tensor) -> Tensor:
        h = (x @ self.weight).view(-1, self.heads, self.outputs)
        sent, received = (h * self.sender).sum(2), (h * self.receiver).sum(2)
        # The clamp keeps the softmax finite without a maximum for each node.
        weights = F.leaky_relu(sent[source] + received[target], 0.2).clamp(-30, 30).exp()
        shares = F.dropout(weights / add_at(target, weights, sent)[target], 0.6, self.training)
        return add_at(target, h[source] * shares.unsqueeze(2), h).view(-1, self.heads * self.outputs) + self.bias


class Network(nn.Module):
    def __init__(self, kind: str, inputs: int, classes: int) -> None:
        super().__init__()
        is_gcn = kind == "gcn"
        self.first = Convolution(inputs, 16) if is_gcn else Attention(inputs, 8, 8)
        self.second = Convolution(16, classes) if is_gcn else Attention(64, classes, 1)
        self.activation = nn.ReLU() if is_gcn else nn.ELU()
        self.dropout = nn.Dropout(0.5 if is_gcn else 0.6)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        loops = torch.arange(x.shape[0])
        source, target = torch.cat([edge_index[0], loops]), torch.cat([edge_index[1], loops])
        hidden = self.dropout(self.activation(self.first(x, source, target)))
        logits: Tensor = self.second(hidden, source, target)
        return logits


class Graph:
    def __init__(self, path: Path) -> None:
        given = json.loads(path.read_text())
        features = given["features"]
        rows = torch.repeat_interleave(torch.tensor(features["starts"]).diff())
        self.places = torch.stack([rows, torch.tensor(features["columns"])])
        self.shape = (len(given["labels"]), features["width"])
        values = torch.tensor(features["values"], dtype=torch.float32)
        self.values = values / add_at(rows, values.abs(), torch.empty(self.shape[0]))[rows]
        edges = torch.tensor(given["edges"]).T
        self.edge_index = torch.cat([edges, edges.flip(0)], 1)
        self.labels, self.train, self.val = (torch.tensor(given[key]) for key in ("labels", "train", "val"))

    def features(self, dropout: float = 0) -> Tensor:
        """Each node's features over their sum."""
        return torch.sparse_coo_tensor(self.places, F.dropout(self.values, dropout), self.shape).coalesce()


def train(kind: str, graph: Graph) -> Network:
    """Keeps the weights of the epoch with the lowest validation loss."""
    torch.manual_seed(0)
    network = Network(kind, graph.shape[1], int(graph.labels.max()) + 1)
    optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4)
    clean, best, least = graph.features(), network, float("inf")
    for epoch in range(1, EPOCHS + 1):
        logits = network.train()(graph.features(network.dropout.p), graph.edge_index)
        optimiser.zero_grad()
        torch.autograd.backward(F.cross_entropy(logits[graph.train], graph.labels[graph.train]))
        optimiser.step()
        if epoch % 10 == 0:
            with torch.no_grad():
                logits = network.eval()(clean, graph.edge_index)
            loss = F.cross_entropy(logits[graph.val], graph.labels[graph.val]).item()
            if loss < least:
                best, least = copy.deepcopy(network), loss
    return best.eval()


def main() -> None:
    graph, folder = Graph(Path(sys.argv[1])), Path(sys.argv[2])
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.set_num_threads(1)
    for kind in sys.argv[3:]:
        torch.onnx.export(
            train(kind, graph),
            (graph.features().to_dense(), graph.edge_index),
            folder / f"{kind}.onnx",
            input_names=["x", "edge_index"],
            output_names=["logits"],
            dynamic_axes={"x": {0: "nodes"}, "edge_index": {1: "edges"}, "logits": {0: "nodes"}},
            opset_version=17,
            dynamo=False,
        )


if __name__ == "__main__":
    main()

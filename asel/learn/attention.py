"""Training the attention meta-learner: an embedding, one encoder block, average pooling and log softmax.

Every tensor's first axis is the fold, so that the ten models of a tuning trial train as one. Activations are
(folds, channels, rows × tokens), which lets one batched product and one batch normalisation serve them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from asel.errors import import_extra
from asel.learn.learner import Examples
from asel.model.predictors import Attention, Predictor

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "attention")

_BATCH_ROWS = 512  # the paper names no batch size; its whole training part is one batch of this size
_EPSILON = 1e-5


@dataclass(frozen=True)
class Design:
    width: int
    heads: int
    dropout: float
    token_each: bool

    def __post_init__(self) -> None:
        if not (self.width and self.heads and self.dropout < 1):
            raise ValueError("width and heads must be at least 1, and dropout below 1")


class Network:
    def __init__(self, design: Design, folds: int, features: int, classes: int, seed: int) -> None:
        self.design = design
        self.generator = torch.Generator().manual_seed(seed)
        self.noise = np.random.default_rng(seed)  # several times as fast as torch's for dropout masks
        width = design.width
        inner = design.heads * math.ceil(width / design.heads)  # so that the heads are equally wide
        shapes = {
            "query": (inner, width),
            "key": (inner, width),
            "value": (inner, width),
            "merge": (width, inner),
            "feed": (width, width),
            "output": (classes, width),
        }
        self.layers = {
            name: [self._uniform(inputs, folds, outputs, inputs), self._uniform(inputs, folds, outputs, 1)]
            for name, (outputs, inputs) in shapes.items()
        }
        fan_in, tokens = (1, features) if design.token_each else (features, 1)
        self.layers["embed"] = [
            self._uniform(fan_in, folds, width, features),
            self._uniform(fan_in, folds, width, tokens),
        ]
        self.running = {name: (torch.zeros(folds * width), torch.ones(folds * width)) for name in ("norm1", "norm2")}
        self.layers |= {name: [torch.ones(folds * width), torch.zeros(folds * width)] for name in self.running}
        self.parameters = [tensor.requires_grad_() for layer in self.layers.values() for tensor in layer]

    def _uniform(self, fan_in: int, *shape: int) -> "torch.Tensor":
        return (2 * torch.rand(shape, generator=self.generator) - 1) / math.sqrt(fan_in)

    def logits(self, x: "torch.Tensor", *, training: bool) -> "torch.Tensor":
        """(folds, classes, rows) from (folds, rows, features)."""
        embed, shift = self.layers["embed"]
        if self.design.token_each:
            tokens = (embed[:, :, None] * x[:, None] + shift[:, :, None]).flatten(2)
        else:
            tokens = torch.baddbmm(shift, embed, x.mT)
        tokens = self._add_and_normalise("norm1", tokens, self._attend(tokens, x.shape[1]), training)
        tokens = self._add_and_normalise("norm2", tokens, self._dense("feed", tokens).relu(), training)
        return self._dense("output", tokens.unflatten(2, (x.shape[1], -1)).mean(3))

    def _dense(self, name: str, inputs: "torch.Tensor") -> "torch.Tensor":
        return torch.baddbmm(self.layers[name][1], self.layers[name][0], inputs)

    def _attend(self, tokens: "torch.Tensor", rows: int) -> "torch.Tensor":
        mixed = self._dense("value", tokens)
        if self.design.token_each:  # a lone token gives itself the weight 1, whatever its query and key
            shape = len(tokens) * self.design.heads, -1, rows, tokens.shape[2] // rows
            parts = self._dense("query", tokens), self._dense("key", tokens), mixed
            by_head = [part.reshape(shape).permute(0, 2, 3, 1).contiguous() for part in parts]
            mixed = torch.nn.functional.scaled_dot_product_attention(*by_head).permute(0, 3, 1, 2).reshape(mixed.shape)
        return self._dense("merge", mixed)

    def _add_and_normalise(
        self, name: str, skip: "torch.Tensor", update: "torch.Tensor", training: bool
    ) -> "torch.Tensor":
        if training:
            kept = self.noise.random(update.shape, np.float32) >= self.design.dropout
            update = update * torch.from_numpy(kept * np.float32(1 / (1 - self.design.dropout)))
        flat = (skip + update).reshape(1, -1, skip.shape[2])
        normal = torch.nn.functional.batch_norm(flat, *self.running[name], *self.layers[name], training, eps=_EPSILON)
        return normal.reshape(skip.shape)

    def export(self, fold: int, features: int, classes: int) -> Attention:
        """One fold's model, without the columns and classes that only other folds have."""
        layers = {}
        for name, (weight, bias) in self.layers.items():
            if name in self.running:
                mean, variance = self.running[name]
                scale = weight / (variance + _EPSILON).sqrt()
                weight, bias = (part.reshape(-1, self.design.width) for part in (scale, bias - mean * scale))
            elif name == "embed":
                weight, bias = weight[:, :, :features], bias[:, :, :features]
            else:
                kept = slice(classes if name == "output" else None)
                weight, bias = weight[:, kept], bias[:, kept, 0]
            layers[name] = [part[fold].detach().numpy().copy() for part in (weight, bias)]
        return Attention(layers, self.design.heads, self.design.token_each)


def _padded(fold: Examples, rows: int, features: int) -> Examples:
    """To match the largest fold, a smaller one repeats a few of its own rows and gains columns of zeros."""
    repeated = np.arange(rows) % len(fold.y)
    x = np.pad(fold.x[repeated], ((0, 0), (0, features - fold.x.shape[1])))
    return Examples(x, fold.y[repeated], fold.seed)


def train(folds: Sequence[Examples], design: Design, epochs: int, rate: float) -> Network:
    """RMSProp on the negative log-likelihood."""
    rows = max(len(fold.y) for fold in folds)
    features = max(fold.x.shape[1] for fold in folds)
    padded = [_padded(fold, rows, features) for fold in folds]
    x = torch.tensor(np.array([fold.x for fold in padded]), dtype=torch.float32)
    y = torch.tensor(np.array([fold.y for fold in padded]))
    network = Network(design, folds=len(folds), features=features, classes=int(y.max()) + 1, seed=folds[0].seed)
    optimiser = torch.optim.RMSprop(network.parameters, lr=rate)
    for _ in range(epochs):
        for batch in torch.randperm(rows, generator=network.generator).tensor_split(math.ceil(rows / _BATCH_ROWS)):
            optimiser.zero_grad()
            logits = network.logits(x[:, batch], training=True)
            mean_loss = torch.nn.functional.cross_entropy(logits, y[:, batch])
            (len(folds) * mean_loss).backward()  # the sum over folds, so each has the gradient that it would alone
            optimiser.step()
    return network


def fit(folds: Sequence[Examples], design: Design, epochs: int, rate: float) -> list[Predictor]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # sums must not depend on the number of cores
    torch.set_flush_denormal(True)  # the gradients of a fitted model are denormal, and a hundred times as slow
    try:
        network = train(folds, design, epochs, rate)
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
    return [network.export(number, fold.x.shape[1], fold.y.max() + 1) for number, fold in enumerate(folds)]

"""Time one Adam step of the models in benches/workloads/models.rs, in JAX and PyTorch.

    models.py [MODEL...]    print one JSON line per model and peer

JAX runs all the steps in one compiled scan. PyTorch runs the two models that it has fused kernels
for.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import lax, nn

from peers import Array, best

STEPS = 32
RATE = 1e-3
RANDOM = np.random.default_rng(1)


@dataclass
class Scope:
    """Gives out parameters in the order that a model asks, and makes them on its first run."""

    values: list[Array] = field(default_factory=list)
    key: Array = field(default_factory=lambda: jax.random.key(0))
    used: int = 0

    def parameter(self, shape: tuple[int, ...], reach: float, centre: float = 0.0) -> Array:
        if self.used == len(self.values):
            self.values.append(jnp.float32(centre + RANDOM.uniform(-reach, reach, shape)))
        self.used += 1
        return self.values[self.used - 1]

    def fresh_key(self) -> Array:
        self.key, key = jax.random.split(self.key)
        return key

    def linear(self, x: Array, width: int) -> Array:
        reach = x.shape[-1] ** -0.5
        return x @ self.parameter((x.shape[-1], width), reach) + self.parameter((width,), reach)

    def norm(self, x: Array, axis: int) -> Array:
        scale, shift = (self.parameter(x.shape[-1:], 0, centre) for centre in (1, 0))
        return nn.standardize(x, axis, epsilon=1e-5) * scale + shift


def squared_error(y: Array, t: Array) -> Array:
    return jnp.square(y.reshape(t.shape) - t).mean()


def gelu_mlp(s: Scope, x: Array, t: Array) -> Array:
    for _ in range(2):
        x = nn.gelu(s.norm(s.linear(x, 128), -1), approximate=False)
    return squared_error(s.linear(x, 1), t)


def dropout_mlp(s: Scope, x: Array, t: Array) -> Array:
    for _ in range(2):
        x = nn.relu(s.norm(s.linear(x, 128), 0))
        x = jnp.where(jax.random.bernoulli(s.fresh_key(), 0.8, x.shape), x / 0.8, 0)
    return squared_error(s.linear(x, 1), t)


def embedding(s: Scope, user: Array, item: Array, t: Array) -> Array:
    users, items = s.parameter((1000, 16), 1), s.parameter((1700, 16), 1)
    return squared_error((users[user] * items[item]).sum(-1), t)


def lstm(s: Scope, x: Array, t: Array) -> Array:
    recurrent = s.parameter((32, 128), 32**-0.5)

    def cell(state: tuple[Array, Array], gates: Array) -> tuple[tuple[Array, Array], Array]:
        enter, forget, new, leave = jnp.split(gates + state[0] @ recurrent, 4, -1)
        memory = nn.sigmoid(forget) * state[1] + nn.sigmoid(enter) * jnp.tanh(new)
        output = nn.sigmoid(leave) * jnp.tanh(memory)
        return (output, memory), output

    _, outputs = lax.scan(cell, (jnp.zeros((16, 32)),) * 2, s.linear(x, 128))
    return squared_error(s.linear(outputs, 1), t)


def transformer(s: Scope, x: Array, t: Array) -> Array:
    query, key, value = (s.linear(x, 32).reshape(8, 16, 4, 8).swapaxes(1, 2) for _ in range(3))
    mixed = nn.softmax(query @ key.swapaxes(2, 3) / 8**0.5) @ value
    x = s.norm(x + s.linear(mixed.swapaxes(1, 2).reshape(x.shape), 32), -1)
    x = s.norm(x + s.linear(nn.gelu(s.linear(x, 64), approximate=False), 32), -1)
    return squared_error(x, t)


def lenet(s: Scope, x: Array, t: Array) -> Array:
    for channels in (6, 16):
        kernel = s.parameter((5, 5, x.shape[-1], channels), 0.1)
        axes = ("NHWC", "HWIO", "NHWC")
        x = lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=axes)
        x = nn.relu(x + s.parameter((channels,), 0.1))
        half = x.shape[1] // 2
        x = x.reshape(16, half, 2, half, 2, channels).max((2, 4))
    scores = s.linear(nn.relu(s.linear(x.reshape(16, -1), 120)), 10)
    return -(nn.log_softmax(scores) * nn.one_hot(t, 10)).sum() / 16


def vae(s: Scope, x: Array) -> Array:
    mean, log_variance = jnp.split(s.linear(nn.relu(s.linear(x, 128)), 16), 2, -1)
    code = mean + jnp.exp(log_variance / 2) * jax.random.normal(s.fresh_key(), mean.shape)
    logits = s.linear(nn.relu(s.linear(code, 128)), 784)
    divergence = (jnp.square(mean) + jnp.exp(log_variance) - log_variance - 1).sum() / 2
    return ((nn.softplus(logits) - x * logits).sum() + divergence) / 32


def pinn(s: Scope, x: Array) -> Array:
    def u(x: Array) -> Array:
        s.used = 0
        return s.linear(jnp.tanh(s.linear(jnp.tanh(s.linear(x, 32)), 32)), 1)

    def derivative(f: Callable[[Array], Array]) -> Callable[[Array], Array]:
        return lambda x: jax.jvp(f, (x,), (jnp.ones_like(x),))[1]

    return squared_error(u(x) + derivative(derivative(u))(x), jnp.sin(x))


def noise(*shape: int) -> Array:
    return RANDOM.uniform(-1, 1, (STEPS, *shape)).astype(np.float32)


def indices(count: int, batch: int) -> Array:
    return RANDOM.integers(count, size=(STEPS, batch))


MODELS: dict[Callable[..., Array], list[Array]] = {
    gelu_mlp: [noise(64, 32), noise(64, 1)],
    dropout_mlp: [noise(64, 32), noise(64, 1)],
    embedding: [indices(1000, 32), indices(1700, 32), noise(32)],
    lstm: [noise(100, 16, 8), noise(100, 16)],
    transformer: [noise(8, 16, 32), noise(8, 16, 32)],
    lenet: [noise(16, 28, 28, 1), indices(10, 16)],
    vae: [abs(noise(32, 784))],
    pinn: [noise(64, 1)],
}


def in_jax(model: Callable[..., Array], data: list[Array]) -> float:
    first = Scope()
    model(first, *(jnp.asarray(steps[0]) for steps in data))

    def step(state: Any, inputs: Any) -> tuple[Any, Array]:
        (weights, means, squares), (count, key, *batch) = state, inputs
        cost, slopes = jax.value_and_grad(lambda w: model(Scope(w, key), *batch))(weights)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, slopes)
        rate = RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        moves = jax.tree.map(lambda m, v: rate * m / (jnp.sqrt(v) + 1e-8), means, squares)
        return (jax.tree.map(jnp.subtract, weights, moves), means, squares), cost

    zeros = jax.tree.map(jnp.zeros_like, first.values)
    inputs = (jnp.arange(1.0, STEPS + 1), jax.random.split(first.key, STEPS), *data)
    train = jax.jit(lambda *arguments: lax.scan(step, *arguments))
    arguments = jax.device_put(((first.values, zeros, zeros), inputs))
    return best(lambda: jax.block_until_ready(train(*arguments)), 50)


def in_torch(layers: torch.nn.Module, cost: Callable[..., Any], data: list[Any]) -> float:
    adam = torch.optim.Adam(layers.parameters(), RATE, fused=True)

    def train() -> None:
        for batch in zip(*data, strict=True):
            adam.zero_grad()
            cost(*batch).backward()
            adam.step()

    return best(train, 20)


def times(model: Callable[..., Array], data: list[Array]) -> Iterator[tuple[str, float]]:
    yield "jax", in_jax(model, data)
    tensors, layers = [torch.from_numpy(steps) for steps in data], torch.nn
    if model is lstm:
        cell, head = both = layers.ModuleList([layers.LSTM(8, 32), layers.Linear(32, 1)])
        yield "torch", in_torch(both, lambda x, t: (head(cell(x)[0])[..., 0] - t).square().mean(), tensors)
    if model is lenet:
        net = layers.Sequential(
            *(layers.Conv2d(1, 6, 5), layers.ReLU(), layers.MaxPool2d(2)),
            *(layers.Conv2d(6, 16, 5), layers.ReLU(), layers.MaxPool2d(2)),
            *(layers.Flatten(), layers.Linear(256, 120), layers.ReLU(), layers.Linear(120, 10)),
        ).to(memory_format=torch.channels_last)
        loss = layers.CrossEntropyLoss()
        yield "torch", in_torch(net, lambda x, t: loss(net(x.permute(0, 3, 1, 2)), t), tensors)


if __name__ == "__main__":
    for model, data in MODELS.items():
        if model.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for peer, seconds in times(model, data):
                row = {"workload": model.__name__, "peer": peer, "seconds": seconds / STEPS}
                print(json.dumps(row), flush=True)

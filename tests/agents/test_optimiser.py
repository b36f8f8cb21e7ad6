import copy

import numpy as np
import pytest
import torch
from torch import nn

from c4agents.learners.neural.optimiser import Optimiser


class Mixed(nn.Module):
    """Every kind of part that a user's network may have, under names that give nothing away."""

    def __init__(self):
        super().__init__()
        self.last = nn.Linear(12, 3)
        self.table = nn.Embedding(2, 2)
        self.head = nn.Conv2d(2, 4, 3, padding=1)
        self.norm = nn.BatchNorm2d(4)
        self.dense = nn.Linear(36, 12)
        self.frozen = nn.Linear(12, 12).requires_grad_(False)
        self.unused = nn.Linear(5, 5)
        self.other_last = nn.Conv2d(4, 1, 3)

    def forward(self, x):
        planes = self.norm(self.head(self.table(x.long()).permute(0, 3, 1, 2))).relu()
        return self.last(self.frozen(self.dense(planes.flatten(1)).relu())), self.other_last(planes).flatten()


def loss_of(network, inputs):
    return sum((output - 1).square().mean() for output in network(inputs))


def newton_schulz(matrix):
    """By the singular values, on each of which the iteration is a polynomial."""
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
    return left * values @ right


@pytest.fixture
def start():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return Mixed().double().eval(), torch.randint(2, (16, 3, 3))


def test_hidden_layers_follow_muon_and_everything_else_adam(start):
    ours, inputs = start
    plain, rate, decay = copy.deepcopy(ours), 0.01, 0.1
    optimiser = Optimiser(ours, inputs, decay)
    hidden = dict.fromkeys(("head.weight", "dense.weight"), 0)  # with their momenta
    adam = torch.optim.Adam([p for name, p in plain.named_parameters() if name not in hidden], rate)
    optimiser.set_rate(rate)
    for _ in range(3):
        optimiser.descend(loss_of(ours, inputs))
        plain.zero_grad()
        loss_of(plain, inputs).backward()
        adam.step()
        for name in hidden:
            weight = plain.get_parameter(name)
            gradient = weight.grad.flatten(1).numpy()
            hidden[name] = 0.9 * hidden[name] + 0.1 * gradient
            step = 0.2 * max(gradient.shape) ** 0.5 * newton_schulz(0.9 * hidden[name] + 0.1 * gradient)
            weight.data = (1 - rate * decay) * weight.data - rate * torch.tensor(step).reshape(weight.shape)
    for name, expected in plain.state_dict().items():
        np.testing.assert_allclose(ours.state_dict()[name], expected, atol=1e-7, err_msg=name)


def test_an_optimiser_that_is_given_anothers_state_takes_the_same_step(start):
    first, inputs = start
    optimiser = Optimiser(first, inputs, 0.1)
    optimiser.set_rate(0.01)
    optimiser.descend(loss_of(first, inputs))
    second = copy.deepcopy(first)
    twin = Optimiser(second, inputs, 0.1)
    twin.load_state(optimiser.state())
    twin.set_rate(0.01)
    optimiser.descend(loss_of(first, inputs))
    twin.descend(loss_of(second, inputs))
    assert all(map(torch.equal, first.parameters(), second.parameters()))

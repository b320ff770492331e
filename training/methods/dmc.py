"""Deep Monte Carlo, as in DouZero (Zha and others, 2021, arXiv 2106.06135).

A network learns what each action is worth by regression on the returns of whole hands, and plays
the best one, apart from a few random moves.

Departures: Euchre has few actions, so the network has an output for each, where DouZero encodes the
action as an input. The seats share one perceptron, as an observation already sums up the hand so
far. Playing and learning take turns, where DouZero has parallel actors, so that a run repeats.
"""

import torch
from torch import nn

from ..rollouts.hands import Hands
from ..setup.config import Share, Weight, Widths, setting
from .base import Method, Setup, epsilon_greedy, mean, perceptron, taken


class DeepMonteCarlo(Method):
    class Config(Method.Config):  # type: ignore[valid-type, misc]
        layers: Widths = setting([256, 256], "hidden widths of the network")
        exploration: Share = setting(0.1, "share of random moves at the start; it falls to a tenth")
        learning_rate: Weight = setting(0.001, "at the start; it falls linearly to zero")
        minibatches: int = setting(8, "gradient steps per update, in one pass", ge=1, le=1024)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.values = perceptron(self.encoding.size, self.config.layers, self.encoding.actions)
        self.values.to(self.device)
        self.optimizer = torch.optim.Adam(self.values.parameters(), fused=True)

    def policy(self) -> nn.Module:
        return self.values

    def update(self, hands: Hands, progress: float) -> dict[str, float]:
        epsilon = self.config.exploration * (1 - 0.9 * progress)
        played, losses = hands.play(epsilon_greedy(self.values, epsilon)), []
        for rows in played.minibatches(self.config.minibatches):
            values = self.values(played.observations.index_select(0, rows))
            loss = mean((taken(values, played.actions[rows]) - played.returns[rows]).square())
            loss.backward()
            self.descend(self.optimizer, rate=self.config.learning_rate * (1 - progress))
            losses.append(loss.item())
        return {"all/value_loss": sum(losses) / len(losses)}

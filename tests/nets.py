"""A network as a user would write it for the trainer."""

from torch import nn


class Small(nn.Sequential):
    def __init__(self, inputs, actions):
        super().__init__(nn.Linear(inputs, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, actions))

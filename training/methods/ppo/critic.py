"""The critic, which sees every card."""

from torch import Tensor, nn

from ...networks.pieces import Part, Tower, run
from .critic_inputs import Layout


class Critic(nn.Module):
    """The value of each action: its open-hand result, reweighted and corrected by a network."""

    def __init__(self, part: Part, widths: list[int], is_light: bool) -> None:
        super().__init__()
        observed = part.encoding.calling_size if is_light else part.inputs
        self.actions, self.layout = part.actions, Layout.of(part, observed)
        self.tower = Tower(self.layout.size, widths, part.actions + 3)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = run(self.tower, inputs)
        rewards, tricks_lost = inputs[:, self.layout.results :].float().split(self.actions, 1)
        base, trust, trick_worth = outputs[:, :3].split(1, 1)
        values: Tensor = base + (0.5 + trust) * rewards - trick_worth * tricks_lost + outputs[:, 3:]
        return values

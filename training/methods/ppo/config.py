"""PPO's own settings."""

from typing import Annotated, Literal

from pydantic import Field

from ...setup.config import Share, Weight, Widths, setting
from ..two_networks import TwoNetworksConfig

Schedule = Annotated[list[Weight], Field(min_length=2, max_length=2)]


class PPOConfig(TwoNetworksConfig):
    critic_layers: Widths = setting([128, 128], "hidden widths of both critics")
    light_critic: bool = setting(
        False, "for speed, it does not see the cards played, and only likely discards are solved"
    )
    clip: Weight = setting(0.2, "PPO's limit on the change of a probability")
    trace_decay: Share = setting(0.7, "lambda of the returns")
    advantage: Literal["all-actions", "taken-action"] = setting(
        "all-actions", "learn from the critic's value of every legal action, or as plain PPO does"
    )
    surprise: Share = setting(
        0.5, "with `all-actions`, weight of the critic's error on the one taken"
    )
    calling_entropy: Schedule = setting([0.1, 0.005], "entropy bonus on bids, first and last")
    play_entropy: Schedule = setting([0.03, 0.003], "entropy bonus on cards, first and last")
    calling_anchor: Schedule = setting(
        [0.3, 0.05], "weight that ties bids to values, first and last"
    )
    play_anchor: Schedule = setting([0.1, 0.004], "the same for cards")
    anchor_temperature: Weight = setting(0.12, "points of value per unit of log-probability")

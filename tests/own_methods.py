"""Methods as users write them. The stored runs of formats 3 and 4 were trained with `Bookkeeper`."""

from collections import Counter, deque

import torch

from euchre_training import Method


class Reinforce(Method):
    class Config(Method.Config):
        step_size: float = 0.01

    def __init__(self, setup):
        super().__init__(setup)
        self.net = self.new_network()
        self.optimizer = torch.optim.Adam(self.net.parameters(), self.config.step_size)
        self.baseline = 0.0

    def new_network(self):
        return torch.nn.Linear(self.encoding.size, self.encoding.actions)

    def policy(self):
        return self.net

    def update(self, hands, progress):
        played = hands.play(lambda observations, masks: self.net(observations))
        for rows in played.minibatches(2):
            logits = self.net(played.observations[rows]).masked_fill(~played.masks[rows], -1e9)
            taken = logits.log_softmax(1).gather(1, played.actions[rows, None])[:, 0]
            (-taken * (played.returns[rows] - self.baseline)).mean().backward()
            self.descend(self.optimizer)
        self.baseline += 0.1 * (played.returns.mean().item() - self.baseline)
        return {"baseline": self.baseline}


class Bookkeeper(Reinforce):
    def __init__(self, setup):
        super().__init__(setup)
        self.schedule = torch.optim.lr_scheduler.StepLR(self.optimizer, 1, 0.5)
        self.counts, self.recent = Counter(), deque(maxlen=2)

    def new_network(self):
        sizes = (self.encoding.size, 2), (2, self.encoding.actions)
        return torch.nn.Sequential(*(torch.nn.Linear(*pair) for pair in sizes))

    def update(self, hands, progress):
        super().update(hands, progress)
        self.schedule.step()
        self.counts["updates", 1] += 1
        self.recent.append({"points": hands.games.points.copy(), "noise": torch.rand(2)})
        kept = sum(float(one["points"].sum() + one["noise"].sum()) for one in self.recent)
        return {
            "kept": kept,
            "recent": len(self.recent),
            "count": self.counts["updates", 1],
            "rate": self.schedule.get_last_lr()[0],
        }

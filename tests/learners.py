"""A method with its hands, for tests that take it through updates without a run's folder."""

from euchre_training.run.learner import Learner
from euchre_training.setup.hardware import Hardware
from euchre_training.setup.ranks import Ranks


def learner_for(config):
    return Learner(config, Hardware(config, Ranks()))

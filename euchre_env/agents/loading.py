from pathlib import Path
from .base import *
from .simple import *
from .policy import *
def load_agent(name, seed=None):
    if name == "random": return RandomAgent(seed)
    if name == "rules": return RulesAgent(seed)
    return PolicyAgent(Network.read(Path(name)), seed)
def as_agent(a, seed=None):
    return a if isinstance(a, Agent) else load_agent(a) if isinstance(a, str) else ViewByView(a)

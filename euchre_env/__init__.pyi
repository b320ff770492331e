# The public names. Type checkers read this file, and so does __init__.py when it runs.

from ._util.errors import AgentError as AgentError
from ._util.errors import ConfigError as ConfigError
from ._util.errors import EuchreError as EuchreError
from ._util.errors import IllegalActionError as IllegalActionError
from ._util.errors import ImpossiblePositionError as ImpossiblePositionError
from ._util.errors import RefusalError as RefusalError
from ._util.errors import StorageError as StorageError
from .agents import Agent as Agent
from .agents import Traits as Traits
from .agents import load_agent as load_agent
from .agents.policy import Policy as Policy
from .agents.solving import solve as solve
from .agents.strangers import strangers as strangers
from .agents.text import TextAgent as TextAgent
from .arena.benchmark import benchmark as benchmark
from .arena.matches import MatchResult as MatchResult
from .arena.matches import Sequential as Sequential
from .arena.matches import evaluate as evaluate
from .arena.par.measure import par as par
from .arena.par.result import ParResult as ParResult
from .arena.position_scores import score_positions as score_positions
from .arena.rating_result import RatingResult as RatingResult
from .arena.ratings import rate as rate
from .arena.seed_sets import compare as compare
from .arena.seed_sets import crossplay as crossplay
from .arena.set_results import CompareResult as CompareResult
from .arena.set_results import CrossplayResult as CrossplayResult
from .arena.style import style as style
from .arena.style_result import StyleResult as StyleResult
from .coach.advice import advise as advise
from .envs.batch import Batch as Batch
from .envs.batch import BatchStep as BatchStep
from .envs.spaces import describe as describe
from .game import Game as Game
from .game import Hand as Hand
from .game import Rules as Rules
from .game import View as View
from .game.saved_positions import SavedPosition as SavedPosition
from .game.saved_positions import read_positions as read_positions
from .game.saved_positions import write_positions as write_positions

__version__: str

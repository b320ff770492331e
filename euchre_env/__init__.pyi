# The public names. Type checkers read this file, and so does __init__.py when it runs.

from ._util.errors import AgentError as AgentError
from ._util.errors import ConfigError as ConfigError
from ._util.errors import EuchreError as EuchreError
from ._util.errors import IllegalActionError as IllegalActionError
from ._util.errors import ImpossiblePositionError as ImpossiblePositionError
from ._util.errors import RefusalError as RefusalError
from ._util.errors import StorageError as StorageError
from .arena.benchmark import benchmark as benchmark
from .arena.compare import CompareResult as CompareResult
from .arena.compare import compare as compare
from .arena.crossplay import CrossplayResult as CrossplayResult
from .arena.crossplay import crossplay as crossplay
from .arena.match import MatchResult as MatchResult
from .arena.match import Sequential as Sequential
from .arena.match import evaluate as evaluate
from .arena.par import ParResult as ParResult
from .arena.par import par as par
from .arena.positions import score_positions as score_positions
from .arena.rate import RatingResult as RatingResult
from .arena.rate import rate as rate
from .arena.style import StyleResult as StyleResult
from .arena.style import style as style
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
from .loading import load_agent as load_agent
from .play.agent import Agent as Agent
from .play.agent import Traits as Traits
from .players.network import Policy as Policy
from .players.strangers import strangers as strangers
from .players.text import TextAgent as TextAgent
from .search.open_hands import solve as solve

__version__: str

"""The parts that our own agents and trainer are built from; docs/toolkit.md explains each."""

from .agents.asking import softmax
from .agents.base import FAST, BatchAgent, Traits
from .agents.club.bidding import hand_strength
from .agents.combined import SplitAgent
from .agents.memory import Memory
from .agents.model import (
    MODEL_FORMAT,
    MOST_MODEL_BYTES,
    ONE_TASK_FORMAT,
    PAIR_FORMAT,
    RECURRENT_FORMAT,
    SHIPPED,
    Model,
    load_model,
)
from .agents.names import (
    is_built_in,
    met_test_strangers,
    names_test_stranger,
    public_name,
    public_names,
    split_pair,
)
from .agents.open_hands import (
    Workspace,
    new_workspace,
    open_hand_results,
    open_hand_results_of,
    solvable,
)
from .agents.policy import ModelAgent
from .agents.pool import Pool, Roster
from .agents.search.belief import believed_games
from .agents.search.styles import STYLES_FORMAT
from .agents.seats import Seats
from .agents.strangers import choices_of, population
from .agents.tables import Tables
from .agents.tensors import InputForm, are_probabilities, input_forms, without_value
from .arena.duplicates import duplicate_tables, pair_points
from .arena.trained_rules import trained_rules_of
from .core import cards, state, win_chances
from .core.bits import count_bits, lowest_bit
from .core.bulk import CALLER, CALLING, CARD_PLAY
from .core.dealing import deck_of
from .core.engine import MAKER_TAKES, apply, legal, upcard_suit
from .core.games import Games
from .core.jit import kernel
from .core.knowledge import unseen_cards
from .core.scoring import POINTS, is_settled, need_of, points_for
from .core.settings import BASIC_SETTINGS, SETTINGS
from .core.state import SIGNS, State, States
from .encoding import ENCODINGS, Encoding, v2_layout
from .envs.tasks import Lesson, Task
from .game.rule_mixes import RANDOM_TARGETS, draw_settings
from .game.rules import as_rules, encoding_for

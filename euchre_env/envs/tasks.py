"""What an environment teaches, which an export must know and weights do not show.

Each environment keeps its `Lesson` on its action space. Libraries hand that space on through
wrappers and processes, and Stable-Baselines3 saves it with a model, so a lesson is plain data whose
keys must stay readable.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypedDict

from ..agents.names import is_built_in
from ..encoding import Encoding
from ..game import Rules
from ..game.rule_mixes import RuleMix

Task = Literal["full", "calling", "play"]


class Lesson(TypedDict):
    task: Task
    helper: str  # who did the other part, if that was one built-in agent
    rules: list[str]  # the commonest first; "any" may be among them
    encoding: int
    episode: str
    shows_scores: bool  # single hands are all at 0-0, until one is started at another score
    skips_forced: bool
    shows_endings: bool


def new_lesson(
    rules: Sequence[Rules | RuleMix],
    encoding: Encoding,
    episode: str,
    skip_forced: bool,
    show_endings: bool,
    task: Task = "full",
    helper: object = None,
) -> Lesson:
    """`rules` has one entry for all games, or one for each."""
    if isinstance(rules[0], RuleMix):
        shares = rules[0].to_dict()
        names = sorted(shares, key=shares.__getitem__, reverse=True)
    else:
        names = [str(each) for each, _ in Counter(rules).most_common()]
    return Lesson(
        task=task,
        helper=helper if isinstance(helper, str) and is_built_in(helper) else "",
        rules=names,
        encoding=encoding.version,
        episode=episode,
        shows_scores=episode == "game",
        skips_forced=skip_forced or show_endings,
        shows_endings=show_endings,
    )

"""Who takes part in a rating, and where each stands in the course of its training."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._util.checkpoints import POLICY, checkpoints_of, is_checkpoint, read_manifest, runs_in
from .._util.errors import EuchreError
from .._util.files import user_path
from .._util.progress import warn
from ..agents import AgentLike, load_agent
from ..agents.pool_members import is_pool
from .naming import Named

_NUMBER = re.compile(r"\d+")
_SEED = re.compile(r"seed[-_]?\d+", re.IGNORECASE)
_COUNT = re.compile(r"\d{1,18}")


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: AgentLike
    run: str | None = None  # the entrants of one run make a curve
    seconds: float | None = None  # of training
    hands: int | None = None
    generation: int | None = None  # of an exported model


def _metadata(name: str) -> dict[str, str]:
    """Loading it finds a damaged or mistyped agent before any match is played."""
    with load_agent(name) as agent:
        return next((model.metadata for model in agent.traits.models), {})


def _generation_numbers(models: list[Entrant]) -> list[int]:
    """The number in which their file names differ or, if there are several, their natural order."""
    numbers = [tuple(map(int, _NUMBER.findall(Path(model.name).stem))) for model in models]
    varying = [column for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    if len(varying) == 1 and len(set(varying[0])) == len(models):
        return list(varying[0])
    order = sorted(range(len(models)), key=numbers.__getitem__)
    return [order.index(index) + 1 for index in range(len(models))]


def _differ_by_seed(models: list[Entrant]) -> bool:
    """As `seed-0` and `seed-1` do, which are not stages of one training."""
    return len({_SEED.sub("", Path(model.name).stem) for model in models}) == 1


def _hands_rise(models: list[Entrant]) -> bool:
    hands = [model.hands for model in models if model.hands is not None]
    return len(hands) == len(models) and hands == sorted(set(hands))


def _as_curve(run: str, family: list[Entrant]) -> list[Entrant]:
    numbers = zip(family, _generation_numbers(family), strict=True)
    curve = [replace(model, run=run, generation=number) for model, number in numbers]
    curve.sort(key=lambda model: model.generation or 0)
    # A generation that started from the one before may count only its own hands.
    return curve if _hands_rise(curve) else [replace(model, hands=None) for model in curve]


def _as_generations(folder: str, models: list[Entrant]) -> list[Entrant]:
    """Files make a run if their names agree up to a number, or else if their hands all differ."""
    by_prefix: defaultdict[str, list[Entrant]] = defaultdict(list)
    for model in models:
        by_prefix[_NUMBER.split(Path(model.name).stem)[0]].append(model)
    families = {prefix: own for prefix, own in by_prefix.items() if len(own) > 1}
    by_hands = sorted(models, key=lambda model: model.hands or 0)
    if not families and len(models) > 1 and _hands_rise(by_hands):
        return [replace(model, run=folder) for model in by_hands]
    entrants = {model.name: replace(model, hands=None) for model in models}
    for prefix, family in families.items():
        if not _differ_by_seed(family):
            run = folder if len(families) == 1 else Path(folder, f"{prefix}*").as_posix()
            entrants |= {model.name: model for model in _as_curve(run, family)}
    return list(entrants.values())


def _paths_in(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112  never raises
        return []
    checkpoints = checkpoints_of(folder) or checkpoints_of(folder.parent, folder.name)
    if checkpoints or (folder / POLICY).exists():
        return checkpoints
    return sorted(folder.glob("*.onnx")) + runs_in(folder)


def _entrants_of(name: str) -> list[Entrant]:
    paths = [] if is_pool(name) else _paths_in(user_path(name))
    if not paths:
        _metadata(name)
        return [Entrant(name, name)]
    entrants, models = [], []
    for path in paths:
        try:
            entrant, hands = Entrant(str(path), str(path)), _metadata(str(path)).get("hands", "")
            if is_checkpoint(path):
                saved = read_manifest(path)
                entrants.append(
                    replace(entrant, run=name, seconds=saved.seconds, hands=saved.hands)
                )
            elif path.is_dir():
                entrants.append(entrant)
            else:
                models.append(
                    replace(entrant, hands=int(hands) if _COUNT.fullmatch(hands) else None)
                )
        except EuchreError as error:
            warn(f"skipped: {error}")
    return entrants + _as_generations(name, models)


def find_entrants(agents: Sequence[Named]) -> list[Entrant]:
    """A run folder stands for its checkpoints, and any other folder for its models and runs."""
    found: dict[str, Entrant] = {}
    as_typed = {Path(name): name for name, _ in agents}  # with ./ or, on Windows, either slash
    for name, agent in dict(agents).items():
        for entrant in _entrants_of(name) if isinstance(agent, str) else [Entrant(name, agent)]:
            if entrant.name != name:
                entrant = replace(entrant, name=as_typed.get(Path(entrant.name), entrant.name))
            # One that is also named on its own, as the anchor may be, stays on its curve.
            if entrant.run or entrant.name not in found:
                found[entrant.name] = entrant
    return list(found.values())

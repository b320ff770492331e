"""Who is measured: their names, their place in a run, and the rules that they were trained for."""

import itertools
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import SkipValidation

from .._util.checkpoints import POLICY, checkpoints_of, is_checkpoint, read_manifest, runs_in
from .._util.errors import ConfigError, EuchreError
from .._util.files import user_path
from .._util.progress import printable, warn
from ..core.games import Games
from ..core.one_game import OneGame
from ..game.rules import ANY_RULES, MixLike, RuleMix, Rules, RulesLike, as_mix, as_rules
from ..loading import Roster, load_agent
from ..play.agent import AgentLike, BatchAgent
from ..play.model import Model
from ..players.pool import is_pool

AgentsLike = SkipValidation[AgentLike | Iterable[AgentLike]]


class Named(NamedTuple):
    name: str
    agent: AgentLike


def listed(agents: AgentsLike) -> list[AgentLike]:
    """One agent or several."""
    if isinstance(agents, Mapping):
        if all(isinstance(weight, Real) for weight in agents.values()):
            return [agents]  # one pool
        raise ConfigError("give a list of agents, not a dict; to label an object, set its name")
    is_one = isinstance(agents, str | bytes) or callable(agents) or hasattr(agents, "act")
    several: list[Any] = list(agents) if isinstance(agents, Iterable) and not is_one else [agents]
    if not several:
        raise ConfigError("the list of agents is empty; give at least one")
    return several


def named(agents: Sequence[AgentLike]) -> list[Named]:
    """A path becomes text. An object whose name is taken gets a number, as in `Policy #2`."""
    texts = [os.fspath(one) if isinstance(one, os.PathLike) else one for one in agents]
    taken = {one for one in texts if isinstance(one, str)}
    names: dict[int, str] = {}
    for agent in texts:
        if isinstance(agent, str):
            names[id(agent)] = agent
        elif id(agent) not in names:
            with Roster() as roster:
                own = roster.load(agent).name
            candidates = itertools.chain([own], (f"{own} #{n}" for n in itertools.count(2)))
            names[id(agent)] = next(name for name in candidates if name not in taken)
            taken.add(names[id(agent)])
    return [Named(names[id(agent)], agent) for agent in texts]


_STANDARD = Rules()


def trained_rules_of(model: Model) -> Rules | None:
    """Its commonest named rules. A mixture that standard leads is meant for every table."""
    if "rules" in model.metadata:
        return as_rules(model.metadata["rules"])
    try:
        config = json.loads(model.metadata["config"])
        mixture = {name: share for name, share in config["rules"].items() if share > 0}
    except (AttributeError, KeyError, TypeError, ValueError):  # not from our trainer
        return None
    shares: defaultdict[Rules, float] = defaultdict(float)
    for name, share in mixture.items():
        if name != ANY_RULES:
            shares[as_rules(name)] += share
    commonest = max(shares, key=lambda rules: (shares[rules], rules == _STANDARD), default=None)
    is_mixture = len(shares) > 1 or ANY_RULES in mixture
    return None if commonest == _STANDARD and is_mixture else commonest


def rules_for(agents: Iterable[AgentLike], given: RulesLike) -> Rules:
    """The `given` rules, or else those that the agents' models agree on, or else standard."""
    if given is not None:
        return as_rules(given)
    trained_for: dict[Rules, str] = {}
    with Roster() as roster:
        models = [model for agent in agents for model in roster.load(agent).traits.models]
    for model in models:
        if rules := trained_rules_of(model):
            trained_for.setdefault(rules, f"{model.name} was trained for {rules} rules")
    if len(trained_for) > 1:
        raise ConfigError(
            f"{', but '.join(trained_for.values())}; choose with --rules (rules= in Python)"
        )
    rules = next(iter(trained_for), _STANDARD)
    if rules != _STANDARD:
        print(printable(f"{trained_for[rules]}, so those are played."), file=sys.stderr)
    return rules


def mix_for(agents: Sequence[BatchAgent], given: MixLike) -> Rules | RuleMix:
    """As `rules_for`, or a mix. Its `any` draws the settings that all their models can play."""
    mix = rules_for(agents, None) if given is None else as_mix(given)
    models = [model for agent in agents for model in agent.traits.models]
    if isinstance(mix, Rules) or None not in mix.members or not models:
        return mix
    narrowest = min(models, key=lambda model: len(model.encoding.settings))
    if len(narrowest.encoding.settings) >= len(mix.encoding.settings):
        return mix
    for rules in filter(None, mix.members):
        narrowest.encoding_of(Games.of([OneGame.blank(rules)]))  # refuses them by its name
    version = narrowest.encoding.version
    warn(f'{narrowest.name} reads encoding {version}, so "any" draws only the settings of that')
    return mix.within(version)


def under(rules: Rules | RuleMix) -> str:
    """The words to add to a result. Standard rules go without saying."""
    return "" if rules == _STANDARD else f" under {rules} rules"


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

"""An agent's self-play as arrays, with its probabilities and, by search, its values."""

from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from .._util.arrays import Array
from .._util.big_arrays import GrowingArrays
from .._util.errors import ConfigError
from .._util.files import atomic_file, check_output, writing_to
from .._util.progress import progress_bar
from .._util.seeds import Purpose, as_seed, spread_seeds
from ..core.bits import members
from ..core.cards import CODES
from ..core.games import Games
from ..core.state import SIGNS
from ..encoding import Encoding
from ..game import Rules
from ..game.rules import encoding_for
from ..loading import load_agent
from ..play.agent import BatchAgent, ask, certain_logits, check_deals, logits_of, softmax
from ..play.seats import Seats
from ..play.tables import Tables
from ..players.spec import files_named, public_name
from ..search.beliefs import believed_deals
from ..search.opponents import Copies
from ..search.rollouts import guide_for

DATASET_FORMAT = 1
MOST_HANDS = 100_000  # whoever loads the file needs memory for all of it
_TEACHERS_DEALS = 128


def _values(agent: BatchAgent, views: Games, deals: int) -> Array:
    """`[view, code]`: the points for the side to act, if all then play as the agent does."""
    guide, values = guide_for(agent), np.full((len(views), CODES), np.nan)
    for row in views.rows:
        view, random = views[row], np.random.default_rng(views.random_state[row])
        worlds = believed_deals(Copies(guide), view, deals, random)
        codes = np.array(members(view.legal))
        values[row, codes] = worlds.points_after(codes).mean(1) * SIGNS[view.to_act]
    return values


class _Recorder(BatchAgent):
    """Plays as its agent does, and keeps a row for each choice."""

    def __init__(self, agent: BatchAgent, encoding: Encoding, deals: int) -> None:
        self._agent, self._encoding, self._deals = agent, encoding, deals
        self.name, self.traits = agent.name, agent.traits
        self.columns: defaultdict[str, list[Array]] = defaultdict(list)

    def choose(self, seats: Seats) -> Array:
        views, encoding = seats.records, self._encoding
        logits = logits_of(self._agent, seats)  # first, as choosing advances a memory
        codes = ask(self._agent, seats)
        chances = softmax(certain_logits(codes) if logits is None else logits.astype(float))
        observations, masks = seats.observations(encoding.version)
        step = {
            "observation": observations,
            "action_mask": masks,
            "action": encoding.actions_of(views, views.rows, codes),
            "probabilities": encoding.by_action(views, masks, chances, 0),
            "seat": seats.seats,
            "deal": seats.tables,
        }
        if self._deals:
            values = _values(self._agent, views, self._deals)
            step["values"] = encoding.by_action(views, masks, values, np.nan)
        for name, column in step.items():
            self.columns[name].append(column)
        return codes

    def see_endings(self, seats: Seats) -> None:
        self._agent.see_endings(seats)


def _play(agent: BatchAgent, games: Games, encoding: Encoding, deals: int) -> dict[str, Array]:
    with Tables(games, [recorder := _Recorder(agent, encoding, deals)]) as tables:
        tables.play()
    order = np.argsort(np.concatenate(recorder.columns["deal"]), kind="stable")
    arrays = {name: np.concatenate(parts)[order] for name, parts in recorder.columns.items()}
    points = games.points[arrays["deal"]] * SIGNS[arrays["seat"]]
    return arrays | {"points": points.astype(np.float32)}


def _in_chunks(
    name: str, seeds: Array, rules: Rules, encoding: Encoding, deals: int
) -> Generator[dict[str, Array], None, None]:
    with load_agent(name) as agent, progress_bar("playing", len(seeds)) as show:
        traits = agent.traits
        if deals and traits.is_pool:
            raise ConfigError(f"{name} is a pool, but --values needs one agent to play hands out")
        is_teacher = traits.models and not traits.fast and not traits.is_pool  # it searches
        if deals or is_teacher:
            deals = check_deals(deals or _TEACHERS_DEALS, "the deals for --values")
        chunk = 4 if deals else traits.deals_at_once
        for start in range(0, len(seeds), chunk):
            show(start, f"{start:,} hands")
            arrays = _play(agent, Games.new(rules, seeds[start : start + chunk]), encoding, deals)
            arrays["deal"] += start
            yield arrays


def save_dataset(
    name: str,
    out: Path,
    hands: int,
    rules: Rules,
    seed: int,
    version: int | None,
    deals: int,
    overwrite: bool,
) -> int:
    if not 1 <= hands <= MOST_HANDS:
        raise ConfigError(f"hands must be from 1 to {MOST_HANDS:,} for one file, not {hands}")
    check_output(out, overwrite, files_named(name))
    encoding, rows = encoding_for([rules], version), 0
    seeds = spread_seeds(hands, Purpose.DATASET, as_seed(seed))
    about = {
        "version": DATASET_FORMAT,
        "encoding": encoding.version,
        "agent": public_name(name),
        "rules": str(rules),
    }
    chunks = _in_chunks(name, seeds, rules, encoding, deals)
    with GrowingArrays(out.parent) as arrays, closing(chunks):
        for chunk in chunks:
            with writing_to(out):
                out.parent.mkdir(parents=True, exist_ok=True)
                arrays.append(chunk)
            rows += len(chunk["action"])
        with atomic_file(out) as file, progress_bar("saving", 1) as show:
            arrays.save(file, about, lambda share: show(share, ""))
            check_output(out, overwrite)  # another program may have taken the name meanwhile
    return rows

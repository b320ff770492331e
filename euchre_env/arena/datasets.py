"""An agent's self-play as arrays, with its probabilities and, by search, its values."""

import gzip
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.files import atomic_file, check_output, writing_to
from .._util.progress import progress_bar
from .._util.seeds import Purpose, as_seed, spread_seeds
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
from ..search.beliefs import Copies
from ..search.rollouts import action_values, policy_like

DATASET_FORMAT = 1
MOST_HANDS = 100_000  # whoever loads the file needs memory for all of it
_TEACHERS_DEALS = 128
_SEARCHED_AT_ONCE = 4  # hands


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
            policy = policy_like(self._agent)
            points = action_values(views, Copies(policy), policy, self._deals).means().value
            step["values"] = encoding.by_action(views, masks, points.T, np.nan)
        for name, column in step.items():
            self.columns[name].append(column)
        return codes

    def see_endings(self, seats: Seats) -> None:
        self._agent.see_endings(seats)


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
        chunk = _SEARCHED_AT_ONCE if deals else traits.deals_at_once
        for start in range(0, len(seeds), chunk):
            show(start, f"{start:,} hands")
            games = Games.new(rules, seeds[start : start + chunk])
            recorder = _Recorder(agent, encoding, deals)
            with Tables(games, [recorder]) as tables:
                tables.play()
            order = np.argsort(np.concatenate(recorder.columns["deal"]), kind="stable")
            arrays = {key: np.concatenate(parts)[order] for key, parts in recorder.columns.items()}
            points = games.points[arrays["deal"]] * SIGNS[arrays["seat"]]
            yield arrays | {"deal": arrays["deal"] + start, "points": points.astype(np.float32)}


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
    """Save so many hands of an agent's self-play, valued on `deals` if any. Gives the rows."""
    if not 1 <= hands <= MOST_HANDS:
        raise ConfigError(f"hands must be from 1 to {MOST_HANDS:,} for one file, not {hands}")
    check_output(out, overwrite, files_named(name))
    encoding = encoding_for([rules], version)
    seeds = spread_seeds(hands, Purpose.DATASET, as_seed(seed))
    about = {
        "version": DATASET_FORMAT,
        "encoding": encoding.version,
        "agent": public_name(name),
        "rules": str(rules),
    }
    with closing(_in_chunks(name, seeds, rules, encoding, deals)) as chunks:
        return _save_joined(chunks, about, out, overwrite)


def _save_joined(
    chunks: Iterable[dict[str, Array]], about: dict[str, Any], out: Path, overwrite: bool
) -> int:
    """Write what `np.savez_compressed` would, without holding the arrays, and count their rows.

    An array's header needs its length, so its rows wait in a file, quickly compressed. That file
    is beside `out`, as the system's temporary folder may itself be in memory.
    """
    with ExitStack() as stack:
        spools: dict[str, IO[bytes]] = defaultdict(
            lambda: stack.enter_context(tempfile.TemporaryFile(dir=out.parent))
        )
        rows = size = 0
        for chunk in chunks:
            with writing_to(out):
                out.parent.mkdir(parents=True, exist_ok=True)
                for name, column in chunk.items():
                    spools[name].write(gzip.compress(column.tobytes(), compresslevel=1))
                    size += column.nbytes
            rows += len(chunk["action"])
        with (
            atomic_file(out) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
            progress_bar("saving", size) as show,
        ):
            saved = 0
            for name, column in chunk.items():
                header = np.lib.format.header_data_from_array_1_0(column)
                header |= {"shape": (rows, *column.shape[1:]), "fortran_order": False}
                spools[name].seek(0)
                with (
                    archive.open(f"{name}.npy", "w", force_zip64=True) as member,
                    gzip.open(spools[name]) as waiting,
                ):
                    np.lib.format.write_array_header_1_0(member, header)
                    while block := waiting.read(2**18):
                        saved += member.write(block)
                        show(saved, "")
            for name, fact in about.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, fact, allow_pickle=False)
            check_output(out, overwrite)  # another program may have taken the name meanwhile
    return rows

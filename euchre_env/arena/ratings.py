"""A round robin on shared deals, with results cached by what the agents are, not their names."""

import hashlib
import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.checkpoints import checkpoints_of, is_checkpoint, read_manifest, runs_in
from .._util.errors import ConfigError, EuchreError, StorageError
from .._util.files import write_atomically
from .._util.intervals import estimate
from .._util.progress import progress_bar, warn
from ..agents import load_agent
from ..agents.base import traits_of
from ..game.rules import Rules
from .matches import match_seeds
from .workers import play_duplicates

MOST_ENTRANTS = 200


@dataclass(frozen=True)
class Entrant:
    name: str
    fingerprint: str | None
    run: str | None = None
    seconds: float | None = None  # of training
    hands: int | None = None


def _entrant(name: str) -> Entrant:
    with load_agent(name) as agent:
        return Entrant(name, traits_of(agent).fingerprint)


def find_entrants(names: Sequence[str]) -> list[Entrant]:
    """A run folder stands for its checkpoints, and any other folder for its models and runs."""
    entrants = []
    for name in dict.fromkeys(names):
        folder = Path(name)
        inside = checkpoints_of(folder) or checkpoints_of(folder.parent, folder.name)
        if not inside and not (folder / "policy.onnx").exists():
            inside = sorted(folder.glob("*.onnx")) + runs_in(folder)
        if not inside:
            entrants.append(_entrant(name))
        for path in inside:
            try:
                entrant = _entrant(str(path))
                if is_checkpoint(path):
                    saved = read_manifest(path)
                    entrant = Entrant(
                        str(path), entrant.fingerprint, name, saved.seconds, saved.hands
                    )
                entrants.append(entrant)
            except EuchreError as error:
                warn(f"skipped: {error}")
    return list({entrant.name: entrant for entrant in entrants}.values())


def _cache_file(cache: Path, pair: Sequence[Entrant], rules: Rules, seed: int) -> Path | None:
    if not all(entrant.fingerprint for entrant in pair):
        return None
    key = json.dumps([[entrant.fingerprint for entrant in pair], rules.to_dict(), seed])
    return cache / hashlib.sha256(key.encode()).hexdigest()


def _read_cached(path: Path | None) -> Array:
    """A cache file is a SHA-256, then one signed byte per deal: the points over both tables."""
    content = path.read_bytes() if path and path.exists() else b""
    is_sound = hashlib.sha256(content[32:]).digest() == content[:32]
    return np.frombuffer(content[32:] if is_sound else b"", np.int8) / 2


def _write_cached(path: Path | None, points: Array) -> None:
    if path:
        content = (2 * points).astype(np.int8).tobytes()
        try:
            write_atomically(path, hashlib.sha256(content).digest() + content)
        except StorageError as error:
            warn(f"{error}; this match is not cached")


def rate(
    names: Sequence[str],
    anchor: str,
    deals: int,
    rules: Rules,
    seed: int,
    cache: Path,
    workers: int | None = None,
) -> dict[str, Any]:
    """The report that `euchre rate --json` prints. The anchor joins the field, with rating 0."""
    entrants = find_entrants([*names, anchor])
    size, seeds = len(entrants), match_seeds(deals, seed)
    if not 2 <= size <= MOST_ENTRANTS:
        raise ConfigError(
            f"rating takes 2 to {MOST_ENTRANTS} agents, the anchor included, not {size}"
        )
    if anchor not in (entrant.name for entrant in entrants):
        raise ConfigError(f"the anchor must be one agent, but {anchor} holds several")
    # A fixed order within each pair, so that the order of the names does not matter to the cache.
    entrants.sort(key=lambda entrant: entrant.fingerprint or entrant.name)
    pairs = list(itertools.combinations(range(size), 2))
    totals, cross, played = np.zeros((size, deals)), {}, 0
    with progress_bar("rating", len(pairs)) as show:
        for number, (one, other) in enumerate(pairs):
            pair = entrants[one], entrants[other]
            path = _cache_file(cache, pair, rules, seed)
            points = _read_cached(path)[:deals]
            if len(points) < deals:
                lineup = [entrant.name for entrant in pair] * 2
                for chunk in play_duplicates(lineup, rules, seeds[len(points) :], workers=workers):
                    points = np.concatenate([points, chunk.results])
                    show(number + len(points) / deals, f"pair {number + 1} of {len(pairs)}")
                _write_cached(path, points)
                played += 1
            totals[one] += points
            totals[other] -= points
            cross[one, other], cross[other, one] = estimate(points), estimate(0 - points)

    # In a full round robin the least-squares rating is the mean result. Working per deal lets the
    # intervals allow for the luck that the matches share.
    ratings = totals / size
    ratings -= ratings[[entrant.name for entrant in entrants].index(anchor)].copy()
    ranking = np.argsort(-ratings.mean(1), kind="stable").tolist()
    rows = []
    for index in ranking:
        entrant, rating = entrants[index], estimate(ratings[index])
        behind = estimate(ratings[ranking[0]] - ratings[index])
        rows.append(
            {"agent": entrant.name, "rating": rating.mean, "ci95": rating.ci95}
            | {"behind_best": behind.mean, "behind_best_ci95": behind.ci95}
            | {
                "run": entrant.run,
                "training_seconds": entrant.seconds,
                "training_hands": entrant.hands,
            }
        )
    return {
        "version": 1,
        "anchor": anchor,
        "deals": deals,
        "seed": seed,
        "rules": rules.to_dict(),
        "pairs_played": played,
        "pairs_cached": len(pairs) - played,
        "ratings": rows,
        "cross_table": [
            [cross[one, other]._asdict() if one != other else None for other in ranking]
            for one in ranking
        ],
    }

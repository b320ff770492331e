"""What each level scores against par among champions, for Statistics to show."""

import argparse
import json
from pathlib import Path

from euchre_env import par
from euchre_env.table.session.levels import LEVELS, LEVELS_PAR

GAMES = {"beginner": 60, "rules": 100, "pimc": 100, "champion": 150, "master": 30}
TABLE, SEED = "champion", 0

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--times", type=int, default=1, help="play this many times as many games")
parser.add_argument("--out", type=Path, default=LEVELS_PAR)
args = parser.parse_args()
levels = {}
for key, level in LEVELS.items():
    games = args.times * GAMES[key]
    result = par(level.agent, TABLE, TABLE, games=games, seed=SEED, worst=0, progress=True)
    print(result.headline, flush=True)
    parts = {"total": result.over_hands(0), **result.by_task}
    levels[key] = {"hands": result.hands} | {
        name: {field: round(value, 4) for field, value in part.as_points_per_hand().items()}
        for name, part in parts.items()
    }
measured = {"version": 1, "table": TABLE, "seed": SEED, "levels": levels}
args.out.write_text(json.dumps(measured, indent=1) + "\n")

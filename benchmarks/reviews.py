"""What reviews make of each agent's play, and how long a review of ten hands takes."""

import argparse
import tempfile
import time
from pathlib import Path

from euchre_env import Game, load_agent
from euchre_env.records import read_record, review, write_record

GAMES, HANDS = 2, 10


def record_of(name, seed):
    """The agent holds all four seats."""
    game, agent = Game("target=100", seed), load_agent(name, seed)
    while len(game.finished_hands) < HANDS:
        game.apply(agent.act(game.view()))
    with tempfile.TemporaryDirectory() as folder:
        write_record(game, Path(folder, "game.egn"))
        return read_record(Path(folder, "game.egn"))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("agents", nargs="*", default=["random", "rules", "champion", "master"])
for name in parser.parse_args().agents:
    records = [record_of(name, seed) for seed in range(GAMES)]
    started = time.perf_counter()
    players = [player for record in records for player in review(record)["players"]]
    seconds = (time.perf_counter() - started) / GAMES
    decisions = sum(player["decisions"] for player in players)
    flagged = sum(player["mistakes"] + player["blunders"] for player in players)
    lost = sum(player["points_cost"] for player in players) / (2 * GAMES * HANDS)
    print(
        f"{name:9}{flagged} of {decisions} flagged, {lost:.3f} lost a side a hand, {seconds:.0f} s a review"
    )

"""How many of the moves in real games the best-fitting training stranger makes, and the champion.

The stranger is chosen on every second deal, starting with the first, and both are scored on the rest.
"""

import argparse
from pathlib import Path

import numpy as np

from euchre_env import load_agent, strangers
from euchre_env._util.intervals import ratio_estimate
from euchre_env.game.notation import CODE_OF
from euchre_env.records import read_records

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="of records")
records = read_records(parser.parse_args().folder)
# A game may be there twice, with and without notes.
deals = {tuple(deal.codes): deal for record in records for deal in record.deals}
choices = [[(view, deal.codes[move]) for move, view in deal.decisions()] for deal in deals.values()]
choices = [own for own in choices if own]
fitting, held_out = choices[::2], choices[1::2]


def agreements(name, deals):
    agent = load_agent(name)
    return np.array([sum(CODE_OF[agent.act(view)] == code for view, code in own) for own in deals])


best = max(strangers("train"), key=lambda name: agreements(name, fitting).sum())
hits = {name: agreements(name, held_out) for name in (best, "champion-2")}
hits["the difference"] = hits[best] - hits["champion-2"]
counts = np.array(list(map(len, held_out)))
print(f"Of {counts.sum()} held-out choices in {len(counts)} deals:")
for title, own in hits.items():
    print(f"{title}: {ratio_estimate(own, counts, 0).as_percentage()}")

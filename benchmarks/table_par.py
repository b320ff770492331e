"""Whether Statistics agrees with `euchre par`: both measure a known player on the same deals.

Among players who repeat themselves the very same hands are played, and only the twins differ.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

from euchre_env import Hand, Rules, par
from euchre_env._util.progress import progress_bar
from euchre_env.arena.match import match_seeds
from euchre_env.game.position import state_of
from euchre_env.game.rules import seeded_games
from euchre_env.table.session.game import TableGame
from euchre_env.table.session.levels import LEVELS, Players
from euchre_env.table.session.par import PARTS, counted_hands, measure, par_report
from euchre_env.table.session.people import HOST, Person
from euchre_env.table.store.store import Store

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--player", choices=LEVELS, default="rules")
parser.add_argument("--table", choices=["rules", "champion"], default="champion")
parser.add_argument("--games", type=int, default=80)
args = parser.parse_args()

with tempfile.TemporaryDirectory() as folder, closing(Players([], seed=0)) as players:
    store, deals = Store(Path(folder)), seeded_games(Rules(), match_seeds(args.games, 0, "games"))
    with progress_bar("playing", args.games) as show:
        for seed in range(args.games):
            show(seed, f"{seed} of {args.games} games")
            game = TableGame.new("play", Rules(), args.table, args.table, seed, Person(HOST, None))
            game.hands = [Hand(deals[seed].copy())]
            store.add(game, in_browser=False)
            while not game.is_won:
                if game.hand.phase == "over":
                    dealt = state_of(game.hand).copy()
                    dealt.next_hand()
                    game.deal_next()
                    game.hands[-1] = Hand(dealt)  # as `par` deals it
                else:
                    computer = game.computer_to_act
                    action = players.act(computer or args.player, game.view(), game.id)
                    game.apply(action, None if computer else HOST)
                store.save(game)
    hands, started = counted_hands(store, HOST), time.process_time()
    with progress_bar("measuring", len(hands)) as show:
        for done, hand in enumerate(hands):
            show(done, f"{done} of {len(hands)} hands")
            measure(store, hand, served={})
    seconds = (time.process_time() - started) / len(hands)
    report = par_report(store, hands)

agent = LEVELS[args.player].agent
result = par(agent, args.table, args.table, games=args.games, seed=0, worst=0, progress=True)
print(
    f"Statistics: {report['hands']} hands, at {seconds:.3f} CPU seconds each. par: {result.hands}."
)
for part, theirs in zip(PARTS, [result.over_hands(0), *result.by_task.values()], strict=True):
    print(
        "{:8} {points_per_hand:+.3f} ± {ci95:.3f}".format(part, **report["result"][part]),
        " ",
        theirs,
    )

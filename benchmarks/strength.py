"""The model card's matches, apart from the slow ones of `master`."""

import argparse

from euchre_env import evaluate

SETTINGS = [
    "redeal",
    "maker-takes",
    "stick_the_dealer=false",
    "name_turned_down=true",
    "pick_up=maker",
    "discard_upcard=false",
    "defend_alone=against-loner",
    "defend_alone=always",
    "lone_lead=left-of-loner",
    "canadian_loner=true",
    "natural_trump=true",
    "british",
    "anything-goes",
    "lowest_rank=8",
    "lowest_rank=7",
    "joker=true",
    "joker=true,joker_binds_dealer=true",
    "no_trump=true",
    "going_under=three-of-a-kind",
    "going_under=any-three",
    "partners_best=true",
    "lone_march_points=2",
    "lone_march_points=5",
    "lone_euchre_points=4",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", default="champion")
args = parser.parse_args()


def report(title, second, first=args.model, **options):
    print(f"{title:52}{evaluate(first, second, progress=True, **options)}", flush=True)


report("champion-1", "champion-1", deals=200_000)
report("champion-1", "champion-1", games=10_000)
report("random", "random", deals=50_000)
report("rules", "rules", deals=50_000)
report("rules", "rules", games=10_000)
report("rules, calling alone", "rules", f"{args.model}+rules", deals=50_000)
report("rules, card play alone", "rules", f"rules+{args.model}", deals=50_000)
report("pimc:deals=50", "pimc:deals=50", deals=5000)
report("itself, always shown 0-0", f"{args.model}:blind=true", games=20_000)
for rules in SETTINGS:
    report(f"rules, under {rules}", "rules", rules=rules, deals=30_000)
for rules in "target=5", "target=15":
    report(f"rules, under {rules}", "rules", rules=rules, games=5000)

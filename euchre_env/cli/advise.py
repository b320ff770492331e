import json
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from .options import Json, Model, RulesOption, Score, Seed, Upcard, console

_LEGEND = """policy: how likely the network is to make the move, before any search.
points: what your side gains in this hand on average, less what the other side gains.
cost in wins: the chance of winning the game that is lost against the first move.
Each ± is half of a 95% interval."""


def advise(
    hand: Annotated[str, typer.Option(help='Your five cards as dealt: "JH JD AH 10C 9S".')],
    upcard: Upcard,
    dealer: Annotated[str, typer.Option(help="N, E, S or W; or me, left, partner or right.")],
    seat: Annotated[str, typer.Option(help="Your seat.")] = "S",
    actions: Annotated[
        str, typer.Option(help='So far, from the dealer\'s left: "pass, order up, discard, AS".')
    ] = "",
    kitty: Annotated[str | None, typer.Option(help="The cards you took in going under.")] = None,
    score: Score = "0-0",
    rules: RulesOption = "standard",
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Sampled deals; more narrow the intervals.")] = 2000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say what to do in one position and why, with the value of each legal action."""
    from ..agents.search import advice
    from ..game import View
    from ..game.narration import encodable, names_for, pretty
    from ..game.notation import parse_score

    position = {"hand": hand, "upcard": upcard, "dealer": dealer, "seat": seat, "actions": actions}
    view = View.from_dict(
        position | {"rules": rules, "score": parse_score(score, seat), "kitty": kitty}
    )
    report = advice.advise(view, model=model, deals=deals, seed=seed)
    if as_json:
        print(json.dumps(report))
        return
    names = names_for(view.seat)
    moves = (f"{names[who]} {pretty(action)}" for who, action in view.history)
    so_far = ", ".join([f"{names[view.dealer]} dealt", *moves])
    print(encodable(f"Read as: you hold {' '.join(map(pretty, view.holding))}; {so_far}."))
    print(encodable(f"\n{report['advice']}"))
    table = Table("action", "policy", "points", "wins the game", "cost in wins", box=box.SIMPLE)
    for option in report["actions"]:
        cost = f"{option['win_chance_cost']:+z.1%} ± {option['win_chance_cost_ci95']:.1%}"
        table.add_row(
            encodable(pretty(option["action"])),
            f"{option['probability']:4.0%}",
            f"{option['points']:+z.2f} ± {option['points_ci95']:.2f}",
            f"{option['win_chance']:.1%} ± {option['win_chance_ci95']:.1%}",
            "best" if option["action"] == report["best"] else cost,
        )
    console.print(table)
    print(_LEGEND)

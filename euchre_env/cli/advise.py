import json
from dataclasses import asdict
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from .options import Json, Model, RulesOption, Seed, console


def advise(
    hand: Annotated[str, typer.Option(help='Your five cards as dealt: "JH JD AH 10C 9S".')],
    upcard: Annotated[str, typer.Option(help="The card turned up.")],
    dealer: Annotated[str, typer.Option(help="N, E, S or W.")],
    seat: Annotated[str, typer.Option(help="Your seat.")] = "S",
    actions: Annotated[
        str, typer.Option(help='So far, from the dealer\'s left: "pass, call H, discard, AS".')
    ] = "",
    score: Annotated[str, typer.Option(help="Your side's points, then theirs.")] = "0-0",
    rules: RulesOption = "standard",
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Sampled deals; more narrow the intervals.")] = 2000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show the probability and value of each legal action in one position."""
    from ..agents.model import load_model
    from ..agents.search import advice
    from ..game import View
    from ..game.notation import parse_score

    position = {"hand": hand, "upcard": upcard, "dealer": dealer, "seat": seat, "actions": actions}
    view = View.from_dict(position | {"rules": rules, "score": parse_score(score, seat)})
    options = advice.advise(load_model(model), view, deals, seed)
    if as_json:
        print(json.dumps({"best": options[0].action, "actions": list(map(asdict, options))}))
        return
    table = Table("action", "policy", "points", "wins the game", "cost in wins", box=box.SIMPLE)
    for option in options:
        cost = f"{option.win_chance_cost:+.1%} ± {option.win_chance_cost_ci95:.1%}"
        table.add_row(
            option.action,
            f"{option.probability:4.0%}",
            f"{option.points:+.2f} ± {option.points_ci95:.2f}",
            f"{option.win_chance:.1%} ± {option.win_chance_ci95:.1%}",
            "best" if option is options[0] else cost,
        )
    console.print(table)

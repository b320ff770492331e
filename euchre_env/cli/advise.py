import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import Json, Model, RulesOption, Score, Seed, console

if TYPE_CHECKING:
    from ..game import View


def advise(
    hand: Annotated[
        str, typer.Option(help='Your five cards as dealt: "JH JD AH 10C Xs". Xs is a small spade.')
    ] = "",
    upcard: Annotated[str, typer.Option(help="The card turned up.")] = "",
    dealer: Annotated[str, typer.Option(help="N, E, S or W; or me, left, partner or right.")] = "",
    seat: Annotated[str, typer.Option(help="Your seat.")] = "S",
    actions: Annotated[
        str, typer.Option(help='So far, from the dealer\'s left: "pass, order up, discard, AS".')
    ] = "",
    kitty: Annotated[str | None, typer.Option(help="The cards you took in going under.")] = None,
    score: Score = "0-0",
    rules: RulesOption = "standard",
    positions: Annotated[
        Path | None, typer.Option(help="Show each position of this file, in place of one hand.")
    ] = None,
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Deals to start with; a close call gets more.")] = 2000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say what to do in one position and why, with the value of each legal action."""
    from .._util.errors import ConfigError
    from ..coach import advice
    from ..coach.display import LEGEND
    from ..game import View
    from ..game.narration import encodable
    from ..game.notation import parse_score
    from ..game.saved_positions import read_positions

    typed = {"hand": hand, "upcard": upcard, "dealer": dealer}
    if positions and (any(typed.values()) or actions or kitty):
        raise ConfigError("give either --positions, or one position by --hand and the rest")
    if positions:
        for number, saved in enumerate(read_positions(positions), 1):
            report = advice.advise(saved.view, model=model, deals=deals, seed=seed)
            if as_json:
                print(json.dumps(report), flush=True)
            else:
                print(encodable(f"Position {number}\n{saved}\n\nThe search says:"))
                report.show(console)
    else:
        if missing := [name for name, text in typed.items() if not text]:
            raise ConfigError(f"--{missing[0]} is missing: give --hand, --upcard and --dealer")
        position = typed | {"seat": seat, "actions": actions, "rules": rules, "kitty": kitty}
        view = View.from_dict(position | {"score": parse_score(score, seat)})
        if view.to_act not in (view.seat, None):
            raise ConfigError(
                f"{view.to_act} is to act, not {view.seat}: give every move before yours "
                'in --actions, from the dealer\'s left, as in --actions "pass, pass"'
            )
        report = advice.advise(view, model=model, deals=deals, seed=seed)
        if as_json:
            print(json.dumps(report))
        else:
            _print_as_read(view)
            report.show(console)
    if not as_json:
        print(LEGEND)


def _print_as_read(view: "View") -> None:
    from ..game.narration import encodable, names_for, pretty

    names = names_for(view.seat)
    moves = (f"{names[who]} {pretty(action)}" for who, action in view.history)
    so_far = ", ".join([f"{names[view.dealer]} dealt and turned up {pretty(view.upcard)}", *moves])
    ours, theirs = (
        view.score[side] for side in (("NS", "EW") if view.seat in "NS" else ("EW", "NS"))
    )
    print(
        encodable(
            f"Read as: at {ours}-{theirs} you hold {' '.join(map(pretty, view.holding))}; {so_far}."
        )
    )

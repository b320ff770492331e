import os
from pathlib import Path
from typing import Annotated

import typer

from .._util.files import suggested_command
from .options import Overrides


def train(
    config: Annotated[
        str,
        typer.Argument(
            help="quick, champion, champion-1, polish, a baseline "
            "(ppo, plain-ppo, mmd, nfsp, dmc, recurrent), or a TOML file"
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The run folder; by default a new one under runs/.")
    ] = None,
    overrides: Overrides = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=32, help="Make this many runs, each in a subfolder.")
    ] = None,
) -> None:
    """Train a player by self-play."""
    import euchre_training
    from euchre_training.runs.folder import default_folder
    from euchre_training.runs.validation import seated_name

    from .._util.errors import ConfigError

    leads = os.getenv("RANK", "0") == "0"
    if resume and not out and leads:
        raise ConfigError("--resume needs --out, the run to continue")
    out = out or default_folder(config)
    if seeds:
        from euchre_training.runs.seeds import train_seeds

        for policy in train_seeds(config, out, seeds, overrides or [], resume):
            print(f"Saved {policy}")
            _print_strength(policy, "rules")
        print(f"Measure them together: {suggested_command('compare', out, 'rules')}")
        return
    policy = euchre_training.train(config, out, overrides=overrides or (), resume=resume)
    if leads:
        print(f"Saved {policy}; the learning curves are in {out / 'curves.png'}")
        _print_strength(policy, "random")
        rules = _print_strength(policy, "rules")
        options = ["--opponents", seated_name(policy)]
        if rules not in ("standard", "any"):
            options += ["--rules", rules]
        print(f"Play against it: {suggested_command('play', *options)}")


def _print_strength(policy: Path, opponent: str) -> str:
    """Under each of the run's sets of rules. Gives the commonest."""
    from euchre_training.runs.validation import FINAL_DEALS, final_strengths

    strengths = dict(final_strengths(policy, opponent))
    for rules, result in strengths.items():
        under = "" if list(strengths) == ["standard"] else f" under {rules}"
        title = f"Against {opponent}{under}:"
        print(f"{title:15} {result} points a hand ({FINAL_DEALS:,} duplicate deals)")
    return str(next(iter(strengths)))

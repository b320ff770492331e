"""The commands for training, and for what goes into and comes out of it."""

import os
from pathlib import Path
from typing import Annotated

import typer

from .._util.errors import ConfigError
from .._util.files import check_output, save_output, suggested_command
from .options import AgentName, DealSeed, Overwrite, TrainedRules


def train(
    config: Annotated[
        str,
        typer.Argument(
            help="A shipped config, such as quick, champion, polish, equilibrium, a baseline "
            "(ppo, plain-ppo, mmd, nfsp, dmc, recurrent, league, expert-iteration), or a TOML file"
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The run folder; by default a new one under runs/.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Override a config key. Repeat it for more."
        ),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=32, help="Make this many runs, each in a subfolder.")
    ] = None,
) -> None:
    """Train a player by self-play."""
    import euchre_training
    from euchre_training.run.folder import default_folder
    from euchre_training.run.validation import seated_name

    is_first_rank = os.getenv("RANK", "0") == "0"
    if resume and not out and is_first_rank:
        raise ConfigError("--resume needs --out, the run to continue")
    out = out or default_folder(config)
    if seeds:
        from euchre_training.run.train import train_seeds

        for policy in train_seeds(config, out, seeds, overrides or [], resume):
            print(f"Saved {policy}")
            _print_strength(policy, "rules")
            _print_exploitability(policy)
        print(f"Measure them together: {suggested_command('compare', out, 'rules')}")
        return
    policy = euchre_training.train(config, out, overrides=overrides or (), resume=resume)
    if is_first_rank:
        print(f"Saved {policy}; the learning curves are in {out / 'curves.png'}")
        _print_strength(policy, "random")
        rules = _print_strength(policy, "rules")
        _print_exploitability(policy)
        _suggest_next_step(seated_name(policy), rules)


def _suggest_next_step(agent: str, rules: str) -> None:
    from ..game.rules import as_rules
    from ..table.game import not_offered

    options = [] if rules in ("standard", "any") else ["--rules", rules]
    if options and not_offered(as_rules(rules)):
        print(f"See what it can be made to lose: {suggested_command('exploit', agent, *options)}")
    else:
        print(f"Play against it: {suggested_command('play', '--opponents', agent, *options)}")


def _print_strength(policy: Path, opponent: str) -> str:
    """Print the policy's strength under each of the run's sets of rules, and give the commonest."""
    from euchre_training.run.validation import FINAL_DEALS, final_strengths

    strengths = dict(final_strengths(policy, opponent))
    for rules, result in strengths.items():
        under = "" if list(strengths) == ["standard"] else f" under {rules}"
        title = f"Against {opponent}{under}:"
        print(f"{title:15} {result} points a hand ({FINAL_DEALS:,} duplicate deals)")
    return str(next(iter(strengths)))


def _print_exploitability(policy: Path) -> None:
    from euchre_training import load_run
    from euchre_training.run.metrics import EXPLOITABILITY

    if EXPLOITABILITY in (row := load_run(policy.parent).evaluation()):
        print(f"Exploitability: {row[EXPLOITABILITY]:.4f} points a hand (exact)")


def export(
    checkpoint: Annotated[
        str, typer.Argument(help="A checkpoint, a run, a model, or A+B: A calls and B plays.")
    ],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Save a checkpoint's policy, or one's calling with another's play, as an opponent."""
    from ..play.model import load_model
    from ..players.sharing import public_file
    from ..players.spec import PairSpec, parse

    if out.suffix != ".onnx":
        raise ConfigError(f"{out} should end in .onnx")
    spec = parse(checkpoint)
    check_output(out, overwrite, spec.files())
    if isinstance(spec, PairSpec):
        from euchre_training.export.pairs import pair_model

        model = pair_model(spec.caller.name, spec.player.name)
    else:
        model = load_model(checkpoint)
        if not model.is_self_contained():
            raise ConfigError(f"{checkpoint} keeps its weights in a file beside it; copy both")
    save_output(out, public_file(model.content), overwrite, model.sources)
    print(f"Saved {out}")


def dataset(
    agent: AgentName,
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    hands: Annotated[int, typer.Option(help="Hands to play.")] = 1000,
    values: Annotated[
        int, typer.Option(help="Value every legal action by search on this many deals; 0 for none.")
    ] = 0,
    encoding: Annotated[
        int | None,
        typer.Option(help="The observations' version. By default 1, where that fits the rules."),
    ] = None,
    seed: DealSeed = None,
    rules: TrainedRules = None,
    overwrite: Overwrite = False,
) -> None:
    """Save an agent's self-play as rows for imitation and offline learning."""
    from .._util.seeds import as_seed
    from ..arena.datasets import save_dataset
    from ..arena.entrants import rules_for

    seed = as_seed(seed)
    rows = save_dataset(
        agent, out, hands, rules_for([agent], rules), seed, encoding, values, overwrite
    )
    print(f"Saved {rows:,} decisions in {out}; --seed {seed} deals these hands again")

"""A run's folder, read back for study. None of the run's own code is loaded."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from euchre_env import StorageError
from euchre_env._util.arguments import checked
from euchre_env._util.checkpoints import POLICY, STOPPED, checkpoints_of, is_checkpoint, runs_in
from euchre_env._util.files import user_path
from euchre_env._util.pages import as_svg

from .curves import INTERVAL, STRENGTH, Row, learning_curves
from .early_stopping import by_merit
from .folder import own_settings
from .metrics import logged
from .validation import opponent_under, rules_by_share


@dataclass(frozen=True, repr=False)
class SavedRun:
    folder: Path
    config: dict[str, Any]
    checkpoints: list[Path]  # oldest first; each names an agent
    metrics: list[Row]  # the rows of the log, oldest first

    @property
    def policy(self) -> Path:
        return self.folder / POLICY

    @property
    def _opponent(self) -> str:
        rules = rules_by_share(self.config["rules"])[0]
        return opponent_under(self.config["eval_opponent"], rules)

    def __repr__(self) -> str:
        method = self.config.get("method", "ppo")
        lines = [f"Run {self.folder}: {method}, seed {self.config['seed']}"]
        if self.metrics:
            last = self.metrics[-1]
            clock = "updates", "hands", "seconds"
            lines.append(", ".join(f"{key} {last[key]:,.0f}" for key in clock if key in last))
        lines.append(f"checkpoints: {', '.join(path.name for path in self.checkpoints) or 'none'}")
        if evaluations := [row for row in self.metrics if STRENGTH in row]:
            ranked = by_merit(self.checkpoints, evaluations, self.config.get("patience", 0))
            by_update = {f"{row['updates']:07}": row for row in evaluations}
            row = by_update.get(ranked[0].name if ranked else "", evaluations[-1])
            points, ci95 = row[STRENGTH], row[INTERVAL]
            lines.append(f"{points:+.3f} ± {ci95:.3f} points a hand against {self._opponent}")
        if self.checkpoints and (note := self.checkpoints[-1] / STOPPED).exists():
            lines.append(f"stopped by {note.read_text('utf-8').strip()}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        curves = as_svg(learning_curves(self.metrics, self._opponent)) if self.metrics else ""
        return f"<div><pre>{escape(repr(self))}</pre>{curves}</div>"


@checked
def load_run(folder: str | PathLike[str]) -> SavedRun:
    """The settings, checkpoints and metrics of a run, which may still be training."""
    run = user_path(folder)
    if not run.is_dir():
        raise StorageError(f"there is no run folder at {run}")
    if is_checkpoint(run):
        raise StorageError(f"{run} is a checkpoint; load its run, {run.absolute().parent.parent}")
    if "hands_per_update" not in (config := own_settings(run)):
        inner = "".join(f"; load one of the runs in it, such as {one}" for one in runs_in(run)[:1])
        raise StorageError(f"{run} is not a run folder{inner}")
    rows = logged(run)
    return SavedRun(run, config, checkpoints_of(run), [rows[updates] for updates in sorted(rows)])

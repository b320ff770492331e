"""The review that users ask for, of one game, a match or a folder."""

from os import PathLike

from ..._util.cores import all_cores
from ..._util.files import user_path
from ..._util.progress import progress_bar
from ..._util.seeds import as_seed
from ...agents.base import check_deals
from ...agents.pairs import load_guide_model
from ...game import Game
from ..files import as_records
from ..record import Record, check_has_deals
from .display import FolderReview, Review
from .folders import folder_report, is_one_game, records_in
from .report import DEFAULT_DEALS, Json, report_of, review_deals


def review(
    record: Record | Game | str | PathLike[str],
    *,
    model: str = "champion",
    deals: int = DEFAULT_DEALS,
    seed: int = 0,
    progress: bool = False,
) -> Json:
    """The report that `euchre review --json` prints. `deals` are sampled for each decision."""
    if isinstance(record, str | PathLike):
        games = records_in(path := user_path(record))
        reports = {
            name: review(one, model=model, deals=deals, seed=seed, progress=progress)
            for name, one in games.items()
        }
        is_one = is_one_game(path, games)
        return reports[path.name] if is_one else FolderReview(folder_report(reports))
    record = check_has_deals(as_records(record)[0])
    reviews = review_deals(
        record, load_guide_model(model), check_deals(deals), as_seed(seed), all_cores()
    )
    done = []
    with progress_bar("reviewing", len(record.points), progress) as show:
        for deal in reviews:
            done.append(deal)
            show(len(done), f"deal {len(done)} of {len(record.points)}")
    report = Review(report_of(record, done))
    report.record = record
    return report

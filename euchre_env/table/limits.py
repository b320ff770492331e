"""How much the table takes on at once. docs/friends.md states these limits."""

from .._util.errors import EuchreError

# A browser has six connections for all its tabs, and these two limits leave one for moves.
WAITS_PER_BROWSER = 3
SEARCHES_PER_PERSON = 2

MOST_WAITS = 400
MOST_SEARCHES = 100
MOST_THINKING_GAMES = 64


class BusyError(EuchreError):
    """The same request may well succeed in a moment."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the table is busy: {cause}")

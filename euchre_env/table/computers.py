"""The server makes the computers' moves, once and at once. Each page shows them at its own pace."""

import threading

from .._util.errors import EuchreError
from ..game.notation import SEATS
from .levels import Players
from .store import StaleError, Store
from .table_game import TableGame


class Computers:
    def __init__(self, store: Store, players: Players) -> None:
        self._store, self._players = store, players
        self._lock = threading.Lock()
        self._has_changed: dict[str, bool] = {}  # of the games that have a thread: since it looked
        self._troubles: dict[str, str] = {}
        self._is_closed = False

    def trouble_at(self, game_id: str) -> str | None:
        """Why play has stopped there."""
        return self._troubles.get(game_id)

    def retry(self, table: TableGame) -> None:
        self._troubles.pop(table.id, None)
        self._store.on_change(table.id)
        self.play_on(table)

    def play_on(self, table: TableGame) -> None:
        """In a thread of that game's own, so that a slow agent holds up no other table."""
        if table.computer_to_act is None or table.id in self._troubles:
            return
        with self._lock:
            has_thread = table.id in self._has_changed
            self._has_changed[table.id] = True
        if not has_thread:
            threading.Thread(target=self._run, args=[table.id], daemon=True).start()

    def close(self) -> None:
        self._is_closed = True

    def _run(self, game_id: str) -> None:
        while self._takes_up(game_id):
            try:
                while not self._is_closed and self._move(self._store.load(game_id)):
                    pass
            except StaleError:
                self._has_changed[game_id] = True
            except (
                Exception
            ) as error:  # a user's agent may raise anything, and the page must say so
                is_ours = isinstance(error, EuchreError)
                self._troubles[game_id] = (
                    str(error) if is_ours else f"{type(error).__name__}: {error}"
                )
                self._store.on_change(game_id)

    def _takes_up(self, game_id: str) -> bool:
        with self._lock:
            if self._has_changed.pop(game_id) and game_id not in self._troubles:
                self._has_changed[game_id] = False
            return game_id in self._has_changed

    def _move(self, table: TableGame) -> bool:
        """Gives whether a computer is to act again."""
        if table.computer_to_act is None:
            return False
        table.apply(self._players.act(table.computer_to_act, table.view(), table.id))
        self._store.save(table)
        self.show_ending(table)
        return table.computer_to_act is not None

    def show_ending(self, table: TableGame) -> None:
        for seat in SEATS if table.hand.phase == "over" else ():
            if computer := table.computer_at(seat):
                self._players.show_ending(computer, table.view(seat), table.id)

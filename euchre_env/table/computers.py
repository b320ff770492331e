"""The server makes the computers' moves, once and at once. Each page shows them at its own pace."""

import threading

from .._util.errors import EuchreError
from ..game.notation import SEATS
from .levels import Players
from .limits import MOST_THINKING_GAMES
from .store import StaleError, Store
from .table_game import TableGame

# Saving a move takes longer than these players do to make one, so a run of theirs is saved at once.
_QUICK_LEVELS = ("beginner", "rules", "champion")


class Computers:
    def __init__(self, store: Store, players: Players) -> None:
        self._store, self._players = store, players
        self._lock = threading.Lock()
        self._changed: set[str] = set()  # the games that their threads should look at again
        self._threads: dict[str, threading.Thread] = {}
        self._troubles: dict[str, str] = {}
        self._is_closed = False

    def trouble_at(self, game_id: str) -> str | None:
        """Why play has stopped there."""
        return self._troubles.get(game_id)

    def retry(self, table: TableGame) -> None:
        self._troubles.pop(table.id, None)
        self._store.on_change(table.id)
        self.play_on(table)

    def _has_work(self, table: TableGame) -> bool:
        return table.computer_to_act is not None and table.id not in self._troubles

    def _has_room(self, game_id: str) -> bool:
        return game_id in self._threads or len(self._threads) < MOST_THINKING_GAMES

    def is_kept_waiting(self, table: TableGame) -> bool:
        """For a thread. It gets one when its page next looks and there is one to spare."""
        return self._has_work(table) and not self._has_room(table.id)

    def play_on(self, table: TableGame) -> None:
        """In a thread of that game's own, so that a slow agent holds up no other table."""
        if not self._has_work(table):
            return
        with self._lock:
            if self._is_closed or not self._has_room(table.id):
                return
            self._changed.add(table.id)
            if table.id not in self._threads:
                thread = threading.Thread(target=self._run, args=[table.id], daemon=True)
                self._threads[table.id] = thread
                thread.start()

    def close(self) -> None:
        """The threads end once they have made their moves."""
        self._is_closed = True

    @property
    def threads(self) -> list[threading.Thread]:
        with self._lock:
            return list(self._threads.values())

    def _run(self, game_id: str) -> None:
        while self._takes_up(game_id):
            try:
                while not self._is_closed and self._move(self._store.load(game_id)):
                    pass
            except StaleError:
                self._changed.add(game_id)
            except Exception as error:  # a user's agent may raise anything
                is_ours = isinstance(error, EuchreError)
                self._troubles[game_id] = (
                    str(error) if is_ours else f"{type(error).__name__}: {error}"
                )
                self._store.on_change(game_id)

    def _takes_up(self, game_id: str) -> bool:
        with self._lock:
            if game_id not in self._changed or game_id in self._troubles:
                del self._threads[game_id]
            self._changed.discard(game_id)
            return game_id in self._threads

    def _move(self, table: TableGame) -> bool:
        """Gives whether a computer is to act again."""
        if table.computer_to_act is None:
            return False
        loaded_version = table.version
        while computer := table.computer_to_act:
            table.apply(self._players.act(computer, table.view(), table.id))
            if table.computer_to_act not in _QUICK_LEVELS:
                break
        self._store.save(table, changes=table.version - loaded_version)
        self.show_ending(table)
        return table.computer_to_act is not None

    def show_ending(self, table: TableGame) -> None:
        for seat in SEATS if table.hand.phase == "over" else ():
            if computer := table.computer_at(seat):
                self._players.show_ending(computer, table.view(seat), table.id)

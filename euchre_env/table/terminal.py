"""The game in a terminal, with the player in the South seat."""

import re
import time
from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from .._util.errors import EuchreError
from .._util.progress import printable
from ..coach.advice import hint_from, options_for
from ..game import Hand, View
from ..game.drawing import SEAT_NAME, SUIT_NAME, contract, encodable, in_symbols, outcome, pretty
from ..game.notation import SEATS, VERBS, sorted_for_display
from ..game.position import state_of
from ..play.agent import Agent
from ..play.model import shipped
from .session.game import FIRST_SEAT, TableGame
from .session.people import HOST
from .store.store import Store

_PAUSE = 0.5  # seconds before a computer's move
_NAMES = SEAT_NAME | {"N": "Partner", FIRST_SEAT: "You"}
_FACE_DOWN = {"discard": "discards face down", "give": "gives a card face down"}
_QUESTIONS = {
    "show": "Lay out a low card",
    "lone defence": "Defend alone?",
    "discard": "Discard",
    "give": "Give your partner a card",
    "play": "Your card",
}


class Terminal:
    def __init__(
        self, table: TableGame, agents: Mapping[str, Agent], store: Store, console: Console
    ) -> None:
        self._table, self._agents, self._store, self._console = table, agents, store, console

    def _say(self, line: str = "", style: str = "") -> None:
        text = Text(encodable(line), style)
        text.highlight_regex(r"(10|[789JQKA])?[♦♥]", "red")
        self._console.print(text, soft_wrap=True)

    def play(self) -> None:
        table = self._table
        self._store.add(table, in_browser=False)
        players = f"You are South with {table.partner} as partner, against {table.opponents}."
        self._say(printable(f"{players} Rules: {table.hand.rules}."))
        self._say("Type a choice or its number, hint, or quit.", "dim")
        try:
            while self._play_hand():
                table.deal_next()
                self._store.save(table)
        except EOFError:
            self._say("\nYou left the game. Its finished hands are in your statistics.")

    def _play_hand(self) -> bool:
        table, hand = self._table, self._table.hand
        self._say()
        self._console.rule(
            f"Hand {len(table.hands)}: us {hand.score['NS']}, them {hand.score['EW']}"
        )
        deals = "deal" if hand.dealer == FIRST_SEAT else "deals"
        self._say(f"{_NAMES[hand.dealer]} {deals}; the upcard is {pretty(hand.upcard)}.")
        while (seat := hand.to_act) is not None:
            phase = hand.phase
            if table.computer_to_act is None:
                self._ask()
            else:
                time.sleep(_PAUSE * self._console.is_terminal)
                table.apply(self._agents[table.computer_to_act].act(table.view()))
            self._store.save(table)
            self._narrate(hand, seat, phase)
        self._say(outcome(hand, FIRST_SEAT, _NAMES), "bold")
        for seat in SEATS:
            if computer := table.computer_at(seat):
                self._agents[computer].end_hand(table.view(seat))
        if table.is_won:
            ours, theirs = hand.score.values()
            self._say(
                f"\n{'You win' if ours > theirs else 'You lose'}, {ours} to {theirs}.", "bold"
            )
        return not table.is_won

    def _narrate(self, hand: Hand, seat: str, phase: str) -> None:
        view = View(state_of(hand), SEATS.index(FIRST_SEAT))
        if (action := view.actions[-1]) in _FACE_DOWN:
            action = _FACE_DOWN[action]
        elif phase == "lone defence" and action == "pass":
            action = "not alone"
        self._say(f"  {_NAMES[seat] + ':':9}{pretty(action)}")
        if phase == "round one" and hand.phase == "round two":
            self._say(f"{pretty(hand.upcard)} is turned down.")
        elif phase == "show" != hand.phase:
            taken = " ".join(map(pretty, view.kitty or ())) if seat == FIRST_SEAT else "three cards"
            self._say(f"{_NAMES[seat]} took {taken} from the kitty.")
        elif phase != "play" and hand.phase == "play":
            self._say(
                contract(hand, _NAMES) + "." + " You sit out." * (FIRST_SEAT in hand.sitting_out),
                "bold",
            )
        elif phase == "play" and sum(hand.tricks_won.values()) == len(hand.tricks):
            ours, theirs = hand.tricks_won.values()
            winner = _NAMES[hand.tricks[-1].winner]
            self._say(f"{winner} took the trick: us {ours}, them {theirs}.", "dim")

    def _ask(self) -> None:
        view = self._table.view()
        game = state_of(view)
        cards = sorted_for_display(game.hands[game.to_act], game.trump)
        place = {card: index for index, card in enumerate(cards)}
        choices = sorted(view.legal, key=lambda action: place.get(action.split()[-1], 0))
        trump = f"   (trump: {SUIT_NAME[view.trump]})" if view.trump else ""
        self._say(f"Your hand: {' '.join(map(pretty, cards))}{trump}", "bold")
        labels = [pretty(re.sub("^(discard|show|give) ", "", action)) for action in choices]
        self._say("   ".join(f"{number}) {label}" for number, label in enumerate(labels, 1)))
        while True:
            answer = self._console.input(f"{_QUESTIONS.get(view.phase, 'Your bid')} > ").strip()
            if answer.lower() in ("q", "quit", "exit"):
                raise EOFError
            if answer.lower() in ("hint", "?"):
                self._say(f"Hint: {hint_from(options_for(shipped(), view))}")
                continue
            try:
                return self._table.apply(_action_from(answer, choices), HOST)
            except EuchreError as error:
                self._say(in_symbols(printable(str(error))), "yellow")


def _action_from(answer: str, choices: list[str]) -> str:
    """Take the short answers that people give."""
    word = answer.lower()
    if re.fullmatch("[1-9][01]?", word):
        if int(word) > len(choices):
            raise EuchreError(
                f"choose a number from 1 to {len(choices)}, or name a card with its suit"
            )
        return choices[int(word) - 1]
    if not word and len(choices) == 1:
        return choices[0]
    first_word = {
        "p": "pass",
        "no": "pass",
        "n": "pass",
        "order": "call",
        "yes": "defend",
        "under": "go",
    }
    fitting = [choice for choice in choices if choice.split()[0] == first_word.get(word, word)]
    if len(fitting) == 1:
        return fitting[0]
    verb = choices[0].split()[0]
    return f"{verb} {answer}" if verb in VERBS.values() and not word.startswith(verb) else answer

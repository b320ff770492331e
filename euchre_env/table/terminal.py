"""The game in a terminal, with the player in the South seat."""

import re
import time
from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from ..agents import Agent
from ..agents.advice import advise
from ..agents.models import champion
from ..errors import EuchreError
from ..game import Hand
from ..narration import SEAT_NAME, SUIT_NAME, contract, in_symbols, outcome, pretty
from ..notation import sorted_for_display
from ..progress import printable
from .sitting import HUMAN, Sitting
from .store import Store

_PAUSE = 0.5  # seconds before a computer's move
_HINT_DEALS = 500
_NAMES = SEAT_NAME | {"N": "Partner", HUMAN: "You"}
_QUESTIONS = {"lone defence": "Defend alone?", "discard": "Discard", "play": "Your card"}


class Terminal:
    def __init__(
        self, sitting: Sitting, agents: Mapping[str, Agent], store: Store, console: Console
    ) -> None:
        self._sitting, self._agents, self._store, self._console = sitting, agents, store, console

    def _say(self, line: str = "", style: str = "") -> None:
        text = Text(line, style)
        text.highlight_regex(r"(10|[9JQKA])?[♦♥]", "red")
        self._console.print(text, soft_wrap=True)

    def play(self) -> None:
        sitting = self._sitting
        self._store.add(sitting, in_browser=False)
        players = f"You are South with {sitting.partner} as partner, against {sitting.opponents}."
        self._say(printable(f"{players} Rules: {sitting.hand.rules}."))
        self._say("Type a choice or its number, hint, or quit.", "dim")
        try:
            while self._play_hand():
                sitting.deal_next()
                self._store.save(sitting)
        except EOFError:
            self._say("\nYou left the game. Its finished hands are in your statistics.")

    def _play_hand(self) -> bool:
        sitting, hand = self._sitting, self._sitting.hand
        self._say()
        self._console.rule(
            f"Hand {len(sitting.hands)}: us {hand.score['NS']}, them {hand.score['EW']}"
        )
        deals = "deal" if hand.dealer == HUMAN else "deals"
        self._say(f"{_NAMES[hand.dealer]} {deals}; the upcard is {pretty(hand.upcard)}.")
        while (seat := hand.to_act) is not None:
            phase = hand.phase
            if sitting.computer_to_act is None:
                self._ask()
            else:
                time.sleep(_PAUSE * self._console.is_terminal)
                sitting.apply(self._agents[sitting.computer_to_act].act(sitting.view()))
            self._store.save(sitting)
            self._narrate(hand, seat, phase)
        self._say(outcome(hand), "bold")
        if sitting.is_won:
            ours, theirs = hand.score.values()
            self._say(
                f"\n{'You win' if ours > theirs else 'You lose'}, {ours} to {theirs}.", "bold"
            )
        return not sitting.is_won

    def _narrate(self, hand: Hand, seat: str, phase: str) -> None:
        action = hand.actions[-1]
        if phase == "discard" and seat != HUMAN:
            action = "picks up and discards"
        elif phase == "lone defence" and action == "pass":
            action = "not alone"
        self._say(f"  {_NAMES[seat] + ':':9}{pretty(action)}")
        if phase == "round one" and hand.phase == "round two":
            self._say(f"{pretty(hand.upcard)} is turned down.")
        elif phase != "play" and hand.phase == "play":
            self._say(contract(hand) + "." + " You sit out." * (HUMAN in hand.sitting_out), "bold")
        elif phase == "play" and sum(hand.tricks_won.values()) == len(hand.tricks):
            ours, theirs = hand.tricks_won.values()
            winner = _NAMES[hand.tricks[-1].winner]
            self._say(f"{winner} took the trick: us {ours}, them {theirs}.", "dim")

    def _ask(self) -> None:
        view = self._sitting.view()
        cards = sorted_for_display(view._state["hands"][view._seat], view._state["trump"])
        place = {card: index for index, card in enumerate(cards)}
        choices = sorted(view.legal, key=lambda action: place.get(action[-2:], 0))
        trump = f"   ({SUIT_NAME[view.trump]} are trump)" if view.trump else ""
        self._say(f"Your hand: {' '.join(map(pretty, cards))}{trump}", "bold")
        labels = [pretty(action.removeprefix("discard ")) for action in choices]
        self._say("   ".join(f"{number}) {label}" for number, label in enumerate(labels, 1)))
        while True:
            answer = self._console.input(f"{_QUESTIONS.get(view.phase, 'Your bid')} > ").strip()
            if answer.lower() in ("q", "quit", "exit"):
                raise EOFError
            if answer.lower() in ("hint", "?"):
                best = advise(champion(), view, _HINT_DEALS)[0]
                self._say(f"Hint: {pretty(best.action)}, worth {best.points:+.2f} points.")
                continue
            try:
                return self._sitting.apply(_action_from(answer, choices))
            except EuchreError as error:
                self._say(in_symbols(printable(str(error))), "yellow")


def _action_from(answer: str, choices: list[str]) -> str:
    """Take the short answers that people give."""
    word = answer.lower()
    if re.fullmatch("[1-9]", word):
        if int(word) > len(choices):
            raise EuchreError(
                f"choose a number from 1 to {len(choices)}, or name a card with its suit"
            )
        return choices[int(word) - 1]
    if not word and len(choices) == 1:
        return choices[0]
    first_word = {"p": "pass", "no": "pass", "n": "pass", "order": "call", "yes": "defend"}
    fitting = [choice for choice in choices if choice.split()[0] == first_word.get(word, word)]
    if len(fitting) == 1:
        return fitting[0]
    is_discarding = choices[0].startswith("discard") and not word.startswith("discard")
    return f"discard {answer}" if is_discarding else answer

"""What is wrong with a written deal. Only what the record proves counts."""

from .illegal_moves import illegal_moves
from .impossible_cards import impossible_cards
from .main_line import Fault, MainLine
from .piles import Piles


def check(line: MainLine) -> tuple[Piles, list[Fault]]:
    """The cards, worked out as far as the record allows, and its faults.

    Anything at all follows from a contradiction. So where the record holds one, moves are judged
    by the cards as they are written, and nothing is deduced.
    """
    as_written = Piles(line)
    if faults := impossible_cards(line, as_written):
        return as_written, faults + illegal_moves(line, as_written)

    deduced = Piles(line)
    if contradiction := deduced.narrow():
        return as_written, [Fault(contradiction), *illegal_moves(line, as_written)]
    if faults := illegal_moves(line, deduced):
        return deduced, faults

    # Each move is legal for some choice of the unknown cards. One choice must serve them all.
    deduced.assume_legal_play()
    if contradiction := deduced.narrow():
        reason = f"no choice of the unknown cards makes the play legal: {contradiction}"
        return as_written, [Fault(reason)]
    return deduced, []

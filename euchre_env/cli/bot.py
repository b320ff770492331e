import os
import sys
from typing import BinaryIO

from .options import AgentName, Seed, reserve_stdout


def _reserve_stdin() -> BinaryIO:
    """So that an agent, or a program that it starts, cannot swallow a request."""
    if sys.stdin is not sys.__stdin__:
        return sys.stdin.buffer
    reserved = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return reserved


def bot(agent: AgentName, seed: Seed = 0) -> None:
    """Answer bot-protocol requests, one JSON object per line, until the input ends."""
    from ..agents import load_agent
    from ..agents.bot import answer_requests

    requests, answers = _reserve_stdin(), reserve_stdout()
    with load_agent(agent) as player:
        answer_requests(player, requests, answers, seed)

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import signal

import pytest
from helpers import TINY
from hypothesis import HealthCheck, settings

from euchre_env.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def euchre(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder; gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def refused(euchre):
    """Run a command that is a user's mistake; gives its one line of complaint."""

    def run(*arguments):
        status, _, complaint = euchre(*arguments)
        assert status == 2
        assert complaint.count("\n") == 1
        return complaint

    return run


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run with four checkpoints. Copy it before changing it."""
    from euchre_training import train

    out = tmp_path_factory.mktemp("runs") / "tiny"
    train("quick", out, overrides=[*TINY, "updates=4", "checkpoint_seconds=0"])
    return out

"""A dataset's size is not bounded by the memory of the command that writes it."""

import errno
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from euchre_env.players.club import RulesAgent


def in_small_chunks():
    agent = RulesAgent()
    agent.traits = agent.traits._replace(deals_at_once=32)
    return agent


@pytest.mark.release
def test_the_memory_stays_flat_and_the_chunks_are_joined_whole(euchre):
    options = "--hands", 600, "--seed", 0, "--rules", "british"
    euchre("dataset", "rules", "--out", "whole.npz", *options)
    tracemalloc.start()
    euchre("dataset", f"py:{__name__}:in_small_chunks", "--out", "new/chunks.npz", *options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    whole, chunks = dict(np.load("whole.npz")), dict(np.load("new/chunks.npz"))
    np.testing.assert_equal(chunks | {"agent": ""}, whole | {"agent": ""})
    assert peak < whole["observation"].nbytes / 2
    assert [file.name for file in Path("new").iterdir()] == ["chunks.npz"]


def test_a_full_disk_is_named_and_the_old_file_is_kept(refused, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("rows.npz").write_text("old")
    monkeypatch.setattr("numpy.save", fail)
    said = refused("dataset", "rules", "--hands", 2, "--out", "rows.npz", "--overwrite")
    assert "cannot write rows.npz: No space left" in said
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"rows.npz": "old"}

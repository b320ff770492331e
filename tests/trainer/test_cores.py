"""A run shares its work among threads, and is the same whatever their number."""

import threading

import pytest
from helpers import TINY, last_state, same_tensors

from euchre_env._util.threads import Threads
from euchre_training import train
from euchre_training.methods import ppo, two_networks
from euchre_training.setup import hardware


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["muon", "soap", "adam"])
@pytest.mark.release
def test_a_run_resumed_on_other_cores_equals_one_on_a_single_core(tmp_path, monkeypatch, optimizer):
    players, play = set(), ppo.PPO._samples_from

    def noted(*arguments):
        players.add(threading.get_ident())
        return play(*arguments)

    monkeypatch.setattr(two_networks.TwoNetworks, "largest_shard", 16)
    monkeypatch.setattr(ppo.PPO, "_samples_from", noted)
    settings = [*TINY, "updates=3", f"optimizer={optimizer}", 'opponents=["self", "past", "rules"]']
    train("quick", tmp_path / "one", overrides=[*settings, "threads=1"])
    assert len(players) == 1
    monkeypatch.setattr(hardware, "all_cores", lambda: 3)
    train("quick", tmp_path / "more", overrides=settings, callback=lambda row: row["updates"] < 2)
    assert len(players) > 1
    train("quick", tmp_path / "more", overrides=["threads=2"], resume=True)
    assert same_tensors(last_state(tmp_path / "one"), last_state(tmp_path / "more"))


def test_workers_run_side_by_side_and_pass_on_an_error_from_any_thread():
    team, meeting = Threads(3), threading.Barrier(3, timeout=30)

    def meet(number):
        meeting.wait()
        return number

    def fail_elsewhere(number):
        meeting.wait()
        if threading.current_thread() is not threading.main_thread():
            raise KeyError(number)

    assert team.map(meet, range(6)) == list(range(6))
    with pytest.raises(KeyError):
        team.map(fail_elsewhere, range(3))

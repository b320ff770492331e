"""Hands a second of `euchre train quick`, beside an earlier commit's, and the matrix products' limit.

Each learner lives in a process of its own, and they take turns at a few updates, because the speed
of a shared machine's cores drifts by the second.
"""

import contextlib
import json
import subprocess
import sys
import time

import numpy as np
import torch
from earlier import EARLIER, TODAY, checkout, importing_from
from torch.utils.flop_counter import FlopCounterMode

ROUNDS, UPDATES = 8, 3


def earlier_learner(_stack, _threads):
    from euchre_training.config import load_config
    from euchre_training.hardware import Hardware
    from euchre_training.learner import Learner

    config = load_config("quick")
    return Learner(config, Hardware(config))


def todays_learner(stack, threads):
    from euchre_training.run.folder import load_config
    from euchre_training.run.learner import Learner
    from euchre_training.setup.hardware import Hardware
    from euchre_training.setup.ranks import Ranks

    config = load_config("quick", [f"threads={threads}"])
    hardware = Hardware(config, Ranks())
    stack.enter_context(hardware.in_use())
    learner = Learner(config, hardware)
    stack.enter_context(hardware.using_cores(learner.method.shares_work))
    return learner


def take_turns(commit, threads):
    """For each line that it reads, it answers with hands a second, by the clock and by CPU time."""
    with contextlib.ExitStack() as stack:
        learner = (earlier_learner if commit == EARLIER else todays_learner)(stack, threads)
        for _ in sys.stdin:
            clock, cpu = time.perf_counter(), time.process_time()
            for _ in range(UPDATES):
                learner.update(0.1)
            hands = UPDATES * learner.config.hands_per_update
            spent = time.perf_counter() - clock, time.process_time() - cpu
            print(json.dumps([hands / seconds for seconds in spent]), flush=True)


def rates_of(entrants):
    """`[round, entrant, clock or CPU]`. The first two rounds, which compile, are left out."""
    with contextlib.ExitStack() as stack:
        children = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, __file__, commit, str(threads)],
                    env=importing_from(checkout() if commit == EARLIER else TODAY),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for commit, threads in entrants
        ]

        def turn(child):
            print(file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        return np.array([list(map(turn, children)) for _ in range(ROUNDS + 2)])[2:]


def operations_per_hand():
    with contextlib.ExitStack() as stack:
        learner = todays_learner(stack, 1)
        for _ in range(ROUNDS * UPDATES // 2):
            learner.update(0.1)
        with FlopCounterMode(display=False) as counter:
            learner.update(0.1)
        dtype = learner.method.hardware.dtype
    return counter.get_total_flops() / learner.config.hands_per_update, dtype


def best_operations_per_second(dtype, size=1024):
    torch.set_num_threads(1)
    square, times = torch.randn(size, size, dtype=dtype), []
    for _ in range(20):
        started = time.process_time()
        square @ square
        times.append(time.process_time() - started)
    return 2 * size**3 / min(times)


def report():
    from euchre_env._util.threads import all_cores

    rates = rates_of([(EARLIER, 1), ("today", 1), ("today", 0)])
    (old_clock, old), (_, one), (all_clock, each) = np.median(rates, 0)
    print(f"{EARLIER}: {old:,.0f} hands a CPU second, and {old_clock:,.0f} a second")
    print(f"today, one thread: {one:,.0f} a CPU second, {one / old:.2f}x (target 1.3x)")
    print(
        f"today, {all_cores()} cores: {each:,.0f} a CPU second, {each / old:.2f}x (target 1.3x), "
        f"and {all_clock:,.0f} a second, {all_clock / old_clock:.2f}x"
    )
    operations, dtype = operations_per_hand()
    best = best_operations_per_second(dtype)
    print(
        f"matrix products: {operations / 1e6:.1f} MFLOP a hand, and at best {best / 1e9:.0f} GFLOP "
        f"a second in {dtype}, so at most {best / operations:,.0f} hands a second on a core"
    )


if __name__ == "__main__":
    if sys.argv[1:]:  # as started above
        take_turns(sys.argv[1], int(sys.argv[2]))
    else:
        report()

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from helpers import Passer, position

from euchre_env import AgentError, Batch, Game, IllegalActionError, euchre_v0, euchre_v1, load_agent

GAME, HAND = "euchre_env/Euchre-v0", "euchre_env/EuchreHand-v0"


def first_legal(observation):
    return observation["action_mask"].argmax(-1)


def play_episode(env, **reset):
    """The views at which the learner was asked, and its return."""
    views, total, over = [], 0, False
    observation, _ = env.reset(**reset)
    while not over:
        views.append(env.unwrapped.view())
        observation, reward, terminated, truncated, _ = env.step(first_legal(observation))
        total, over = total + reward, terminated or truncated
    return views, total


@pytest.mark.parametrize("name", [GAME, HAND])
@pytest.mark.parametrize("flat", [False, True])
def test_gymnasiums_checker_passes(name, flat):
    check_env(gymnasium.make(name, flat=flat, opponents="random").unwrapped)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("name", [GAME, HAND])
def test_the_native_vector_env_equals_single_envs(name, mode):
    options = {"rules": "maker-takes,target=3", "opponents": ["random", "rules"], "seat": "E"}
    native = gymnasium.make_vec(name, 6, autoreset_mode=mode, **options)
    singles = gymnasium.make_vec(name, 6, "sync", {"autoreset_mode": mode}, **options)
    ours, theirs, episodes = native.reset(seed=range(3, 9)), singles.reset(seed=3), 0
    for _ in range(80):
        assert data_equivalence(ours, theirs)
        assert ours[0]["action_mask"].any(1).all()
        actions = first_legal(ours[0])
        ours, theirs = native.step(actions), singles.step(actions)
        done = ours[2] | ours[3]
        episodes += done.sum()
        if mode == AutoresetMode.DISABLED and done.any():
            assert data_equivalence(ours, theirs)
            ours, theirs = (
                env.reset(options={"reset_mask": done})[:1] for env in (native, singles)
            )
    assert episodes > 10


@pytest.mark.parametrize("seat", "NESW")
def test_the_learner_sits_where_asked_and_is_paid_its_sides_points(seat):
    env = gymnasium.make(GAME, seat=seat, reward="points", opponents="champion")
    views, total = play_episode(env, seed=2)
    score = env.unwrapped.game.score
    assert {view.to_act for view in views} == {seat}
    assert total == (score["NS"] - score["EW"]) * (1 if seat in "NS" else -1)


def test_a_learner_who_never_acts_gets_one_step_and_the_reward():
    deal = {"hands": position(north="JH JD AH KH QH").dealt, "upcard": "9H", "dealer": "W"}
    views, total = play_episode(gymnasium.make(HAND), options=deal)
    assert (len(views), total) == (1, 4)


@pytest.mark.parametrize(
    ("task", "phases"), [("calling", {"round one", "round two"}), ("play", {"discard", "play"})]
)
def test_a_task_asks_only_for_its_part(task, phases):
    env = gymnasium.make(GAME, task=task, skip_forced=True)
    views = [view for seed in range(5) for view in play_episode(env, seed=seed)[0]]
    assert {view.phase for view in views} == phases
    assert min(len(view.legal) for view in views) > 1


def test_opponents_are_drawn_from_a_pool_and_swapped_between_episodes():
    class Noting(Passer):
        def act(self, view):
            acted.add(self.number)
            return super().act(view)

    first, second, third = Noting(), Noting(), Noting()
    first.number, second.number, third.number = 1, 2, 3
    env, drawn = gymnasium.make(GAME, opponents=[first, second]), set()
    for seed in range(8):
        acted = set()
        play_episode(env, seed=seed)
        assert len(acted) == 1
        drawn |= acted
    env.unwrapped.set_opponents(third)
    acted = set()
    play_episode(env)
    assert (drawn, acted) == ({1, 2}, {3})
    env.unwrapped.set_opponents({first: 0, second: 5})
    acted = set()
    for seed in range(8):
        play_episode(env, seed=seed)
    assert acted == {2}


def test_a_failing_opponent_leaves_the_game_unchanged():
    class Failing(Passer):
        def act(self, view):
            return "nonsense" if view.phase == "play" else super().act(view)

    env = gymnasium.make(HAND, partner=Passer(), opponents=Failing()).unwrapped
    env.reset(seed=0, options={"dealer": "S"})
    env.step(env.action_from_text(env.view().legal[1]))
    before = env.game.actions
    with pytest.raises(AgentError, match="nonsense"):
        env.step(env.action_from_text(env.view().legal[0]))
    assert env.game.actions == before


def test_a_batch_plays_as_the_aec_environment_does():
    batch, envs = Batch(4, "maker-takes"), [euchre_v0.env("maker-takes") for _ in range(4)]
    step = batch.reset(seed=range(10, 14))
    for seed, env in enumerate(envs, 10):
        env.reset(seed=seed)
    while not step.terminated.any():
        for row, env in enumerate(envs):
            assert np.array_equal(step.observation[row], env.last()[0]["observation"])
            assert np.array_equal(batch.state()[row], env.state())
        actions = batch.random_actions()
        step = batch.step(actions)
        for row, env in enumerate(envs):
            env.step(actions[row])
            assert step.rewards[row].tolist() == list(env.rewards.values())


def test_results_depend_on_neither_threads_nor_batch_size():
    batches = Batch(5), Batch(64, threads=3)
    for batch in batches:
        batch.reset(seed=1)
    for _ in range(400):
        small, large = (batch.step(batch.random_actions()) for batch in batches)
        assert all(np.array_equal(few, many[:5]) for few, many in zip(small, large, strict=True))


@pytest.mark.parametrize("threads", [1, 2])
def test_one_illegal_action_stops_the_whole_batch(threads):
    batch = Batch(3, threads=threads)
    batch.reset(seed=0)
    actions = batch.random_actions()
    actions[2] = 0
    with pytest.raises(IllegalActionError, match="game 2"):
        batch.step(actions)
    assert batch.view(0) == Game(seed=0).view()


@pytest.mark.parametrize("name", ["rules", "champion"])
def test_an_agent_chooses_the_same_in_a_batch_as_from_a_view(name):
    batch, agent = Batch(16, "maker-takes"), load_agent(name)
    batch.reset(seed=0)
    for _ in range(40):
        actions = batch.actions_from(agent)
        views = [batch.view(row) for row in range(16)]
        step = batch.step(actions)
        for row, view in enumerate(views):
            if batch.view(row).actions and not step.terminated[row]:
                taken = batch.view(row).actions[-1]
                assert agent.act(view).startswith(taken)  # a discard shows without its card


def test_a_view_speaks_its_environments_encoding():
    single, turns, batch = gymnasium.make(GAME[:-1] + "1"), euchre_v1.env(), Batch(1, encoding=2)
    observations = single.reset(seed=0)[0], turns.reset(seed=0) or turns.last()[0]
    observations += ({key: getattr(batch.reset(seed=0), key)[0] for key in observations[0]},)
    envs = single.unwrapped, turns
    for view, observation in [
        *zip([*(env.view() for env in envs), batch.view(0)], observations, strict=True),
        (turns.game.copy().view(), observations[1]),
        (turns.view().sample()[0].view(), observations[1]),
        (Batch.from_games([turns.game]).view(0), observations[1]),
    ]:
        assert data_equivalence(view.observation(), observation)
        allowed = np.flatnonzero(observation["action_mask"]).tolist()
        assert list(map(view.action_from_text, view.legal)) == allowed

import pickle

import numpy as np
import pytest
from gymnasium import spaces

from sb3_lander.envs.layouts import LANDER
from sb3_lander.replay import PrioritizedReplay, Replay
from sb3_lander.replay.batches import Batches, end_open_episodes
from sb3_lander.replay.kernels import gather_settled
from sb3_lander.replay.reflections import Reflections
from sb3_lander.replay.sum_tree import empty_tree, find_leaves, set_leaves


def filled(cls, rng, rows, n_envs, steps, **options):
    """Each observation's first number is its transition's index in the list of its env."""
    buffer = cls(rows * n_envs, spaces.Box(-1e6, 1e6, (8,)), spaces.Discrete(4), "cpu", n_envs, **options)
    log = [[] for _ in range(n_envs)]
    for step in range(steps):
        now, later = rng.normal(size=(2, n_envs, 8)).astype(np.float32)
        now[:, 0], now[:, 1] = step, np.arange(n_envs)
        actions, rewards, dones = rng.integers(4, size=n_envs), rng.normal(size=n_envs), rng.random(n_envs) < 0.2
        timeouts = dones & (rng.random(n_envs) < 0.5)
        buffer.add(now, later, actions, rewards, dones, [{"TimeLimit.truncated": each} for each in timeouts])
        for env in range(n_envs):
            log[env].append((actions[env], rewards[env], later[env], dones[env], timeouts[env]))
    return buffer, log


@pytest.mark.parametrize("cls", [Replay, PrioritizedReplay])
@pytest.mark.parametrize("seed", range(15))
def test_n_step_transitions_equal_a_naive_walk(cls, seed):
    rng = np.random.default_rng(seed)
    rows, n_envs, steps, n_steps = rng.integers(1, [20, 4, 60, 7]).tolist()
    buffer, log = filled(cls, rng, rows, n_envs, steps)
    batches = pickle.loads(pickle.dumps(buffer)).draw(rng, (2, 40), gamma=0.9, n_steps=n_steps)
    for first, action, total, discount, last, _ in zip(*(np.concatenate(each) for each in batches), strict=True):
        start, path = int(first[0]), []
        assert start >= steps - rows
        for transition in log[int(first[1])][start : start + n_steps]:
            path.append(transition)
            if transition[3]:
                break
        assert action == path[0][0] and np.array_equal(last, path[-1][2])
        assert total == pytest.approx(sum(0.9**k * each[1] for k, each in enumerate(path)), abs=1e-5)
        assert discount == pytest.approx(0 if path[-1][3] and not path[-1][4] else 0.9 ** len(path))


@pytest.mark.parametrize("seed", range(40))
def test_batches_gathered_ahead_are_those_of_the_later_draw_until_one_starts_too_late(seed):
    limits = [[5, 1, 1, 1, 1], [90, 4, 150, 5, 5]]
    rows, n_envs, steps, n_steps, ahead = np.random.default_rng(seed).integers(*limits).tolist()
    early, late = (filled(Replay, np.random.default_rng(0), rows, n_envs, steps + n)[0] for n in (0, ahead))
    mirror = Reflections(LANDER) if seed % 2 else None
    real = late.draw(np.random.default_rng(seed), (6, 2), gamma=0.9, n_steps=n_steps, mirror=mirror)
    rng, slots = np.random.default_rng(seed), np.zeros((6, 2), np.int64)
    slots = slots[: early.choose_ahead(rng, slots, ahead, n_steps)]
    assert rng.random() == np.random.default_rng(seed).random(slots.size + 1)[-1]
    too_late = (abs(real.observations[:, :, 0]) + n_steps > steps).any(axis=1)
    assert len(slots) == [*too_late, True].index(True)
    gathered = Batches(*map(np.zeros_like, real))
    gather_settled(early.source(0.9, n_steps, mirror), slots, gathered)
    for ours, theirs in zip(gathered, real, strict=True):
        assert np.array_equal(ours[: len(slots)], theirs[: len(slots)])


def test_no_return_runs_across_a_reset_and_the_cut_still_bootstraps():
    buffer = Replay(10, spaces.Box(-9, 9, (1,)), spaces.Discrete(2), "cpu")
    for reward in (1, 100):
        buffer.add(np.array([[reward]]), np.zeros((1, 1)), np.zeros(1), [reward], [False], [{}])
        end_open_episodes(buffer)
    batches = buffer.draw(np.random.default_rng(0), (1, 20), gamma=0.5, n_steps=3)
    assert np.array_equal(batches.returns, batches.observations[..., 0]) and (batches.discounts == 0.5).all()


def test_mirror_by_hand():
    buffer = Replay(1, spaces.Box(-9, 9, (8,)), spaces.Discrete(4), "cpu")
    state = np.array([[1, 2, 3, 4, 5, 6, 1, 0]])
    buffer.add(state, state, np.array([1]), [0], [False], [{}])
    batches = buffer.draw(np.random.default_rng(0), (1, 2), gamma=1, mirror=Reflections(LANDER))
    expected = [[[1, 2, 3, 4, 5, 6, 1, 0], [-1, 2, -3, 4, -5, -6, 0, 1]]]
    assert batches.observations.tolist() == batches.next_observations.tolist() == expected
    assert batches.actions.tolist() == [[1, 3]]


@pytest.mark.parametrize("seed", range(10))
def test_sum_tree_equals_a_search_of_running_sums(seed):
    rng = np.random.default_rng(seed)
    values = np.zeros(rng.integers(1, 70))
    tree = empty_tree(len(values))
    for _ in range(3):
        leaves = rng.permutation(len(values))[: len(values) // 2 + 1]
        values[leaves] = rng.random(len(leaves))
        set_leaves(tree, leaves, values[leaves])
    shares = rng.random(200)
    assert np.array_equal(
        find_leaves(tree, shares)[0], np.searchsorted(values.cumsum(), shares * values.sum(), "right")
    )


def test_priorities_set_the_odds_and_the_weights_undo_them():
    rng = np.random.default_rng(0)
    buffer, _ = filled(PrioritizedReplay, rng, 4, 1, 4)
    buffer.alpha, buffer.beta = 0.5, 1.0
    drawn = buffer.draw(rng, (1, 100), gamma=1).observations[..., 0]
    buffer.reprioritize((drawn + 1) ** 2)
    batches = buffer.draw(rng, (1, 20_000), gamma=1)
    which = batches.observations[0, :, 0].astype(int)
    assert np.bincount(which) / len(which) == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.015)
    assert batches.weights[0] == pytest.approx(1 / (which + 1), rel=1e-3)


@pytest.mark.parametrize("cls", [Replay, PrioritizedReplay])
def test_twins_draw_from_disjoint_halves(cls):
    rng = np.random.default_rng(0)
    buffer, _ = filled(cls, rng, 5, 3, 12, parts=2)
    first, second = (
        {*map(tuple, buffer.draw(rng, (1, 500), gamma=1, part=part).observations[0, :, :2])} for part in (0, 1)
    )
    assert not first & second and len(first | second) == 15

"""Greedy episodes."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common.preprocessing import is_image_space

from sb3_lander.analysis.agent import Agent, Viewer
from sb3_lander.envs.layouts import layout_of
from sb3_lander.envs.outcomes import outcome_of

# Episodes in step share one call of the network. A fixed number keeps rounding the same however many are asked for.
LOCKSTEP = 32
FRAME_LOCKSTEP = 4  # For images, where a row that is only padding costs more than the call.
# Ends an episode in an env that has no time limit of its own.
LONGEST_EPISODE = 100_000
_PURPOSES = ("confirmation", "evaluation", "test", "picture")


def held_out_seed(run_seed: int | None, purpose: str, index: int = 0) -> int:
    """Give the first of a block of seeds that no training env gets, since those lie below 2^32."""
    entropy = np.random.SeedSequence([run_seed or 0, _PURPOSES.index(purpose), index])
    return (1 + int(entropy.generate_state(1)[0])) << 20 | 1 << 52


@dataclass
class Episode:
    score: float = 0.0
    length: int = 0
    outcome: str | None = None
    predicted_return: float | None = None  # The highest Q-value of the first state.
    discounted_return: float = 0.0


class Step(NamedTuple):
    env: gym.Env
    episode: Episode
    action: int
    observation: Any  # The one that followed.
    info: dict[str, Any]
    done: bool


def play_steps(agent: Agent, n_episodes: int, seed: int, render_mode: str | None = None) -> Iterator[tuple[int, Step]]:
    """Yield each step with its episode's number. Episode ``k`` is reset with ``seed + k``."""
    with ExitStack() as stack:
        envs = [stack.enter_context(agent.make_env(render_mode))]
        space, layout, viewer = envs[0].observation_space, layout_of(envs[0]), Viewer(agent)
        lockstep = FRAME_LOCKSTEP if is_image_space(space) else LOCKSTEP
        envs += [stack.enter_context(agent.make_env(render_mode)) for _ in range(1, min(n_episodes, lockstep))]
        has_lives = envs[0].has_wrapper_attr("was_real_done")  # SB3's Atari wrapper ends an episode at each life.
        observations = [env.reset(seed=seed + slot)[0] for slot, env in enumerate(envs)]
        running = {slot: (slot, Episode()) for slot in range(len(envs))}
        observations += observations[:1] * (lockstep - len(envs))
        batch: Any = create_empty_array(space, lockstep)
        waiting = iter(range(len(envs), n_episodes))
        while running:
            values = viewer.values(concatenate(space, observations, batch))
            actions = values.argmax(axis=1).tolist()
            for slot, (number, episode) in list(running.items()):
                if episode.length == 0 and agent.gamma is not None:
                    episode.predicted_return = float(values[slot].max())
                observations[slot], reward, terminated, truncated, info = envs[slot].step(actions[slot])
                episode.score += float(reward)
                episode.discounted_return += (agent.gamma or 0.0) ** episode.length * float(reward)
                episode.length += 1
                if has_lives and terminated and not envs[slot].get_wrapper_attr("was_real_done"):
                    observations[slot], terminated = envs[slot].reset()[0], False
                    viewer.forget(slot)
                done = terminated or truncated or episode.length == LONGEST_EPISODE
                if done:
                    # A Monitor sits below any wrapper that shapes the reward.
                    episode.score = float(info.get("episode", {}).get("r", episode.score))
                if done and layout:
                    state = info["state"] if layout.pixels else observations[slot]
                    episode.outcome = outcome_of(state, not terminated, layout)
                yield number, Step(envs[slot], episode, actions[slot], observations[slot], info, done)
                if done and (following := next(waiting, None)) is not None:
                    observations[slot] = envs[slot].reset(seed=seed + following)[0]
                    running[slot] = (following, Episode())
                    viewer.forget(slot)
                elif done:
                    del running[slot]


def play_episodes(agent: Agent, n_episodes: int, seed: int) -> list[Episode]:
    finished = {number: step.episode for number, step in play_steps(agent, n_episodes, seed) if step.done}
    return [finished[number] for number in range(n_episodes)]

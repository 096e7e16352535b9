"""Training the agents that run in the reference loop: the reference agent itself, and the baselines."""

from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.history import History
from sb3_lander.analysis.networks import values_function
from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.envs.layouts import layout_of
from sb3_lander.envs.outcomes import outcome_of
from sb3_lander.experiments.baselines import BASELINES
from sb3_lander.experiments.contenders import Contender
from sb3_lander.experiments.translation import reference_settings
from sb3_lander.files import write_json
from sb3_lander.reference.agent import Agent as ReferenceAgent
from sb3_lander.reference.logbook import Logbook
from sb3_lander.reference.loop import train
from sb3_lander.settings.yaml_files import plain


def train_in_loop(
    contender: Contender, seed: int, folder: Path, evaluate_every: int, evaluation_episodes: int
) -> tuple[Agent, History]:
    recipe, setup, solve = contender.recipe, contender.recipe.env_setup(), contender.callbacks()[0]

    def make_env(render_mode: str | None) -> gym.Env:
        return setup.wrap(Monitor(setup.make_unwrapped(render_mode)))

    env: Any = make_env(None)
    learner: Any
    if contender.kind == "reference":
        learner = ReferenceAgent(
            env.observation_space.shape[0], int(env.action_space.n), reference_settings(recipe), seed
        )
        agent = Agent(values_function(learner.online), make_env, recipe["gamma"])
    else:
        learner = BASELINES[contender.kind](recipe, int(env.action_space.n), seed)
        agent = Agent(learner.values, make_env, learner.gamma, learned_values=learner.gamma is not None)
    history, layout, logbook = History(), layout_of(env), Logbook(folder, recipe.env_id)

    def after_episode(score: float, length: int, last_state: np.ndarray, timed_out: bool) -> bool:
        score = env.get_wrapper_attr("episode_returns")[-1]  # The true reward, below any wrapper that shapes it.
        outcome = outcome_of(last_state, timed_out, layout) if layout and not layout.pixels else None
        history.add(score, length, learner.steps, outcome)
        logbook.episode(learner.steps, score, length, _scalars(learner))
        return solve.rule.is_due(history) and solve.rule.confirm(history, agent, seed) and solve.stop

    def after_step() -> None:
        if learner.steps % evaluate_every == 0:
            episodes = play_episodes(agent, evaluation_episodes, held_out_seed(seed, "evaluation"))
            logbook.evaluation(learner.steps, [each.score for each in episodes], [each.length for each in episodes])

    with env, closing(logbook):
        history.start_clock()
        train(learner, env, recipe["n_timesteps"], seed, after_episode, after_step)
    write_json(folder / "solved.json", solve.rule.report(history))
    if isinstance(learner, ReferenceAgent):
        learner.save(folder / "checkpoint.pt", plain(vars(setup)))
    return agent, history


def _scalars(learner: Any) -> dict[str, float]:
    if not isinstance(learner, ReferenceAgent):
        return {}
    rate = learner.optimizer.param_groups[0]["lr"]
    trained = {} if learner.loss is None else {"train/loss": learner.loss, "train/learning_rate": rate}
    return {"rollout/exploration_rate": learner.epsilon(), **trained}

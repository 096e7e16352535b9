"""One run of an SB3 DQN from a recipe, whether the zoo, a comparison or a sweep asks for it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

import stable_baselines3 as sb3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from sb3_lander.callbacks import EpsilonSchedule
from sb3_lander.callbacks.records import MonitorFile
from sb3_lander.callbacks.stock import Safeguards
from sb3_lander.dqn.checkpoints import Checkpoints
from sb3_lander.dqn.dqn import DQN
from sb3_lander.dqn.exploration import Exploration
from sb3_lander.dqn.saving import note_env
from sb3_lander.settings.recipe import Recipe


def describe_trainer(model: sb3.DQN) -> str:
    if isinstance(model, DQN):
        return f"sb3_lander.DQN on {model.device} with {model.learner_note}"
    return f"stable_baselines3.DQN on {model.device} with its own torch learner"


def train(
    model: sb3.DQN,
    recipe: Recipe,
    logger: Logger,
    callbacks: Sequence[BaseCallback],
    checkpoints: Checkpoints | None = None,
    log_interval: int | None = 4,
) -> None:
    """Train from the model's current step to the recipe's ``n_timesteps``, and close the logger."""
    extra_keys = (recipe["monitor_kwargs"] or {}).get("info_keywords", ())
    callbacks = [*[MonitorFile(recipe.env_id, extra_keys)] * bool(logger.get_dir()), *callbacks]
    if isinstance(model, DQN):
        model.checkpoints, model.follows_recipe = checkpoints, True
    else:
        note_env(model)
        exploration = Exploration.from_settings(recipe.values)
        callbacks = [
            Safeguards(checkpoints),
            *([EpsilonSchedule(**vars(exploration))] if exploration else []),
            *callbacks,
        ]
    _note_recipe(model, recipe)
    model.set_logger(logger)
    with ExitStack() as stack:
        stack.enter_context(closing(logger))
        if checkpoints:
            stack.enter_context(checkpoints.watching(model))
        remaining = recipe["n_timesteps"] - model.num_timesteps
        model.learn(remaining, list(callbacks), log_interval, reset_num_timesteps=False)  # type: ignore[arg-type]
        if log_interval is not None:
            model.dump_logs()


def _note_recipe(model: sb3.DQN, recipe: Recipe) -> None:
    values = dict(recipe.values)
    if "callback" in values:  # A callback object, from a Python config, would drag the model into its own file.
        values["callback"] = [each for each in values["callback"] if isinstance(next(iter(each)), str | type)]
    vars(model)["recipe"] = {"env_id": recipe.env_id, "values": values}

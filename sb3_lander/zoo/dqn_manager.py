"""The zoo's manager for our DQN runs. It maps the zoo's flags onto ``experiments``, which does the work."""

import shlex
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import stable_baselines3 as sb3
from stable_baselines3.common.callbacks import BaseCallback

from sb3_lander.callbacks import SolveThreshold
from sb3_lander.callbacks.progress import ShowProgress
from sb3_lander.callbacks.records import Evaluations, PeriodicModels
from sb3_lander.dqn.checkpoints import Checkpoints
from sb3_lander.dqn.resume import continue_curves
from sb3_lander.dqn.run_folder import open_logger
from sb3_lander.dqn.saving import save_buffer, save_normalizer
from sb3_lander.envs.ids import OUR_IDS
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import exit_with_message
from sb3_lander.experiments import building, resuming
from sb3_lander.experiments.training import describe_trainer, train
from sb3_lander.files import claim_run_folder
from sb3_lander.settings.recipe import Recipe
from sb3_lander.settings.values import count
from sb3_lander.settings.yaml_files import DEFAULT_RECIPES
from sb3_lander.zoo import tuning
from sb3_lander.zoo.manager import Manager
from sb3_lander.zoo.recipes import read_zoo_config
from sb3_lander.zoo.summary import closing_summary

# The zoo's flags that are no part of the recipe, with their defaults. The resume command repeats them.
_RUN_FLAGS = {
    "log_folder": "logs",
    "tensorboard_log": "",
    "log_interval": -1,
    "eval_freq": 25_000,
    "eval_episodes": 5,
    "eval_env_kwargs": None,
    "save_freq": -1,
    "save_replay_buffer": False,
    "vec_env": "dummy",
    "device": "auto",
    "num_threads": -1,
}


class DqnManager(Manager):
    eval_env: EnvSetup | None = None
    study: Any = None
    interrupted = False

    def setup_experiment(self) -> tuple[Any, dict[str, Any]] | None:
        with exit_with_message():
            count(1)("--eval-episodes", self.n_eval_episodes)
            self.recipe = self._read_recipe()
            self.recipe.check()
            self.env_kwargs, self.n_timesteps = self.recipe["env_kwargs"] or {}, self.recipe["n_timesteps"]
            if self.recipe.env_setup().has_wrapper("AddRenderObservation"):  # For enjoy, which reads them back.
                self.env_kwargs = {**self.env_kwargs, "render_mode": "rgb_array"}
            self.callbacks = self._make_callbacks()
            model = self._make_model()
            if self.optimize_hyperparameters:
                self.n_evaluations = self.n_evaluations or tuning.EVALUATIONS
                return None
            # Only now, with every setting checked, is anything written.
            self.create_log_folder()
            saved = {key: value for key, value in self.recipe.values.items() if value is not None}
            self._save_config(saved)
        print(f"Training {describe_trainer(model)}")
        print(f"On {self.recipe.env_setup()}, from step {model.num_timesteps:,} to at most {self.n_timesteps:,}")
        return model, saved

    def _read_recipe(self) -> Recipe:
        """From weakest to strongest: a resumed model's own recipe, the config, an Optuna trial, and the flags."""
        env_id = self.env_name.gym_id
        saved, steps = resuming.saved_run(Path(self.trained_agent), env_id) if self.continue_training else (None, 0)
        recipe = resuming.moved_to(saved, env_id) if saved else Recipe(env_id, {})
        if self.names_config or not saved:
            config = self.config if self.names_config or env_id not in OUR_IDS else str(DEFAULT_RECIPES)
            print(f"Loading hyperparameters from: {config}")
            recipe = recipe.changed(read_zoo_config(config, env_id))
        if self.trial_id is not None:
            recipe = recipe.changed(tuning.trial_settings(self, recipe))
        recipe = recipe.changed(self.custom_hyperparams or {}).changed({"env_kwargs": self.env_kwargs})
        if saved:
            return resuming.continued(saved, recipe, steps, self.n_timesteps)
        return recipe.changed({"n_timesteps": self.n_timesteps} if self.n_timesteps > 0 else {})

    def _make_model(self) -> sb3.DQN:
        env = building.make_envs(self.recipe, self.seed, self.vec_env_class)
        if self.continue_training:
            model = resuming.resume_model(Path(self.trained_agent), self.recipe, env, self.seed, str(self.device))
        else:
            model = building.make_model(self.recipe, env, self.seed, str(self.device))
        return model

    def _make_callbacks(self) -> list[BaseCallback]:
        callbacks = building.make_callbacks(self.recipe)
        for callback in callbacks:
            if isinstance(callback, SolveThreshold):
                callback.verbose = 0  # The closing summary says it.
        if self._eval_env_kwargs_args:
            for_evaluation = self.recipe.changed({"env_kwargs": self._eval_env_kwargs_args})
            for_evaluation.check()
            self.eval_env = for_evaluation.env_setup()
        if self.eval_freq > 0:
            callbacks.append(Evaluations(self.eval_freq, self.n_eval_episodes, self.eval_env))
        if self.save_freq > 0:
            callbacks.append(PeriodicModels(every_steps=self.save_freq))
        return callbacks

    def _resume_command(self, model: sb3.DQN, path: Path) -> str:
        words = ["python", "-m", "rl_zoo3.train", "--algo", "dqn", "--env", self.env_name.gym_id, "-i", str(path)]
        for name, default in _RUN_FLAGS.items():
            if (value := getattr(self.args, name, default)) != default:
                values = [f"{key}:{item!r}" for key, item in value.items()] if isinstance(value, dict) else [str(value)]
                words += [f"--{name.replace('_', '-')}", *values * (value is not True)]
        return shlex.join([*words, *self.package_flags()])

    def package_flags(self) -> list[str]:
        packages = getattr(self.args, "gym_packages", [])
        return ["--gym-packages", *packages] if packages else []

    def learn(self, model: Any) -> None:
        """Train and save, within one watch for signals, so that none falls between the two."""
        folder = Path(self.save_path)
        checkpoints = Checkpoints(folder, resume_command=self._resume_command)
        log_interval = None if self.log_interval < -1 else self.log_interval if self.log_interval > 0 else 4
        with exit_with_message(), ExitStack() as stack:
            stack.callback(_close_envs, model)
            stack.callback(save_normalizer, model, Path(self.params_path, "vecnormalize.pkl"))
            self.events_folder = claim_run_folder(self.tensorboard_log, "DQN") if self.tensorboard_log else None
            logger = open_logger(folder, self.events_folder, print_tables=self.verbose > 1)
            if self.continue_training:
                continue_curves(model, logger, Path(self.trained_agent).parent)
            vars(model)["events_folder"] = str(self.events_folder or folder)
            stack.enter_context(checkpoints.watching(model))
            progress = [stack.enter_context(closing(ShowProgress(self.show_progress)))] * (self.verbose > 0)
            vars(model)["trained_by"] = shlex.join(["python", *sys.orig_argv[1:]])
            train(model, self.recipe, logger, [*progress, *self.callbacks], checkpoints, log_interval)
            checkpoints.save(model, folder / f"{self.env_name}.zip")
            self._summary = closing_summary(self, model)

    def save_trained_model(self, model: Any) -> None:
        with exit_with_message():
            if self.save_replay_buffer:
                save_buffer(model, Path(self.save_path, "replay_buffer.pkl"))
        print(self._summary)

    def objective(self, trial: Any) -> float:
        return tuning.run_trial(self, trial)

    def _create_sampler(self, sampler_method: str) -> Any:
        seed = self.seed
        if self.storage:  # Workers that share a study and a seed would try the same trials.
            self.seed = None  # type: ignore[assignment]
        try:
            return super()._create_sampler(sampler_method)
        finally:
            self.seed = seed

    def hyperparameters_optimization(self) -> None:
        with exit_with_message(), tuning.study_of(self):
            super().hyperparameters_optimization()


def _close_envs(model: sb3.DQN) -> None:
    with suppress(EOFError, ConnectionError):  # Ctrl-C has already ended a SubprocVecEnv's workers.
        if model.env is not None:
            model.env.close()

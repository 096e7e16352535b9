"""The zoo's ``-optimize``, over a space that suits the lander."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import optuna
from filelock import FileLock
from stable_baselines3.common.logger import Logger

from sb3_lander.callbacks.records import Evaluations
from sb3_lander.dqn.run_folder import open_logger
from sb3_lander.errors import InputError, NotFiniteError
from sb3_lander.experiments import building
from sb3_lander.experiments.training import train
from sb3_lander.files import write_text
from sb3_lander.settings.recipe import Recipe
from sb3_lander.settings.yaml_files import as_yaml

if TYPE_CHECKING:
    from sb3_lander.zoo.dqn_manager import DqnManager

EVALUATIONS = 4


def suggest(trial: optuna.Trial) -> None:
    trial.suggest_float("learning_rate", 1e-4, 5e-3, log=True)
    trial.suggest_float("one_minus_gamma", 0.002, 0.05, log=True)
    trial.suggest_float("tau_per_update", 0.001, 0.5, log=True)
    trial.suggest_int("n_steps", 1, 10)
    trial.suggest_int("exploration_steps", 1_000, 50_000, log=True)
    trial.suggest_float("exploration_final_eps", 0.002, 0.1, log=True)
    trial.suggest_categorical("batch_size", [32, 64, 128, 256])
    trial.suggest_categorical("width", [32, 64, 128, 256])


def settings_of(params: dict[str, Any], base: Recipe) -> dict[str, Any]:
    """Turn a trial into changes to the base recipe, which keeps its depth and its kind of learning-rate schedule."""
    settings = {key: value for key, value in params.items() if key not in ("one_minus_gamma", "width")}
    depth = len((base["policy_kwargs"] or {}).get("net_arch") or (64, 64))
    rate = f"lin_{params['learning_rate']}" if isinstance(base["learning_rate"], str) else params["learning_rate"]
    return {
        **settings,
        "learning_rate": rate,
        "gamma": 1 - params["one_minus_gamma"],
        "net_arch": [params["width"]] * depth,
    }


def trial_settings(manager: "DqnManager", base: Recipe) -> dict[str, Any]:
    if not (manager.storage and manager.study_name):
        raise InputError("--trial-id needs --storage and --study-name.")
    try:
        return settings_of(
            manager.load_trial(manager.storage, manager.study_name, manager.trial_id, convert=False), base
        )
    except LookupError as error:
        raise InputError(
            f"{manager.storage} has no trial {manager.trial_id} of ours in {manager.study_name!r}."
        ) from error


def _trial_recipe(manager: "DqnManager", params: dict[str, Any]) -> Recipe:
    """Settings given with ``-params`` stay fixed."""
    return manager.recipe.changed(settings_of(params, manager.recipe)).changed(manager.custom_hyperparams or {})


def run_trial(manager: "DqnManager", trial: optuna.Trial) -> float:
    """Train for the whole budget, with no pictures or early stop, and give the last evaluation's mean score."""
    manager.study = trial.study
    suggest(trial)
    recipe, scores = _trial_recipe(manager, trial.params), []

    def report(score: float) -> bool:
        scores.append(score)
        trial.report(score, len(scores))
        if trial.should_prune():
            raise optuna.TrialPruned
        return True

    folder = manager.optimization_log_path and Path(manager.optimization_log_path, f"trial_{trial.number}")
    every = max(recipe["n_timesteps"] // manager.n_evaluations, 1)
    evaluations = Evaluations(every, manager.n_eval_episodes, manager.eval_env, bool(folder), report)
    seed = (manager.seed + recipe["n_envs"] * trial.number) % 2**31
    with closing(building.make_envs(recipe, seed, manager.vec_env_class)) as env:
        try:
            model = building.make_model(recipe, env, seed, str(manager.device))
            train(model, recipe, open_logger(folder) if folder else Logger(None, []), [evaluations])
        except NotFiniteError as error:
            raise optuna.TrialPruned(str(error)) from error
        except KeyboardInterrupt:
            manager.interrupted = True
            raise
    return scores[-1]


@contextmanager
def study_of(manager: "DqnManager") -> Iterator[None]:
    """Around the zoo's own search: create the storage safely first, and write the best recipe afterwards."""
    if manager.storage and "://" not in manager.storage and not manager.storage.endswith(".log"):
        raise InputError(
            f"--storage is {manager.storage!r}, but must be a .log file or a URL such as sqlite:///study.db."
        )
    folder = Path(manager.log_path)
    folder.mkdir(parents=True, exist_ok=True)
    if manager.storage and manager.storage.startswith("sqlite:///"):
        # Two workers that create its tables at once can crash.
        with FileLock(f"{manager.storage.removeprefix('sqlite:///')}.lock"):
            optuna.storages.RDBStorage(manager.storage)
    try:
        yield
    except ValueError as error:
        if manager.study is None or manager.study.get_trials(states=[optuna.trial.TrialState.COMPLETE]):
            raise
        raise (KeyboardInterrupt if manager.interrupted else NotFiniteError("No trial ran to its end.")) from error
    if manager.study is not None:
        best = manager.study.best_trial
        path = folder / f"best_{manager.env_name}_{manager.study.study_name.replace('/', '-')}.yml"
        entry = {manager.recipe.env_id: _trial_recipe(manager, best.params).values}
        write_text(path, f"# Trial {best.number}, which scored {best.value:.1f}.\n{as_yaml(entry)}")
        print(f"The best trial is in {path}. Train it with: -conf {path}")
    if manager.interrupted:
        raise KeyboardInterrupt

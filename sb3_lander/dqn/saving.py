"""Saving any SB3 DQN, ours or the stock one, whole or not at all."""

import io
import json
import os
import pickle
import zipfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from stable_baselines3 import DQN

from sb3_lander import __version__
from sb3_lander.analysis import metadata
from sb3_lander.dqn.envs import setup_of, stages_of
from sb3_lander.dqn.finite import check_weights
from sb3_lander.errors import InputError
from sb3_lander.files import PathLike, atomic_write, write_bytes
from sb3_lander.settings.yaml_files import plain

NORMALIZER_MEMBER = "vecnormalize.pkl"


def _open(path: PathLike | io.BufferedIOBase, suffix: str) -> AbstractContextManager[Any]:
    if not isinstance(path, str | os.PathLike):
        return nullcontext(path)
    # As in SB3, only a name with no suffix at all gets one.
    return atomic_write(path if Path(path).suffix else f"{os.fspath(path)}{suffix}")


def note_env(model: DQN) -> None:
    """Keep the env's description on the model, so that saving works after the env has closed or died."""
    setup = setup_of(model.env) if model.env is not None else None
    if setup is not None:
        vars(model)["trained_env"] = plain(vars(setup))


def _note_stages(model: DQN) -> None:
    if model.env is not None:
        try:
            stages: Any = [{type(stage).__name__: stage._asdict()} for stage in stages_of(model.env)]
        except InputError as error:
            stages = {"unknown": str(error)}
        vars(model)["observation_stages"] = stages


def save_model(
    model: DQN,
    path: PathLike | io.BufferedIOBase,
    exclude: Iterable[str] | None = None,
    include: Iterable[str] | None = None,
) -> None:
    check_weights(model)
    if not hasattr(model, "trained_env"):
        note_env(model)
    _note_stages(model)
    normalizer = model.get_vec_normalize_env()
    description = {
        "format_version": metadata.FORMAT_VERSION,
        "sb3_lander": __version__,
        "network": metadata.describe_network(model.policy),
        "env": getattr(model, "trained_env", None),
        "stages": getattr(model, "observation_stages", []),
        "gamma": None if normalizer is not None and normalizer.norm_reward else float(model.gamma),
        "steps": model.num_timesteps,
        "command": getattr(model, "trained_by", None),
        "distilled_from": getattr(model, "distilled_from", None),
    }
    content = io.BytesIO()
    DQN.save(model, content, exclude, include)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(metadata.MEMBER, json.dumps(description, indent=1))
        if normalizer is not None:
            archive.writestr(NORMALIZER_MEMBER, pickle.dumps(normalizer))
    with _open(path, ".zip") as file:
        file.write(content.getbuffer())


def save_buffer(model: DQN, path: PathLike | io.BufferedIOBase) -> None:
    with _open(path, ".pkl") as file:
        pickle.dump(model.replay_buffer, file, protocol=5)


def save_normalizer(model: DQN, path: PathLike) -> None:
    if (normalizer := model.get_vec_normalize_env()) is not None:
        write_bytes(path, pickle.dumps(normalizer))


def buffer_path(folder: Path, steps: int) -> Path:
    """Name a buffer after its step, as SB3's checkpoints do, so that a model can only meet its own."""
    return folder / f"rl_model_replay_buffer_{steps}_steps.pkl"


def checkpoint_path(folder: Path, steps: int) -> Path:
    return folder / f"rl_model_{steps}_steps.zip"

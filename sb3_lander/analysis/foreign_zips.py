"""Describing a zip that stock SB3 saved, from the readable part of its ``data`` member and the files beside it."""

import base64
import pickletools
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sb3_lander.analysis.metadata import describe_encoder
from sb3_lander.errors import InputError

_POLICY_MODULES = {
    "stable_baselines3.dqn.policies": False,
    "sb3_lander.policies.mlp": False,
    "sb3_lander.policies.dueling": True,
    "sb3_lander.policies.cnn": False,
}
_NETWORK_OPTIONS = ("layer_norm", "input_scale", "value_scale", "twin", "dueling")
_ENCODER_OPTIONS = ("convolutions", "motion_gain")
_HARMLESS = (":type:", ":serialized:", "net_arch", "optimizer_class", "optimizer_kwargs", "normalize_images")
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"


def describe_foreign(data: dict[str, Any], path: Path) -> dict[str, Any]:
    module = data["policy_class"].get("__module__")
    if module not in _POLICY_MODULES:
        raise InputError(f"its policy comes from {module}, and only SB3's DQN policies and ours can be rebuilt.")
    if not data["observation_space"][":type:"].endswith(".Box'>"):
        raise InputError(f"its observation space is {data['observation_space'][':type:']}, not a Box.")
    network: dict[str, Any] = {"dueling": _POLICY_MODULES[module]}
    for key, value in data["policy_kwargs"].items():
        if key == "activation_fn":
            network["activation"] = value.removeprefix("<class '").removesuffix("'>")
        elif key in _NETWORK_OPTIONS:
            network[key] = value
        elif key not in (*_HARMLESS, *_ENCODER_OPTIONS) and value and value != _FLATTEN:
            raise InputError(f"its {key} is {value}, which cannot be rebuilt.")
    if len(shape := data["observation_space"].get("_shape") or ()) == 3:
        given = data["policy_kwargs"]
        if given.get("normalize_images") is False or (module.startswith("stable_baselines3") and given.get("net_arch")):
            raise InputError("it is a CNN with normalize_images or net_arch changed, which cannot be rebuilt.")
        options = {key: given[key] for key in _ENCODER_OPTIONS if given.get(key)}
        network |= describe_encoder(
            shape, **{"convolutions": data["policy_class"].get("usual_convolutions"), **options}
        )
    if (
        _was_normalized(data)
        or (path.parent / path.stem / "vecnormalize.pkl").exists()
        or _zoo_setting(path, "normalize")
    ):
        raise InputError("it was trained with VecNormalize, whose statistics are stored only as a pickle.")
    stages = [{"Stack": {"frames": int(frames)}}] if (frames := _zoo_setting(path, "frame_stack")) else []
    env = _zoo_env(path)
    return {"network": network, "env": env, "stages": stages, "gamma": data["gamma"]}


def _was_normalized(data: dict[str, Any]) -> bool:
    """
    Look for ``VecNormalize`` in the last observation, without unpickling it.

    Without one, SB3 keeps the observation before the last as ``_last_original_obs``; a lander's leg flags are
    exactly 0 or 1 in both. With one, only ``_last_original_obs`` has such flags.
    """

    def flags_are_exact(key: str) -> bool | None:
        if not isinstance(data.get(key), dict):
            return None
        parts = [argument for _, argument, _ in pickletools.genops(base64.b64decode(data[key][":serialized:"]))]
        raw = max((part for part in parts if isinstance(part, bytes | bytearray)), key=len, default=b"")
        if not raw or len(raw) != data["n_envs"] * 8 * 4:
            return None
        return bool(np.isin(np.frombuffer(raw, np.float32).reshape(-1, 8)[:, 6:], (0, 1)).all())

    return flags_are_exact("_last_original_obs") is True and flags_are_exact("_last_obs") is False


def _zoo_file(path: Path, name: str) -> dict[str, Any]:
    """Read a file that the zoo dumped from an ``OrderedDict``. Its Python tags are ignored, never run."""

    class Loader(yaml.SafeLoader):
        pass

    def untagged(loader: Any, suffix: str, node: yaml.Node) -> Any:
        return loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else suffix

    Loader.add_multi_constructor("tag:yaml.org,2002:python/", untagged)
    in_run_folder = [
        file for file in path.parent.glob(f"*/{name}") if path.parent.resolve().name.startswith(file.parent.name)
    ]
    # A model downloaded from a hub has these files right beside it.
    for file in (*in_run_folder, *path.parent.glob(name)):
        try:
            content = yaml.load(file.read_bytes(), Loader)
        except yaml.YAMLError as error:
            raise InputError(f"{file} is not valid YAML: {error}") from error
        return dict(content[0]) if isinstance(content, list) else {}
    return {}


def _zoo_setting(path: Path, key: str) -> Any:
    return _zoo_file(path, "config.yml").get(key)


def _zoo_env(path: Path) -> dict[str, Any] | None:
    arguments, wrappers = _zoo_file(path, "args.yml"), _zoo_setting(path, "env_wrapper") or []
    if "env" not in arguments:
        return None
    if _zoo_setting(path, "vec_env_wrapper"):
        raise InputError("it was trained with a vec_env_wrapper, which cannot be rebuilt.")
    listed = wrappers if isinstance(wrappers, list) else [wrappers]
    pairs: list[Any] = [next(iter(each.items())) if isinstance(each, dict) else (each, {}) for each in listed]
    kwargs = arguments.get("env_kwargs") or _zoo_setting(path, "env_kwargs") or {}
    return {"id": arguments["env"], "kwargs": kwargs, "wrappers": pairs}

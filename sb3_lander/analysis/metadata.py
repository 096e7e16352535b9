"""The plain description that our model zips carry beside SB3's own members."""

import zipfile
from typing import Any

from stable_baselines3.common.torch_layers import FlattenExtractor, NatureCNN
from stable_baselines3.dqn.policies import CnnPolicy, DQNPolicy

from sb3_lander.files import PathLike
from sb3_lander.policies import POLICIES, NatureCnnPolicy
from sb3_lander.policies.cnn import FrameEncoder

MEMBER = "sb3_lander.json"
FORMAT_VERSION = 1


def is_in(path: PathLike) -> bool:
    """Tell whether a file is a model zip that we saved."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return MEMBER in archive.namelist()


def describe_encoder(frame_shape: Any, convolutions: Any = None, motion_gain: float = 0.0) -> dict[str, Any]:
    """Without ``convolutions`` it is SB3's own ``NatureCNN``."""
    strides = [int(stride) for _, _, stride in convolutions or NatureCnnPolicy.usual_convolutions]
    return {"frame_shape": [int(size) for size in frame_shape], "strides": strides, "motion_gain": float(motion_gain)}


def describe_network(policy: Any) -> dict[str, Any]:
    """Give what rebuilds this network from its weights, or under ``"unknown"`` the part that nothing can."""
    if type(policy) not in (DQNPolicy, CnnPolicy, *POLICIES.values()):
        return {"unknown": f"the policy {type(policy).__name__}"}
    extractor, shape = policy.features_extractor_class, policy.observation_space.shape
    if extractor is FrameEncoder:
        encoder = describe_encoder(shape, **policy.features_extractor_kwargs)
    elif extractor is NatureCNN and policy.normalize_images and not policy.net_arch:
        encoder = describe_encoder(shape)
    elif extractor is FlattenExtractor:
        encoder = {}
    else:
        return {"unknown": f"the features extractor {extractor.__name__}"}
    activation = policy.activation_fn
    options = getattr(policy, "options", {})
    scale = options.get("input_scale")
    return {
        "net_arch": [int(width) for width in policy.net_arch],
        "activation": f"{activation.__module__}.{getattr(activation, '__name__', activation)}",
        "layer_norm": bool(options.get("layer_norm")),
        "input_scale": None if scale is None else [float(factor) for factor in scale],
        "value_scale": float(options.get("value_scale", 1)),
        "dueling": getattr(policy, "dueling", False),
        "twin": getattr(policy, "twin", False),
        **encoder,
    }

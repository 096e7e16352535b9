"""Choosing a model's replay buffer."""

import math
from typing import TYPE_CHECKING

import psutil
from gymnasium import spaces
from stable_baselines3.common.buffers import ReplayBuffer

from sb3_lander.errors import InputError
from sb3_lander.learners.architecture import is_flat
from sb3_lander.replay import FrameReplay, PrioritizedFrameReplay, PrioritizedReplay, Replay
from sb3_lander.replay.frames import holds_frames

if TYPE_CHECKING:
    from sb3_lander.dqn.dqn import DQN

_BYTES_BESIDE_OBSERVATIONS = 20  # The action, the reward and two flags.
_BYTES_OF_AN_OBJECT = 48


def check_fits_in_memory(
    buffer_size: int, space: spaces.Space, optimize_memory_usage: bool, shares_frames: bool
) -> None:
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    observation = sum(math.prod(part.shape or ()) * getattr(part.dtype, "itemsize", 0) for part in parts)
    each = observation * (1 if optimize_memory_usage else 2) + _BYTES_BESIDE_OBSERVATIONS
    if shares_frames:
        channels: int = space.shape[0]  # type: ignore[index]
        new_planes = 1 if channels % 3 else 3  # A colour frame has three.
        references = 2 * 8 * channels
        each = new_planes * (observation // channels + _BYTES_OF_AN_OBJECT) + references + _BYTES_BESIDE_OBSERVATIONS
    memory = psutil.virtual_memory().total
    if buffer_size * each > memory:
        raise InputError(
            f"buffer_size is {buffer_size:,}, which needs {buffer_size * each / 1e9:,.1f} GB, "
            f"but must be at most {memory // each:,} to fit in this machine's {memory / 1e9:.1f} GB."
        )


def own_buffer(model: "DQN") -> Replay | None:
    """Build our buffer where it can stand in for SB3's; None leaves the choice to SB3. Either must fit in memory."""
    plain = model.replay_buffer_class is None or (model.replay_buffer_class is ReplayBuffer and model.n_steps == 1)
    space = model.observation_space
    plain = (plain or model.replay_buffer_class is FrameReplay) and not model.optimize_memory_usage
    frames = plain and holds_frames(space)
    check_fits_in_memory(model.buffer_size, space, model.optimize_memory_usage, frames)
    if not frames and not (plain and is_flat(space)):
        return None
    uniform, prioritized = (FrameReplay, PrioritizedFrameReplay) if frames else (Replay, PrioritizedReplay)
    return (prioritized if model.prioritized else uniform)(
        model.buffer_size,
        space,
        model.action_space,
        device=model.device,
        n_envs=model.n_envs,
        parts=2 if model.double_q == "twin" else 1,
        **model.replay_buffer_kwargs,
    )


def check_buffer_serves(model: "DQN") -> None:
    """Refuse a buffer, perhaps a loaded one, that would silently ignore a setting."""
    buffer = model.replay_buffer
    ours = isinstance(buffer, Replay)
    served = {
        "mirror": ours or not model.mirror,
        "prioritized": isinstance(buffer, PrioritizedReplay) == model.prioritized,
        "double_q": getattr(buffer, "parts", 1) == (2 if model.double_q == "twin" else 1),
        "n_steps": ours or model.n_steps == 1 or getattr(buffer, "n_steps", 1) == model.n_steps,
        "n_envs": getattr(buffer, "n_envs", None) == model.n_envs,
    }
    for key in (key for key, fine in served.items() if not fine):
        raise InputError(
            f"{key} is {getattr(model, key)!r}, which this {type(buffer).__name__} cannot serve. It needs flat "
            "observations or images, no replay_buffer_class or optimize_memory_usage, "
            "and a buffer filled under the same setting."
        )

"""One episode as a GIF."""

import io
import math
import os
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from stable_baselines3.common.preprocessing import is_image_space

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.play import Episode, Step, play_steps
from sb3_lander.envs.layouts import action_names
from sb3_lander.envs.outcomes import OUTCOMES
from sb3_lander.envs.wind import current_wind
from sb3_lander.errors import InputError

FRAME_MS = 60  # GIF delays come in hundredths of a second, and viewers slow down the shortest.
LAST_FRAME_MS = 1000
MOST_FRAMES = 400  # A longer episode is cut, since Pillow holds every frame in memory.
_BAR_HEIGHT = 24
_GAP = 6
_NARROWEST = 480  # What the bar's text needs.
_PIXELS_PER_NEWTON = 2


def record_gif(agent: Agent, seed: int) -> tuple[bytes, Episode]:
    """Play one greedy episode, and show it at the speed of the simulated world."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    font = ImageFont.load_default(14)
    frames: list[Image.Image] = []
    stride, delay = 1, float(FRAME_MS)
    for _, step in play_steps(agent, 1, seed, "rgb_array"):
        if step.episode.length == 1:
            step_ms = 1000 / step.env.metadata.get("render_fps", 30)
            stride = max(round(FRAME_MS / step_ms), 1)
            delay = stride * step_ms
        if step.done or ((step.episode.length - 1) % stride == 0 and len(frames) < MOST_FRAMES):
            frames.append(_frame(step, font))
    gif = io.BytesIO()
    delays = [delay] * (len(frames) - 1) + [LAST_FRAME_MS]
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=delays, loop=0, optimize=False)
    return gif.getvalue(), step.episode


def _frame(step: Step, font: Any) -> Image.Image:
    scene: Any = step.env.render()
    if scene is None:
        raise InputError(f"{step.env.unwrapped} does not render to rgb_array, so it cannot be recorded.")
    frame = Image.fromarray(scene)
    if frame.width < _NARROWEST:
        frame = ImageOps.scale(frame, math.ceil(_NARROWEST / frame.width), Image.Resampling.NEAREST)
    _draw_bar(frame, step, font)
    # Fixed palettes: choosing colours for each frame costs more than drawing it.
    if not is_image_space(step.env.observation_space):
        return frame.convert("P", dither=Image.Dither.NONE)
    return _beside_observation(frame, step.observation, font).quantize(
        palette=_grey_palette(), dither=Image.Dither.NONE
    )


def _draw_bar(frame: Image.Image, step: Step, font: Any) -> None:
    draw = ImageDraw.Draw(frame)
    draw.rectangle((0, frame.height - _BAR_HEIGHT, frame.width, frame.height), fill=(51, 51, 51))
    names, wind = action_names(step.env), current_wind(step.env, step.info)
    action = names[step.action] if names else f"action {step.action}"
    texts = {
        0.015: f"step {step.episode.length}",
        0.14: f"reward {step.episode.score:.1f}",
        0.32: OUTCOMES[step.episode.outcome] if step.episode.outcome else action,
        0.55: f"fuel {step.info['fuel']:.0%}" if "fuel" in step.info else "",
        0.7: "no wind" * bool(names) if wind is None else "wind " + ", ".join(f"{f:+.1f}" for f in np.ravel(wind)),
    }
    middle = frame.height - _BAR_HEIGHT // 2
    for share, text in texts.items():
        draw.text((share * frame.width, middle), text, fill="white", font=font, anchor="lm")
    if wind and not isinstance(wind, list):
        origin = 0.91 * frame.width
        tip = origin + _PIXELS_PER_NEWTON * wind
        draw.line((origin, middle, tip, middle), fill=(102, 204, 255), width=3)
        draw.regular_polygon((tip, middle, 6), 3, rotation=-90 if wind > 0 else 90, fill=(102, 204, 255))


def _beside_observation(frame: Image.Image, observation: np.ndarray, font: Any) -> Image.Image:
    """Add the newest frame that the agent sees, enlarged but not smoothed."""
    if np.argmin(observation.shape) == 0:  # SB3's test for channels that come first.
        newest = observation[-1]
    else:
        newest = observation if observation.shape[2] == 3 else observation[..., -1]
    seen = ImageOps.contain(
        Image.fromarray(newest), (frame.width, frame.height - _BAR_HEIGHT), Image.Resampling.NEAREST
    )
    both = Image.new("RGB", (frame.width + _GAP + seen.width, frame.height), (51, 51, 51))
    both.paste(frame)
    both.paste(seen, (frame.width + _GAP, 0))
    place = (both.width - seen.width / 2, both.height - _BAR_HEIGHT // 2)
    ImageDraw.Draw(both).text(place, "what the agent sees", fill="white", font=font, anchor="mm")
    return both


@cache
def _grey_palette() -> Image.Image:
    """The 216 web colours have only six greys, so the 40 places left get more."""
    web = np.array(list(product(range(0, 256, 51), repeat=3))).ravel()
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.concatenate([web, np.repeat(np.linspace(6, 249, 40), 3)]).astype(np.uint8).tobytes())
    return palette

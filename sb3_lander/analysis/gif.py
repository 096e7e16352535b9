"""One episode as a GIF."""

import io
import os
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.play import Episode, Step, play_steps
from sb3_lander.envs.lander import ACTION_NAMES, is_lander
from sb3_lander.envs.outcomes import OUTCOMES
from sb3_lander.envs.wind import current_wind
from sb3_lander.errors import InputError

FRAME_MS = 60  # GIF delays come in hundredths of a second, and viewers slow down the shortest.
LAST_FRAME_MS = 1000
MOST_FRAMES = 400  # A longer episode is cut, since Pillow holds every frame in memory.
_BAR_HEIGHT = 24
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
    draw = ImageDraw.Draw(frame)
    draw.rectangle((0, frame.height - _BAR_HEIGHT, frame.width, frame.height), fill=(51, 51, 51))
    action = ACTION_NAMES[step.action] if is_lander(step.env) else f"action {step.action}"
    state = OUTCOMES[step.episode.outcome] if step.episode.outcome else action
    wind = current_wind(step.env, step.info)
    texts = [f"step {step.episode.length}", f"reward {step.episode.score:.1f}", state]
    texts.append("no wind" if wind is None else f"wind {wind:+.1f}")
    middle = frame.height - _BAR_HEIGHT // 2
    for share, text in zip((0.015, 0.17, 0.39, 0.68), texts, strict=True):
        draw.text((share * frame.width, middle), text, fill="white", font=font, anchor="lm")
    if wind:
        origin = 0.91 * frame.width
        tip = origin + _PIXELS_PER_NEWTON * wind
        draw.line((origin, middle, tip, middle), fill=(102, 204, 255), width=3)
        draw.regular_polygon((tip, middle, 6), 3, rotation=-90 if wind > 0 else 90, fill=(102, 204, 255))
    # One fixed palette: choosing colours for each frame costs more than drawing it.
    return frame.convert("P", dither=Image.Dither.NONE)

"""Drawing the 3D lander with Pillow, so that it needs no GL and no display."""

from functools import cache
from typing import Any

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from sb3_lander.envs import craft_3d as craft
from sb3_lander.envs.bodies import HALF_WIDTH
from sb3_lander.envs.layouts import PAD_HALF_WIDTH

WIDTH, HEIGHT = 600, 400
FINE = 2  # Drawn this many times too large and averaged down.
EYE, LOOK_AT, FOCAL_LENGTH = np.array([7.0, 9.5, 26.0]), np.array([0.0, 4.6, 0.0]), 620
# Web colours, which a GIF keeps exactly.
SKY, GROUND, GRID, SHADOW, PAD, PAD_RIM = "#000000", "#999999", "#666666", "#333333", "#cccccc", "#ffcc00"
HULL_SHADES, ROOF, LEG, FLAME, PLUMB = ("#333399", "#6666cc", "#9999ff"), "#ccccff", "#ffffff", "#ff6600", "#66ccff"
SUN = np.array([-0.5, 0.3, 0.8])
UP = np.array([0.0, 1.0, 0.0])

_FORWARD = (LOOK_AT - EYE) / np.linalg.norm(LOOK_AT - EYE)
_RIGHT = np.cross(_FORWARD, UP) / np.linalg.norm(np.cross(_FORWARD, UP))
_CAMERA = np.array([_RIGHT, np.cross(_FORWARD, _RIGHT), _FORWARD])  # Right, down and away.


def _on_screen(points: Any) -> list[float]:
    seen = (np.asarray(points) - EYE) @ _CAMERA.T
    return (FINE * (FOCAL_LENGTH * seen[:, :2] / seen[:, 2:] + (WIDTH / 2, HEIGHT / 2))).ravel().tolist()


def _ring(radius: float, height: float, corners: int = 48) -> np.ndarray:
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    return np.stack([radius * np.cos(angles), np.full(corners, height), radius * np.sin(angles)], axis=1)


@cache
def _background() -> Image.Image:
    """The disc within which the episode goes on, with lines two metres apart."""
    image = Image.new("RGB", (WIDTH * FINE, HEIGHT * FINE), SKY)
    draw = ImageDraw.Draw(image)
    draw.polygon(_on_screen(_ring(HALF_WIDTH, 0, 96)), GROUND)
    for offset in np.arange(2 - HALF_WIDTH, HALF_WIDTH, 2):
        reach = np.sqrt(HALF_WIDTH**2 - offset**2)
        draw.line(_on_screen([(offset, 0, -reach), (offset, 0, reach)]), GRID, FINE)
        draw.line(_on_screen([(-reach, 0, offset), (reach, 0, offset)]), GRID, FINE)
    draw.polygon(_on_screen(_ring(PAD_HALF_WIDTH * HALF_WIDTH, 0)), PAD, PAD_RIM, 2 * FINE)
    return image


def _parts(action: int) -> list[tuple[np.ndarray, str | None]]:
    """List the lander's flat faces and, with two points each, its struts. A face with no colour is lit by the sun."""
    bottom, top = _ring(craft.HULL_RADIUS, craft.HULL_BOTTOM, 8), _ring(0.8 * craft.HULL_RADIUS, craft.HULL_TOP, 8)
    parts: list[tuple[np.ndarray, str | None]] = [(top, ROOF), (bottom, SHADOW)]
    parts += [(np.array([bottom[k - 1], bottom[k], top[k], top[k - 1]]), None) for k in range(8)]
    sides = [np.array([x, 0.0, z]) for x, z in craft.DIRECTIONS]
    for side in sides:
        foot = side * craft.FOOT_SPREAD - UP * craft.STANDING_HEIGHT
        parts += [(np.array([side * craft.HULL_RADIUS - UP * 0.1, foot]), LEG), (_ring(0.15, 0, 8) + foot, LEG)]
    high, radius = UP * craft.SMALL_LEVER, craft.HULL_RADIUS
    # Where each action's flames start, where they point, and how wide they are.
    left, right, back, front = ([(high - side * radius, -1.1 * side, 0.16)] for side in sides)
    spins = [[(side * radius, sign * 0.9 * np.cross(side, UP), 0.14) for side in sides[:2]] for sign in (1, -1)]
    main = [(UP * craft.HULL_BOTTOM, -1.4 * UP, 0.28)]
    for start, jet, width in ([], left, main, right, back, front, *spins)[action]:
        for across in np.eye(3)[jet == 0]:
            parts.append((np.array([start - width * across, start + width * across, start + jet]), FLAME))
    return parts


def draw_scene(pose: np.ndarray, action: int) -> np.ndarray:
    """:param pose: the position, then the attitude as a quaternion"""
    image, position, rotation = _background().copy(), pose[:3], np.empty(9)
    mujoco.mju_quat2Mat(rotation, pose[3:])
    draw = ImageDraw.Draw(image)
    parts = [(points @ rotation.reshape(3, 3).T + position, colour) for points, colour in _parts(action)]

    def paint(points: np.ndarray, colour: str) -> None:
        if len(points) == 2:
            draw.line(_on_screen(points), colour, 2 * FINE)
        else:
            draw.polygon(_on_screen(points), colour)

    for points, colour in parts:
        if colour != FLAME:
            paint(points * (1, 0, 1), SHADOW)
    for metre in np.arange(0, min(position[1] - craft.STANDING_HEIGHT, 20)):  # One dash for each metre of height.
        draw.line(_on_screen([(position[0], metre + rise, position[2]) for rise in (0, 0.5)]), PLUMB, FINE)
    for points, colour in sorted(parts, key=lambda part: -np.linalg.norm(part[0].mean(axis=0) - EYE)):
        light = np.digitize((points.mean(axis=0) - position) @ SUN, (0.0, 0.3))
        paint(np.maximum(points, (-np.inf, 0, -np.inf)), colour or HULL_SHADES[light])
    return np.array(image.reduce(FINE))

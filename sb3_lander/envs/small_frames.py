"""Drawing the 84×84 frame: the whole scene, above a close-up that follows the lander. Lengths are in metres."""

import math
from collections.abc import Iterable
from typing import Any

from gymnasium.envs.box2d import lunar_lander
from PIL import Image, ImageDraw

from sb3_lander.envs.bodies import HALF_WIDTH
from sb3_lander.envs.layouts import FRAME_SIZE

SCENE_HEIGHT = 56
SCENE_TOP = 14.8  # The lander starts at 13.3, where Gymnasium's picture ends, and can drift higher.
SCENE_ZOOM = FRAME_SIZE / (2 * HALF_WIDTH)  # Pixels to the metre.
CLOSE_ZOOM = 10.0
CLOSE_ROW = 9  # Of the close-up, where the lander's centre stays.
FINE = 4  # Shapes are drawn this many times too large and averaged down.
SPRITE = 24  # The side of the lander's own picture, in pixels of the close-up.
MARGIN = 6.0  # The terrain's picture reaches this far past the world, since the close-up does.
GROUND, FLAG, LEG, HULL = 80, 140, 200, 255
FLAG_HEIGHT = 50 / lunar_lander.SCALE

_HULL = [(x / lunar_lander.SCALE, y / lunar_lander.SCALE) for x, y in lunar_lander.LANDER_POLY]
_LEG = [
    (x * lunar_lander.LEG_W / lunar_lander.SCALE, y * lunar_lander.LEG_H / lunar_lander.SCALE)
    for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
]
_CLOSE_HEIGHT = FRAME_SIZE - SCENE_HEIGHT
_SHRINK = CLOSE_ZOOM / SCENE_ZOOM
_SMALL_SPRITE = math.ceil(SPRITE / _SHRINK) + 2
_PADDING = math.ceil(3 * _SHRINK)
_SMOOTH = Image.Resampling.BILINEAR


class FramePainter:
    """The terrain is drawn once an episode and the lander once a step. Resampling places both between pixels."""

    def __init__(self, lander_env: Any):
        self._env = lander_env

    def paint_terrain(self) -> None:
        env, zoom = self._env, CLOSE_ZOOM * FINE
        ridge = [polygon[0] for polygon in env.sky_polys] + [env.sky_polys[-1][1]]
        self._highest = max(env.helipad_y + FLAG_HEIGHT, *(y for _, y in ridge))
        self._top = math.ceil(self._highest + 3)
        canvas = Image.new("L", (round(2 * (HALF_WIDTH + MARGIN) * zoom), round((self._top + MARGIN) * zoom)))

        def placed(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
            return [((x + MARGIN) * zoom, (self._top - y) * zoom) for x, y in points]

        draw = ImageDraw.Draw(canvas)
        draw.polygon(placed([*ridge, (2 * HALF_WIDTH, -MARGIN), (0, -MARGIN)]), GROUND)
        # The flags point outwards, so that a mirrored frame is one that could occur.
        for x, side in ((env.helipad_x1, -1), (env.helipad_x2, 1)):
            foot, tip = env.helipad_y, env.helipad_y + FLAG_HEIGHT
            draw.line(placed([(x, foot), (x, tip)]), FLAG, width=FINE)
            draw.polygon(placed([(x, tip), (x, tip - 0.4), (x + 0.8 * side, tip - 0.2)]), FLAG)
        self._terrain = canvas.reduce(FINE)
        sky = round((SCENE_TOP - self._top) * CLOSE_ZOOM)
        world = self._terrain.crop((0, -sky, *self._terrain.size))
        box = (MARGIN * CLOSE_ZOOM, 0, (MARGIN + 2 * HALF_WIDTH) * CLOSE_ZOOM, SCENE_HEIGHT * _SHRINK)
        self._scene = world.resize((FRAME_SIZE, SCENE_HEIGHT), _SMOOTH, box)

    def paint(self) -> bytes:
        x, y = self._env.lander.position.tuple
        sprite = self._sprite(x, y)
        return self._scene_with(sprite, x, y).tobytes() + self._close_up(sprite, x, y).tobytes()

    def _sprite(self, centre_x: float, centre_y: float) -> Image.Image:
        canvas = Image.new("L", (SPRITE * FINE, SPRITE * FINE))
        draw, zoom, middle = ImageDraw.Draw(canvas), CLOSE_ZOOM * FINE, SPRITE * FINE / 2
        left, right = self._env.legs
        for body, corners, shade in ((left, _LEG, LEG), (right, _LEG, LEG), (self._env.lander, _HULL, HULL)):
            (x, y), angle = body.position.tuple, body.angle
            across, down = middle + (x - centre_x) * zoom, middle - (y - centre_y) * zoom
            cos, sin = math.cos(angle) * zoom, math.sin(angle) * zoom
            draw.polygon([(across + cos * u - sin * v, down - sin * u - cos * v) for u, v in corners], shade)
        return canvas.reduce(FINE)

    def _scene_with(self, sprite: Image.Image, x: float, y: float) -> Image.Image:
        across, down = x * SCENE_ZOOM - SPRITE / 2 / _SHRINK, (SCENE_TOP - y) * SCENE_ZOOM - SPRITE / 2 / _SHRINK
        column, row = math.floor(across), math.floor(down)
        left, top = _PADDING - (across - column) * _SHRINK, _PADDING - (down - row) * _SHRINK
        padded = sprite.crop((-_PADDING, -_PADDING, SPRITE + _PADDING, SPRITE + _PADDING))
        box = (left, top, left + _SMALL_SPRITE * _SHRINK, top + _SMALL_SPRITE * _SHRINK)
        scene = self._scene.copy()
        scene.paste(HULL, (column, row), padded.resize((_SMALL_SPRITE, _SMALL_SPRITE), _SMOOTH, box))
        return scene

    def _close_up(self, sprite: Image.Image, x: float, y: float) -> Image.Image:
        if y - (_CLOSE_HEIGHT - CLOSE_ROW) / CLOSE_ZOOM > self._highest:
            view = Image.new("L", (FRAME_SIZE, _CLOSE_HEIGHT))
        else:
            # A lander that is stepped on after its episode's end can leave the terrain's picture.
            left = min(max((x + MARGIN) * CLOSE_ZOOM - FRAME_SIZE / 2, 0), self._terrain.width - FRAME_SIZE)
            top = min((self._top - y) * CLOSE_ZOOM - CLOSE_ROW, self._terrain.height - _CLOSE_HEIGHT)
            view = self._terrain.resize(
                (FRAME_SIZE, _CLOSE_HEIGHT), _SMOOTH, (left, top, left + FRAME_SIZE, top + _CLOSE_HEIGHT)
            )
        view.paste(HULL, ((FRAME_SIZE - SPRITE) // 2, CLOSE_ROW - SPRITE // 2), sprite)
        return view

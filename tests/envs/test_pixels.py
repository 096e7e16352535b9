import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic
from scipy.ndimage import center_of_mass

from sb3_lander.envs import CropObservation
from sb3_lander.errors import InputError


@pytest.mark.parametrize("wind", [False, True])
def test_physics_and_reward_are_gymnasiums_and_the_stack_holds_past_frames(wind):
    plain, pixels = (gym.make(env_id, enable_wind=wind) for env_id in ("LunarLander-v3", "LunarLanderPixels-v0"))
    state, frames, done = plain.reset(seed=3)[0], [pixels.reset(seed=3)[0][-1]], False
    while not done:
        action = heuristic(plain, state)
        (state, *expected, _), (stack, *rest, info) = plain.step(action), pixels.step(action)
        frames.append(stack[-1])
        assert rest == expected and np.array_equal(info["state"], state)
        assert np.array_equal(stack, [frames[max(len(frames) - 1 - age, 0)] for age in (8, 4, 2, 0)])
        done = any(rest[1:])


def frame_at(x, y, velocity=(0, 0), angle=0.0):
    env = gym.make("LunarLanderPixels-v0")
    env.reset(seed=0)
    inner = env.unwrapped
    for body, side in zip((inner.lander, *inner.legs), (0, 0.7, -0.7), strict=True):
        body.position, body.angle, body.linearVelocity = (x + side, y - 0.5 * bool(side)), angle, velocity
    return np.frombuffer(env.get_wrapper_attr("_painter").paint(), np.uint8).reshape(84, 84)


def test_the_lander_is_placed_to_a_twentieth_of_a_pixel():
    start = np.array(center_of_mass(frame_at(10, 10)[:35]))
    assert start[1] == pytest.approx(41.5, abs=0.1)
    for shift in (0.03, 0.1, 0.17, 2.0):
        moved = center_of_mass(frame_at(10 + shift, 10 + shift)[:35]) - start
        assert moved == pytest.approx((-4.2 * shift, 4.2 * shift), abs=0.05)


def test_a_frame_shows_the_pose_and_nothing_of_the_speed():
    assert np.array_equal(frame_at(8, 6), frame_at(8, 6, velocity=(3, -5)))
    assert not np.array_equal(frame_at(8, 6)[56:], frame_at(8, 6, angle=0.05)[56:])


def test_the_ground_lies_where_gymnasium_draws_it():
    env = gym.make("LunarLanderPixels-v0", render_mode="rgb_array")
    ours, theirs = env.reset(seed=2)[0][-1, 15:56], env.render()[150:]
    for column in (4, 12, 22, 42, 62, 72, 80):
        our_height = ours[:, column].sum() / 80 / 4.2 + 14.8 - 56 / 4.2
        their_height = (theirs[:, round((column + 0.5) * 600 / 84)] == 255).all(axis=1).sum() / 30
        assert our_height == pytest.approx(max(their_height, 14.8 - 56 / 4.2), abs=0.15)


@pytest.mark.parametrize("place", [(-50, 3), (70, -40), (10, 500)])
def test_a_lander_outside_the_world_still_has_a_close_up(place):
    assert frame_at(*place)[56:].max() == 255


def test_crop():
    env = gym.wrappers.AddRenderObservation(gym.make("CartPole-v1", render_mode="rgb_array"))
    cropped = CropObservation(env, top=10, bottom=20, right=5)
    assert np.array_equal(cropped.reset(seed=0)[0], env.reset(seed=0)[0][10:380, :595])
    assert cropped.observation_space.shape == (370, 595, 3)
    with pytest.raises(InputError, match="margins"):
        CropObservation(env, top=200, bottom=200)

"""How a lander episode ended."""

from collections.abc import Iterable

import numpy as np

from sb3_lander.envs.lander import PAD_HALF_WIDTH

OUTCOMES = {
    "landed_on_pad": "landed on the pad",
    "landed_off_pad": "landed off it",
    "crashed": "crashed",
    "flew_away": "flew away",
    "timed_out": "timed out",
}


def outcome_of(last_observation: np.ndarray, timed_out: bool) -> str:
    """Label an episode by its last state, which a reward wrapper cannot distort."""
    x, _, vx, vy, _, spin = last_observation[:6].tolist()
    if timed_out:
        return "timed_out"
    if abs(x) >= 1:
        return "flew_away"
    # Box2D zeroes the velocities of a body that has come to rest. The slack is for undoing VecNormalize.
    if max(abs(vx), abs(vy), abs(spin)) > 1e-6:
        return "crashed"
    return "landed_on_pad" if abs(x) <= PAD_HALF_WIDTH else "landed_off_pad"


def outcome_shares(outcomes: Iterable[str | None]) -> dict[str, float]:
    """Give each outcome's share of the labelled episodes, or nothing if none is labelled."""
    labelled = [outcome for outcome in outcomes if outcome]
    return {name: labelled.count(name) / len(labelled) for name in OUTCOMES} if labelled else {}


def describe_shares(shares: dict[str, float]) -> str:
    return ", ".join(f"{share:.0%} {OUTCOMES[name]}" for name, share in shares.items())

"""How a lander episode ended."""

import math
from collections.abc import Iterable

import numpy as np

from sb3_lander.envs.layouts import LANDER, PAD_HALF_WIDTH, Layout

OUTCOMES = {
    "landed_on_pad": "landed on the pad",
    "landed_off_pad": "landed off it",
    "crashed": "crashed",
    "flew_away": "flew away",
    "timed_out": "timed out",
}


def outcome_of(last_state: np.ndarray, timed_out: bool, layout: Layout = LANDER) -> str:
    """Label an episode by its last state, which a reward wrapper cannot distort."""
    state = dict(zip(layout.variables, np.asarray(last_state).tolist(), strict=True))
    distance = math.hypot(state["x"], state.get("z", 0.0))
    if timed_out:
        return "timed_out"
    if distance >= 1:
        return "flew_away"
    # The envs zero the velocities of a lander that has come to rest. The slack is for undoing VecNormalize.
    if max(abs(state[name]) for name in ("vx", "vy", "angular_velocity")) > 1e-6:
        return "crashed"
    return "landed_on_pad" if distance <= PAD_HALF_WIDTH else "landed_off_pad"


def outcome_shares(outcomes: Iterable[str | None]) -> dict[str, float]:
    """Give each outcome's share of the labelled episodes, or nothing if none is labelled."""
    labelled = [outcome for outcome in outcomes if outcome]
    return {name: labelled.count(name) / len(labelled) for name in OUTCOMES} if labelled else {}


def describe_shares(shares: dict[str, float]) -> str:
    return ", ".join(f"{share:.0%} {OUTCOMES[name]}" for name, share in shares.items())

"""Train, understand and compare DQN agents on Lunar Lander. Importing this registers the env ids."""

from typing import TYPE_CHECKING, Any

from sb3_lander.envs.ids import register_ids

if TYPE_CHECKING:
    from sb3_lander.dqn.dqn import DQN

__all__ = ["DQN"]
__version__ = "0.4.0"

register_ids()


def __getattr__(name: str) -> Any:
    # Lazy, because torch takes seconds to import.
    if name == "DQN":
        from sb3_lander.dqn.dqn import DQN

        return DQN
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

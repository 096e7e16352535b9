"""The agents that a comparison can name."""

from typing import Any

from sb3_lander.settings.recipe import OUR_CLASS, STOCK_CLASS

# Each is our DQN with these changes to the recipe. Names combine with a plus: double+dueling.
VARIANTS: dict[str, dict[str, Any]] = {
    "fast": {},
    "torch": {"learner": "torch"},
    "double": {"double_q": True},
    "twin": {"double_q": "twin"},
    "dueling": {"policy": "DuelingPolicy"},
    "prioritized": {"prioritized": True},
    "mirror": {"mirror": True},
}
OTHERS = ("sb3", "reference", "random", "heuristic", "tabular")
DEFAULT_AGENTS = ("sb3", "reference", "fast", "random")
CLASSES = {"sb3": STOCK_CLASS, "ours": OUR_CLASS}

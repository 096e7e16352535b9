"""One agent on one recipe: a row of a comparison."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from sb3_lander.analysis.solving import SolveRule
from sb3_lander.callbacks import GifRecorder, PolicyPlots, SolveThreshold
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.envs.layouts import LANDER, layout_of
from sb3_lander.errors import InputError, unknown_name
from sb3_lander.experiments import building
from sb3_lander.experiments.agents import CLASSES, OTHERS, VARIANTS
from sb3_lander.experiments.translation import reference_settings
from sb3_lander.learners.architecture import is_flat
from sb3_lander.settings.recipe import Recipe
from sb3_lander.settings.yaml_files import plain


@dataclass(frozen=True)
class Contender:
    """:param kind: ``"ours"`` or one of ``OTHERS``"""

    label: str
    kind: str
    recipe: Recipe

    @classmethod
    def named(
        cls, agent: str, recipe: Recipe, label: str = "", changes: Mapping[str, Any] | None = None
    ) -> "Contender":
        kind = agent if agent in OTHERS else "ours"
        for part in agent.split("+") if kind == "ours" else ():
            if part not in VARIANTS:
                raise unknown_name("agent", part, [*VARIANTS, *OTHERS] if part == agent else VARIANTS)
            is_mlp = "Cnn" not in str(recipe["policy"])
            recipe = recipe.changed({"dueling": True} if part == "dueling" and not is_mlp else VARIANTS[part])
        recipe = recipe.changed({"dqn_class": CLASSES[kind]} if kind in CLASSES else {})
        return cls(label or agent, kind, recipe.changed(changes or {}))

    def fingerprint(self) -> str:
        """Equal for two contenders only if they train alike."""
        values = {key: value for key, value in self.recipe.values.items() if self.recipe.sets(key)}
        return hashlib.sha256(
            json.dumps(plain([self.kind, self.recipe.env_id, values]), sort_keys=True).encode()
        ).hexdigest()

    def callbacks(self) -> tuple[SolveThreshold, list[Any]]:
        """Give the solve rule that all agents share, and the recipe's foreign callbacks. Jobs draw the pictures."""
        listed = building.make_callbacks(self.recipe) if "callback" in self.recipe.values else []
        threshold = gym.spec(self.recipe.env_id).reward_threshold
        usual = SolveThreshold(SOLVED_SCORE if threshold is None else threshold, stop=False)
        solve = next((each for each in listed if isinstance(each, SolveThreshold)), usual)
        solve.verbose = 0
        return solve, [each for each in listed if not isinstance(each, SolveThreshold | GifRecorder | PolicyPlots)]

    def rule(self) -> SolveRule:
        return self.callbacks()[0].rule

    def check(self) -> None:
        """Raise now whatever would make every one of this contender's jobs fail."""
        self.recipe.check()
        foreign = self.callbacks()[1]
        if self.kind in CLASSES:
            env = building.make_envs(self.recipe, 0)
            building.make_model(self.recipe, env, 0, "cpu")
            env.close()
            return
        if self.kind == "reference":
            reference_settings(self.recipe)
            if foreign:
                raise InputError(f"reference cannot honour callback: {type(foreign[0]).__name__}.")
        with self.recipe.env_setup().make() as single:
            if self.kind in ("heuristic", "tabular") and layout_of(single) is not LANDER:
                raise InputError(f"{self.kind} needs the lander's 8 state variables, which {self.recipe.env_id} lacks.")
            if self.kind != "random" and not is_flat(single.observation_space):
                raise InputError(f"{self.kind} needs flat observations, not {single.observation_space}.")

"""
Making the next round of updates ahead, on the second core, while the envs step.

A draft is used only if it is the very round that would have followed, so results are the same with and without.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from stable_baselines3.common.type_aliases import MaybeCallback, TrainFrequencyUnit

from sb3_lander.learners.fast_learner import FastLearner
from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.learners.rounds import NO_DRAFT
from sb3_lander.learners.threads import draft_for
from sb3_lander.replay.batches import Source
from sb3_lander.replay.uniform import Replay, batches_per_draw

# Models and callbacks from these leave stored transitions alone, and their schedules can be asked ahead.
_KNOWN_MODULES = ("sb3_lander.", "stable_baselines3.")


def _each_callback(callback: Any) -> Iterator[Any]:
    if isinstance(callback, list):
        for each in callback:
            yield from _each_callback(each)
    elif callback is not None:
        yield callback
        yield from _each_callback(
            [getattr(callback, key, None) for key in ("callbacks", "callback", "callback_on_new_best")]
        )


def _gradient_steps(model: Any) -> int:
    return model.gradient_steps if model.gradient_steps >= 0 else model.train_freq.frequency * model.n_envs


def _kind_of_draft(model: Any) -> int:
    env_steps = model.train_freq.frequency * model.n_envs
    return draft_for(model._learner.n_weights, model.batch_size, _gradient_steps(model), env_steps)


def drafts_would_pay(model: Any, callback: MaybeCallback) -> bool:
    """Tell whether our DQN's rounds can be foreseen, and are of a size that gains by it."""
    schedule = getattr(model.lr_schedule, "value_schedule", model.lr_schedule)
    return (
        isinstance(model._learner, FastLearner)
        and model.train_freq.unit == TrainFrequencyUnit.STEP
        and type(model.replay_buffer) is Replay
        and model.replay_buffer.parts == 1
        and (model.replay_buffer.observations.dtype, model.replay_buffer.actions.dtype) == (np.float32, np.int64)
        and model.get_vec_normalize_env() is None
        and all(
            type(each).__module__.startswith(_KNOWN_MODULES) for each in (model, schedule, *_each_callback(callback))
        )
        and _kind_of_draft(model) != NO_DRAFT
    )


class Drafts:
    """:param model: our DQN, for the length of one ``learn``"""

    def __init__(self, model: Any):
        self._model = model
        self._rows, self._gradient_steps = model.train_freq.frequency, _gradient_steps(model)
        self._kind, self._batch_size = _kind_of_draft(model), int(model.batch_size)
        most_batches = min(self._gradient_steps, batches_per_draw(self._batch_size))
        self._slots = np.zeros((most_batches, self._batch_size), np.int64)
        self._returns = model.gamma, model.n_steps
        model._learner.draft_from(model.replay_buffer.source(*self._returns, model._reflections))
        self._assumed: tuple = ()
        self._n_batches = 0

    def begin(self) -> None:
        """At the start of a rollout, begin the updates up to the first that needs one of its transitions."""
        model = self._model
        self.drop()
        if model._learner.helper.resting:
            return
        step = model.num_timesteps + self._rows * model.n_envs
        if step <= model.learning_starts or step < model._first_update_step or model._target_moves_in(self._rows):
            return
        rule, rate = model._update_rule(), model.lr_schedule(1.0 - step / model._total_timesteps)
        self._assumed = (step, self._gradient_steps, self._batch_size, rule, rate, *self._returns)
        self._n_batches = model.replay_buffer.choose_ahead(model._replay_rng, self._slots, self._rows, model.n_steps)
        if self._n_batches:
            model._learner.begin_draft(self._kind, self._slots[: self._n_batches], rule, rate)

    def take(self, gradient_steps: int, batch_size: int, rule: UpdateRule) -> UpdateResult | None:
        """Complete the draft, if there is one and it is the start of this round."""
        if not self._n_batches:
            return None
        model = self._model
        rate = model.policy.optimizer.param_groups[0]["lr"]
        actual = (model.num_timesteps, gradient_steps, batch_size, rule, rate, model.gamma, model.n_steps)
        if actual == self._assumed and (result := model._learner.adopt_draft()):
            self._n_batches = 0
            return result
        self.drop()
        return None

    def drop(self) -> None:
        if self._n_batches:
            Replay.undo_choice(self._model._replay_rng, self._n_batches * self._batch_size)
            self._n_batches = 0

    def close(self) -> None:
        self.drop()
        self._model._learner.draft_from(Source())  # Lets go of the buffer.

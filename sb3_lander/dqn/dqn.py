"""SB3's DQN with more options and a compiled learner."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import stable_baselines3 as sb3
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv, MaybeCallback, RolloutReturn, Schedule
from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.dqn import finite
from sb3_lander.dqn.buffers import check_buffer_serves, own_buffer
from sb3_lander.dqn.checkpoints import Checkpoints
from sb3_lander.dqn.drafts import Drafts, drafts_would_pay
from sb3_lander.dqn.envs import outcome_reader, seen_layout
from sb3_lander.dqn.exploration import Exploration
from sb3_lander.dqn.resume import resume
from sb3_lander.dqn.run_folder import own_logger
from sb3_lander.dqn.saving import note_env, save_buffer, save_model
from sb3_lander.dqn.schedules import as_schedule
from sb3_lander.dqn.stepping import lean_steps
from sb3_lander.envs.outcomes import outcome_shares
from sb3_lander.errors import InputError
from sb3_lander.files import PathLike
from sb3_lander.learners.architecture import is_flat
from sb3_lander.learners.choice import choose_learner
from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.learners.threads import threads_for
from sb3_lander.policies import POLICIES, MlpPolicy
from sb3_lander.replay import PrioritizedReplay, Replay
from sb3_lander.replay.batches import batch_from_sb3, end_open_episodes
from sb3_lander.replay.reflections import Reflections
from sb3_lander.replay.uniform import batches_per_draw
from sb3_lander.settings.rules import DQN_RULES, POLICY_RULES, check_each, check_together

_COINS_PER_DRAW = 1024


class DQN(sb3.DQN):
    """
    Takes SB3's arguments, with the same defaults and the same meaning, and these besides.

    :param learner: ``"fast"`` (compiled), ``"torch"``, or ``"auto"`` for the compiled one wherever it applies
    :param double_q: ``True`` for Double DQN, or ``"twin"`` for two networks trained on different samples
    :param loss: ``"huber"`` or ``"mse"``
    :param tau_per_update: move the target this far after every update, in place of ``tau`` and its interval
    :param advantage_learning: lower each target by this share of its action's gap to the best one
    :param mirror: show part of each batch in a mirror; for the landers only
    :param prioritized: draw transitions by their TD error
    :param priority_alpha: exponent on the TD error
    :param priority_beta: first exponent on the importance weights; it rises to 1 over the budget
    :param exploration_steps: epsilon falls linearly over this many env steps
    :param exploration_step_factor: epsilon is multiplied by this at each env step
    :param exploration_episode_factor: epsilon is multiplied by this after each episode
    :param exploration_exp_rate: epsilon approaches its final value as ``exp(-rate * steps)``
    :param checkpoints: save about once a minute, and on Ctrl-C or SIGTERM. A :class:`Checkpoints` says where.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {**sb3.DQN.policy_aliases, **POLICIES}

    def __init__(
        self,
        policy: str | type[DQNPolicy],
        env: GymEnv | str,
        learning_rate: float | str | Schedule = 1e-4,
        buffer_size: int = 1_000_000,
        learning_starts: int = 100,
        batch_size: int = 32,
        tau: float = 1.0,
        gamma: float = 0.99,
        train_freq: int | tuple[int, str] = 4,
        gradient_steps: int = 1,
        replay_buffer_class: type[ReplayBuffer] | None = None,
        replay_buffer_kwargs: dict[str, Any] | None = None,
        optimize_memory_usage: bool = False,
        n_steps: int = 1,
        target_update_interval: int = 10000,
        exploration_fraction: float = 0.1,
        exploration_initial_eps: float = 1.0,
        exploration_final_eps: float = 0.05,
        max_grad_norm: float = 10,
        stats_window_size: int = 100,
        tensorboard_log: str | None = None,
        policy_kwargs: dict[str, Any] | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: th.device | str = "auto",
        _init_setup_model: bool = True,
        *,
        learner: Literal["auto", "fast", "torch"] = "auto",
        double_q: bool | Literal["twin"] = False,
        loss: Literal["huber", "mse"] = "huber",
        tau_per_update: float | None = None,
        advantage_learning: float = 0.0,
        mirror: bool = False,
        prioritized: bool = False,
        priority_alpha: float = 0.6,
        priority_beta: float = 0.4,
        exploration_steps: int | None = None,
        exploration_step_factor: float | None = None,
        exploration_episode_factor: float | None = None,
        exploration_exp_rate: float | None = None,
        checkpoints: bool | Checkpoints = True,
    ):
        try:
            super().__init__(
                policy,
                env,
                as_schedule(DQN_RULES["learning_rate"]("learning_rate", learning_rate)),
                buffer_size,
                learning_starts,
                batch_size,
                tau,
                gamma,
                train_freq,
                gradient_steps,
                replay_buffer_class,
                replay_buffer_kwargs,
                optimize_memory_usage,
                n_steps,
                target_update_interval,
                exploration_fraction,
                exploration_initial_eps,
                exploration_final_eps,
                max_grad_norm,
                DQN_RULES["stats_window_size"]("stats_window_size", stats_window_size),
                tensorboard_log,
                policy_kwargs,
                # SB3 would announce a device that _setup_model may yet change.
                0,
                seed,
                device,
                _init_setup_model=False,
            )
        except AssertionError as error:
            raise InputError(str(error)) from error
        self.verbose = verbose
        self.learner = learner
        self.double_q = double_q
        self.loss = loss
        self.tau_per_update = tau_per_update
        self.advantage_learning = advantage_learning
        self.mirror = mirror
        self.prioritized = prioritized
        self.priority_alpha = priority_alpha
        self.priority_beta = priority_beta
        self.exploration_steps = exploration_steps
        self.exploration_step_factor = exploration_step_factor
        self.exploration_episode_factor = exploration_episode_factor
        self.exploration_exp_rate = exploration_exp_rate
        self.checkpoints = Checkpoints() if checkpoints is True else checkpoints or None
        self._device_is_auto = device == "auto"
        self._first_update_step = 0
        self.follows_recipe = False
        if _init_setup_model:
            self._setup_model()
            check_together(self._settings(), self.n_envs)

    @classmethod
    def resume(cls, path: PathLike, env: GymEnv, **changes: Any) -> "DQN":
        """Like ``load``, and with the replay buffer of the same step. Go on with ``reset_num_timesteps=False``."""
        return resume(cls, path, env, **changes)

    def _settings(self) -> dict[str, Any]:
        # The learning rate is left out because `enjoy` loads with a rate of zero.
        own = {key: getattr(self, key) for key in DQN_RULES if key not in ("learning_rate", "stats_window_size")}
        return check_each(own, DQN_RULES)

    def _setup_model(self) -> None:
        vars(self).update(self._settings())
        self.policy_kwargs = check_each(self.policy_kwargs, POLICY_RULES)
        if self.double_q == "twin" and not issubclass(self.policy_class, MlpPolicy):
            raise InputError(f"double_q is 'twin', which needs one of sb3_lander's policies, not {self.policy_class}.")
        if self.double_q == "twin":
            self.policy_kwargs["twin"] = True
        elif self.policy_kwargs.get("twin"):
            raise InputError(f"double_q is {self.double_q!r}, but must be 'twin' for a policy with twin networks.")
        if self._device_is_auto and is_flat(self.observation_space):
            self.device = th.device("cpu")
        self.replay_buffer = own_buffer(self)
        asked_for = self.replay_buffer_class, dict(self.replay_buffer_kwargs)
        super()._setup_model()
        # SB3 overwrites both with its own choice, which a later load would take for the user's.
        self.replay_buffer_class, self.replay_buffer_kwargs = asked_for
        check_buffer_serves(self)
        self._prepare_updates()

    def _prepare_updates(self) -> None:
        self._reflections = None
        if self.mirror and self.env is not None:
            if (layout := seen_layout(self.env)) is None:
                raise InputError("mirror is true, but must be false unless the observations are a lander's own.")
            self._reflections = Reflections(layout)
        self._learner, self.learner_note = choose_learner(self.policy, self.learner)
        self._drafts: Drafts | None = None
        self._exploration = Exploration.from_settings(vars(self))

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        # Generators of our own, so that nothing a callback draws can change what is learned.
        entropy = np.random.SeedSequence(seed if seed is not None else np.random.randint(2**31))
        self._action_rng, self._replay_rng = map(np.random.default_rng, entropy.spawn(2))
        self._coins: list[float] = []

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int = 4,
        tb_log_name: str = "DQN",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> "DQN":
        if self.env is None:
            raise InputError("This model has no env to learn in: pass one to load() or set_env().")
        check_together(self._settings(), self.n_envs)
        check_buffer_serves(self)
        # The network or the optimizer may have been changed since the model was built.
        self._prepare_updates()
        with ExitStack() as stack:
            stack.enter_context(lean_steps(self.env))
            if self.checkpoints:
                stack.enter_context(self.checkpoints.watching(self))
            # Innermost, so that the helper has stopped by the time that an interrupted run is saved.
            drafting = drafts_would_pay(self, callback)
            if stack.enter_context(threads_for(self._learner, self.batch_size, drafting)) and drafting:
                self._drafts = stack.enter_context(closing(Drafts(self)))
                stack.callback(setattr, self, "_drafts", None)
            super().learn(total_timesteps, callback, log_interval, tb_log_name, reset_num_timesteps, progress_bar)
        finite.check_weights(self)
        return self

    def _setup_learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        reset_num_timesteps: bool = True,
        tb_log_name: str = "run",
        progress_bar: bool = False,
    ) -> tuple[int, BaseCallback]:
        assert self.env is not None and self.replay_buffer is not None
        if reset_num_timesteps or self._last_obs is None:
            end_open_episodes(self.replay_buffer)
        self._read_outcome = outcome_reader(self.env)
        note_env(self)
        if not self.follows_recipe:  # What a loaded model says about its training is about to be outdated.
            for name in ("recipe", "trained_by"):
                vars(self).pop(name, None)
        logs_itself = self.tensorboard_log is not None and not self._custom_logger
        if logs_itself:
            self.set_logger(own_logger(self, tb_log_name, reset_num_timesteps))
        result = super()._setup_learn(total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar)
        self._custom_logger = self._custom_logger and not logs_itself
        if self.replay_buffer.size() == 0:
            # A loaded model without its buffer would overfit its first few transitions.
            self._first_update_step = self.num_timesteps + self.learning_starts
        elif reset_num_timesteps:
            self._first_update_step = 0
        self._update_current_progress_remaining(self.num_timesteps, max(self._total_timesteps, 1))
        self._update_exploration_rate()
        finite.check_observation(self, self._last_obs)
        if self.verbose:
            self.logger.info(f"Training sb3_lander.DQN on {self.device} with {self.learner_note}")
        return result

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> RolloutReturn:
        if self.checkpoints:
            self.checkpoints.poll()
        if self._drafts:
            self._drafts.begin()
        rollout = super().collect_rollouts(*args, **kwargs)
        if not rollout.continue_training:
            # SB3 drops the step at which a callback stops it, so _last_obs is no longer what the env shows.
            self._last_obs = None
        return rollout

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Unlike SB3, flip a coin for each env."""
        if type(self).predict is not sb3.DQN.predict:  # A subclass explores in its own way.
            return super()._sample_action(learning_starts, action_noise, n_envs)
        assert isinstance(self.action_space, spaces.Discrete)
        warming_up = self.num_timesteps < learning_starts
        rate = 1.0 if warming_up else self.exploration_rate
        actions = np.empty(n_envs, np.int64) if warming_up else self._learner.greedy_actions(self._last_obs)
        if len(self._coins) < n_envs:
            self._coins = self._action_rng.random(_COINS_PER_DRAW + n_envs).tolist()
        for env in range(n_envs):
            if (coin := self._coins.pop()) < rate:
                # Given that it fell below the rate, the coin is uniform below it.
                actions[env] = int(coin / rate * self.action_space.n)
        return actions, actions

    def _store_transition(
        self,
        replay_buffer: ReplayBuffer,
        buffer_action: np.ndarray,
        new_obs: Any,
        reward: np.ndarray,
        dones: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        finite.check_step(self, new_obs, reward, infos)
        if self._vec_normalize_env is None and isinstance(replay_buffer, Replay):
            # The common case needs few of the parent's copies.
            reached = new_obs
            if True in (ended := dones.tolist()):
                reached = new_obs.copy()
                for env, info in enumerate(infos):
                    if ended[env] and info.get("terminal_observation") is not None:
                        reached[env] = info["terminal_observation"]
            replay_buffer.add(self._last_obs, reached, buffer_action, reward, dones, infos)
            self._last_original_obs, self._last_obs = self._last_obs, new_obs
        else:
            super()._store_transition(replay_buffer, buffer_action, new_obs, reward, dones, infos)

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        for info in infos:
            if "episode" in info:
                info["episode"]["outcome"] = self._read_outcome(info)
        super()._update_info_buffer(infos, dones)

    def _on_step(self) -> None:
        if self._target_moves_in(1):
            self._learner.move_target(self.tau)
        self._n_calls += 1
        self._update_exploration_rate()

    def _target_moves_in(self, vector_steps: int) -> bool:
        interval = max(self.target_update_interval // self.n_envs, 1)
        return self.tau_per_update is None and self._n_calls % interval + vector_steps >= interval

    def _update_exploration_rate(self) -> None:
        if self._exploration is None:
            self.exploration_rate = self.exploration_schedule(self._current_progress_remaining)
        else:
            self.exploration_rate = self._exploration.rate(self.num_timesteps, self._episode_num)
        self._logger.record("rollout/exploration_rate", self.exploration_rate)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if self.num_timesteps < self._first_update_step:
            return
        self._update_learning_rate(self.policy.optimizer)
        loss = q_mean = td_error = 0.0
        for result in self._updates(gradient_steps, batch_size):
            finite.check_loss(self, result.loss + result.grad_norm)
            share = len(result.td_errors) / gradient_steps
            loss += share * result.loss
            q_mean += share * result.q_mean
            td_error += share * result.td_error
            self._n_updates += len(result.td_errors)
        record = self._logger.record
        record("train/n_updates", self._n_updates, exclude="tensorboard")
        record("train/loss", loss)
        record("train/q_mean", q_mean)
        record("train/td_error", td_error)

    def _updates(self, count: int, batch_size: int) -> Iterator[UpdateResult]:
        rule = self._update_rule()
        if self._drafts and (drafted := self._drafts.take(count, batch_size, rule)):
            yield drafted
            count -= len(drafted.td_errors)
            if not count:
                return
        # Priorities change, and twins take turns, after each update.
        at_once = isinstance(self.replay_buffer, Replay) and not self.prioritized and self.double_q != "twin"
        most = batches_per_draw(batch_size) if at_once else 1
        for done in range(0, count, most):
            yield self._update(min(most, count - done), batch_size, rule)

    def _update_rule(self) -> UpdateRule:
        tau = self.tau_per_update or 0.0
        return UpdateRule(bool(self.double_q), self.loss == "huber", self.max_grad_norm, tau, self.advantage_learning)

    def _update(self, n_batches: int, batch_size: int, rule: UpdateRule) -> UpdateResult:
        buffer, normalizer = self.replay_buffer, self._vec_normalize_env
        if not isinstance(buffer, Replay):
            assert buffer is not None
            return self._learner.update(batch_from_sb3(buffer, batch_size, self.gamma, normalizer), rule)
        if isinstance(buffer, PrioritizedReplay):
            buffer.alpha = self.priority_alpha
            buffer.beta = 1 - (1 - self.priority_beta) * max(self._current_progress_remaining, 0.0)
        member = self._n_updates % min(buffer.parts, buffer.size() * self.n_envs)
        batches = buffer.draw(
            self._replay_rng,
            (n_batches, batch_size),
            gamma=self.gamma,
            n_steps=self.n_steps,
            part=member,
            mirror=self._reflections,
            normalizer=normalizer,
        )
        result = self._learner.update(batches, rule, member)
        if isinstance(buffer, PrioritizedReplay):
            buffer.reprioritize(result.td_errors)
        return result

    def dump_logs(self) -> None:
        for name, share in outcome_shares(episode.get("outcome") for episode in self.ep_info_buffer or ()).items():
            self.logger.record(f"outcomes/{name}", share)
        super().dump_logs()

    def save(
        self,
        path: str | Path | io.BufferedIOBase,
        exclude: Iterable[str] | None = None,
        include: Iterable[str] | None = None,
    ) -> None:
        """Save as SB3 does, but whole or not at all, and with a plain description of the network and the env."""
        save_model(self, path, exclude, include)

    def save_replay_buffer(self, path: PathLike | io.BufferedIOBase) -> None:
        save_buffer(self, path)

    def _excluded_save_params(self) -> list[str]:
        rebuilt = ["_learner", "_exploration", "_read_outcome", "_reflections", "_action_rng", "_replay_rng", "_coins"]
        return [
            *super()._excluded_save_params(),
            *rebuilt,
            "_drafts",
            "checkpoints",
            "follows_recipe",
            "learner_note",
            "_device_is_auto",
        ]

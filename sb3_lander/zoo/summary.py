"""What a run says as it ends."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import stable_baselines3 as sb3

from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.analysis.scores import describe_summary, summarize
from sb3_lander.callbacks import SolveThreshold
from sb3_lander.dqn.live_agent import agent_of, history_of

if TYPE_CHECKING:
    from sb3_lander.zoo.dqn_manager import DqnManager

FEWEST_EPISODES = 20


def closing_summary(manager: "DqnManager", model: sb3.DQN) -> str:
    history, folder = history_of(model), Path(manager.save_path)
    rules = [callback.rule for callback in manager.callbacks if isinstance(callback, SolveThreshold)]
    if history.confirmations and history.confirmations[-1]["step"] == model.num_timesteps:
        summary = history.confirmations[-1]  # These very weights have just been scored.
    else:
        n_episodes = max(manager.n_eval_episodes, FEWEST_EPISODES)
        summary = summarize(play_episodes(agent_of(model), n_episodes, held_out_seed(model.seed, "test")))
    shown = sorted(file.name for pattern in ("*.gif", "*.png", "solved.json") for file in folder.glob(pattern))
    watch = [
        "python",
        "-m",
        "rl_zoo3.enjoy",
        "--algo",
        "dqn",
        "--env",
        manager.env_name.gym_id,
        "-f",
        manager.log_folder,
    ]
    watch += [] if manager.uuid_suffix else ["--exp-id", folder.name.rpartition("_")[2], *manager.package_flags()]
    events = manager.tensorboard_log or manager.log_folder
    lines = [
        *(rule.describe(history) for rule in rules),
        describe_summary(summary),
        f"Files in {folder}: {', '.join([f'{manager.env_name}.zip', *shown])}",
        f"Watch it:    {shlex.join(['sb3-lander', 'record', str(folder)] if manager.uuid_suffix else watch)}",
        f"TensorBoard: {shlex.join(['tensorboard', '--logdir', events])}",
    ]
    return "\n".join(["", *lines])

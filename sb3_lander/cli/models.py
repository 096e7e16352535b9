"""``evaluate``, ``record`` and ``plot``."""

import argparse
import json
from pathlib import Path
from typing import Any

from sb3_lander.cli.types import add_subcommand, checked, settings_of
from sb3_lander.envs.layouts import ALL_VARIABLES
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.envs.wind_profiles import PROFILES
from sb3_lander.errors import InputError
from sb3_lander.files import write_bytes
from sb3_lander.settings.values import count

DEFAULT_SEED = 1_000_000  # Well away from the seeds that people train with.


def add_commands(commands: Any) -> None:
    evaluate = _add_command(commands, "evaluate", "score a model on greedy episodes", _evaluate)
    evaluate.add_argument("--episodes", type=checked(count(1)), default=100, metavar="N", help="(default: %(default)s)")
    evaluate.add_argument("--json", action="store_true", help="print the result as JSON")
    record = _add_command(commands, "record", "record one episode as a GIF", _record)
    for parser in (evaluate, record):
        add = parser.add_argument
        add("--seed", type=checked(count(0)), default=DEFAULT_SEED, help="episode k starts from seed + k")
        add("--wind-power", type=float, metavar="NEWTONS", help="(default: as in training)")
        add("--turbulence-power", type=float, metavar="TORQUE", help="(default: as in training)")
        add("--wind-profile", dest="profile", choices=PROFILES, help="(default: as in training)")
    plot = _add_command(commands, "plot", "draw a model's policy and its learning curve", _plot)
    plot.add_argument("--axes", nargs=2, metavar="NAME", help=f"two of {', '.join(ALL_VARIABLES)} (default: x y)")
    plot.add_argument("--fix", nargs="+", default=[], metavar="NAME=VALUE", help="values of the other variables")
    for parser, suffix in ((record, "gif"), (plot, "png")):
        parser.add_argument(
            "--out", "-o", type=Path, metavar="PATH", help=f"a .{suffix} file, or a folder (default: here)"
        )


def _add_command(commands: Any, name: str, summary: str, run: Any) -> argparse.ArgumentParser:
    parser = add_subcommand(commands, name, summary)
    parser.add_argument("model", help="a zip, a run folder, a reference checkpoint, or a shipped agent such as calm")
    parser.add_argument("--env", help="an env id, with its own wind only (default: the env and wind of training)")
    parser.set_defaults(run=run)
    return parser


def _open(options: argparse.Namespace) -> tuple[Any, Any, Any]:
    from sb3_lander.analysis.env_choice import choose_env
    from sb3_lander.analysis.model_files import open_model

    wind = {key: getattr(options, key, None) for key in (*WIND_POWERS, "profile")}
    saved = open_model(options.model)
    setup = choose_env(saved, options.env, {key: value for key, value in wind.items() if value is not None})
    return saved, setup, saved.on(setup)


def _destination(out: Path | None, name: str) -> Path:
    """A file that the user names is replaced. In a folder, a name that is taken gets a number."""
    stem, suffix = Path(name).stem, Path(name).suffix
    if out and out.suffix and not out.is_dir():
        if out.suffix.lower() != suffix:
            raise InputError(f"--out is {out}, but must be a {suffix} file or a folder.")
        return out
    path, number = Path(out or "", name), 1
    while path.exists():
        number += 1
        path = path.with_name(f"{stem}_{number}{suffix}")
    return path


def _evaluate(options: argparse.Namespace) -> None:
    from sb3_lander.analysis.play import play_episodes
    from sb3_lander.analysis.scores import FORMAT_VERSION, describe_summary, summarize

    saved, setup, agent = _open(options)
    summary = summarize(play_episodes(agent, options.episodes, options.seed))
    if options.json:
        facts = {"model": str(saved.path), "env": setup.id, "wind": setup.wind(), "seed": options.seed}
        facts["distilled_from"] = saved.description.get("distilled_from")
        print(json.dumps({"format_version": FORMAT_VERSION, **facts, **summary}, indent=1))
    else:
        command = f"\nTrained with: {saved.description['command']}" if saved.description.get("command") else ""
        if teacher := saved.description.get("distilled_from"):
            command += f"\nThis agent imitates {teacher}: it was distilled, and is no DQN from reward alone."
        print(f"{saved.path} on {setup}, seeds from {options.seed}{command}\n{describe_summary(summary)}")


def _record(options: argparse.Namespace) -> None:
    from sb3_lander.analysis.gif import record_gif

    saved, setup, agent = _open(options)
    path = _destination(options.out, f"{saved.path.stem}.gif")
    gif, episode = record_gif(agent, options.seed)
    write_bytes(path, gif)
    print(f"Wrote {path}: {episode.length} steps on {setup}, score {episode.score:.1f}")


def _plot(options: argparse.Namespace) -> None:
    import gymnasium as gym

    from sb3_lander.analysis.figures import USUAL_PLANE, learning_curve_figure, png_of, policy_figures

    saved, setup, agent = _open(options)
    has_curve, out = bool(saved.history and saved.history.scores), options.out
    figures = policy_figures(agent, DEFAULT_SEED, [options.axes or USUAL_PLANE], settings_of(options.fix))
    if "policy_trajectories" in figures and (options.axes or options.fix):
        raise InputError("--axes and --fix need an agent that observes a lander's state variables.")
    if not figures and not has_curve:
        raise InputError(f"There is nothing to draw: {setup.id} is no lander, and the model holds no learning curve.")
    if has_curve:
        figures["learning_curve"] = learning_curve_figure(saved.history, gym.spec(setup.id).reward_threshold or 0)
    for name, figure in figures.items():
        path = _destination(out, f"{saved.path.stem}_{name}.png")
        write_bytes(path, png_of(figure))
        print(f"Wrote {path}")
        if path == out:  # One file was asked for.
            break

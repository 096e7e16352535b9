"""``compare`` and ``sweep``."""

import argparse
from pathlib import Path
from typing import Any

from sb3_lander.cli.types import add_subcommand, checked, settings_of
from sb3_lander.envs.ids import DEFAULT_ID
from sb3_lander.experiments.agents import DEFAULT_AGENTS, OTHERS, VARIANTS
from sb3_lander.settings.recipe import Recipe
from sb3_lander.settings.values import count


def add_commands(commands: Any) -> None:
    known = f"{', '.join([*OTHERS, *VARIANTS])}; variants of ours combine, as in double+dueling"
    compare = _add_command(commands, "compare", "train several agents on one recipe and report on them", "compare.yml")
    compare.add_argument("--agents", nargs="+", metavar="NAME", help=f"{known} (default: {' '.join(DEFAULT_AGENTS)})")
    compare.add_argument(
        "--variant",
        nargs="+",
        action="append",
        default=[],
        metavar=("LABEL", "KEY=VALUE"),
        help="add our DQN with changed settings, under a label of your own; can be repeated",
    )
    compare.set_defaults(run=_compare)
    sweep = _add_command(commands, "sweep", "train one agent over several values of its settings", "dqn.yml")
    sweep.add_argument("--param", action="append", required=True, metavar="KEY=A,B,C", help="can be repeated")
    sweep.add_argument("--grid", action="store_true", help="try every combination, not one setting at a time")
    sweep.add_argument("--agent", default="fast", metavar="NAME", help="as in compare (default: fast)")
    sweep.set_defaults(run=_sweep)


def _add_command(commands: Any, name: str, summary: str, config: str) -> argparse.ArgumentParser:
    parser = add_subcommand(commands, name, summary)
    add, whole = parser.add_argument, checked(count(1))
    add("--env", default=DEFAULT_ID, help="(default: %(default)s)")
    add("--config", default=config, help="a YAML file, or a shipped recipe's name (default: %(default)s)")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="change the recipe for all")
    add("--timesteps", type=whole, metavar="N", help="env steps for each run (default: the recipe's)")
    add("--seeds", type=whole, default=5, metavar="N", help="runs of each agent (default: %(default)s)")
    add("--first-seed", type=checked(count(0)), default=0, metavar="N", help="(default: %(default)s)")
    add("--episodes", type=whole, default=100, metavar="N", help="episodes behind a final score (default: %(default)s)")
    add("--jobs", type=whole, metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="tcp://HOST:PORT", help="run on this Dask cluster instead")
    add("--out", type=Path, default=Path("logs", name), metavar="DIR", help="(default: %(default)s)")
    add("--title", help="the report's heading")
    return parser


def _base(options: argparse.Namespace) -> tuple[Recipe, dict[str, Any]]:
    changes = {**settings_of(options.set), **({"n_timesteps": options.timesteps} if options.timesteps else {})}
    recipe = Recipe.read(options.config, options.env).changed(changes)
    return recipe, changes


def _compare(options: argparse.Namespace) -> None:
    recipe, changes = _base(options)
    from sb3_lander.experiments.contenders import Contender

    listed = options.agents or (["fast"] if options.variant else DEFAULT_AGENTS)
    contenders = [Contender.named(name, recipe) for names in listed for name in names.split(",") if name]
    contenders += [Contender.named("fast", recipe, label, settings_of(pairs)) for label, *pairs in options.variant]
    _run(options, "Comparison", contenders=contenders, changes=changes, in_depth=True)


def _sweep(options: argparse.Namespace) -> None:
    (recipe, changes), values = _base(options), settings_of(options.param, as_lists=True)
    from sb3_lander.experiments.sweep import plan_sweep

    contenders, panels = plan_sweep(options.agent, recipe, values, options.grid, options.seeds)
    _run(options, "Sweep", contenders=contenders, changes=changes, panels=panels)


def _run(options: argparse.Namespace, kind: str, **parts: Any) -> None:
    from sb3_lander.experiments.experiment import Experiment

    title = options.title or f"{kind} on {options.env}, recipe {Path(options.config).stem}"
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    results = Experiment(title, seeds=seeds, test_episodes=options.episodes, **parts).run(
        options.out, options.jobs, options.scheduler
    )
    from sb3_lander.analysis.report import write_report

    write_report(results, options.out)
    if any(group.failures for group in results.groups):
        raise SystemExit(1)

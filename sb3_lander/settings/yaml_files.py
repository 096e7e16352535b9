"""YAML as people type it."""

import re
from pathlib import Path
from typing import Any

import yaml

from sb3_lander.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the recipes inside the package, and a checkout beside it.
RECIPE_FOLDER = _PACKAGE / "hyperparams" if (_PACKAGE / "hyperparams").is_dir() else _PACKAGE.parent / "hyperparams"
DEFAULT_RECIPES = RECIPE_FOLDER / "dqn.yml"


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number and 0100 as a hundred, and refuses a key given twice."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _decimal(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    return int(node.value.replace("_", "")) if re.fullmatch(r"[-+]?[\d_]+", node.value) else node.value


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+0123456789.")
)
_Loader.add_constructor("tag:yaml.org,2002:int", _decimal)


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source} is not valid YAML: {error}") from error


def find_config(name: str | Path) -> Path | None:
    """Find a config file: at the path given or else, for ``NAME`` or ``hyperparams/NAME``, among the shipped ones."""
    path = Path(name)
    if path.is_file():
        return path
    shipped = RECIPE_FOLDER / f"{path.name.removesuffix('.yml')}.yml"
    return shipped if path.parent in (Path(), Path("hyperparams")) and shipped.is_file() else None


def read_entry(name: str | Path, env_id: str) -> dict[str, Any]:
    """Read one env's settings from a file in the zoo's format."""
    path = find_config(name)
    if path is None:
        shipped = ", ".join(sorted(file.name for file in RECIPE_FOLDER.glob("*.yml")))
        raise InputError(f"There is no config file {str(name)!r}. Shipped: {shipped}.")
    return pick_entry(parse_yaml(path.read_bytes(), str(path)), env_id, str(path))


def pick_entry(entries: Any, env_id: str, source: str) -> dict[str, Any]:
    entry = entries.get(env_id, entries.get("default")) if isinstance(entries, dict) else None
    if not isinstance(entry, dict):
        found = f" Its top-level keys: {', '.join(map(str, entries))}." if isinstance(entries, dict) else ""
        raise InputError(f"{source} has no settings under {env_id!r}.{found}")
    return entry


def plain(value: Any) -> Any:
    """Turn settings into JSON's types, with classes and functions as the dotted paths that a config would give."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}.{value.__qualname__}"
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else repr(value)


def as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(plain(settings), sort_keys=False, default_flow_style=None, width=120)

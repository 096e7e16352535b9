"""Opening a saved agent without running anything that the file names."""

import io
import json
import pickle
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch as th

from sb3_lander.analysis import metadata
from sb3_lander.analysis.agent import Agent, Normalize, Stack
from sb3_lander.analysis.foreign_zips import describe_foreign
from sb3_lander.analysis.history import History
from sb3_lander.analysis.known import MOST_FRAMES, known_setup
from sb3_lander.analysis.networks import rebuild_network, values_function
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError
from sb3_lander.policies.twin import members_of
from sb3_lander.reference import agent as reference

SHIPPED_FOLDER = Path(__file__).parents[1] / "pretrained"
LARGEST_UNPACKED = 256 * 2**20
# What reading a damaged or made-up file can raise.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    pickle.UnpicklingError,
    EOFError,
    ArithmeticError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
)


@dataclass(frozen=True)
class SavedAgent:
    path: Path
    description: dict[str, Any]
    network: th.nn.Module
    stages: list[Normalize | Stack]
    history: History | None

    def trained_env(self) -> EnvSetup:
        if not self.description.get("env"):
            raise InputError(f"{self.path} does not say which env it was trained on. Name one with --env.")
        return known_setup(self.description["env"])

    def on(self, setup: EnvSetup) -> Agent:
        with setup.make() as env:
            shape, actions = env.observation_space.shape or (0,), env.action_space
        own: Any = members_of(self.network)[0]
        sizes, frames = list(shape), 1
        for stack in (stage for stage in self.stages if isinstance(stage, Stack)):
            sizes[0 if stack.channels_first else -1] *= stack.frames
            frames *= stack.frames
        stacked, wanted = tuple(sizes), own.observation_space.shape
        channels_last = stacked != wanted and (stacked[-1], *stacked[:-1]) == wanted
        if not (stacked == wanted or channels_last) or actions != own.action_space:
            inputs = f"{'×'.join(map(str, wanted))} inputs" + f" from {frames} frames" * (frames > 1)
            raise InputError(
                f"{self.path} takes {inputs} and has {own.action_space.n} actions, "
                f"but {setup.id} has observations of shape {shape} and the actions {actions}."
            )
        values, learned = values_function(self.network, channels_last), not self.description.get("distilled_from")
        return Agent(values, setup.make, self.description["gamma"] if learned else None, self.stages, learned)


def find_model(name: str | Path) -> Path:
    """Resolve a file, a run folder (its final model, or else its newest checkpoint) or a shipped agent's name."""
    path, shipped = Path(name), {file.stem: file for file in sorted(SHIPPED_FOLDER.glob("*.zip"))}
    if path.is_dir():
        finals = [file for file in path.glob("*.zip") if (path / file.stem).is_dir() or file.stem == "model"]
        steps = {file: file.stem.split("_")[-2] for file in path.glob("rl_model_*_steps.zip")}
        newest = sorted((file for file in steps if steps[file].isdecimal()), key=lambda file: -int(steps[file]))
        alone = list(path.glob("*.zip"))
        for found in (*finals, *path.glob("checkpoint.pt"), *newest, *(alone if len(alone) == 1 else ())):
            return found
        if str(name) not in shipped:
            raise InputError(f"{path} holds no final model or checkpoint. Name a run folder or a file.")
    for found in (path, Path(f"{path}.zip"), shipped.get(str(name))):
        if found and found.is_file():
            return found
    raise InputError(f"There is no model {str(name)!r}. Give a zip, a run folder or one of: {', '.join(shipped)}.")


def open_model(name: str | Path) -> SavedAgent:
    path = find_model(name)
    try:
        with _open_zip(path) as archive:
            is_sb3 = "data" in archive.namelist()
            description, weights, history = _read_sb3(archive, path) if is_sb3 else _read_reference(path)
        network = rebuild_network(description["network"], weights, LARGEST_UNPACKED)
        description["gamma"] = None if description["gamma"] is None else float(description["gamma"])
        return SavedAgent(path, description, network, _stages(description["stages"]), history)
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}") from error
    except _DAMAGE as error:
        cause = "it holds more than weights" if isinstance(error, pickle.UnpicklingError) else repr(error)
        raise InputError(f"{path} is damaged, or is not a DQN model or reference checkpoint: {cause}.") from error


def _open_zip(source: Path | io.BytesIO) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(source)
    if (size := sum(member.file_size for member in archive.infolist())) > LARGEST_UNPACKED:
        archive.close()
        raise InputError(f"it unpacks to {size / 2**20:,.0f} MiB, and the limit is {LARGEST_UNPACKED // 2**20} MiB.")
    return archive


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    # A bounded read, since the sizes that a zip declares may be false.
    with archive.open(member) as file:
        return file.read(archive.getinfo(member).file_size)


def _load_weights(content: bytes) -> Any:
    if zipfile.is_zipfile(io.BytesIO(content)):  # Torch's format is a zip too.
        _open_zip(io.BytesIO(content)).close()
    return th.load(io.BytesIO(content), map_location="cpu", weights_only=True)


def _check_version(content: dict[str, Any], newest: int) -> None:
    if content["format_version"] > newest:
        raise InputError(f"its format is version {content['format_version']}, so it needs a newer sb3_lander.")


def _read_sb3(archive: zipfile.ZipFile, path: Path) -> tuple[dict[str, Any], dict[str, th.Tensor], History | None]:
    data = json.loads(_read(archive, "data"))
    if metadata.MEMBER in archive.namelist():
        description = json.loads(_read(archive, metadata.MEMBER))
        _check_version(description, metadata.FORMAT_VERSION)
    else:
        description = describe_foreign(data, path)
    weights = _load_weights(_read(archive, "policy.pth"))
    online = {key.removeprefix("q_net."): value for key, value in weights.items() if key.startswith("q_net.")}
    return description, online, History(**data["training_history"]) if "training_history" in data else None


def _read_reference(path: Path) -> tuple[dict[str, Any], dict[str, th.Tensor], None]:
    checkpoint = _load_weights(path.read_bytes())
    _check_version(checkpoint, reference.FORMAT_VERSION)
    settings = checkpoint["settings"]
    network = {key: settings[key] for key in ("layer_norm", "input_scale", "value_scale")}
    description = {"network": network, "env": checkpoint["env"], "stages": [], "gamma": settings["gamma"]}
    return description, {key.replace("layers.", "q_net."): value for key, value in checkpoint["online"].items()}, None


def _stages(described: Any) -> list[Normalize | Stack]:
    if "unknown" in described:
        raise InputError(str(described["unknown"]))
    stages = [
        {"Normalize": Normalize, "Stack": Stack}[kind](**fields) for each in described for kind, fields in each.items()
    ]
    if not 1 <= np.prod([float(stage.frames) for stage in stages if isinstance(stage, Stack)]) <= MOST_FRAMES:
        raise InputError(f"it stacks more than {MOST_FRAMES} frames.")
    return stages

"""The zoo's manager for any algorithm on one of our ids."""

import shlex
import sys
from collections import OrderedDict
from pathlib import Path
from typing import Any

import yaml
from huggingface_sb3 import EnvironmentName
from rl_zoo3.exp_manager import ExperimentManager

from sb3_lander.envs.ids import GYMNASIUM_ID
from sb3_lander.files import claim_run_folder, write_text


class Manager(ExperimentManager):
    """Gives the zoo's v3 recipe, a folder of the run's own, and one set of env arguments everywhere."""

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.names_config = bool(kwargs.get("config"))
        self.uuid_suffix = kwargs.get("uuid_str", "")

    def read_hyperparameters(self) -> tuple[dict[str, Any], dict[str, Any]]:
        env_name, from_flag = self.env_name, self.env_kwargs
        self.env_name = env_name if self.names_config else EnvironmentName(GYMNASIUM_ID)
        self.env_kwargs = {}  # Otherwise the flag would replace the file's arguments instead of adding to them.
        try:
            hyperparams, saved = super().read_hyperparameters()
        finally:
            self.env_name = env_name
        self.env_kwargs = {**hyperparams.pop("env_kwargs", {}), **from_flag}
        self.eval_env_kwargs = {**self.env_kwargs, **(self._eval_env_kwargs_args or {})}
        saved.pop("env_kwargs", None)
        return hyperparams, saved

    def create_log_folder(self) -> None:
        self.save_path = str(claim_run_folder(self.log_path, self.env_name, self.uuid_suffix))
        self.params_path = str(Path(self.save_path, self.env_name))
        Path(self.params_path).mkdir()

    def _save_config(self, saved_hyperparams: dict[str, Any]) -> None:
        # enjoy and record_video both take the env's arguments from args.yml.
        arguments = {**vars(self.args), "env_kwargs": self.env_kwargs or None}
        for name, content in (("config.yml", saved_hyperparams), ("args.yml", arguments)):
            write_text(Path(self.params_path, name), yaml.dump(OrderedDict(sorted(content.items()))))
        write_text(Path(self.params_path, "command.txt"), shlex.join(sys.orig_argv))
        print(f"Log path: {self.save_path}")

"""
Every change that is made to the zoo.

``train.py`` binds its names before ``--gym-packages`` is read, so the two classes are changed in place.
"""

import gc
import importlib
import inspect
from types import ModuleType
from typing import Any

from rl_zoo3.utils import StoreDict

from sb3_lander.collector import collector_paused
from sb3_lander.zoo.ownership import is_ours

_MANAGER_MODULE = "rl_zoo3.exp_manager"


def install() -> None:
    StoreDict.__call__ = _also_take_bare_words  # type: ignore[method-assign]
    with collector_paused():
        module = importlib.import_module(_MANAGER_MODULE)
    if hasattr(module, "ExperimentManager"):
        _route(module.ExperimentManager)
    else:
        # That module is importing us, and has not yet defined the class.
        module.__class__ = _RoutedWhenRead


class _RoutedWhenRead(ModuleType):
    @property
    def ExperimentManager(self) -> type:
        if "ExperimentManager" not in vars(self):
            raise AttributeError("ExperimentManager")
        self.__class__ = ModuleType  # type: ignore[assignment]
        _route(vars(self)["ExperimentManager"])
        return self.ExperimentManager


def _route(manager: Any) -> None:
    """Make ``ExperimentManager(...)`` give one of our subclasses for our runs, and itself for all others."""

    def choose(cls: type, *args: Any, **kwargs: Any) -> Any:
        if cls is manager and (args or kwargs):
            given = inspect.signature(vars(manager)["__init__"]).bind(None, *args, **kwargs).arguments
            named = [given.get(name) for name in ("config", "hyperparams", "trained_agent")]
            if is_ours(given["algo"], given["env_id"], *named):
                with collector_paused():
                    from sb3_lander.zoo.dqn_manager import DqnManager
                    from sb3_lander.zoo.manager import Manager

                    gc.freeze()  # Or each later collection, and the exit, walks all that was imported.

                cls = DqnManager if given["algo"] == "dqn" else Manager
        return object.__new__(cls)

    manager.__new__ = staticmethod(choose)


_store_python_values = StoreDict.__call__


def _also_take_bare_words(action: Any, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
    """The zoo evaluates each value as Python. Read what it would crash on, such as ``loss:mse``, as YAML."""
    from sb3_lander.errors import InputError
    from sb3_lander.settings.yaml_files import parse_yaml

    settings = {}
    for pair in values:
        try:
            _store_python_values(action, parser, namespace, [pair], option_string)
            settings.update(getattr(namespace, action.dest))
        except (NameError, SyntaxError, AttributeError):
            key, _, text = pair.partition(":")
            try:
                settings[key] = text if text.startswith("dict(") else parse_yaml(text, pair)
            except InputError as error:
                parser.error(str(error))
    setattr(namespace, action.dest, settings)

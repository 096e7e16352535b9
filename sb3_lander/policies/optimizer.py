"""Adam without its start-up cost."""

import inspect
from typing import Any

import torch as th

_bare_step = inspect.unwrap(th.optim.Adam.step)


class Adam(th.optim.Adam):
    """
    Torch's Adam, unchanged in what it computes.

    Torch shields these methods from ``torch.compile``, which imports its compiler: over a second of
    start-up that a run has no other use for.
    """

    add_param_group = inspect.unwrap(th.optim.Adam.add_param_group)
    state_dict = inspect.unwrap(th.optim.Adam.state_dict)
    load_state_dict = inspect.unwrap(th.optim.Adam.load_state_dict)
    zero_grad = inspect.unwrap(th.optim.Adam.zero_grad)

    def step(self, closure: Any = None) -> Any:
        with th.set_grad_enabled(self.defaults["differentiable"]):
            return _bare_step(self, closure)

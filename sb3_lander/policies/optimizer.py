"""Adam without its start-up cost."""

import inspect

import torch as th


class Adam(th.optim.Adam):
    """
    Torch's Adam, unchanged in what it computes.

    Torch shields these three methods from ``torch.compile``, which imports its compiler: a second of start-up
    that a run on the compiled learner has no other use for.
    """

    add_param_group = inspect.unwrap(th.optim.Adam.add_param_group)
    state_dict = inspect.unwrap(th.optim.Adam.state_dict)
    load_state_dict = inspect.unwrap(th.optim.Adam.load_state_dict)

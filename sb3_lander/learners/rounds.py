"""
A round of updates, as compiled tasks that two threads can share.

Its phases are an opening, three for each batch (gradient, norm, step) and a closing. With two lanes, each takes half
of the samples and half of the weights. A draft gathers its own batches and works on a copy of the weights, which
only the closing makes real.
"""

import math
from typing import NamedTuple

import numpy as np

from sb3_lander.jit import compiled_with, inlined, inner
from sb3_lander.learners import board, kernels
from sb3_lander.learners.architecture import Architecture
from sb3_lander.learners.learner import UpdateRule
from sb3_lander.replay import kernels as replay_kernels
from sb3_lander.replay.batches import Batches, Source

ONLINE, TARGET, FIRST_MOMENT, SECOND_MOMENT = range(4)
RETURNS, DISCOUNTS, WEIGHTS, TD_ERRORS = range(4)
LOSS, Q_VALUE, TD_ERROR, NORM, OUTDATED, SQUARES = range(6)
# In the order in which `post` takes them.
SETTINGS = (*UpdateRule._fields, "learning_rate", "beta1", "beta2", "eps", "weight_decay", "member", "is_draft")
_RECORD = np.dtype([(name, np.float64) for name in (*SETTINGS, "n_batches", "first_phase")])
FLOATS_PER_LINE = 16
# In pauses. A thread leaves the other's tasks alone for this long, since their data is in the other's cache.
PATIENCE = 100
IDLE_LIMIT = 100_000
compiled = compiled_with(board, kernels, replay_kernels)


def aligned_zeros(*shape: int) -> np.ndarray:
    """NumPy aligns to 16 bytes, so wide vector loads would straddle cache lines."""
    size = math.prod(shape)
    memory = np.zeros(size + FLOATS_PER_LINE, np.float32)
    start = -(memory.ctypes.data // memory.itemsize) % FLOATS_PER_LINE
    return memory[start : start + size].reshape(shape)


class Round(NamedTuple):
    """Everything that the tasks read and write. It is made once and filled again for each round."""

    board: np.ndarray
    settings: np.ndarray  # One record.
    source: Source  # This and the slots are what a draft gathers its batches from.
    slots: np.ndarray
    observations: np.ndarray  # (first or next, batch, sample, variable)
    actions: np.ndarray
    numbers: np.ndarray  # (RETURNS to TD_ERRORS, batch, sample)
    state: np.ndarray  # (ONLINE to SECOND_MOMENT, member, weight)
    draft: np.ndarray
    drafted_from: np.ndarray  # ONLINE and TARGET. If they have changed by the closing, the draft is OUTDATED.
    steps: np.ndarray  # Adam's count for each member's tensors.
    gradients: np.ndarray  # This and the rest have a row for each lane.
    scratch: np.ndarray
    values: np.ndarray
    sums: np.ndarray  # LOSS to SQUARES


def fill(job: Round, batches: Batches) -> None:
    """The round before must be over."""
    n = len(batches.actions)
    observations, numbers = job.observations, job.numbers
    observations[0, :n], job.actions[:n], numbers[RETURNS, :n], numbers[DISCOUNTS, :n] = batches[:4]
    observations[1, :n], numbers[WEIGHTS, :n] = batches[4:]


def empty_round(
    architecture: Architecture,
    source: Source,
    state: np.ndarray,
    steps: np.ndarray,
    shape: tuple[int, ...],
    n_lanes: int,
) -> Round:
    """:param shape: the most batches in a round, and their size"""
    sizes, share = architecture.sizes, shape[1] // n_lanes
    return Round(
        board.empty_board(),
        np.zeros(1, _RECORD),
        source,
        np.zeros(shape, np.int64),
        aligned_zeros(2, *shape, sizes[0]),
        np.zeros(shape, np.int64),
        aligned_zeros(4, *shape),
        state,
        aligned_zeros(*state.shape),
        aligned_zeros(2, *state.shape[1:]),
        steps,
        aligned_zeros(n_lanes, (sizes[:-1] + 1) @ sizes[1:]),
        aligned_zeros(n_lanes, 4, sizes.sum(), share),
        aligned_zeros(n_lanes, 3, len(architecture.head), share),
        np.zeros((n_lanes, 2 * FLOATS_PER_LINE)),
    )


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's slice assignment works out each element's place with a division."""
    flat_source, flat_target = source.reshape(-1), target.reshape(-1)
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]


@compiled
def post(job: Round, n_batches: int, settings: tuple[float, ...]) -> None:
    """Offer a filled round's tasks, but for a draft's closing."""
    fields = job.settings.view(np.float64)
    for i in range(len(settings)):
        fields[i] = settings[i]
    job.settings[0].n_batches, job.settings[0].first_phase = n_batches, board.posted_phases(job.board)
    board.post_phases(job.board, 3 * n_batches + (1 if job.settings[0].is_draft else 2))


@inlined
def _open_draft(job: Round, n_batches: int) -> None:
    first, last = job.observations[0, :n_batches], job.observations[1, :n_batches]
    actions, returns, discounts = replay_kernels.gather_settled(job.source, job.slots[:n_batches], first, last)
    _copy(actions, job.actions)
    _copy(returns, job.numbers[RETURNS])
    _copy(discounts, job.numbers[DISCOUNTS])
    job.numbers[WEIGHTS].fill(1)
    _copy(job.state, job.draft)
    _copy(job.draft[:2], job.drafted_from)


@inlined
def _add_gradient(job: Round, architecture: Architecture, state: np.ndarray, batch: int, lane: int) -> None:
    settings, share = job.settings[0], job.scratch.shape[3]
    member, own = int(settings.member), slice(lane * share, (lane + 1) * share)
    observations, numbers = job.observations, job.numbers
    samples = (
        observations[0, batch, own],
        job.actions[batch, own],
        numbers[RETURNS, batch, own],
        numbers[DISCOUNTS, batch, own],
        observations[1, batch, own],
        numbers[WEIGHTS, batch, own],
    )
    loss, q_sum, error_sum = kernels.loss_gradient(
        state[ONLINE, member],
        state[TARGET, (member + 1) % state.shape[1]],
        architecture,
        samples,
        job.actions.shape[1],
        settings,
        job.scratch[lane],
        job.values[lane],
        job.gradients[lane],
        numbers[TD_ERRORS, batch, own],
    )
    job.sums[lane, LOSS] += loss
    job.sums[lane, Q_VALUE] += q_sum
    job.sums[lane, TD_ERROR] += error_sum


@inner
def _sum_gradients(job: Round, own: slice, lane: int) -> None:
    gradient = job.gradients[lane, own]
    if len(job.gradients) == 2:
        others = job.gradients[1 - lane, own]
        for i in range(len(gradient)):
            gradient[i] += others[i]
    job.sums[lane, SQUARES] = kernels.sum_of_squares(gradient)


@inner
def _step(job: Round, state: np.ndarray, batch: int, own: slice, lane: int) -> None:
    settings = job.settings[0]
    member, others = int(settings.member), job.sums[1 - lane, SQUARES] if len(job.sums) == 2 else 0.0
    norm = math.sqrt(np.float32(job.sums[lane, SQUARES] + others))
    online, step = state[ONLINE, member, own], np.float64(job.steps[member, 0]) + batch + 1
    first, second = state[FIRST_MOMENT, member, own], state[SECOND_MOMENT, member, own]
    kernels.adam_step(online, job.gradients[lane, own], first, second, step, norm, settings)
    if settings.tau > 0:
        kernels.move_target(online, state[TARGET, member, own], settings.tau)
    job.sums[lane, NORM] += norm


@inner
def _close(job: Round) -> None:
    settings = job.settings[0]
    if settings.is_draft:
        was, now, changed = job.drafted_from.reshape(-1), job.state.reshape(-1), False
        for i in range(len(was)):
            changed |= was[i] != now[i]
        if changed:
            job.sums[0, OUTDATED] = 1
            return
        for kind in (ONLINE, TARGET, FIRST_MOMENT, SECOND_MOMENT):
            if kind != TARGET or settings.tau > 0:
                _copy(job.draft[kind], job.state[kind])
    for i in range(job.steps.shape[1]):
        job.steps[int(settings.member), i] += settings.n_batches


@inlined
def _run_task(job: Round, architecture: Architecture, phase: int, lane: int) -> None:
    settings, (n_lanes, n_weights) = job.settings[0], job.gradients.shape
    state = job.draft if settings.is_draft else job.state
    middle = n_weights if n_lanes == 1 else n_weights // (2 * FLOATS_PER_LINE) * FLOATS_PER_LINE
    own = slice(0, middle) if lane == 0 else slice(middle, n_weights)
    batch, stage = divmod(phase - int(settings.first_phase) - 1, 3)
    if batch < 0:
        job.sums[lane].fill(0)
        if settings.is_draft and lane == 0:
            _open_draft(job, int(settings.n_batches))
    elif batch == settings.n_batches:
        if lane == 0:
            _close(job)
    elif stage == 0:
        _add_gradient(job, architecture, state, batch, lane)
    elif stage == 1:
        _sum_gradients(job, own, lane)
    else:
        _step(job, state, batch, own, lane)


@compiled
def work(job: Round, architecture: Architecture, own_lane: int, patience: int, close: bool, stay_for: int) -> int:
    """
    Run tasks until all that were posted are finished, and give the number that this thread ran.

    :param close: post a draft's closing first
    :param stay_for: wait for further rounds, until this many tasks are done or none has come for ``IDLE_LIMIT``
    """
    if close:
        board.post_phases(job.board, 1)
    n_lanes, done, waited, last_phase = len(job.gradients), 0, 0, -1
    while True:
        phase = board.current_phase(job.board, n_lanes)
        waited, last_phase = waited + 1 if phase == last_phase else 0, phase
        if phase < board.posted_phases(job.board):
            for lane in (own_lane, 1 - own_lane):
                if lane < n_lanes and (lane == own_lane or waited >= patience) and board.claim(job.board, lane, phase):
                    _run_task(job, architecture, phase, lane)
                    board.finish(job.board, lane, phase)
                    done += 1
                    break
        elif done >= stay_for or waited >= IDLE_LIMIT:
            return done
        board.pause()

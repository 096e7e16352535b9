"""
A round of updates, as compiled tasks that two threads can share.

Its phases are an opening, three for each batch (gradient, norm, step) and a closing. With two lanes, each takes half
of the samples and half of the weights. A draft gathers its own batches, and is held up before it first writes to the
real weights: a whole draft works on a copy until the closing, and the other kind stops after the first gradient.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sb3_lander.jit import compiled_with, inner
from sb3_lander.learners import board, kernels
from sb3_lander.learners.architecture import Architecture
from sb3_lander.learners.learner import UpdateRule
from sb3_lander.replay import kernels as replay_kernels
from sb3_lander.replay.batches import Batches, Source

TARGET, ONLINE, FIRST_MOMENT, SECOND_MOMENT = range(4)
LOSS, Q_VALUE, TD_ERROR, NORM, OUTDATED, SQUARES = range(6)
NO_DRAFT, GRADIENT_DRAFT, WHOLE_DRAFT = range(3)
# In the order in which `post` takes them.
SETTINGS = (*UpdateRule._fields, "learning_rate", "beta1", "beta2", "eps", "weight_decay", "member", "draft")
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
    slots: np.ndarray  # What a draft gathers its batches from.
    td_errors: np.ndarray  # (batch, sample)
    state: np.ndarray  # (TARGET to SECOND_MOMENT, member, weight)
    copy: np.ndarray
    drafted_from: np.ndarray  # The weights' checksum. If it changes while the draft is held up, that is OUTDATED.
    steps: np.ndarray  # Adam's count for each member's tensors.
    gradients: np.ndarray  # This and the rest have a row for each lane.
    scratch: np.ndarray
    values: np.ndarray
    sums: np.ndarray  # LOSS to SQUARES


def empty_batches(architecture: Architecture, shape: tuple[int, ...]) -> Batches:
    first, last = (aligned_zeros(*shape, architecture.sizes[0]) for _ in range(2))
    returns, discounts, weights = (aligned_zeros(*shape) for _ in range(3))
    return Batches(first, np.zeros(shape, np.int64), returns, discounts, last, weights)


def empty_round(
    architecture: Architecture, state: np.ndarray, steps: np.ndarray, shape: tuple[int, ...], n_lanes: int
) -> Round:
    """:param shape: the most batches in a round, and their size"""
    sizes, share = architecture.sizes, shape[1] // n_lanes
    return Round(
        board.empty_board(),
        np.zeros(1, _RECORD),
        np.zeros(shape, np.int64),
        aligned_zeros(*shape),
        state,
        aligned_zeros(*state.shape),
        np.zeros(1, np.uint64),
        steps,
        aligned_zeros(n_lanes, (sizes[:-1] + 1) @ sizes[1:]),
        aligned_zeros(n_lanes, 4, sizes.sum(), share),
        aligned_zeros(n_lanes, 3, len(architecture.head), share),
        np.zeros((n_lanes, 2 * FLOATS_PER_LINE)),
    )


@compiled
def post(tasks: np.ndarray, fields: np.ndarray, n_batches: int, settings: tuple[float, ...]) -> int:
    """
    Offer a filled round's tasks, and give the number of a draft's phases that are held back.

    :param fields: the round's record of settings, seen as plain numbers
    """
    for i in range(len(settings)):
        fields[i] = settings[i]
    fields[-2], fields[-1] = n_batches, board.posted_phases(tasks)
    held = 3 * n_batches if settings[-1] == GRADIENT_DRAFT else int(settings[-1] == WHOLE_DRAFT)
    board.post_phases(tasks, 3 * n_batches + 2 - held)
    return held


@inner
def _copy(source: np.ndarray, copy: np.ndarray) -> None:
    """Numba's slice assignment works out each element's place with a division."""
    for i in range(copy.size):
        copy.flat[i] = source.flat[i]


@inner
def _checksum(state: np.ndarray) -> np.uint64:
    """Of the TARGET and ONLINE weights. A copy to compare with would push them out of the cache."""
    total = np.uint64(0)
    for i in range(FIRST_MOMENT * state[0].size):
        # Squared, because in a linear sum the flipped signs of a few neighbours can cancel exactly.
        keyed = np.uint64(np.uint32(np.float32(state.flat[i]).view(np.uint32) ^ np.uint32(i)))
        total += keyed * keyed
    return total


@compiled
def work(
    job: Round,
    batches: Batches,
    source: Source,
    architecture: Architecture,
    own_lane: int,
    patience: int,
    stay_for: int,
) -> int:
    """
    Run tasks until all that were posted are finished, and give the number that this thread ran.

    Each further level of compiled calls would compile the kernels below it once more, so the stages are all here.

    :param stay_for: wait for further rounds, until this many tasks are done or none has come for ``IDLE_LIMIT``
    """
    tasks, records, slots, td_errors, real, copy, drafted_from, steps, gradients, scratch, values, sums = job
    first, actions, returns, discounts, last, weights = batches
    (n_lanes, n_weights), share, done = gradients.shape, scratch.shape[3], 0
    middle = n_weights if n_lanes == 1 else n_weights // (2 * FLOATS_PER_LINE) * FLOATS_PER_LINE
    while True:
        phase, lane = board.claim_next(tasks, n_lanes, own_lane, patience, IDLE_LIMIT if done < stay_for else 0)
        if phase < 0:
            return done
        settings: Any = records[0]
        draft, member, n_batches = settings.draft, int(settings.member), int(settings.n_batches)
        state = copy if draft == WHOLE_DRAFT else real
        own = slice(0, middle) if lane == 0 else slice(middle, n_weights)
        batch, stage = divmod(phase - int(settings.first_phase) - 1, 3)
        was_held = batch == n_batches if draft == WHOLE_DRAFT else draft == GRADIENT_DRAFT and (batch, stage) == (0, 1)
        if was_held and lane == 0:
            sums[0, OUTDATED] = _checksum(real) != drafted_from[0]
        if batch < 0:
            for i in range(SQUARES):
                sums[lane, i] = 0
            if draft != NO_DRAFT and lane == 0:
                replay_kernels.gather_settled(source, slots[:n_batches], batches)
                if draft == WHOLE_DRAFT:
                    _copy(real, copy)
                drafted_from[0] = _checksum(state)
        elif sums[0, OUTDATED]:
            pass
        elif batch == n_batches:
            if lane == 0:
                if draft == WHOLE_DRAFT:
                    moved = TARGET if settings.tau > 0 else ONLINE
                    _copy(copy[moved:], real[moved:])
                for i in range(steps.shape[1]):
                    steps[member, i] += n_batches
        elif stage == 0:
            part = slice(lane * share, (lane + 1) * share)
            loss, q_sum, error_sum = kernels.loss_gradient(
                state[ONLINE, member],
                state[TARGET, (member + 1) % state.shape[1]],
                architecture,
                first[batch, part],
                actions[batch, part],
                returns[batch, part],
                discounts[batch, part],
                last[batch, part],
                weights[batch, part],
                actions.shape[1],
                settings,
                scratch[own_lane % n_lanes],  # By thread, so that it stays in one core's cache.
                values[own_lane % n_lanes],
                gradients[lane],
                td_errors[batch, part],
            )
            sums[lane, LOSS] += loss
            sums[lane, Q_VALUE] += q_sum
            sums[lane, TD_ERROR] += error_sum
        elif stage == 1:
            if n_lanes == 2:
                kernels.add_to(gradients[lane, own], gradients[1 - lane, own])
            sums[lane, SQUARES] = kernels.sum_of_squares(gradients[lane, own])
        else:
            norm = math.sqrt(np.float32(sums[lane, SQUARES] + (sums[1 - lane, SQUARES] if n_lanes == 2 else 0.0)))
            online, step = state[ONLINE, member, own], np.float64(steps[member, 0]) + batch + 1
            moments = state[FIRST_MOMENT, member, own], state[SECOND_MOMENT, member, own]
            kernels.adam_step(online, gradients[lane, own], moments[0], moments[1], step, norm, settings)
            if settings.tau > 0:
                kernels.move_target(online, state[TARGET, member, own], settings.tau)
            sums[lane, NORM] += norm
        board.finish(tasks, lane, phase)
        done += 1

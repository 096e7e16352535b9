"""
The MLP's forward pass, backward pass and Adam step, compiled.

Weights lie in one flat array in torch's order: each layer's matrix, then its bias. Activations lie in one
(unit, sample) array, the input first and each layer below the last, so that every loop runs along the samples.
"""

import math
from typing import Any

import numpy as np

from sb3_lander.jit import compiled, inner, separate
from sb3_lander.learners import products

RELU, TANH = 0, 1
LAYER_NORM_EPS = np.float32(1e-5)
# Denormal numbers slow the CPU a hundredfold, and a dead unit's moments decay towards them.
NEGLIGIBLE = np.float32(1e-30)
ZERO, ONE = np.float32(0), np.float32(1)


@inner
def _tanh(value: float) -> float:
    """Lambert's continued fraction, to float32 precision. Unlike ``math.tanh``, it vectorises."""
    x = np.float64(9.0 if value > 9 else -9.0 if value < -9 else value)
    numerator, denominator = 31.0, 1.0
    for odd in range(29, 0, -2):
        numerator, denominator = odd * numerator + x * x * denominator, numerator
    return np.float32(x * denominator / numerator)  # type: ignore[return-value]


@inner
def _normalize(values: np.ndarray, normalized: np.ndarray, inverse_deviations: np.ndarray, means: np.ndarray) -> None:
    """Layer normalisation of each column, in place, keeping what the backward pass needs."""
    n_units, n_samples = values.shape
    share = np.float32(1 / n_units)
    for k in range(n_samples):
        means[k] = inverse_deviations[k] = 0
    for unit in range(n_units):
        for k in range(n_samples):
            means[k] += values[unit, k] * share
    for unit in range(n_units):
        for k in range(n_samples):
            centred = values[unit, k] - means[k]
            inverse_deviations[k] += centred * centred
    for k in range(n_samples):
        inverse_deviations[k] = ONE / np.sqrt(inverse_deviations[k] * share + LAYER_NORM_EPS)
    for unit in range(n_units):
        for k in range(n_samples):
            normalized[unit, k] = values[unit, k] = (values[unit, k] - means[k]) * inverse_deviations[k]


@inner
def _normalize_backward(
    deltas: np.ndarray, normalized: np.ndarray, inverse_deviations: np.ndarray, means: np.ndarray, slopes: np.ndarray
) -> None:
    n_units, n_samples = deltas.shape
    share = np.float32(1 / n_units)
    for k in range(n_samples):
        means[k] = slopes[k] = 0
    for unit in range(n_units):
        for k in range(n_samples):
            means[k] += deltas[unit, k] * share
            slopes[k] += deltas[unit, k] * share * normalized[unit, k]
    for unit in range(n_units):
        for k in range(n_samples):
            deltas[unit, k] = (deltas[unit, k] - means[k] - normalized[unit, k] * slopes[k]) * inverse_deviations[k]


@separate("f4[::1], i8[::1], f4[::1], f4[:, ::1], i8, b1, b1, f4[:, ::1], f4[:, :, ::1], f4[:, ::1]", products)
def _forward(
    weights: np.ndarray,
    sizes: np.ndarray,
    input_scale: np.ndarray,
    head: np.ndarray,
    activation: int,
    layer_norm: bool,
    one_thread: bool,
    observations: np.ndarray,
    scratch: np.ndarray,
    q_values: np.ndarray,
) -> None:
    """Fill ``q_values`` (action, sample), and leave in ``scratch`` what the backward pass needs."""
    activations, normalized, statistics = scratch[0], scratch[1], scratch[2]
    n_samples = len(observations)
    for i in range(sizes[0]):
        for k in range(n_samples):
            activations[i, k] = observations[k, i] * input_scale[i]
    offset = row = 0
    for layer in range(len(sizes) - 1):
        n_in, n_out = sizes[layer], sizes[layer + 1]
        matrix = weights[offset : offset + n_out * n_in].reshape(n_out, n_in)
        offset += n_out * n_in
        inputs, outputs = activations[row : row + n_in], activations[row + n_in : row + n_in + n_out]
        row += n_in
        biases = weights[offset : offset + n_out]
        offset += n_out
        products.multiply(matrix, inputs, outputs, one_thread)
        hidden = layer < len(sizes) - 2
        # The plain ReLU layer is the common one, and is done in the same sweep as its bias.
        floor = ZERO if hidden and activation == RELU and not layer_norm else np.float32(-np.inf)
        if n_samples == 1:
            for unit in range(n_out):
                value = outputs.flat[unit] + biases[unit]
                outputs.flat[unit] = floor if value < floor else value
        else:
            for unit in range(n_out):
                bias = biases[unit]
                for k in range(n_samples):
                    value = outputs[unit, k] + bias
                    outputs[unit, k] = floor if value < floor else value
        if hidden and layer_norm:
            _normalize(outputs, normalized[row : row + n_out], statistics[layer + 2], statistics[0])
        if hidden and activation == TANH:
            for i in range(outputs.size):
                outputs.flat[i] = _tanh(outputs.flat[i])
        elif hidden and layer_norm:
            for i in range(outputs.size):
                outputs.flat[i] = ZERO if outputs.flat[i] < 0 else outputs.flat[i]
    np.dot(head, activations[row : row + sizes[-1]], q_values)


@separate("f4[::1], i8[::1], i8, b1, b1, f4[:, :, ::1], f4[::1]", products)
def _backward(
    weights: np.ndarray,
    sizes: np.ndarray,
    activation: int,
    layer_norm: bool,
    one_thread: bool,
    scratch: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Carry the last layer's deltas back through the network, filling ``gradient``."""
    activations, normalized, statistics, deltas = scratch[0], scratch[1], scratch[2], scratch[3]
    n_samples = activations.shape[1]
    offset, row = len(gradient), len(activations) - sizes[-1]
    for layer in range(len(sizes) - 2, -1, -1):
        n_in, n_out = sizes[layer], sizes[layer + 1]
        above, below, inputs = deltas[row : row + n_out], deltas[row - n_in : row], activations[row - n_in : row]
        row -= n_in
        offset -= n_out
        for unit in range(n_out):
            total = ZERO
            for k in range(n_samples):
                total += above[unit, k]
            gradient[offset + unit] = total
        offset -= n_out * n_in
        slopes = gradient[offset : offset + n_out * n_in].reshape(n_out, n_in)
        products.multiply_by_transpose(above, inputs, slopes, one_thread, spare=below)
        if layer == 0:
            break
        products.multiply(weights[offset : offset + n_out * n_in].reshape(n_out, n_in).T, above, below, one_thread)
        # Over `.flat`, the ReLU's loop is not vectorised and takes twenty times as long.
        flat_deltas, flat_inputs = below.reshape(n_in * n_samples), inputs.reshape(n_in * n_samples)
        if activation == TANH:
            for i in range(len(flat_deltas)):
                flat_deltas[i] *= ONE - flat_inputs[i] * flat_inputs[i]
        else:
            for i in range(len(flat_deltas)):
                flat_deltas[i] = flat_deltas[i] if flat_inputs[i] > 0 else ZERO
        if layer_norm:
            _normalize_backward(
                below, normalized[row : row + n_in], statistics[layer + 1], statistics[0], statistics[1]
            )


@inner
def add_to(totals: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(totals)):
        totals[i] += values[i]


@inner
def sum_of_squares(values: np.ndarray) -> float:
    total = ZERO
    for i in range(len(values)):
        total += values[i] * values[i]
    return total  # type: ignore[return-value]


@inner
def adam_step(
    weights: np.ndarray,
    gradient: np.ndarray,
    first_moments: np.ndarray,
    second_moments: np.ndarray,
    step: float,
    norm: float,
    settings: Any,
) -> None:
    """Clip a gradient of this norm and step, as ``clip_grad_norm_`` and ``torch.optim.AdamW`` do."""
    learning_rate, beta1, beta2 = settings.learning_rate, settings.beta1, settings.beta2
    clip = np.float32(min(1.0, settings.max_grad_norm / (norm + 1e-6)))
    rate1, rate2, keep2 = np.float32(1 - beta1), np.float32(1 - beta2), np.float32(beta2)
    step_size = np.float32(learning_rate / (1 - beta1**step))
    correction, margin = np.float32(1 / math.sqrt(1 - beta2**step)), np.float32(settings.eps)
    shrink = np.float32(1 - learning_rate * settings.weight_decay)
    for i in range(len(weights)):
        slope = gradient[i] * clip
        first = first_moments[i] + rate1 * (slope - first_moments[i])
        second = keep2 * second_moments[i] + rate2 * slope * slope
        first_moments[i] = first = ZERO if abs(first) < NEGLIGIBLE else first
        second_moments[i] = second = ZERO if second < NEGLIGIBLE else second
        weights[i] = shrink * weights[i] - step_size * first / (np.sqrt(second) * correction + margin)


@inner
def _best_action(q_values: np.ndarray, sample: int) -> int:
    best = 0
    for action in range(1, len(q_values)):
        if q_values[action, sample] > q_values[best, sample]:
            best = action
    return best


@compiled
def move_target(online: np.ndarray, target: np.ndarray, tau: float) -> None:
    keep, take = np.float32(1 - tau), np.float32(tau)
    for i in range(len(online)):
        target[i] = keep * target[i] + take * online[i]


@compiled
def action_values(
    online: np.ndarray, architecture: Any, scratch: np.ndarray, q_values: np.ndarray, observations: np.ndarray
) -> None:
    """Fill ``q_values[0]`` with the mean values (action, sample) of the networks, one or two, in ``online``'s rows."""
    sizes, input_scale, head, activation, layer_norm, one_thread = architecture
    for member in range(len(online)):
        _forward(
            online[member],
            sizes,
            input_scale,
            head,
            activation,
            layer_norm,
            one_thread,
            observations,
            scratch,
            q_values[member],
        )
    if len(online) == 2:
        for action in range(len(head)):
            for k in range(len(observations)):
                q_values[0, action, k] = (q_values[0, action, k] + q_values[1, action, k]) * np.float32(0.5)


@inner
def loss_gradient(
    online: np.ndarray,
    valuer: np.ndarray,
    architecture: Any,
    now: np.ndarray,
    actions: np.ndarray,
    returns: np.ndarray,
    discounts: np.ndarray,
    later: np.ndarray,
    sample_weights: np.ndarray,
    batch_size: int,
    settings: Any,
    scratch: np.ndarray,
    values: np.ndarray,
    gradient: np.ndarray,
    td_errors: np.ndarray,
) -> tuple[float, float, float]:
    """
    Fill in these samples' share of a batch's ``gradient``. Give the sums of their losses, Q-values and TD errors.

    :param valuer: the weights that value the next observations
    :param now: this and the next five are the fields of ``Batches``, without the first axis
    """
    sizes, input_scale, head, activation, layer_norm, one_thread = architecture
    target_values, q_values, choosing_values = values[0], values[1], values[2 if settings.double_q else 0]
    _forward(valuer, sizes, input_scale, head, activation, layer_norm, one_thread, later, scratch, target_values)
    if settings.double_q:
        _forward(online, sizes, input_scale, head, activation, layer_norm, one_thread, later, scratch, choosing_values)
    _forward(online, sizes, input_scale, head, activation, layer_norm, one_thread, now, scratch, q_values)
    output_deltas = scratch[3, scratch.shape[1] - sizes[-1] :]
    huber, advantage_learning = settings.huber, np.float32(settings.advantage_learning)
    loss = q_sum = error_sum = 0.0
    for k in range(len(actions)):
        action, weight = actions[k], sample_weights[k]
        wanted = returns[k] + discounts[k] * target_values[_best_action(choosing_values, k), k]
        wanted += advantage_learning * (q_values[action, k] - q_values[_best_action(q_values, k), k])
        error = q_values[action, k] - wanted
        size = abs(error)
        if not huber:
            sample_loss, slope = error * error, error + error
        elif size < 1:
            sample_loss, slope = np.float32(0.5) * error * error, error
        else:
            sample_loss, slope = size - np.float32(0.5), error / size
        for output in range(sizes[-1]):
            output_deltas[output, k] = weight * slope / np.float32(batch_size) * head[action, output]
        td_errors[k] = size
        loss += weight * sample_loss
        q_sum += q_values[action, k]
        error_sum += size
    _backward(online, sizes, activation, layer_norm, one_thread, scratch, gradient)
    return loss, q_sum, error_sum

"""
A sum tree in one array: node ``n`` holds the sum of ``2n`` and ``2n + 1``, and the second half holds the leaves.
"""

import numpy as np

from sb3_lander.jit import compiled


def empty_tree(n_leaves: int) -> np.ndarray:
    return np.zeros(2 << (n_leaves - 1).bit_length())


@compiled
def set_leaves(tree: np.ndarray, leaves: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(leaves)):
        node = len(tree) // 2 + leaves[i]
        tree[node] = values[i]
        while node > 1:
            node //= 2
            # Summing afresh, not adding the change, keeps rounding errors from building up.
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@compiled
def find_leaves(tree: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each share of the total, give the leaf at which the running sum passes it, and that leaf's value."""
    leaves = np.empty(len(shares), np.int64)
    values = np.empty(len(shares))
    for i in range(len(shares)):
        node, remaining = 1, shares[i] * tree[1]
        while node < len(tree) // 2:
            node *= 2
            # The second test keeps a rounding error from leading into empty leaves.
            if remaining >= tree[node] and tree[node + 1] > 0:
                remaining -= tree[node]
                node += 1
        leaves[i] = node - len(tree) // 2
        values[i] = tree[node]
    return leaves, values

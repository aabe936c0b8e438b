"""The values of ``ccp_alpha`` at which a tree loses branches."""

import heapq

import numpy as np
from numpy.typing import NDArray

from bagblend._learners.tree_arrays import TreeArrays


def pruning_path(tree: TreeArrays) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return 0 and each such value, ascending, and the leaves' total impurity from then on."""
    weights = tree.weighted_n_node_samples
    costs = (tree.impurity * weights / weights[0]).tolist()
    # For each subtree, a heap of the branches that it loses at once: -alpha, saving, splits.
    heaps: list[list[tuple[float, float, int]]] = [[] for _ in costs]
    for node in np.flatnonzero(tree.children_left > 0)[::-1].tolist():
        left, right = tree.children_left[node], tree.children_right[node]
        smaller, heap = sorted((heaps[left], heaps[right]), key=len)
        for branch in smaller:
            heapq.heappush(heap, branch)
        saving, splits = max(costs[node] - costs[left] - costs[right], 0.0), 1
        # A branch that would outlast this split goes when it does.
        while heap and -heap[0][0] >= saving / splits:
            _, more_saving, more_splits = heapq.heappop(heap)
            saving, splits = saving + more_saving, splits + more_splits
        heapq.heappush(heap, (-saving / splits, saving, splits))
        heaps[node] = heap
    steps = np.array([(0.0, 0.0, 0), *sorted(heaps[0], reverse=True)])
    unpruned = np.sum(costs, where=tree.children_left < 0)
    return np.abs(steps[:, 0]), unpruned + np.cumsum(steps[:, 1])

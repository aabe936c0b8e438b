"""The ``decision_function`` of other libraries' members, from which a bag makes its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def own_scores(member: Any, X: Any, **params: Any) -> NDArray[np.float64]:
    """Return a member's scores: (n_rows,) for two classes, else (n_rows, n_scores)."""
    return np.asarray(member.decision_function(X, **params), dtype=np.float64)


def scores_classes(member: Any) -> bool:
    """Tell scores of classes from those of pairs, which an SVM gives on request."""
    return len(member.classes_) == 2 or not any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in member.get_params().items()
    )


def agreeing_with(winners: NDArray[Any], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where the scores favour another class than the winner, put the winner just ahead."""
    if scores.ndim == 1:
        # Subnormal numbers are zero to code that flushes them.
        least = np.finfo(np.float32).tiny
        return np.where((scores > 0) == winners, scores, np.where(winners, least, -least))
    rows = np.flatnonzero(scores.argmax(axis=1) != winners)
    scores[rows, winners[rows]] = np.nextafter(scores[rows].max(axis=1), np.inf)
    return scores

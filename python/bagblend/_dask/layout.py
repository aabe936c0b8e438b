"""Works out the shape and dtype of a prediction, which Dask needs before it has any rows.

Predicting a made-up row would not do: members may refuse its values.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def example_output(model: Any, method: str, /, *args: Any, **params: Any) -> NDArray[Any]:
    """Return an array like the fitted model's answer for one row."""
    classes: NDArray[Any] | None = getattr(model, "classes_", None)
    if method == "predict_members":
        one = example_output(model, "predict_proba" if _reads_probabilities(model) else "predict")
        return one[:, np.newaxis].repeat(len(model.estimators_), axis=1)
    if method == "_shapley_values":
        one = example_output(model, "predict" if classes is None else "predict_proba")
        return one[:, np.newaxis].repeat(model.n_features_in_, axis=1)
    if method == "predict_quantiles":
        quantiles = args[0] if args else params["quantiles"]
        return np.zeros(example_output(model, "predict").shape + np.shape(quantiles))
    if classes is None:
        value = np.zeros((1, *getattr(model._model, "output_shape", ())))
        return np.stack([value, value], axis=-1) if method == "predict_interval" else value
    if method == "predict":
        return classes[:1]
    planes = len(model.coef_) if hasattr(model, "coef_") else None
    if method == "decision_function" and (len(classes) == 2 or planes == 1):
        return np.zeros(1)
    return np.zeros((1, len(classes)))


def _reads_probabilities(ensemble: Any) -> bool:
    members = ensemble._model
    hard = members.hard if hasattr(members, "hard") else members.blend.voting == "hard"
    return hasattr(ensemble, "classes_") and not hard

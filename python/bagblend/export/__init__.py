"""Writes native learners and their bags as ONNX models, which run without bagblend.

The onnx library is imported only when a model is exported. Install it with ``bagblend[onnx]``.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["register_with_skl2onnx", "to_onnx"]


def to_onnx(
    model: BaseEstimator, *, dtype: DTypeLike = np.float64, missing_text: str = ""
) -> "ModelProto":
    """Return an ONNX model that predicts as ``model`` does.

    Its input is ``X``, of shape (n_rows, n_columns). A model with category columns has instead one
    input of shape (n_rows, 1) per column, named as the column is. A gap among numbers is NaN, and
    times are seconds. A classifier's outputs are ``label`` and ``probabilities``; a regressor's is
    ``estimate``.

    Parameters
    ----------
    model : estimator
        A fitted tree, stump or pocket, or a bag of those.
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
        The type of the inputs that hold plain numbers. The model computes in float64 either way.
    missing_text : str, default=""
        What stands for a gap in a text input, since ONNX has no missing text.

    Returns
    -------
    onnx.ModelProto
        Write it with ``onnx.save``.

    Examples
    --------
    >>> import bagblend as bb
    >>> from onnxruntime import InferenceSession
    >>> tree = bb.TreeClassifier().fit([[0], [1]], ["no", "yes"])
    >>> session = InferenceSession(bb.export.to_onnx(tree).SerializeToString())
    >>> session.run(["label"], {"X": [[0.9]]})[0].tolist()
    ['yes']
    """
    from bagblend.export._model import make_model

    return make_model(model, np.dtype(dtype), missing_text)


def register_with_skl2onnx() -> None:
    """Teach skl2onnx the native learners and their bags, so that it converts their pipelines.

    Subclasses are included if they are defined by the time of the call.

    Examples
    --------
    >>> import bagblend as bb
    >>> import numpy as np
    >>> import skl2onnx
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> X = np.array([[0.0], [1.0]])
    >>> pipeline = make_pipeline(StandardScaler(), bb.TreeRegressor()).fit(X, [2.0, 4.0])
    >>> bb.export.register_with_skl2onnx()
    >>> [output.name for output in skl2onnx.to_onnx(pipeline, X).graph.output]
    ['variable']
    """
    from bagblend.export._skl2onnx import register

    register()

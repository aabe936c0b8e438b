"""The bias and variance of an estimator over bootstrap samples of its training rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier, is_regressor

from bagblend import _core
from bagblend._bagging import BaggingClassifier, BaggingRegressor
from bagblend._bagging.base import Bagging
from bagblend._bagging.other_training import Samples
from bagblend._bagging.sampling import make_plan
from bagblend._execution import RandomState, native_threads, resolve_seed
from bagblend._inputs import check_targets, count_rows, encode_labels
from bagblend._inputs.training import TrainingData
from bagblend._learners import is_native
from bagblend._members import predict_values, predict_votes
from bagblend._members.repeats import holds_rows_out
from bagblend._parameters import check_count
from bagblend._tasks import run_tasks
from bagblend.diagnostics._ambiguity import ambiguity, decompose
from bagblend.diagnostics._ensembles import Floats


class BiasVariance(NamedTuple):
    """An estimator's loss on the test rows, and its two sources.

    The *main prediction* is the mean over rounds, or for classes the most frequent label.

    Attributes
    ----------
    loss : float
        The mean over rounds of the squared error, or of the error rate.
    bias : float
        The loss of the main prediction. It includes the noise in the test targets.
    variance : float
        The mean loss of a round measured against the main prediction. For squared error,
        ``loss == bias + variance``; for classes the two do not add up.
    """

    loss: float
    bias: float
    variance: float


def bias_variance(
    estimator: Any,
    X_train: Any,
    y_train: ArrayLike,
    X_test: Any,
    y_test: ArrayLike,
    *,
    n_rounds: int = 200,
    random_state: RandomState = None,
    n_jobs: int | None = None,
) -> BiasVariance:
    """Fit an estimator to bootstrap samples, and split its test loss into bias and variance.

    A regressor is scored by squared error and a classifier by 0/1 loss. One target per row cannot
    tell noise from bias, so the noise is inside the bias term.

    Parameters
    ----------
    estimator : classifier or regressor
        It is cloned, and each round has a seed of its own.
    X_train : array, sparse matrix or frame of shape (n_train, n_columns)
        The rows from which each round draws its sample.
    y_train : array-like of shape (n_train,) or (n_train, n_outputs)
        Their labels or targets.
    X_test : array, sparse matrix or frame of shape (n_test, n_columns)
        The rows on which each round is scored.
    y_test : array-like of shape (n_test,) or (n_test, n_outputs)
        Their labels or targets.
    n_rounds : int, default=200
        The number of samples.
    random_state : int, RandomState or Generator, optional
        Seeds the samples and the estimator.
    n_jobs : int, optional
        None is every core for native learners, and joblib's default for others.

    Returns
    -------
    BiasVariance

    Examples
    --------
    >>> import bagblend as bb
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> split = X[::2], y[::2], X[1::2], y[1::2]
    >>> stump = bb.diagnostics.bias_variance(bb.StumpClassifier(), *split, random_state=0)
    >>> tree = bb.diagnostics.bias_variance(bb.TreeClassifier(), *split, random_state=0)
    >>> tree.loss < stump.loss
    True
    """
    check_count("n_rounds", n_rounds, least=2)
    native_threads(n_jobs)
    bag = _bag_of(estimator).set_params(
        n_estimators=n_rounds, random_state=resolve_seed(random_state), n_jobs=n_jobs
    )
    # All the input is checked before any round is fitted.
    native = is_native(estimator)
    train = bag._check_table(X_train, reset=True, documents=not native)
    data = bag._read_training_data(train, y_train, None, multi_output=True)
    test = bag._check_table(X_test, documents=not native)

    if data.classes is None:
        targets = check_targets(y_test, count_rows(test), multi_output=True)
        if native:
            loss, variance, bias = ambiguity(bag.fit(train, data.y), test, targets)
        else:
            rounds = ((1.0, values) for values in _rounds(bag, data, test))
            loss, variance, bias = decompose(rounds, targets).mean(axis=1).tolist()
        return BiasVariance(loss, bias, variance)

    codes = _test_codes(y_test, count_rows(test), data.classes)
    if native:
        return _split_error_rate(bag.fit(train, data.y).predict_proba(test), codes)
    tally = np.zeros((len(codes), len(data.classes)))
    for votes in _rounds(bag, data, test):
        tally[np.arange(len(codes)), votes] += 1
    return _split_error_rate(tally / n_rounds, codes)


def _bag_of(estimator: Any) -> BaggingClassifier | BaggingRegressor:
    if hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type):
        if is_classifier(estimator):
            return BaggingClassifier(estimator, voting="hard")
        if is_regressor(estimator):
            return BaggingRegressor(estimator)
    raise TypeError(
        "estimator must be a scikit-learn-style classifier or regressor, such as "
        f"TreeRegressor(), not {estimator!r}."
    )


def _test_codes(y: Any, n_rows: int, classes: NDArray[Any]) -> NDArray[np.intp]:
    """Return each label's position in ``classes``, or -1 for one that training lacks."""
    labels, codes = encode_labels(y, n_rows)
    position = {label: code for code, label in enumerate(classes.tolist())}
    known = np.array([position.get(label, -1) for label in labels.tolist()])
    if known.max() < 0:
        raise ValueError(f"y_test holds {labels}, and none of the labels of y_train, {classes}.")
    return known[codes]


def _split_error_rate(shares: Floats, codes: NDArray[np.intp]) -> BiasVariance:
    right = np.where(codes >= 0, shares[np.arange(len(codes)), codes], 0)
    return BiasVariance(
        loss=float(np.mean(1 - right)),
        bias=float(np.mean(shares.argmax(axis=1) != codes)),
        variance=float(np.mean(1 - shares.max(axis=1))),
    )


def _rounds(bag: Bagging, data: TrainingData, test: Any) -> Iterator[NDArray[Any]]:
    """Yield each round's predictions. The samples are the bag's, but no model is kept."""
    plan = make_plan(data, _core.Sampling(), resolve_seed(bag.random_state))
    samples = Samples.for_estimator(plan, bag.estimator)
    # Copies keep a sample at its full size, but would leak into an estimator's own held-out rows.
    if samples.repeats == "counts" and not (holds_rows_out(bag.estimator) or samples.pairwise):
        samples = replace(samples, repeats="copies")
    work = partial(_fit_and_predict, bag.estimator, samples, data, test)
    yield from run_tasks(work, range(bag.n_estimators), bag.n_jobs)


def _fit_and_predict(
    estimator: Any, samples: Samples, data: TrainingData, test: Any, index: int
) -> NDArray[Any]:
    model, test = samples.fit(estimator, data, index), samples.select_columns(test, index)
    if data.classes is None:
        return predict_values(model, test)
    return predict_votes(model, test, data.classes)

"""The bias and variance of an estimator over bootstrap samples of its training rows."""

from collections.abc import Iterator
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
from bagblend._inputs import check_targets, count_rows, encode_labels, take_rows
from bagblend._inputs.training import TrainingData
from bagblend._learners import is_native
from bagblend._members import fit_member, predict_values, predict_votes, seeded_clone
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

    A regressor is judged by squared error and a classifier by 0/1 loss. One target a row cannot
    tell noise from bias, so the noise is inside the bias term.

    Parameters
    ----------
    estimator : classifier or regressor
        It is cloned, and each round has a seed of its own.
    X_train : array, sparse matrix or frame of shape (n_train, n_columns)
    y_train : array-like of shape (n_train,) or (n_train, n_outputs)
    X_test : array, sparse matrix or frame of shape (n_test, n_columns)
    y_test : array-like of shape (n_test,) or (n_test, n_outputs)
    n_rounds : int, default=200
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
        As for a bag: None is every core for native learners, and joblib's default for others.

    Returns
    -------
    BiasVariance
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


def _bag_of(estimator: Any) -> Any:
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
    samples = Samples.for_estimator(
        make_plan(data, _core.Sampling(), resolve_seed(bag.random_state)), bag.estimator
    )
    work = partial(_fit_and_predict, bag.estimator, samples, data, test)
    yield from run_tasks(work, range(bag.n_estimators), bag.n_jobs)


def _fit_and_predict(
    estimator: Any, samples: Samples, data: TrainingData, test: Any, index: int
) -> NDArray[Any]:
    rows, counts = samples.rows(index)
    # Copies keep the sample at its full size, but would leak into an estimator's own folds.
    has_folds = any(name.rpartition("__")[2] == "cv" for name in estimator.get_params())
    if counts is not None and not (has_folds or samples.pairwise):
        rows, counts = np.repeat(rows, counts.astype(np.intp)), None
    model = fit_member(
        seeded_clone(estimator, samples.plan.member_seed(index)),
        take_rows(samples.select_columns(data.table, index), rows),
        data.user_y(rows),
        classify=data.classes is not None,
        sample_weight=counts,
    )
    test = samples.select_columns(test, index)
    if data.classes is None:
        return predict_values(model, test)
    return predict_votes(model, test, data.classes)

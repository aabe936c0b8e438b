"""Reads a model file into a fitted bag."""

from os import PathLike

from bagblend import _core
from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.native_members import NativeMembers
from bagblend._bagging.notes import apply_notes
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import sampling_parameters
from bagblend._learners import NATIVE_LEARNERS


def load(path: str | PathLike[str]) -> BaggingClassifier | BaggingRegressor:
    """Read a bag that ``bag.save`` or the C++ library wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    BaggingClassifier or BaggingRegressor

    Raises
    ------
    ValueError
        If the file is truncated, altered or from a newer release.
    """
    [bag] = _core.load(path)
    try:
        return _as_estimator(bag)
    except UnicodeDecodeError as error:
        raise ValueError(f"The model file holds text that is not UTF-8 ({error}).") from error


def _as_estimator(bag: _core.Bag) -> BaggingClassifier | BaggingRegressor:
    learner = NATIVE_LEARNERS[bag.learner_name, bag.n_classes > 0]()
    known = learner.get_params()
    learner.set_params(**{k: v for k, v in bag.learner_parameters.items() if k in known})
    estimator = BaggingClassifier(voting=bag.blend.voting) if bag.n_classes else BaggingRegressor()
    if bag.n_classes and not hasattr(learner, "predict_proba"):
        estimator.set_params(voting="auto")
    estimator.set_params(
        estimator=learner,
        n_estimators=bag.size,
        random_state=bag.plan.seed,
        **sampling_parameters(bag.plan.sampling),
    )
    classes = apply_notes(estimator, bag)
    estimator.estimator_ = learner._unfitted_copy()
    estimator._set_columns(bag.n_columns, bag.schema.column_names)
    # Other notes now live in the estimator's attributes; a pickle should not hold them twice.
    estimator._set_model(NativeMembers(bag.with_metadata({}, {})), classes)
    return estimator

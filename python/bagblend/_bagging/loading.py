"""Reads a model file into a fitted bag."""

from os import PathLike

from bagblend import _core
from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.model_file import read_metadata
from bagblend._bagging.native_members import NativeMembers
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import SamplingParameters
from bagblend._learners import NATIVE_LEARNERS


def load(path: str | PathLike[str]) -> BaggingClassifier | BaggingRegressor:
    """Read a bag that ``bag.save`` or the C++ library wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    BaggingClassifier or BaggingRegressor

    Raises
    ------
    ValueError
        If the file is truncated, altered or from a newer release.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import bagblend as bb
    >>> bag = bb.BaggingClassifier(random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
    >>> with TemporaryDirectory() as folder:
    ...     bag.save(f"{folder}/model.bagblend")
    ...     bb.load(f"{folder}/model.bagblend").predict([[10]]).tolist()
    ['b']
    """
    bags = _core.load(path)
    try:
        return _as_estimator(bags)
    except UnicodeDecodeError as error:
        raise ValueError(f"The model file holds text that is not UTF-8 ({error}).") from error


def _as_estimator(bags: list[_core.Bag]) -> BaggingClassifier | BaggingRegressor:
    bag, metadata = bags[0], read_metadata(bags)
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
        **vars(SamplingParameters.from_core(bag.plan.sampling)),
    )
    estimator.set_params(**metadata.parameters)
    estimator._set_out_of_bag(metadata.out_of_bag)
    estimator.estimator_ = learner._unfitted_copy()
    estimator._restore_inputs(bag)
    # The metadata now lives in the estimator's attributes; a pickle should not hold it twice.
    members = NativeMembers(tuple(each.with_metadata({}, {}) for each in bags))
    estimator._set_model(members, metadata.classes)
    return estimator

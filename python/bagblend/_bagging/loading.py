"""Reads a model file into a fitted bag."""

from os import PathLike

from bagblend import _core
from bagblend._bagging.classifier import BaggingClassifier
from bagblend._bagging.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
from bagblend._bagging.forest import TREE_PARAMETERS
from bagblend._bagging.model_file import read_metadata
from bagblend._bagging.native_bags import NativeMembers
from bagblend._bagging.random_forest import RandomForestClassifier, RandomForestRegressor
from bagblend._bagging.regressor import BaggingRegressor
from bagblend._bagging.sampling import SamplingParameters
from bagblend._learners import NATIVE_LEARNERS, NativeLearner

#: By whether thresholds are random, and whether it classifies.
_FORESTS: dict[tuple[bool, bool], type[BaggingClassifier | BaggingRegressor]] = {
    (False, True): RandomForestClassifier,
    (False, False): RandomForestRegressor,
    (True, True): ExtraTreesClassifier,
    (True, False): ExtraTreesRegressor,
}


def load(path: str | PathLike[str]) -> BaggingClassifier | BaggingRegressor:
    """Read a bag that ``bag.save`` or the C++ library wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    BaggingClassifier or BaggingRegressor
        A random forest or extra trees come back as their own class.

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
    learner._restore_parameters(bag.learner_parameters, metadata.classes)
    estimator = _forest_of(learner, bag) if metadata.is_forest else _bag_of(learner, bag)
    estimator.set_params(n_estimators=bag.size, random_state=bag.plan.seed)
    known = estimator.get_params(deep=False)
    given = vars(SamplingParameters.from_core(bag.plan.sampling)) | dict(metadata.parameters)
    estimator.set_params(**{name: given[name] for name in given if name in known})
    if _core.keeps_targets(bag):
        estimator.set_params(keep_targets=True)
    estimator._set_out_of_bag(metadata.out_of_bag)
    estimator.estimator_ = learner._unfitted_copy()
    estimator._restore_inputs(bag)
    # The metadata now lives in the estimator's attributes; a pickle should not hold it twice.
    members = NativeMembers(tuple(each.with_metadata({}, {}) for each in bags))
    estimator._set_model(members, metadata.classes)
    return estimator


def _bag_of(learner: NativeLearner, bag: _core.Bag) -> BaggingClassifier | BaggingRegressor:
    if not bag.n_classes:
        return BaggingRegressor(learner)
    voting = bag.blend.voting if hasattr(learner, "predict_proba") else "auto"
    return BaggingClassifier(learner, voting=voting)


def _forest_of(tree: NativeLearner, bag: _core.Bag) -> BaggingClassifier | BaggingRegressor:
    if bag.learner_name != "tree":
        raise ValueError("The model file's metadata is damaged: a forest must hold trees.")
    parameters = tree.get_params()
    kind = _FORESTS[parameters["splitter"] == "random", bag.n_classes > 0]
    return kind(**{name: parameters[name] for name in TREE_PARAMETERS})

"""A blender's fitted members: one record each, with its models and held-out predictions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bagblend._blending.decision_scores import fit_scale, predict_scores, to_probabilities
from bagblend._inputs import count_rows, take_columns
from bagblend._members import predict_probabilities, predict_values, predict_votes
from bagblend._tasks import map_in_threads
from bagblend.rules._outputs import Floats, Numbers, Outputs, Probabilities, Rows, Votes

#: What a member is asked for. Decision scores are then turned into probabilities.
Response: TypeAlias = Literal["values", "votes", "probabilities", "scores"]
Classes: TypeAlias = NDArray[Any] | None


@contextmanager
def name_in_errors(name: str) -> Iterator[None]:
    """Put a member's name on any error, keeping the error's type."""
    try:
        yield
    except Exception as error:
        if len(error.args) == 1 and error.args[0] == str(error):
            error.args = (f"Member {name!r}: {error}",)
        else:
            error.add_note(f"Raised by member {name!r}.")
        raise


@dataclass(frozen=True, eq=False)
class Model:
    """One fit of a member."""

    estimator: Any
    #: For a precomputed kernel or distances, the columns of the rows that it trained on.
    columns: Rows | None = None

    def respond(self, X: Any, response: Response, classes: Classes) -> NDArray[Any]:
        """Return (n_rows,) values or votes, or (n_rows, n_classes) probabilities or scores."""
        table = X if self.columns is None else take_columns(X, self.columns)
        shape: tuple[int, ...] = (count_rows(X),)
        output: NDArray[Any]
        if classes is None:
            output = predict_values(self.estimator, table)
        elif response == "votes":
            output = predict_votes(self.estimator, table, classes)
        else:
            predict = predict_scores if response == "scores" else predict_probabilities
            output, shape = predict(self.estimator, table, classes), (*shape, len(classes))
        if output.shape != shape:
            raise ValueError(f"Its predictions for {shape[0]} rows have shape {output.shape}.")
        # A class that a model never saw has the score -inf.
        if not np.isfinite(output.max(axis=1) if response == "scores" else output).all():
            raise ValueError("It predicted NaN or infinity. Fix its input, or drop it.")
        return output


@dataclass(frozen=True, eq=False)
class FittedMember:
    """All that training leaves of one member. It depends on no other member and on no rule."""

    name: str
    response: Response
    #: One model, or one per split.
    models: Sequence[Model]
    #: Its output for each held-out row, in the order of ``oof_rows_``; None if there are none.
    held_out: NDArray[Any] | None = None
    #: What multiplies decision scores before their softmax.
    score_scale: float = 1.0

    def with_held_out(self, responses: NDArray[Any], y: Rows, weights: Floats | None) -> Self:
        """Return the record with its models' responses for the held-out rows."""
        if self.response != "scores":
            return replace(self, held_out=responses)
        scale = fit_scale(responses, y, weights)
        return replace(self, held_out=to_probabilities(responses, scale), score_scale=scale)

    def predict(self, X: Any, classes: Classes) -> NDArray[Any]:
        """Return the mean output of the models, or their plurality vote."""
        with name_in_errors(self.name):
            outputs = [model.respond(X, self.response, classes) for model in self.models]
        if self.response == "scores":
            outputs = [to_probabilities(scores, self.score_scale) for scores in outputs]
        if len(outputs) == 1:
            return outputs[0]
        hard = self.response == "votes"
        mean = _side_by_side(outputs, classes, hard, n_jobs=1).average(np.ones(len(outputs)))
        return mean.argmax(axis=1).astype(np.int32) if hard else mean


@dataclass(frozen=True, eq=False)
class FittedMembers:
    """The members in the order of ``estimators``."""

    members: Sequence[FittedMember]
    classes: Classes

    @property
    def hard(self) -> bool:
        return self.members[0].response == "votes"

    def held_out(self, n_jobs: int | None) -> Outputs:
        """Return the outputs for the held-out rows."""
        none = self._placeholder(0)
        outputs = [none if own.held_out is None else own.held_out for own in self.members]
        return _side_by_side(outputs, self.classes, self.hard, n_jobs)

    def predict(self, X: Any, n_jobs: int | None, needed: NDArray[Any] | None = None) -> Outputs:
        """Run the members, or only the ``needed`` ones."""
        run = [member for t, member in enumerate(self.members) if needed is None or needed[t]]
        results = map_in_threads(lambda member: member.predict(X, self.classes), run, n_jobs)
        found, skipped = dict(zip(run, results, strict=True)), self._placeholder(count_rows(X))
        outputs = [found.get(member, skipped) for member in self.members]
        return _side_by_side(outputs, self.classes, self.hard, n_jobs)

    def _placeholder(self, n_rows: int) -> NDArray[Any]:
        if self.classes is None or self.hard:
            return np.zeros(n_rows, np.int32 if self.hard else np.float64)
        return np.broadcast_to(1 / len(self.classes), (n_rows, len(self.classes)))


def _side_by_side(
    outputs: Sequence[NDArray[Any]], classes: Classes, hard: bool, n_jobs: int | None
) -> Outputs:
    values = np.stack(outputs, axis=1)
    if classes is None:
        return Numbers(values, n_jobs=n_jobs)
    return (Votes if hard else Probabilities)(values, classes, n_jobs=n_jobs)

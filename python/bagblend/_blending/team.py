"""Trains a blender's members on parts of the rows, and gathers their outputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils.parallel import Parallel, delayed

from bagblend._blending.splits import Split
from bagblend._execution import progress_bar
from bagblend._inputs import count_rows, take_rows
from bagblend._inputs.training import TrainingData
from bagblend._members import (
    fit_member,
    predict_probabilities,
    predict_values,
    predict_votes,
    seeded_clone,
    take_params,
)
from bagblend._tasks import run_tasks
from bagblend.rules._outputs import Numbers, Outputs, Probabilities, Votes


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put a member's name on any error, keeping the error's type."""
    try:
        yield
    except Exception as error:
        if len(error.args) == 1 and error.args[0] == str(error):
            error.args = (f"Member {name!r}: {error}",)
        else:
            error.add_note(f"Raised by member {name!r}.")
        raise


@dataclass(frozen=True)
class Reader:
    """Asks members for numbers, for votes or for probabilities."""

    classes: NDArray[Any] | None
    hard: bool

    def read(self, member: Any, X: Any) -> NDArray[Any]:
        n_rows = count_rows(X)
        output: NDArray[Any]
        if self.classes is None:
            output = predict_values(member, X)
        elif self.hard:
            output = predict_votes(member, X, self.classes)
        else:
            output = predict_probabilities(member, X, self.classes)
        if output.shape != self._shape(n_rows):
            raise ValueError(f"Its predictions for {n_rows} rows have shape {output.shape}.")
        if not np.isfinite(output).all():
            raise ValueError("It predicted NaN or infinity. Fix its input, or drop it.")
        return output

    def read_together(self, name: str, models: Sequence[Any], X: Any) -> NDArray[Any]:
        """Return the mean output of one member's models, or their plurality vote."""
        with blaming(name):
            outputs = [self.read(model, X) for model in models]
        if len(models) == 1:
            return outputs[0]
        mean = self.gather(outputs, n_jobs=1).average(np.ones(len(models)))
        return mean.argmax(axis=1).astype(np.int32) if self.hard else mean

    def blank(self, n_rows: int) -> NDArray[Any]:
        """Return a stand-in for the output of a member that is not run."""
        if self.classes is None or self.hard:
            return np.zeros(n_rows, np.int32 if self.hard else np.float64)
        return np.broadcast_to(1 / len(self.classes), self._shape(n_rows))

    def gather(self, outputs: Sequence[NDArray[Any]], n_jobs: int | None) -> Outputs:
        values = np.stack(outputs, axis=1)
        if self.classes is None:
            return Numbers(values, n_jobs=n_jobs)
        return (Votes if self.hard else Probabilities)(values, self.classes, n_jobs=n_jobs)

    def _shape(self, n_rows: int) -> tuple[int, ...]:
        return (n_rows,) if self.classes is None or self.hard else (n_rows, len(self.classes))


@dataclass(frozen=True)
class Team:
    """Fitted members: by name, one model each, or one for each split."""

    models: Mapping[str, Sequence[Any]]
    reader: Reader

    def outputs(self, X: Any, n_jobs: int | None, needed: Any = None) -> Outputs:
        """Run the members, or only the ``needed`` ones."""
        names = [name for t, name in enumerate(self.models) if needed is None or needed[t]]
        read, calls = self.reader.read_together, [(name, self.models[name], X) for name in names]
        if effective_n_jobs(n_jobs) == 1:
            # Setting joblib up would take as long as predicting a row.
            results = list(starmap(read, calls))
        else:
            # Threads, since sending a model to another process costs more than running it.
            results = Parallel(n_jobs, require="sharedmem")(starmap(delayed(read), calls))
        found, blank = dict(zip(names, results, strict=True)), self.reader.blank(count_rows(X))
        return self.reader.gather([found.get(name, blank) for name in self.models], n_jobs)


@dataclass(frozen=True)
class Trainer:
    """What every fit of every member has in common."""

    members: Mapping[str, Any]
    params: Mapping[str, Mapping[str, Any]]
    data: TrainingData
    reader: Reader
    seed: int

    def train(
        self, splits: Sequence[Split], keep: Sequence[bool], n_jobs: int | None, verbose: int
    ) -> tuple[Team, list[NDArray[Any]]]:
        """Fit each member on each split.

        Returns the models of the splits to ``keep``, and each member's outputs on the held-out
        rows, split after split.
        """
        seeds = np.random.SeedSequence(self.seed).generate_state(len(self.members)).tolist()
        work = partial(self._train_task, dict(zip(self.members, seeds, strict=True)), splits, keep)
        tasks = [(name, index) for name in self.members for index in range(len(splits))]
        models: dict[str, list[Any]] = {name: [] for name in self.members}
        outputs: dict[str, list[Any]] = {name: [] for name in self.members}
        with progress_bar(len(tasks), verbose, unit="fit") as report:
            for done, (name, model, output) in enumerate(run_tasks(work, tasks, n_jobs), 1):
                if model is not None:
                    models[name].append(model)
                outputs[name].append(output)
                if report:
                    report(done)
        return Team(models, self.reader), [np.concatenate(parts) for parts in outputs.values()]

    def _train_task(
        self,
        seeds: Mapping[str, int],
        splits: Sequence[Split],
        keep: Sequence[bool],
        task: tuple[str, int],
    ) -> tuple[str, Any, NDArray[Any]]:
        name, index = task
        data, (rows, held_out) = self.data, splits[index]
        with blaming(name):
            member = seeded_clone(self.members[name], seeds[name], keep_own_seeds=True)
            if not isinstance(member, FrozenEstimator):
                member = fit_member(
                    member,
                    take_rows(data.table, rows),
                    data.user_y(rows),
                    classify=data.classes is not None,
                    sample_weight=None if data.weights is None else data.weights[rows],
                    groups=None if data.groups is None else data.groups[rows],
                    params=take_params(self.params[name], rows, len(data.y)),
                )
            output = self.reader.blank(0)
            if len(held_out):
                output = self.reader.read(member, take_rows(data.table, held_out))
        return name, member if keep[index] else None, output

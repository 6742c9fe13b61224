"""An estimator in scikit-learn's style. It does not need scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from ._errors import UsageError
from ._job import Job
from ._options import settled
from ._result import Result
from ._sources import as_table
from ._teaching import divide

NO_SENSE = -1


class SenseInducer:
    """Finds the senses of a word, as a clusterer of texts.

    >>> model = senseflow.SenseInducer("jaguar").fit(texts)
    >>> model.predict(["A jaguar swam across the river", "nothing here"])
    array([ 2, -1])

    Parameters
    ----------
    targets, **options
        As for `senseflow.run`.

    Attributes
    ----------
    labels_
        What `predict` gives for the texts that it was fitted on.
    targets_
        The targets, in the order of the columns of `predict`.
    result_
        The whole `Result`, with the senses' words and the report.
    """

    labels_: npt.NDArray[np.int64]
    targets_: list[str]
    result_: Result

    def __init__(self, targets: str | Iterable[str] | None = None, **options: Any) -> None:
        self.targets = targets
        self._option_names = list(options)
        vars(self).update(options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The targets and the options."""
        return {name: getattr(self, name) for name in ["targets", *self._option_names]}

    def set_params(self, **params: Any) -> SenseInducer:
        """Changes the targets or any options, which `fit` checks."""
        self._option_names += [name for name in params if name not in self.get_params()]
        vars(self).update(params)
        return self

    def fit(self, X: Any, y: object = None) -> SenseInducer:
        """Finds the senses in `X`, which is texts or a table of posts. `y` is ignored."""
        options = self.get_params()
        examples, names, progress = (options.pop(name, None) for name in ("examples", "names", "progress"))
        teaching, options = divide(examples, names, settled(options))
        source = as_table(X, "text", on_index=False)
        self.result_ = Result._of_job(Job("run", source, options), teaching, progress)
        self.targets_ = [entry["target"] for entry in self.result_._senses_file["targets"]]
        given = (
            [str(target).lower() for target in options["targets"]] if isinstance(options.get("targets"), list) else []
        )
        if sorted(given) == self.targets_:
            self.targets_ = given
        self.labels_ = self._senses(_positioned(self.result_.labels), source.rows)
        return self

    def predict(self, X: Any) -> npt.NDArray[np.int64]:
        """The id of each post's sense, or -1 if it lacks the target or fits no sense.

        With several targets there is a column for each, unless `target_column` gives each post its own.
        """
        if not self.__sklearn_is_fitted__():
            raise UsageError("this SenseInducer is not fitted yet; call `fit` first")
        source = as_table(X, "text", on_index=False)
        return self._senses(self.result_._label_table(source, {}, getattr(self, "progress", None)), source.rows)

    def fit_predict(self, X: Any, y: object = None) -> npt.NDArray[np.int64]:
        """Finds the senses in `X`, and returns its labels."""
        return self.fit(X).labels_

    def _senses(self, labels: Any, rows: int) -> npt.NDArray[np.int64]:
        positions, found = labels["index"].to_numpy(), labels["sense"].fill_null(NO_SENSE).to_numpy()
        if len(self.targets_) == 1 or self.result_._model.target_column is not None:
            senses = np.full(rows, NO_SENSE, np.int64)
            senses[positions] = found
            return senses
        senses = np.full((rows, len(self.targets_)), NO_SENSE, np.int64)
        columns = pc.index_in(labels["target"].cast(pa.string()), pa.array(self.targets_, pa.string()))
        senses[positions, columns.to_numpy()] = found
        return senses

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, string=True, allow_nan=True)
        return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False), input_tags=inputs)

    def __repr__(self) -> str:
        return f"SenseInducer({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"


def _positioned(labels: Any) -> Any:
    """Labels of any library as Arrow, with the rows' positions in the column `index`."""
    if hasattr(labels, "reset_index"):
        labels = labels[["target", "sense"]].reset_index(names="index")
    return pa.table(labels)

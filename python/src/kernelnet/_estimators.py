"""The Kernel Dependence Network as scikit-learn estimators."""

import logging
import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from . import _targets
from ._native import Call, Model, as_array
from ._parameters import Parameters
from ._settings import Seed, scalars, seed
from ._table import Table, find, numbered

_ONE_COLUMN = [f.name for f in fields(Parameters) if f.metadata.get("columns") == "one"]
_KEYS = ("time", "group")
_log = logging.getLogger("kernelnet")


@dataclass(frozen=True, eq=False)
class Explanation:
    """How much each column moved each prediction.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        Shapley values. With its base value, a row adds up to the predicted number, or to
        the log odds of the class.
    base_values : ndarray of shape (n_samples,)
        The mean of that number over a few rows that stand for the training rows.
    feature_names : list of str
        The columns of `values`, which are those of the fit. A matrix that was kept sparse
        is one, named features.
    predictions : ndarray of shape (n_samples,)
        What `predict` gives.
    """

    values: NDArray[np.float64]
    base_values: NDArray[np.float64]
    feature_names: list[str]
    predictions: NDArray[Any]


@dataclass(kw_only=True, eq=False, repr=False)
class _Settings(Parameters):
    not_missing: float | Sequence[float] | None = None
    max_memory: int | str | None = None
    n_jobs: int | None = None
    random_state: Seed = 0


@dataclass(kw_only=True, eq=False, repr=False)
class _ClassifierSettings(_Settings):
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None


class _KNet(_Settings, BaseEstimator):
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    feature_importances_: NDArray[np.float64]
    notes_: list[str]
    summary_: dict[str, Any]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def novelty(self, X: Any) -> NDArray[np.float64]:
        """Returns a p-value for each row, which is small far from the training rows."""
        return self._ask("predict", X, novelty=True).array("novelty", np.float64)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which `load`, the program knet and the Go library all open.

        It refuses to replace a file that is neither empty nor a model. If it fails, an older
        file at that path stays whole.
        """
        check_is_fitted(self)
        self._model.call("save", data=as_array(os.fsencode(path)))

    def _parameters(self, table: Table) -> dict[str, Any]:
        """Returns the parameters for Go, with the columns that they pick by name."""
        given = {f.name: getattr(self, f.name) for f in fields(Parameters)}
        picks = [f.name for f in fields(Parameters) if "columns" in f.metadata]
        none = [name for name in _KEYS if isinstance(given[name], str) and given[name] == "none"]
        if table.sparse and any(given[name] is not None for name in picks if name not in none):
            table.names = numbered(table.width)
        for f in fields(Parameters):
            name, value = f.name, given[f.name]
            if name in none:
                continue
            if name in picks:
                given[name] = found = find(table.names, value, name, table.index)
                if name in _ONE_COLUMN:
                    if len(found) > 1:
                        raise ValueError(f"{name} takes one column")
                    given[name] = found[0] if found else None
            elif "class" in f.metadata and value is not None:
                given[name] = _targets.spell(np.array([value]))[0]
            elif "list" in f.metadata and value is not None:
                given[name] = np.atleast_1d(value).tolist()
            else:
                given |= scalars(**{name: value})
        return given

    def _fit(self, table: Table, y: Any, sample_weight: Any, groups: Any, **target: Any) -> Call:
        if table.rows == 1:
            raise ValueError("X has 1 sample; a fit needs at least two")
        parameters = self._parameters(table)
        if groups is not None and self.group is not None:
            raise ValueError("both groups and the parameter group are given; leave one out")
        ignore, keys = parameters["ignore"], [parameters[name] for name in _KEYS]
        settings = scalars(n_jobs=self.n_jobs, max_memory=self.max_memory)
        kept = self.not_missing
        fitted = Call(
            "fit",
            parameters=parameters,
            settings=settings | {"random_state": seed(self.random_state)},
            tables=[table.encode(set(ignore) - set(keys), table.index)],
            label=_targets.name_of(y),
            weights=_targets.weights(sample_weight, table.rows),
            row_groups=_targets.groups(groups, table.rows),
            not_missing=[] if kept is None else np.atleast_1d(kept).astype(float).tolist(),
            **target,
        )
        columns = fitted.result["summary"]["columns"]
        used = {*columns, *ignore, *map(parameters.get, _ONE_COLUMN)}
        if left_out := [name for name in table.names if name not in used]:
            warnings.warn(f"the columns {left_out} were left out; notes_ says why", stacklevel=3)
        self._adopt(fitted, table.labels, idle=set(table.index) - set(columns))
        return fitted

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        """Takes the model of a call, whose training table had those column labels, if any.

        The idle levels of its index are no features.
        """
        self._model, self.summary_ = Model(made), made.result["summary"]
        features = made.result["features"]
        self._features: list[str] = [name for name in features if name not in idle]
        self._named = labels is not None
        self._sparse = made.result["sparse_width"] > 0
        self.n_features_in_ = made.result["sparse_width"] or len(self._features)
        self.__dict__.pop("feature_names_in_", None)
        if labels and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(self._features, object)
        self.__dict__.pop("feature_importances_", None)
        if "weights" in self.summary_:  # which only networks have
            self.feature_importances_ = made.array("importances", np.float64)
            if idle:
                kept = [name not in idle for name in features]
                self.feature_importances_ = self.feature_importances_[kept]
        self.notes_ = self.summary_.pop("notes", [])

    def _ask(self, operation: str, X: Any, **arguments: Any) -> Call:
        check_is_fitted(self)
        settings = scalars(n_jobs=self.n_jobs, max_memory=self.max_memory)
        answer = self._model.call(
            operation, settings=settings, tables=[self._match(X)], **arguments
        )
        for note in answer.result or []:
            _log.warning("%s", note)
        return answer

    def _match(self, X: Any) -> dict[str, Any]:
        """Returns X for Go, with its columns under the names that they had in the fit."""
        table, inputs = Table(X), self.summary_["columns"]
        given = {*table.names, *table.index}
        lacking = [name for name in inputs if name not in given]
        if table.labels is None or self._sparse or (lacking and not self._named):
            if table.width != self.n_features_in_:
                raise ValueError(
                    f"X has {table.width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            self._warn_of_positions(table)
            table.names = self._features
        elif lacking:
            raise ValueError(f"X lacks the columns {lacking}, which the model was fitted on")
        if self._sparse:
            return table.encode_as_sparse()
        index = [name for name in table.index if name in inputs and name not in table.names]
        return table.encode(set(table.names) - set(inputs), index)

    def _warn_of_positions(self, table: Table) -> None:
        """Warns in scikit-learn's words if only one of the fit and X names its columns."""
        name = type(self).__name__
        named = bool(table.labels) and all(isinstance(label, str) for label in table.labels or [])
        if hasattr(self, "feature_names_in_") and not named:
            text = f"X does not have valid feature names, but {name} was fitted with feature names"
        elif named and not hasattr(self, "feature_names_in_"):
            text = f"X has feature names, but {name} was fitted without feature names"
        else:
            return
        warnings.warn(f"{text}; its columns are matched by position", stacklevel=5)

    def _explanation(self, answer: Call, predictions: NDArray[Any]) -> Explanation:
        position = {name: j for j, name in enumerate(self._features)}
        values = np.zeros((len(predictions), len(self._features)))
        shares = answer.array("shares", np.float64).reshape(len(values), -1)
        values[:, [position[name] for name in self.summary_["columns"]]] = shares
        bases = answer.array("bases", np.float64)
        return Explanation(values, bases, list(self._features), predictions)


class KNetRegressor(RegressorMixin, _KNet):
    """A Kernel Dependence Network that predicts a number.

    X is an array, a sparse matrix, or a DataFrame with its categories, dates, text and blanks.
    A DataFrame's columns are matched by name. Whatever is None is chosen from the data.
    A parameter that picks columns takes names, positions, or a flag for each.

    Parameters
    ----------
    {parameters}
    not_missing : number or list of numbers, optional
        Labels, such as 9999, that look like placeholders and are true values.
    max_memory : int or str, optional
        The limit in bytes, or as in "2GiB". The default is half of the machine's memory.
    n_jobs : int, optional
        The number of threads. The default is OMP_NUM_THREADS, or else all cores.
    random_state : int, RandomState, Generator or None, default=0
        The seed of every random choice.

    Attributes
    ----------
    notes_ : list of str
        What the fit guessed, left out or filled in.
    summary_ : dict
        The layers, the columns in use, the time and the group, the held-out scores
        with their split, and the settings that were chosen.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share in the network.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "KNetRegressor":
        """Trains the network. A weight of 2 counts as the row twice, and 0 leaves it out.

        With groups, which are no input, it is judged on groups that it has not seen.
        """
        table = Table(X)
        self._fit(table, y, sample_weight, groups, labels=_targets.numbers(y, table.rows))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Returns a number for each row."""
        return self._ask("predict", X).array("values", np.float64)

    def predict_quantiles(self, X: Any) -> NDArray[np.float64]:
        """Returns a column for each level of the loss "quantile", in ascending order.

        They never cross. `predict` gives the one that is nearest to the median.
        """
        check_is_fitted(self)
        count = len(self.summary_.get("quantiles", []))
        if not count:
            raise ValueError('the model has no quantiles; fit it with loss="quantile"')
        part = "quantiles" if count > 1 else "values"
        return self._ask("predict", X).array(part, np.float64).reshape(-1, count)

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Returns for each row a lower and an upper bound, which hold that share of targets."""
        if not 0 < level < 1:
            raise ValueError(f"level is {level}; give a share between 0 and 1, such as 0.9")
        answer = self._ask("predict", X, level=float(level))
        return np.column_stack([answer.array(end, np.float64) for end in ("lower", "upper")])

    def explain(self, X: Any) -> Explanation:
        """Says how much each column moved each prediction. A row costs 2,000 predictions."""
        answer = self._ask("explain", X)
        return self._explanation(answer, answer.array("values", np.float64))


KNetRegressor.__doc__ = (KNetRegressor.__doc__ or "").format(
    parameters=(Parameters.__doc__ or "").strip()
)


class KNetClassifier(ClassifierMixin, _ClassifierSettings, _KNet):
    """A Kernel Dependence Network that predicts a class.

    It has the parameters and attributes of `KNetRegressor`, and these besides.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor for the weight of each class's rows, or the same total weight for all.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, in the type that they came in.
    """

    classes_: NDArray[Any]

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "KNetClassifier":
        """Trains the network. A weight of 2 counts as the row twice, and 0 leaves it out.

        With groups, which are no input, it is judged on groups that it has not seen.
        """
        table = Table(X)
        classes, labels = _targets.classes(y, table.rows)
        balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        fitted = self._fit(
            table,
            y,
            sample_weight,
            groups,
            balanced=balanced,
            labels=labels,
            classes=_targets.spell(classes),
            class_weights=None if balanced else _targets.class_weights(self.class_weight, classes),
        )
        self._set_classes(classes, fitted.result["spellings"])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the most probable class of each row."""
        return self._classes_at(self._ask("predict", X).array("labels", np.intp))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Returns for each row the probability of each of `classes_`."""
        known = self._ask("predict", X).array("probabilities", np.float64)
        if not known.size:
            raise ValueError("the model has no probabilities; an svm needs probability=True")
        probabilities = np.zeros((known.size // len(self._order), len(self.classes_)))
        probabilities[:, self._order] = known.reshape(len(probabilities), -1)
        return probabilities

    def explain(self, X: Any, of_class: Any = None) -> Explanation:
        """Says how much each column moved the log odds of a class, by default the predicted one.

        A row costs 2,000 predictions.
        """
        check_is_fitted(self)
        named = [s for s, c in zip(self._spellings, self.classes_, strict=True) if c == of_class]
        if of_class is not None and not named:
            raise ValueError(f"of_class is {of_class!r}; give one of {self.classes_.tolist()}")
        answer = self._ask("explain", X, **{"class": named[0] if named else None})
        labels = answer.array("values", np.float64).astype(np.intp)
        return self._explanation(answer, self._classes_at(labels))

    def _set_classes(self, classes: NDArray[Any], spellings: list[str]) -> None:
        # The model sorts its classes in its own way, and lacks any whose rows had no weight.
        position = {spelling: k for k, spelling in enumerate(spellings)}
        self.classes_, self._spellings = classes, spellings
        self._order = np.array([position[spelling] for spelling in self.summary_["classes"]])

    def _classes_at(self, labels: NDArray[np.intp]) -> NDArray[Any]:
        return self.classes_.take(self._order[labels])


def adopt(loaded: Call) -> KNetClassifier | KNetRegressor:
    """Returns the estimator of a model of one label that a call has opened."""
    names, spellings = loaded.result["features"], loaded.result["summary"].get("classes")
    given = loaded.result["parameters"]
    model = KNetRegressor(**given) if spellings is None else KNetClassifier(**given)
    unnamed = loaded.result["sparse_width"] or names == numbered(len(names))
    model._adopt(loaded, None if unnamed else names)
    if isinstance(model, KNetClassifier):
        classes, order = np.unique(_targets.parse(spellings), return_index=True)
        model._set_classes(classes, [spellings[k] for k in order])
        if isinstance(weights := model.class_weight, dict):
            named = zip(model.classes_.tolist(), model._spellings, strict=True)
            model.class_weight = {label: weights.get(spelling, 1.0) for label, spelling in named}
    return model

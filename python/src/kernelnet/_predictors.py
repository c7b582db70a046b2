"""What all estimators of a label share: their predictions, scores and reports."""

import html
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from . import _targets
from ._base import IN_PYTHON, Explanation, Modelled, write
from ._native import Call
from ._settings import scalars
from ._stats import as_table
from ._table import Table, find


@dataclass(frozen=True)
class Report:
    """A page of scores and pictures, which a notebook shows.

    Attributes
    ----------
    html : str
        One file that needs no other and runs no script.
    scores : dict
        What ``knet eval --json`` prints or, of a cross-validation, ``knet cv --json``.
    """

    html: str = field(repr=False)
    scores: dict[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page. It refuses to replace a file that is neither empty nor a page."""
        if (path := Path(path)).is_file():
            with path.open("rb") as old:
                if old.read(14).lower() not in (b"", b"<!doctype html"):
                    raise ValueError(f"{path} is not a report; choose another name, or delete it")
        path.write_text(self.html, "utf-8")

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:80vh;min-height:600px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@dataclass(kw_only=True, eq=False, repr=False)
class Predictor(Modelled):
    not_missing: float | Sequence[float] | None = field(default=None, metadata=IN_PYTHON)

    def novelty(self, X: Any) -> NDArray[np.float64]:
        """Returns a p-value for each row, which is small far from the training rows."""
        return self._ask("predict", X, "novelty", novelty=True)[0]

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes an ONNX file, whose graph takes each raw column by its name."""
        write("export", self._parts(), path)

    def evaluate(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        by: Any = None,
        positive: Any = None,
        threshold: float | None = None,
        miss_cost: float | None = None,
        alarm_cost: float | None = None,
        level: float | None = None,
    ) -> dict[str, Any]:
        """Returns the scores on labelled rows beside a baseline's, as ``knet eval --json`` does.

        Parameters
        ----------
        by : column of X, or array of shape (n_samples,), optional
            The rows of each of its values are also scored apart, under "segments".
        positive : class, optional
            The one to be found. Of two, it is by default 1, yes or true, or else the rarer.
        threshold : float, optional
            Predict `positive` for the rows that have at least this probability of it.
        miss_cost, alarm_cost : float, optional
            The costs of a missed row of that class and of a false alarm. With either, the
            other is 1, and "cheapest" has the threshold that costs least.
        level : float, optional
            That of the intervals whose coverage is scored, by default 0.9.
        """
        request = self._scoring(X, y, sample_weight, by)
        request["validation"] |= self._how(positive, miss_cost, alarm_cost, level)
        if threshold is not None:
            if positive is None:
                raise ValueError("threshold needs positive, the class whose probability it cuts")
            cut = {"class": self._spelling(positive, "positive"), "probability": float(threshold)}
            request["validation"]["threshold"] = cut
        scores: dict[str, Any] = self._model.call("evaluate", **request).result
        return scores

    def report(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        by: Any = None,
        positive: Any = None,
        miss_cost: float | None = None,
        alarm_cost: float | None = None,
        level: float | None = None,
    ) -> Report:
        """Draws the model and its scores on labelled rows. The keywords are those of `evaluate`.

        Given the training rows and no keyword, a network scores those that its fit held out.
        """
        request = self._scoring(X, y, sample_weight, by)
        request["validation"] |= self._how(positive, miss_cost, alarm_cost, level)
        same = digest(request["target"]) == self.__dict__.get("_training_digest")
        trained = same and not any(request["validation"].values())
        return as_report(self._model.call("report", trained=trained, **request))

    def _labels(self, y: Any, rows: int) -> dict[str, Any]:
        """Returns the part of a target that stands for y."""
        raise NotImplementedError

    def _spelling(self, label: Any, setting: str) -> str:
        """Returns the model's name for a class."""
        raise ValueError(f"{setting} needs classes, and {type(self).__name__} predicts a number")

    def _target(self, y: Any, rows: int, weights: Any = None, groups: Any = None) -> dict[str, Any]:
        name = _targets.name_of(y)
        return self._labels(y, rows) | {"name": name} | self._beside(rows, weights, groups)

    def _beside(self, rows: int, weights: Any, groups: Any) -> dict[str, Any]:
        """Returns the part of a target that does not depend on y."""
        kept = self.not_missing
        if groups is not None and getattr(self, "group", None) is not None:
            raise ValueError("both groups and the parameter group are given; leave one out")
        return {
            "weights": _targets.weights(weights, rows),
            "groups": _targets.groups(groups, rows),
            "not_missing": [] if kept is None else np.atleast_1d(kept).astype(float).tolist(),
        }

    def _learn(self, table: Table, target: dict[str, Any], **options: Any) -> Call:
        fitted = self._fit(table, target, **options)
        self._training_digest = digest(target)
        return fitted

    def _scoring(self, X: Any, y: Any, sample_weight: Any, by: Any) -> dict[str, Any]:
        self._check_fitted()
        table, about = Table(X), self.summary_
        target = self._target(y, table.rows, sample_weight) | {"name": about["label"]}
        name, blocks = segments(table, by, self._features)
        rows = self._match(table, about["columns"], about.get("time"), about.get("group"), name)
        return {
            "settings": self._settings(),
            "tables": [rows | {"blocks": rows.get("blocks", []) + blocks}],
            "target": target,
            "validation": {"by": name},
        }

    def _how(self, positive: Any, miss: Any, alarm: Any, level: Any) -> dict[str, Any]:
        given = scalars(miss_cost=miss, alarm_cost=alarm, level=level)
        costs = {"Miss": given["miss_cost"], "FalseAlarm": given["alarm_cost"]}
        return {
            "positive": None if positive is None else self._spelling(positive, "positive"),
            "costs": costs if any(costs.values()) else None,
            "level": given["level"],
        }


class Regressor(RegressorMixin, Predictor):
    def predict(self, X: Any) -> NDArray[np.float64]:
        """Returns a number for each row."""
        return self._ask("predict", X, "values")[0]

    def explain(self, X: Any, *, precise: bool = False) -> Explanation:
        """Says how much each column moved each prediction. A precise estimate is slower."""
        return self._explain(X, precise)

    def _labels(self, y: Any, rows: int) -> dict[str, Any]:
        return {"labels": _targets.numbers(y, rows)}


class Intervals(Regressor):
    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """Returns for each row a lower and an upper bound, which hold that share of targets."""
        if not 0 < level < 1:
            raise ValueError(f"level is {level}; give a share between 0 and 1, such as 0.9")
        return np.column_stack(self._ask("predict", X, "lower", "upper", level=float(level)))


class Classifier(ClassifierMixin, Predictor):
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the class of each row: the most probable one, if there are probabilities."""
        return self._classes_at(self._ask("predict", X, "labels")[0])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Returns for each row the probability of each of `classes_`."""
        (known,) = self._ask("predict", X, "probabilities")
        if not known.size:
            raise ValueError("the model has no probabilities; an svm needs probability=True")
        if self._in_order:
            return known
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, self._order] = known
        return probabilities

    def explain(self, X: Any, of_class: Any = None, *, precise: bool = False) -> Explanation:
        """Says how much each column moved the log odds of a class, by default the predicted one."""
        self._check_fitted()
        spelling = None if of_class is None else self._spelling(of_class, "of_class")
        why = self._explain(X, precise, spelling)
        return replace(why, predictions=self._classes_at(why.predictions.astype(np.intp)))

    def _labels(self, y: Any, rows: int) -> dict[str, Any]:
        classes, labels = _targets.classes(y, rows)
        return {"labels": labels, "classes": _targets.spell(classes), "values": classes}

    def _training(self, y: Any, rows: int, *rest: Any) -> tuple[dict[str, Any], NDArray[Any]]:
        """Returns the target of a fit, and its classes."""
        target, weights = self._target(y, rows, *rest), getattr(self, "class_weight", None)
        classes = target.pop("values")
        if isinstance(weights, str) and weights == "balanced":
            return target | {"balanced": True}, classes
        return target | {"class_weights": _targets.class_weights(weights, classes)}, classes

    def _classify(self, table: Table, y: Any, *rest: Any, **options: Any) -> Call:
        target, classes = self._training(y, table.rows, *rest)
        fitted = self._learn(table, target, **options)
        self._set_classes(classes, fitted.result["spellings"])
        return fitted

    def _scoring(self, X: Any, y: Any, sample_weight: Any, by: Any) -> dict[str, Any]:
        request = super()._scoring(X, y, sample_weight, by)
        target, known = request["target"], dict(zip(self.classes_, self._spellings, strict=True))
        target["classes"] = list(map(known.get, target.pop("values"), target["classes"]))
        return request

    def _spelling(self, label: Any, setting: str) -> str:
        for spelling, known in zip(self._spellings, self.classes_, strict=True):
            if known == label:
                return spelling
        raise ValueError(f"{setting} is {label!r}; give one of {self.classes_.tolist()}")

    def _set_classes(self, classes: NDArray[Any], spellings: list[str]) -> None:
        # The model sorts its classes in its own way, and lacks any whose rows had no weight.
        position = {spelling: k for k, spelling in enumerate(spellings)}
        self.classes_, self._spellings = classes, spellings
        self._order = np.array([position[spelling] for spelling in self.summary_["classes"]])
        self._in_order = spellings == self.summary_["classes"]

    def _classes_at(self, labels: NDArray[np.intp]) -> NDArray[Any]:
        return self.classes_.take(labels if self._in_order else self._order[labels])


def segments(table: Table, by: Any, features: list[str]) -> tuple[str | None, list[dict[str, Any]]]:
    """Returns the name of the column to score by, and its block unless it is one of the table's."""
    if by is None:
        return None, []
    if np.ndim(by) == 0:
        names = features if table.labels is None else table.names
        return find(names, by, "by", table.index)[0], []
    if isinstance(by, np.ndarray) and by.dtype == bool:  # which would be named 0 and 1
        by = by.astype(object)
    column = as_table(by, "by", stem="segment")
    if (column.rows, column.width) != (table.rows, 1):
        raise ValueError("by must name a column of X, or have one value for each of its rows")
    (name,) = column.names
    while name.casefold() in map(str.casefold, [*table.names, *table.index]):
        name += "_"
    column.names = [name]
    return name, column.encode()["blocks"]


def as_report(drawn: Call) -> Report:
    return Report(drawn.arrays["html"].tobytes().decode(), drawn.result)


def digest(target: dict[str, Any]) -> int:
    return zlib.crc32(target["labels"].data)

"""The Kernel Dependence Network as scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _targets
from ._base import IN_PYTHON, Keys
from ._native import Call
from ._parameters import Parameters
from ._predictors import Classifier, Intervals, Predictor, Report, as_report, segments
from ._table import Table, numbered

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


@dataclass(kw_only=True, eq=False, repr=False)
class _KNet(Parameters, Predictor):
    _keeps_sparse = True

    def cross_validate(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        cv: int | None = None,
        by: Any = None,
        positive: Any = None,
        miss_cost: float | None = None,
        alarm_cost: float | None = None,
        level: float | None = None,
    ) -> Report:
        """Reports how well a fit would predict new rows, as ``knet cv`` does. It needs no fit.

        There are cv folds, by default the program's, which follow the rows' time and groups. The
        other keywords are those of `evaluate`.
        """
        table = Table(X)
        if isinstance(self, Classifier):
            target, _ = self._training(y, table.rows, sample_weight, groups)
        else:
            target = self._target(y, table.rows, sample_weight, groups)
        request = self._request(table)
        name, blocks = segments(table, by, numbered(table.width))
        parameters = request["parameters"]
        if blocks:
            parameters["ignore"] = [*parameters.get("ignore", ()), name]
            request["tables"][0].setdefault("blocks", []).extend(blocks)
        elif name in parameters.get("ignore", ()):
            request["tables"] = [table.encode(set(parameters["ignore"]) - {name}, table.index)]
        how = self._how(None, miss_cost, alarm_cost, level) | {"by": name, "cv": cv}
        if positive is not None:
            how["positive"] = _targets.spell(np.array([positive]))[0]
        return as_report(Call("cv", target=target, validation=how, **request))


class KNetRegressor(_KNet, Intervals):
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
        self._learn(table, self._target(y, table.rows, sample_weight, groups))
        return self

    def predict_quantiles(self, X: Any) -> NDArray[np.float64]:
        """Returns a column for each level of the loss "quantile", in ascending order.

        They never cross. `predict` gives the one that is nearest to the median.
        """
        self._check_fitted()
        count = len(self.summary_.get("quantiles", []))
        if not count:
            raise ValueError('the model has no quantiles; fit it with loss="quantile"')
        part = "quantiles" if count > 1 else "values"
        return self._ask("predict", X, part)[0].reshape(-1, count)


KNetRegressor.__doc__ = (KNetRegressor.__doc__ or "").format(
    parameters=(Parameters.__doc__ or "").strip()
)


@dataclass(kw_only=True, eq=False, repr=False)
class KNetClassifier(_KNet, Classifier):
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

    class_weight: ClassWeight = field(default=None, metadata=IN_PYTHON)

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
        self._classify(Table(X), y, sample_weight, groups)
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class KNetPaperClassifier(Keys, Classifier):
    """The Kernel Dependence Network as it was published. `KNetClassifier` is more accurate.

    Parameters
    ----------
    depth, width : int, optional
        The number of layers, and of the directions that each keeps.
    n_landmarks : int, optional
        The number of random features.
    sigma : float, optional
        The bandwidth, in standardised units.

    The other parameters and the attributes are as in `KNetClassifier`.
    """

    depth: int | None = None
    width: int | None = None
    n_landmarks: int | None = None
    sigma: float | None = None
    scale: bool = True

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> "KNetPaperClassifier":
        """Trains the network, a layer at a time."""
        self._classify(Table(X), y, None, groups, method="knet-paper")
        return self

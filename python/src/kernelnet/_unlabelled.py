"""Clusters and odd rows."""

from collections.abc import Collection, Hashable
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin, OutlierMixin

from ._base import IN_PYTHON, ONE_COLUMN, Explanation, Modelled
from ._native import Call
from ._table import Table


@dataclass(eq=False, repr=False)
class KernelClustering(ClusterMixin, Modelled):
    """Spectral clustering that chooses its kernel and its columns, and assigns new rows.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is chosen, and is 1 if the table has none.
    unlike : column, optional
        One on which the clusters should not depend. It is no input.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each training row's cluster, from 0 for the largest. knet counts them from 1.
    n_clusters_ : int
    clusters_ : list of dict
        Each one's number of rows, and the traits that set it apart.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    unlike: Hashable = field(default=None, metadata=ONE_COLUMN)

    _operation = "cluster"

    def fit(self, X: Any, y: Any = None) -> "KernelClustering":
        """Finds the clusters. It does not use y."""
        self.labels_ = self._fit(Table(X)).arrays["labels"]
        self.clusters_ = [{"rows": c["rows"], "traits": c["traits"] or []} for c in self._details]
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Returns each row's cluster. A training row keeps its own."""
        return self._ask("predict", X, "labels")[0]

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self.n_clusters_ = len(self.summary_["classes"])


@dataclass(kw_only=True, eq=False, repr=False)
class OutlierDetector(OutlierMixin, Modelled):
    """Learns what the rows are like, and gives each row a p-value that is small if it is odd.

    Parameters
    ----------
    level : float, default=0.05
        The share of usual rows that `predict` may flag. It is no quota of the rows that it gets.
    method : {"knet", "svm"}, default="knet"
        The second is the one-class SVM, which has nu, kernel, sigma and scale.
    time : column or "none", optional
        It is left out, so that no row is odd for being later. A date is found unasked.
    text : column, optional
        One to read as free text.

    Attributes
    ----------
    offset_ : float
        The level, by which `decision_function` is less than `score_samples`.
    """

    level: float = field(default=0.05, metadata=IN_PYTHON)
    method: Literal["knet", "svm"] = "knet"
    nu: float | None = None
    kernel: str | None = None
    sigma: float | None = None
    scale: bool = True
    time: Hashable = field(default=None, metadata=ONE_COLUMN)
    text: Hashable = field(default=None, metadata=ONE_COLUMN)

    _operation = "detect"

    def fit(self, X: Any, y: Any = None) -> "OutlierDetector":
        """Learns from rows that need not all be usual. It does not use y."""
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise ValueError(f"level is {self.level!r}; give a share between 0 and 1, such as 0.01")
        self._fit(Table(X))
        return self

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Returns each row's p-value, which is the same alone or in any table."""
        return self._ask("predict", X, "values")[0]

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Returns the p-values less the level, which is below 0 for an odd row."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Returns -1 for each odd row, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any, *, precise: bool = False) -> Explanation:
        """Says how much each column adds to the score behind each row's p-value."""
        why = self._explain(X, precise)
        return replace(why, predictions=np.where(why.predictions < self.offset_, -1, 1))

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self.offset_ = float(self.level)

"""The choice of columns by HSIC."""

from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.feature_selection import SelectorMixin

from . import _targets
from ._base import IN_PYTHON, Estimator
from ._native import Call
from ._table import Table, as_frame


@dataclass(eq=False, repr=False)
class HSICSelector(SelectorMixin, Estimator):
    """Keeps the columns on which y depends, in any way and also through interactions.

    Parameters
    ----------
    k : int, optional
        The most columns to keep, by default 10. Each adds most to those before it.
    keep : {"best", "significant", "dependent"}, default="best"
        All those k; only those of them that add more than chance would; or, whatever k is, every
        column on which y depends by itself, at a false discovery rate of alpha.
    alpha : float, default=0.05
    independent : bool, default=False
        The order of the rows means nothing.

    Attributes
    ----------
    scores_, pvalues_ : ndarray of shape (n_features_in_,)
        Each ranked column's normalised HSIC with y and its adjusted p-value. The others have NaN.
    ranking_ : ndarray of shape (n_features_in_,)
        1 for the first. Those that were not ranked share the last place.
    summary_ : dict
        What ``knet select --json`` prints.
    """

    k: int | None = field(default=None, metadata=IN_PYTHON)
    _: KW_ONLY
    keep: Literal["best", "significant", "dependent"] = field(default="best", metadata=IN_PYTHON)
    alpha: float = 0.05
    independent: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: ArrayLike) -> "HSICSelector":
        """Ranks the columns. A y of few whole numbers is taken for classes."""
        if self.k is not None and (not isinstance(self.k, Integral) or self.k < 1):
            raise ValueError(f"k is {self.k!r}; give a whole number from 1")
        if self.keep not in ("best", "significant", "dependent"):
            raise ValueError(f"keep is {self.keep!r}; give 'best', 'significant' or 'dependent'")
        table = Table(X)
        table.index = []  # transform could not keep a level of it
        request = self._request(table, screen=self.keep == "dependent")
        if self.k is not None:
            offered = table.width - len(request["parameters"].get("ignore", ()))
            request["parameters"]["count"] = min(int(self.k), offered)
        done = Call("select", target=_targets.guessed(y, table.rows), **request).result
        self._set_features(table.names, table.labels)
        ranked, position = done["test"]["ranking"], {n: j for j, n in enumerate(table.names)}
        self.scores_, self.pvalues_ = np.full((2, table.width), np.nan)
        self.ranking_ = np.full(table.width, len(ranked) + 1)
        self.support_: NDArray[np.bool_] = np.zeros(table.width, bool)
        for place, column in enumerate(ranked, 1):
            j = position[column["column"]]
            self.scores_[j], self.pvalues_[j] = column["hsic"], column["p_adjusted"]
            self.ranking_[j], self.support_[j] = place, self.keep == "best" or column["significant"]
        self.summary_, self.notes_ = done["test"], done["notes"] or []
        return self

    def transform(self, X: Any) -> Any:
        """Returns the kept columns. Those of a frame are found by name, and stay a frame."""
        self._check_fitted()
        if not (hasattr(X := as_frame(X), "columns") and hasattr(self, "feature_names_in_")):
            return super().transform(X)
        kept = self.feature_names_in_[self.support_].tolist()
        if lacking := [name for name in kept if name not in X.columns]:
            raise ValueError(f"X lacks the columns {lacking}, which were selected")
        return X[kept]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        self._check_fitted()
        return self.support_

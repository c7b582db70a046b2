"""Support vector machines, with the parameters and attributes of scikit-learn's."""

import itertools
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from ._base import IN_PYTHON, Keys, warn
from ._estimators import ClassWeight
from ._kernels import ZERO, Textbook
from ._native import Call
from ._predictors import Classifier, Predictor, Regressor
from ._settings import Seed
from ._table import Table


@dataclass(kw_only=True, eq=False, repr=False)
class _Machine(Textbook, Keys, Predictor):
    C: float | None = 1.0
    kernel: Any = field(default="rbf", metadata=IN_PYTHON)
    degree: int = field(default=3, metadata=IN_PYTHON)
    gamma: float | Literal["scale", "auto"] = field(default="scale", metadata=IN_PYTHON)
    coef0: float = field(default=0.0, metadata=IN_PYTHON)
    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = field(default=True, metadata=IN_PYTHON)
    cache_size: float = field(default=200, metadata=IN_PYTHON)
    verbose: bool = field(default=False, metadata=IN_PYTHON)

    _keeps_sparse = True

    @property
    def support_vectors_(self) -> NDArray[np.float64]:
        self._require_vectors()
        return self._expansion()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._expansion()[2]

    @property
    def coef_(self) -> NDArray[np.float64]:
        vectors, coefficients, _ = self._expansion()
        if self.summary_["kernel"] != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        return coefficients @ vectors

    def _require_vectors(self) -> None:
        self._check_fitted()
        if len(self._model.attribute("samples")) != self.summary_["values"]["support_vectors"]:
            raise AttributeError("a linear machine that was saved or pickled has only its coef_")

    def _expansion(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """Returns the support vectors, and the coefficients and intercept of each decision."""
        self._check_fitted()
        get = self._model.attribute
        vectors, intercepts = get("samples"), get("intercepts")
        if not vectors.size:
            vectors = vectors.reshape(0, self.n_features_in_)
        return vectors, get("coefficients").reshape(len(intercepts), -1), intercepts

    def _options(self, table: Table) -> dict[str, Any]:
        most = None if self.max_iter == -1 else self.max_iter
        return super()._options(table) | {"method": "svm", "max_iter": most}

    def _learn(self, table: Table, target: dict[str, Any], **options: Any) -> Call:
        if target["groups"] is not None:
            options["group"] = None
        fitted = super()._learn(table, target, **options)
        self.shape_fit_ = table.rows, table.width
        if fitted.result["details"] is None:  # as of a kernel on strings
            return fitted
        support, weights = fitted.arrays["support"], target["weights"]
        rows = support if weights is None else np.flatnonzero(weights)[support]
        self.support_ = rows.astype(np.int32)
        self.n_iter_ = self._details["iterations"]
        self.fit_status_ = int(not self._details["converged"])
        if self.fit_status_:
            text = "the solver stopped early; standardise with scale=True, or raise max_iter"
            warn(text, ConvergenceWarning)
        return fitted


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(_Machine, Regressor):
    """ε-support vector regression, as sklearn.svm.SVR. See `SVC` for what differs.

    With epsilon=None it is a tenth of the standard deviation of y.
    """

    epsilon: float | None = 0.1

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "SVR":
        """Trains the machine. A row's weight multiplies its C."""
        table = Table(X)
        target, tol = self._target(y, table.rows, sample_weight, groups), self.tol
        if isinstance(tol, float) and tol > 0:  # the library's is in standard deviations of y
            tol = min(max(tol / (target["labels"].std() or 1), 1e-10), tol)
        self._learn(table, target, tol=tol, epsilon=ZERO if self.epsilon == 0 else self.epsilon)
        return self

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        self._require_vectors()
        return self._expansion()[1]

    @property
    def n_support_(self) -> NDArray[np.int32]:
        return np.array([len(self.support_vectors_)], np.int32)


def _balancing(labels: NDArray[np.int32]) -> NDArray[np.float64]:
    counts = np.bincount(labels)
    return np.asarray(counts.mean() / counts, float)


def _has_probabilities(machine: "SVC") -> bool:
    if not machine.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(_Machine, Classifier):
    """The support vector classifier, with the parameters and attributes of sklearn.svm.SVC.

    X may also be a DataFrame with categories, dates and blanks. The solver sees to its own
    cache and shrinking, so cache_size, shrinking and verbose have no effect.

    Parameters
    ----------
    kernel : str, default="rbf"
        One of scikit-learn's names but "precomputed", an expression such as "matern32 + linear",
        or "auto": a Gaussian whose bandwidth is chosen by cross-validation.
    C : float or None, default=1.0
        None has it chosen by cross-validation.
    scale : bool, optional
        Whether to standardise the numbers. By default only if X has columns of another kind.
    sigma : float, optional
        The bandwidth of "auto", or of an expression that leaves it open.
    probability : bool, default=False
        Calibrates probabilities. `predict` then gives the most probable class.
    time, group, ignore, categorical, numeric, not_missing, max_memory, n_jobs
        As in `KNetRegressor`.

    Attributes
    ----------
    n_iter_ : int
        The solver's steps on all pairs of classes together.
    """

    probability: bool = False
    class_weight: ClassWeight = field(default=None, metadata=IN_PYTHON)
    decision_function_shape: Literal["ovr", "ovo"] = field(default="ovr", metadata=IN_PYTHON)
    break_ties: bool = field(default=False, metadata=IN_PYTHON)
    random_state: Seed = field(default=None, metadata=IN_PYTHON)

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> "SVC":
        """Trains a machine for each pair of classes. A row's weight multiplies its C."""
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError("decision_function_shape must be 'ovr' or 'ovo'")
        fitted = self._classify(Table(X), y, sample_weight, groups)
        if not self._in_order and fitted.result["details"]:
            self.support_ = self.support_[np.argsort(self._owners(), kind="stable")]
        return self

    def _training(self, y: Any, rows: int, *rest: Any) -> tuple[dict[str, Any], NDArray[Any]]:
        target, classes = super()._training(y, rows, *rest)
        if target.get("balanced") and target["weights"] is not None:
            # scikit-learn balances the numbers of rows, and the library their weights.
            target |= {"balanced": False, "class_weights": _balancing(target["labels"]).tolist()}
        return target, classes

    def _learn(self, table: Table, target: dict[str, Any], **options: Any) -> Call:
        fitted = super()._learn(table, target, **options)
        self.class_weight_ = _balancing(target["labels"])
        if not target.get("balanced"):
            self.class_weight_[:] = target["class_weights"] or 1
        return fitted

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns for each row the class that wins the most pairs, or the most probable one."""
        if self.break_ties and len(getattr(self, "classes_", ())) > 2:
            return self.classes_.take(self._votes(self._decisions(X)).argmax(axis=1))
        return super().predict(X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Returns for each row the probability of each of `classes_`."""
        return super().predict_proba(X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Returns the logarithms of `predict_proba`."""
        return np.log(super().predict_proba(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Returns the decision values, in the shape and with the signs of scikit-learn's."""
        decisions = self._decisions(X)
        if len(self.classes_) == 2:
            return decisions[:, 0]
        return decisions if self.decision_function_shape == "ovo" else self._votes(decisions)

    @property
    def n_support_(self) -> NDArray[np.int32]:
        self._require_vectors()
        return np.bincount(self._owners(), minlength=len(self.classes_)).astype(np.int32)

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        self._require_vectors()
        coefficients, owners = self._expansion()[1], np.sort(self._owners())
        dual = np.zeros((len(self.classes_) - 1, len(owners)))
        for (first, second), row in zip(self._pairs()[0], coefficients, strict=True):
            dual[second - 1, owners == first] = row[owners == first]
            dual[first, owners == second] = row[owners == second]
        return dual

    def _pairs(self) -> tuple[list[list[int]], NDArray[np.intp], NDArray[np.float64]]:
        """Returns the pairs of `classes_` in order, with each one's place and sign in the model."""
        own = np.array(list(itertools.combinations(self._order, 2)))
        pairs = np.sort(own, axis=1)
        places = np.lexsort(pairs.T[::-1])
        signs = np.where(own[:, 0] < own[:, 1], 1.0, -1.0)[places]
        # Of two classes, a value above zero favours the second. Of more, it favours the first.
        return pairs[places].tolist(), places, -signs if len(self.classes_) == 2 else signs

    def _owners(self) -> NDArray[np.intp]:
        """Returns the index in `classes_` of each of the model's support vectors."""
        coefficients = super()._expansion()[1]
        pairs = np.array(list(itertools.combinations(self._order, 2)))
        largest = abs(coefficients).argmax(axis=0)
        is_second = coefficients[largest, np.arange(len(largest))] < 0
        owners: NDArray[np.intp] = pairs[largest, is_second.astype(int)]
        return owners

    def _expansion(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        vectors, coefficients, intercepts = super()._expansion()
        (_, places, signs), order = self._pairs(), np.argsort(self._owners(), kind="stable")
        coefficients = signs[:, None] * coefficients[np.ix_(places, order)]
        return vectors[order], coefficients, signs * intercepts[places]

    def _decisions(self, X: Any) -> NDArray[np.float64]:
        (values,) = self._ask("decide", X, "values")
        _, places, signs = self._pairs()
        decisions: NDArray[np.float64] = values[:, places] * signs
        return decisions

    def _votes(self, decisions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns each class's wins, plus less than a third of one for the sum of its margins."""
        sides = np.zeros((decisions.shape[1], len(self.classes_)))
        for row, pair in zip(sides, self._pairs()[0], strict=True):
            row[pair] = 1, -1
        wins = (decisions >= 0) @ sides + (sides < 0).sum(axis=0)
        margins = decisions @ sides
        votes: NDArray[np.float64] = wins + margins / (3 * (abs(margins) + 1))
        return votes

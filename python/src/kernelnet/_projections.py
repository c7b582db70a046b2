"""Transformers that give each row a few coordinates."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from . import _targets
from ._base import IN_PYTHON, MANY_COLUMNS, Modelled
from ._kernels import NamedKernel
from ._native import Call
from ._ridge import KernelRidge
from ._settings import Seed
from ._table import Columns, Table

if TYPE_CHECKING:
    from typing import Self


@dataclass(eq=False, repr=False)
class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Modelled):
    n_components: int | None = None

    def fit(self, X: Any, y: Any = None) -> "Self":
        """Learns the projection. It does not use y."""
        self._fit(Table(X))
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Returns the coordinates of each row."""
        (found,) = self._ask("transform", X, "values")
        lacking = self._n_features_out - found.shape[1]
        return np.pad(found, [(0, 0), (0, lacking)]) if lacking else found

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self._n_features_out = self.n_components_ = len(made.result["components"])

    def _attribute(self, name: str) -> NDArray[np.float64]:
        self._check_fitted()
        return self._model.attribute(name)


@dataclass(eq=False, repr=False)
class KernelPCA(NamedKernel, Projection):
    """Kernel PCA, with the parameters and attributes of scikit-learn's.

    Parameters
    ----------
    exact : bool, default=True
        If False, a fit of over 2,048 rows takes landmarks, and a time linear in the rows. Either
        learns from at most 20,000 of them.
    kernel : str, default="linear"
        As in `SVC`. The bandwidth of "auto" is the median distance between rows.

    The other parameters are as in `SVC`. The solver is chosen by the size, so eigen_solver, tol,
    max_iter and iterated_power have no effect, and nor have kernel_params and copy_X.
    """

    _: KW_ONLY
    exact: bool = True
    alpha: float = field(default=1.0, metadata=IN_PYTHON)
    fit_inverse_transform: bool = field(default=False, metadata=IN_PYTHON)
    remove_zero_eig: bool = field(default=False, metadata=IN_PYTHON)
    kernel_params: dict[str, Any] | None = field(default=None, metadata=IN_PYTHON)
    eigen_solver: str = field(default="auto", metadata=IN_PYTHON)
    tol: float = field(default=0, metadata=IN_PYTHON)
    max_iter: int | None = field(default=None, metadata=IN_PYTHON)
    iterated_power: int | str = field(default="auto", metadata=IN_PYTHON)
    copy_X: bool = field(default=True, metadata=IN_PYTHON)
    random_state: Seed = field(default=None, metadata=IN_PYTHON)

    _operation = "kpca"

    def fit(self, X: Any, y: Any = None) -> "KernelPCA":
        """Finds the components: by default all along which the rows vary. It does not use y."""
        table, count = Table(X), self.n_components
        if self.fit_inverse_transform and not table.is_numeric():
            raise ValueError("fit_inverse_transform needs an X of numbers alone")
        # A linear kernel has no more components than columns, and fewer are quicker to find.
        linear = isinstance(self.kernel, str) and self.kernel == "linear" and table.is_numeric()
        most = min(table.rows, table.width if linear else 20_000)
        too_many = count is None or (isinstance(count, Integral) and count > most)
        self._fit(table, n_components=most if too_many else count)
        self._inverse = None
        if self.fit_inverse_transform:
            gamma = 1 / table.width if self.gamma is None else self.gamma
            kernel = {"kernel": self.kernel, "degree": self.degree, "coef0": self.coef0}
            inverse = KernelRidge(self.alpha, gamma=gamma, n_jobs=self.n_jobs, **kernel)
            rows = X.toarray() if table.sparse else np.asarray(X, float)
            self._inverse = inverse.fit(np.asarray(self.transform(X)), rows)
        return self

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Returns rows that have about the given coordinates, by kernel ridge regression."""
        inverse: KernelRidge | None = self.__dict__.get("_inverse")
        if inverse is None:
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        return inverse.predict(np.asarray(X))

    @property
    def X_fit_(self) -> NDArray[np.float64]:
        return self._attribute("samples")

    @property
    def eigenvectors_(self) -> NDArray[np.float64]:
        weights = self._attribute("coefficients")
        if len(self.X_fit_) != self.summary_["rows"]:
            raise AttributeError("a fit on landmarks or on a sample has no eigenvectors_")
        lacking = len(self.eigenvalues_) - len(weights)
        return np.pad(weights.T, [(0, 0), (0, lacking)]) * np.sqrt(self.eigenvalues_)

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        if self.n_components is not None and not self.remove_zero_eig:
            self._n_features_out = min(self.n_components, self.summary_["rows"])
        self.eigenvalues_ = np.zeros(self._n_features_out)
        self.eigenvalues_[: self.n_components_] = self._details["eigenvalues"]


@dataclass(eq=False, repr=False)
class KernelCCA(Projection):
    """The most correlated functions of two sets of columns.

    `transform` gives n_components coordinates of the first set, and then as many of the second.

    Parameters
    ----------
    n_components : int, default=2
    second : columns, default=-1
        The second set. The first is all the other columns.
    kernel : str, optional
        An expression such as "matern32". The default is a Gaussian at the median distance.

    Attributes
    ----------
    correlations_ : ndarray of shape (n_components,)
        Those of each pair of coordinates, on rows that were held out.
    """

    _: KW_ONLY
    second: Columns = field(default=-1, metadata=MANY_COLUMNS)
    kernel: str | None = None
    sigma: float | None = None
    scale: bool = True

    _operation = "kcca"

    def _options(self, table: Table) -> dict[str, Any]:
        if table.width < 2:
            raise ValueError("X has 1 feature(s), and kernel CCA needs two sets of them")
        return super()._options(table)

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self.correlations_ = np.array(self._details["correlations"])
        self.n_components_ = len(self.correlations_)


@dataclass(eq=False, repr=False)
class ISM(Projection):
    """The linear projection that depends most on a label, by the iterative spectral method.

    Parameters
    ----------
    n_components : int, optional
        By default the rule chooses.
    rule : {"spectrum", "variance"}, optional
        The first, which is the default, often gives one fewer than there are classes.
    sigma : float, optional
        The bandwidth of the Gaussian kernel, in standardised units.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, encoded columns)
    hsic_ : float
    """

    _: KW_ONLY
    rule: Literal["spectrum", "variance"] | None = None
    sigma: float | None = None
    scale: bool = True

    _operation = "ism"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any = None) -> "ISM":
        """Learns the projection. A y of many different numbers is cut at its quantiles."""
        table = Table(X)
        self._fit(table, _targets.guessed(y, table.rows))
        return self

    @property
    def components_(self) -> NDArray[np.float64]:
        return self._attribute("projection").T

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self.hsic_, self.n_iter_ = self._details["hsic"], self._details["iterations"]


@dataclass(eq=False, repr=False)
class KernelICA(Projection):
    """The independent sources of which the columns are mixtures, by the least HSIC between them.

    Its attributes components_, mixing_ and mean_ are those of scikit-learn's FastICA.

    Parameters
    ----------
    n_components : int, optional
        The default is the rank of X.
    lags : int, optional
        For rows in time order: the sources are also independent across so many rows.
    grid : (height, width), optional
        The same for rows that are the pixels of an image, in reading order.
    edges : array of shape (n_edges, 2), optional
        The same for rows that are the nodes of a graph, counted from 0.
    sigma : float, default=0.7
        The bandwidth, in standard deviations of a source.
    n_init : int, default=2
        The number of random rotations to search from.
    max_iter : int, default=500
    """

    _: KW_ONLY
    lags: int | None = None
    grid: tuple[int, int] | None = field(default=None, metadata=IN_PYTHON)
    edges: ArrayLike | None = field(default=None, metadata={"list": True})
    sigma: float = 0.7
    n_init: int = 2
    max_iter: int = 500

    _operation = "ica"

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Returns the rows that have the given sources."""
        rows: NDArray[np.float64] = check_array(X) @ self.mixing_.T + self.mean_
        return rows

    @property
    def components_(self) -> NDArray[np.float64]:
        return self._attribute("unmixing")

    @property
    def mixing_(self) -> NDArray[np.float64]:
        return self._attribute("mixing")

    @property
    def mean_(self) -> NDArray[np.float64]:
        return self._attribute("mean")

    def _options(self, table: Table) -> dict[str, Any]:
        if table.width < 2:
            raise ValueError("X has 1 feature(s), and there is nothing to unmix in fewer than two")
        options = super()._options(table) | {"lags": self.lags or None}
        if self.grid is not None:
            if np.shape(self.grid) != (2,):
                raise ValueError(f"grid is {self.grid!r}; give a height and a width")
            options["grid"] = {"height": int(self.grid[0]), "width": int(self.grid[1])}
        return options

    def _adopt(self, made: Call, labels: list[Any] | None, idle: Collection[str] = ()) -> None:
        super()._adopt(made, labels, idle)
        self.n_iter_ = self._details["iterations"]

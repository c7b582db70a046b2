"""Gaussian processes, with the parameters and attributes of scikit-learn's."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.utils import check_random_state

from ._base import IN_PYTHON, Keys, warn
from ._kernels import ZERO, Form, Textbook
from ._predictors import Classifier, Intervals, Predictor
from ._ridge import Outputs
from ._settings import Seed
from ._table import Table

_WITHOUT_NOISE = 2  # the library's Spread of the underlying function


@dataclass(eq=False, repr=False)
class _Process(Textbook, Keys, Predictor):
    """A process whose kernel is scikit-learn's, or else an expression that the library tunes.

    The first kind is tuned here, so that bounds, fixed parameters and optimizers mean what they do
    in scikit-learn. The library gives the likelihood and its slopes.
    """

    kernel: Any = field(default=None, metadata=IN_PYTHON)
    _: KW_ONLY
    optimizer: Any = field(default="fmin_l_bfgs_b", metadata=IN_PYTHON)
    n_restarts_optimizer: int = field(default=0, metadata=IN_PYTHON)
    copy_X_train: bool = field(default=True, metadata=IN_PYTHON)
    n_landmarks: int | None = None
    random_state: Seed = field(default=None, metadata=IN_PYTHON)

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """Returns that of the training rows under theta, and its gradient if that is asked for."""
        self._check_fitted()
        if theta is None:
            if eval_gradient:
                raise ValueError("Gradient can only be evaluated for theta!=None")
            return self.log_marginal_likelihood_value_
        if isinstance(self.kernel_, str) or "_observed" not in self.__dict__:
            raise ValueError(
                "theta needs a kernel of scikit-learn's, and a model that was not loaded"
            )
        found = self._likelihood(self._form(self.kernel_, self.n_features_in_), np.asarray(theta))
        return found if eval_gradient else found[0]

    def _form(self, kernel: Any, width: int) -> Form:
        return Form(kernel, width)

    def _likelihood_options(self, form: Form, values: NDArray[np.float64]) -> dict[str, Any]:
        return {"classify": True}

    def _expression(self, table: Table, ignored: list[str], as_given: bool) -> str | None:
        return self.kernel if isinstance(self.kernel, str) and self.kernel != "auto" else None

    def _options(self, table: Table) -> dict[str, Any]:
        fixed = self.optimizer is None or not isinstance(self.kernel, str)
        return super()._options(table) | {"method": "gp", "fix_kernel": fixed}

    def _tune(self, kernel: Any, table: Table, condition: Callable[[Form], None]) -> Any:
        """Fits the process by condition, at last with the likeliest kernel, which it returns."""
        if self.optimizer not in (None, "fmin_l_bfgs_b") and not callable(self.optimizer):
            raise ValueError(f"optimizer is {self.optimizer!r}; give 'fmin_l_bfgs_b' or None")
        form = self._form(kernel, table.width)
        searches = self.optimizer is not None and len(form.bounds) > 0
        if searches and (self.n_landmarks or getattr(self, "trend", None)):
            raise ValueError(
                "with n_landmarks or a trend, give the kernel as an expression such as 'matern32', "
                "or set optimizer=None"
            )
        if not searches:
            condition(form)
            return kernel
        before = dict(self.__dict__)
        try:
            condition(form)  # which encodes the rows
            kernel.theta = self._search(form, kernel.theta)
            condition(self._form(kernel, table.width))
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise
        return kernel

    def _search(self, form: Form, start: NDArray[np.float64]) -> NDArray[np.float64]:
        def loss(theta: NDArray[np.float64], eval_gradient: bool = True) -> Any:
            value, gradient = self._likelihood(form, theta)
            return (-value, -gradient) if eval_gradient else -value

        def descend(theta: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
            if callable(self.optimizer):
                best, least = self.optimizer(loss, theta, bounds=form.bounds)
                return best, least
            found = minimize(loss, theta, method="L-BFGS-B", jac=True, bounds=form.bounds)
            if found.status == 1:
                text = "the search for the kernel's parameters stopped at its limit"
                warn(text, ConvergenceWarning)
            return found.x, found.fun

        if self.n_restarts_optimizer and not np.isfinite(form.bounds).all():
            raise ValueError("n_restarts_optimizer needs finite bounds on every parameter")
        rng = _generator(self.random_state)
        starts = [start, *(rng.uniform(*form.bounds.T) for _ in range(self.n_restarts_optimizer))]
        return min(map(descend, starts), key=lambda found: found[1])[0]

    def _likelihood(self, form: Form, theta: NDArray[np.float64]) -> tuple[float, NDArray[Any]]:
        values = form.at(theta)
        options = self._likelihood_options(form, values) | {"kernel": form.expression(values)}
        found = self._model.call(
            "likelihood",
            brief=self._observed.size <= 500,
            settings=self._settings(),
            parameters=options,
            data=self._observed,
        ).arrays["values"]
        if found[0] == -np.inf:
            return -np.inf, np.zeros(len(theta))
        if "classify" in options:  # scikit-learn gives the mean over the classes
            found /= len(self._observed)
        return float(found[0]), form.gradient(values, found[1:], options.get("noise", 1))


@dataclass(eq=False, repr=False)
class GaussianProcessRegressor(_Process, Outputs, Intervals):
    """Gaussian process regression, with the parameters and attributes of scikit-learn's.

    Parameters
    ----------
    kernel : kernel of sklearn.gaussian_process.kernels, or str, optional
        A string is an expression such as "matern32 + linear", whose variances and bandwidths the
        library tunes, or "auto", for which it also chooses the kernel and looks for a season.
    alpha : float or None, default=1e-10
        The variance of the noise, which is one number for all rows. With a string for the kernel,
        None has it fitted. It then counts in the standard deviation, as a WhiteKernel does.
    zero_mean, trend, n_landmarks
        As in `KernelRidge`.

    The other parameters are as in `SVC`, and copy_X_train has no effect.
    """

    _: KW_ONLY
    alpha: float | None = field(default=1e-10, metadata=IN_PYTHON)
    normalize_y: bool = field(default=False, metadata=IN_PYTHON)
    n_targets: int | None = field(default=None, metadata=IN_PYTHON)

    _remembered = ("kernel_", "log_marginal_likelihood_value_", "_white", "_variance")
    _white = 0.0  # the noise that counts in a standard deviation, unless all does
    _variance = 1.0  # by which y was normalised

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "GaussianProcessRegressor":
        """Tunes the kernel, and conditions the process on y or on each of its columns."""
        table = Table(X)
        targets, matrix = self._targets(y, table.rows, None, groups)
        if self.n_targets not in (None, len(targets)):
            raise ValueError(f"n_targets is {self.n_targets}, and y has {len(targets)} columns")
        if not isinstance(self.kernel, str) if self.alpha is None else np.size(self.alpha) != 1:
            raise ValueError("alpha must be one number; to have it fitted, add a WhiteKernel")
        observed = np.array([target["labels"] for target in targets])
        variances = np.ones(len(observed))
        if self.normalize_y or not self.zero_mean:
            observed -= observed.mean(axis=1, keepdims=True)
        if self.normalize_y:
            variances = np.where(observed.any(axis=1), observed.var(axis=1), 1)
            observed /= np.sqrt(variances)[:, None]
        options: dict[str, Any] = {"zero_mean": False} if self.normalize_y else {}
        options |= {} if groups is None else {"group": None}

        def condition(form: Form | None) -> None:
            def fit(part: GaussianProcessRegressor, k: int) -> None:
                variance = float(variances[k])
                white = form.noise(form.values) if form else 0.0
                own = dict(options)
                if self.alpha is not None:
                    noise = variance * (np.ravel(self.alpha)[0] + white)
                    own |= {"alpha": noise} if noise else {"noiseless": True}
                if form:
                    own["kernel"] = f"{variance!r}*({form.expression(form.values)})"
                part._learn(table, targets[k], **own)
                part._white, part._variance, part._observed = variance * white, variance, observed
                likelihood = part.summary_["values"]["log_likelihood"]
                part.log_marginal_likelihood_value_ = likelihood + table.rows * np.log(variance) / 2

            self._fit_each(len(targets), matrix, fit)

        if isinstance(self.kernel, str):
            condition(None)
            kernel = None
        else:
            start = ConstantKernel() * RBF() if self.kernel is None else deepcopy(self.kernel)
            kernel = self._tune(start, table, condition)
        parts = self.__dict__.get("estimators_", [self])
        likelihood = float(sum(part.log_marginal_likelihood_value_ for part in parts))
        for part in [*parts, self]:
            part.kernel_ = part.summary_["kernel"] if kernel is None else kernel
            part.log_marginal_likelihood_value_ = likelihood
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """Returns the mean at each row, and its standard deviation or covariance if asked."""
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")
        self._check_fitted()
        parts = self.__dict__.get("estimators_", [self])
        found = [part._posterior(X, return_std, return_cov) for part in parts]
        if len(parts) > 1:
            found = [[np.stack(arrays, axis=-1) for arrays in zip(*found, strict=True)]]
        return tuple(found[0]) if return_std or return_cov else found[0][0]

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Seed = 0) -> NDArray[np.float64]:
        """Returns functions drawn from the posterior at the rows of X, along the last axis."""
        self._check_fitted()
        rng, parts = _generator(random_state), self.__dict__.get("estimators_", [self])
        posteriors = [part._posterior(X, False, True) for part in parts]
        draws = [rng.multivariate_normal(*posterior, n_samples).T for posterior in posteriors]
        return np.stack(draws, axis=1) if len(parts) > 1 else np.asarray(draws[0])

    @property
    def alpha_(self) -> NDArray[np.float64]:
        return self._each(lambda part: part._model.attribute("coefficients") * part._variance**0.5)

    @property
    def X_train_(self) -> NDArray[np.float64]:
        self._check_fitted()
        return self._model.attribute("samples")

    @property
    def L_(self) -> NDArray[np.float64]:
        if isinstance(self.kernel_, str):  # hasattr must say no
            raise AttributeError("L_ needs a kernel of scikit-learn's")  # noqa: TRY004
        covariance = self.kernel_(self.X_train_)
        covariance.flat[:: len(covariance) + 1] += self.alpha
        return np.asarray(np.linalg.cholesky(covariance), float)

    @property
    def y_train_(self) -> NDArray[np.float64]:
        return np.asarray(self._observed.T if "estimators_" in self.__dict__ else self._observed[0])

    def _posterior(self, X: Any, std: bool, covariance: bool) -> list[NDArray[np.float64]]:
        white = self.summary_["values"]["noise_variance"] if self.alpha is None else self._white
        if covariance:
            mean, matrix = self._ask("joint", X, "values", "covariance")
            matrix.flat[:: len(matrix) + 1] += white
            return [mean, matrix]
        if not std:
            return self._ask("predict", X, "values")
        mean, sd = self._ask("predict", X, "values", "sd", spread=_WITHOUT_NOISE)
        return [mean, np.sqrt(sd**2 + white)]

    def _form(self, kernel: Any, width: int) -> Form:
        return Form(kernel, width, noise=True)

    def _likelihood_options(self, form: Form, values: NDArray[np.float64]) -> dict[str, Any]:
        noise = float(np.ravel(self.alpha or 0)[0]) + form.noise(values)
        return {"noise": noise or ZERO, "zero_mean": True}


@dataclass(eq=False, repr=False)
class GaussianProcessClassifier(_Process, Classifier):
    """Gaussian process classification by Laplace's approximation, as scikit-learn's.

    Of more than two classes each is set against the rest, and a kernel of scikit-learn's is tuned
    once for them all. The parameters are as in `GaussianProcessRegressor`, and max_iter_predict
    has no effect.
    """

    _: KW_ONLY
    max_iter_predict: int = field(default=100, metadata=IN_PYTHON)
    warm_start: bool = field(default=False, metadata=IN_PYTHON)
    multi_class: Literal["one_vs_rest"] = field(default="one_vs_rest", metadata=IN_PYTHON)

    _remembered = ("kernel_", "log_marginal_likelihood_value_")

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "GaussianProcessClassifier":
        """Tunes the kernel, and finds the posterior."""
        if self.multi_class != "one_vs_rest":
            raise ValueError(f"multi_class is {self.multi_class!r}; give 'one_vs_rest'")
        table = Table(X)
        target, classes = self._training(y, table.rows, None, groups)
        options: dict[str, Any] = {} if groups is None else {"group": None}

        def condition(form: Form | None) -> None:
            kernel = {"kernel": form.expression(form.values)} if form else {}
            fitted = self._learn(table, target, **options, **kernel)
            self._set_classes(classes, fitted.result["spellings"])
            modelled = np.arange(len(classes))[1 if len(classes) == 2 else 0 :]
            self._observed = (target["labels"] == modelled[:, None]).astype(float)

        if isinstance(self.kernel, str):
            condition(None)
            self.kernel_ = self.summary_["kernel"]
        else:
            start = self.kernel
            if start is None:
                start = ConstantKernel(1.0, "fixed") * RBF(1.0, "fixed")
            self.kernel_ = self._tune(deepcopy(start), table, condition)
        likelihood = self.summary_.get("values", {}).get("log_likelihood")  # of two classes only
        if likelihood is None and not (isinstance(self.kernel_, str) or self.n_landmarks):
            likelihood = self.log_marginal_likelihood(self.kernel_.theta)
        self.log_marginal_likelihood_value_ = likelihood
        return self

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)


def _generator(random_state: Seed) -> Any:
    is_new = isinstance(random_state, np.random.Generator)
    return random_state if is_new else check_random_state(random_state)

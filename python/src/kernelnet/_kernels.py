"""scikit-learn's kernels, as expressions of the Go library."""

import functools
import math
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import kernels

from ._base import IN_PYTHON, Estimator
from ._table import Table, find

NAMED = {
    "rbf": "gaussian(gamma={gamma!r})",
    "laplacian": "laplacian(gamma={gamma!r})",
    "linear": "linear",
    "cosine": "normalized(linear)",
    "poly": "polynomial(degree={degree!r}, gamma={gamma!r}, coef0={coef0!r})",
    "polynomial": "polynomial(degree={degree!r}, gamma={gamma!r}, coef0={coef0!r})",
    "sigmoid": "sigmoid(gamma={gamma!r}, coef0={coef0!r})",
}
_MATERN = {0.5: "matern12", 1.5: "matern32", 2.5: "matern52", math.inf: "gaussian"}

ZERO = 1e-100
"""Stands for a setting of 0, which to the library means automatic."""


@dataclass(eq=False, repr=False)
class Textbook(Estimator):
    """An estimator that scikit-learn has too. It takes a table of numbers as that one does."""

    _: KW_ONLY
    scale: bool | None = None
    sigma: float | None = None

    def _options(self, table: Table) -> dict[str, Any]:
        options = super()._options(table)
        names = table.names if not table.sparse else None
        ignored = find(names, self.ignore, "ignore", table.index) if names else []
        plain = self.categorical is None and table.is_numeric(ignored)
        options["scale"] = not plain if self.scale is None else self.scale
        if plain:  # then no column is taken for an ID, a time or a group
            keys = options.get("time"), options.get("group")
            table.truths_as_numbers, table.index = True, [n for n in table.index if n in keys]
            if names and self.numeric is None:
                others = {*ignored, *map(str, keys[1:])}
                options["numeric"] = [name for name in names if name not in others]
            options |= {key: "none" for key in ("time", "group") if options.get(key, "") is None}
        options["kernel"] = self._expression(table, ignored, plain and not options["scale"])
        return options

    def _expression(self, table: Table, ignored: list[str], as_given: bool) -> str | None:
        """Returns the kernel, for a table whose numbers may stay as given."""
        kernel = self.kernel
        if isinstance(kernel, kernels.Kernel):
            form = Form(kernel, table.width)
            return form.expression(form.values)
        if not isinstance(kernel, str) or kernel in ("precomputed", "chi2", "additive_chi2"):
            raise ValueError(
                f"kernel is {kernel!r}; give one of {list(NAMED)}, 'auto', or an expression "
                "such as 'matern32 + linear'"
            )
        if kernel not in NAMED:
            return None if kernel == "auto" else kernel
        gamma, width = self.gamma, table.width - len(ignored)
        if gamma is None or (isinstance(gamma, str) and gamma in ("auto", "scale")):
            variance = table.variance(ignored) if gamma == "scale" and as_given else 1
            gamma = 1 / max(width, 1) / (variance if 1e-290 < variance < 1e290 else 1)
        given = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        for name, value in given.items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise ValueError(f"{name} is {value!r}; give a number")
        return NAMED[kernel].format(**{name: float(value) for name, value in given.items()})


@dataclass(eq=False, repr=False)
class NamedKernel(Textbook):
    """The parameters of a kernel that KernelRidge and KernelPCA share."""

    _: KW_ONLY
    kernel: Any = field(default="linear", metadata=IN_PYTHON)
    gamma: Any = field(default=None, metadata=IN_PYTHON)
    degree: float = field(default=3, metadata=IN_PYTHON)
    coef0: float = field(default=1, metadata=IN_PYTHON)


class Form:
    """A kernel of sklearn.gaussian_process, with a value for each parameter that the library has.

    If it may have noise, the first values are the levels of its terms that are a WhiteKernel.
    """

    def __init__(self, kernel: Any, width: int, noise: bool = False) -> None:
        self._kernel, self._width = kernel, width
        self._slots: list[tuple[str, int, float, int]] = []  # a name, an element, a value, a power
        terms = _terms(kernel, "")
        white = [term for term in terms if noise and isinstance(term[0], kernels.WhiteKernel)]
        for term, path in white:
            self._slot(term, path, "noise_level")
        self._levels = len(white)
        others = [self._write(*term) for term in terms if all(term is not w for w in white)]
        if not others:
            raise ValueError("the kernel is only noise; add a term such as RBF()")
        self._template = " + ".join(others)
        self.values = np.array([value**power for _, _, value, power in self._slots])
        self._powers = np.array([slot[3] for slot in self._slots])

    @functools.cached_property
    def _free(self) -> list[Any]:
        return [h for h in self._kernel.hyperparameters if not h.fixed]

    @functools.cached_property
    def bounds(self) -> NDArray[np.float64]:
        return np.log(np.vstack([h.bounds for h in self._free] or [np.empty((0, 2))]))

    @functools.cached_property
    def _places(self) -> NDArray[np.intp]:
        """Has each value's index in theta, or -1 if it is fixed."""
        free = [(h.name, element) for h in self._free for element in range(h.n_elements)]
        return np.array([free.index(s[:2]) if s[:2] in free else -1 for s in self._slots], np.intp)

    def at(self, theta: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the values under scikit-learn's logarithms of the free parameters."""
        moved = np.exp(self._powers * np.append(theta, 0)[self._places])
        return np.where(self._places >= 0, moved, self.values)

    def expression(self, values: NDArray[np.float64]) -> str:
        return self._template.format(*values.tolist())

    def noise(self, values: NDArray[np.float64]) -> float:
        return float(values[: self._levels].sum())

    def gradient(
        self, values: NDArray[np.float64], slopes: NDArray[np.float64], noise: float
    ) -> NDArray[np.float64]:
        """Returns that in theta, from the library's slopes, whose last is in the whole noise."""
        each = np.append(slopes[-1] * values[: self._levels] / noise, slopes[:-1]) * self._powers
        sums = np.bincount(self._places + 1, each, len(self.bounds) + 1)
        return np.asarray(sums[1:], float)

    def _slot(self, kernel: Any, path: str, name: str, element: int = 0, power: int = 1) -> str:
        value = float(np.ravel(getattr(kernel, name))[element])
        self._slots.append((path + name, element, value, power))
        return f"{{{len(self._slots) - 1}!r}}"

    def _write(self, k: Any, path: str) -> str:
        """Returns the template of a kernel, and adds its slots in the library's order."""
        match k:
            case kernels.Sum():
                return "(" + " + ".join(self._write(*term) for term in _terms(k, path)) + ")"
            case kernels.Product():
                parts = [(k.k1, path + "k1__"), (k.k2, path + "k2__")]
                if isinstance(k.k2, kernels.ConstantKernel):
                    parts.reverse()
                if isinstance(parts[0][0], kernels.ConstantKernel):
                    return f"({self._slot(*parts[0], 'constant_value')}*{self._write(*parts[1])})"
                return f"({self._write(*parts[0])}*{self._write(*parts[1])})"
            case kernels.Exponentiation() if k.exponent in range(1, 10):
                factors = [self._write(k.kernel, path + "kernel__") for _ in range(int(k.exponent))]
                return f"({'*'.join(factors)})"
            case kernels.ConstantKernel():
                return f"constant(value={self._slot(k, path, 'constant_value')})"
            case kernels.DotProduct() if k.sigma_0 == 0:
                return "linear"
            case kernels.DotProduct():
                return f"(constant(value={self._slot(k, path, 'sigma_0', power=2)}) + linear)"
            case kernels.RBF() if name := _MATERN.get(getattr(k, "nu", math.inf)):
                count = np.size(k.length_scale)
                scales = ", ".join(self._slot(k, path, "length_scale", j) for j in range(count))
                if count == 1:
                    return f"{name}(sigma={scales})"
                self._slots.append(("", 0, 1.0, 1))
                return f"ard({name}(sigma=1), scales=[{scales}])"
            case kernels.RationalQuadratic():
                sigma = self._slot(k, path, "length_scale")
                return f"rq(sigma={sigma}, alpha={self._slot(k, path, 'alpha')})"
            case kernels.ExpSineSquared() if self._width == 1:
                sigma = self._slot(k, path, "length_scale")
                return f"periodic(sigma={sigma}, period={self._slot(k, path, 'periodicity')})"
        raise ValueError(
            f"the kernel {k} is not supported here. A Matern needs a nu of 0.5, 1.5, 2.5 or inf, "
            "an ExpSineSquared one column, a power a whole exponent, and a WhiteKernel must be a "
            "term of the sum that a GaussianProcessRegressor is given"
        )


def _terms(kernel: Any, path: str) -> list[tuple[Any, str]]:
    """Returns the terms of a sum, each with the prefix of its parameters' names."""
    if not isinstance(kernel, kernels.Sum):
        return [(kernel, path)]
    return _terms(kernel.k1, path + "k1__") + _terms(kernel.k2, path + "k2__")

"""The peers' side of bench/versus.

Each method of Peers takes matrices, read from .npy files named like its
arguments, and returns timings, which are printed as JSON. Imports and reading are
not timed; they are made where needed because some take seconds.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import distributions, version
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]

PERMUTATIONS = 1000
CACHE_MB = 2000


class Timing(TypedDict):
    side: str
    seconds: float
    answer: list[float]


def timing(side: str, seconds: float, answer: ArrayLike) -> Timing:
    return Timing(side=side, seconds=seconds, answer=np.ravel(answer).tolist())


def centred_gram(v: Array) -> Array:
    """The Gaussian kernel matrix of one column, at the median distance."""
    d = np.abs(v[:, None] - v)
    k: Array = np.exp(-0.5 * (d / np.median(d[d > 0])) ** 2)
    k -= k.mean(0)
    k -= k.mean(1)[:, None]
    return k


def hsic_by_permutation(x: Array, y: Array) -> tuple[float, float]:
    """The p-value and the statistic."""
    rng, n = np.random.default_rng(0), len(x)
    k, m = centred_gram(x), centred_gram(y)
    observed, hits = float(np.vdot(k, m)), 0
    for _ in range(PERMUTATIONS):
        order = rng.permutation(n)
        hits += int(np.vdot(k, m[order].take(order, axis=1)) >= observed)
    return (1 + hits) / (1 + PERMUTATIONS), observed / math.pow(n - 1, 2)


@dataclass
class Peers:
    threads: int
    runs: int
    budget: float

    def best[T](self, work: Callable[[], T]) -> tuple[float, T]:
        """The shortest of several runs; none starts once the budget is spent."""
        times: list[float] = []
        while True:
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
            if len(times) >= self.runs or sum(times) >= self.budget:
                return min(times), result
            del result

    def describe(self) -> list[Timing]:
        from threadpoolctl import threadpool_info

        peers = {"scikit-learn", "hyppo", "numpy", "catboost", "lightgbm", "pyarrow", "uvicorn"}
        parts = sorted({f"{d.name} {d.version}" for d in distributions() if d.name in peers})
        parts += [
            f"{lib['internal_api']} {lib['version']} with the kernel "
            f"{lib.get('architecture')} on {lib['num_threads']} threads"
            for lib in threadpool_info()
            if lib["user_api"] == "blas"
        ]
        return [timing(", ".join(parts), 0, [])]

    def knet(self, x: Array, y: Array, test: Array, seed: Array) -> list[Timing]:
        import knet_numpy

        seconds, predict = self.best(lambda: knet_numpy.fit(x, y.ravel(), int(seed.item())))
        return [timing("NumPy KNet", seconds, predict(test))]

    def gram(self, x: Array) -> list[Timing]:
        from sklearn.metrics.pairwise import rbf_kernel

        seconds, k = self.best(lambda: rbf_kernel(x))
        return [timing("`rbf_kernel`", seconds, k[-1])]

    def rff(self, x: Array) -> list[Timing]:
        from sklearn.kernel_approximation import RBFSampler

        sampler = RBFSampler(gamma=1 / x.shape[1], n_components=300, random_state=0)
        seconds, z = self.best(lambda: sampler.fit_transform(x))
        return [timing("`RBFSampler`", seconds, np.vdot(z[:-1], z[1:]) / (len(z) - 1))]

    def svc(self, x: Array, y: Array, test: Array) -> list[Timing]:
        from sklearn.svm import SVC

        model = SVC(C=10, gamma="auto", cache_size=CACHE_MB)
        fit, _ = self.best(lambda: model.fit(x, y.ravel()))
        predict, labels = self.best(lambda: model.predict(test))
        return [timing("`SVC.fit`", fit, labels), timing("`SVC.predict`", predict, labels)]

    def svc_onedal(self, x: Array, y: Array, test: Array) -> list[Timing]:
        from sklearnex.svm import SVC

        model = SVC(C=10, gamma=1 / x.shape[1], cache_size=CACHE_MB, n_jobs=self.threads)
        single = x.astype(np.float32)
        seconds, _ = self.best(lambda: model.fit(single, y.ravel()))
        # The extension falls back on scikit-learn in silence.
        if not hasattr(model, "_onedal_estimator") or model.support_vectors_.dtype != np.float32:
            raise RuntimeError("oneDAL did not run the fit in single precision")
        side = f"scikit-learn-intelex {version('scikit-learn-intelex')}, float32"
        return [timing(side, seconds, model.predict(test.astype(np.float32)))]

    def svc_grid(self, x: Array, y: Array, test: Array) -> list[Timing]:
        from sklearn.model_selection import GridSearchCV
        from sklearn.svm import SVC

        grid = {"C": [1, 10, 100], "gamma": [g / x.shape[1] for g in (0.25, 1, 4)]}
        search = GridSearchCV(SVC(cache_size=CACHE_MB), grid, cv=3, n_jobs=self.threads)
        seconds, _ = self.best(lambda: search.fit(x, y.ravel()))
        return [timing("`GridSearchCV` of `SVC`", seconds, search.predict(test))]

    def ridge(self, x: Array, y: Array, test: Array) -> list[Timing]:
        from sklearn.kernel_ridge import KernelRidge

        model, mean = KernelRidge(alpha=0.1, kernel="rbf"), y.mean()
        seconds, _ = self.best(lambda: model.fit(x, y.ravel() - mean))
        return [timing("`KernelRidge`", seconds, model.predict(test) + mean)]

    def gp(self, x: Array, y: Array, test: Array) -> list[Timing]:
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

        kernel = ConstantKernel() * RBF(np.ones(x.shape[1])) + WhiteKernel(0.1)
        model = GaussianProcessRegressor(kernel, normalize_y=True)
        seconds, _ = self.best(lambda: model.fit(x, y.ravel()))
        return [timing("`GaussianProcessRegressor`", seconds, model.predict(test))]

    def hsic_numpy(self, xy: Array) -> list[Timing]:
        seconds, answer = self.best(lambda: hsic_by_permutation(xy[:, 0], xy[:, 1]))
        return [timing("NumPy on kept Gram matrices", seconds, answer)]

    def hsic_hyppo(self, xy: Array) -> list[Timing]:
        from hyppo.independence import Hsic

        return self.hyppo(Hsic().test, xy[:, :1], xy[:, 1:])

    def mmd_hyppo(self, a: Array, b: Array) -> list[Timing]:
        from hyppo.ksample import MMD

        return self.hyppo(MMD().test, a, b)

    def hyppo(self, test: Callable[..., tuple[float, float]], a: Array, b: Array) -> list[Timing]:
        def p_value(reps: int) -> float:
            return test(a, b, reps=reps, workers=self.threads, auto=False, random_state=0)[1]

        p_value(4 * self.threads)  # starts the workers and compiles hyppo's Numba code
        return [timing("hyppo", *self.best(lambda: p_value(PERMUTATIONS)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("--input", type=Path, action="append", default=[])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--budget", type=float, default=0)
    args = parser.parse_args()
    method = getattr(Peers(args.threads, args.runs, args.budget), args.method)
    print(json.dumps(method(**{path.stem: np.load(path) for path in args.input})))


if __name__ == "__main__":
    main()

"""KNet as published, in plain NumPy.

It forms every n x n matrix and leaves the heavy work to BLAS.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

type Array = NDArray[np.float64]

FEATURES = 300
MAX_LAYERS = 30
MAX_ISM_STEPS = 50
BANDWIDTH_ROWS = 200


def squared_distances(a: Array, b: Array) -> Array:
    d = a @ (-2 * b.T)
    d += (a * a).sum(1)[:, None]
    d += (b * b).sum(1)
    np.maximum(d, 0, out=d)
    return d


def bandwidth(r: Array, yc: Array, rng: np.random.Generator) -> float:
    """The sigma that maximises tr(Gamma K) on a subsample."""
    pick = rng.permutation(len(r))[:BANDWIDTH_ROWS]
    y = yc[pick] - yc[pick].mean(0)
    gamma, d = y @ y.T, squared_distances(r[pick], r[pick])

    def loss(log_sigma: float) -> float:
        return -float(np.vdot(gamma, np.exp(-0.5 * d * np.exp(-2 * log_sigma))))

    grid = 0.5 * np.log(np.median(d[d > 1e-12])) + np.log(2) * np.arange(-8, 3)
    best = min(grid, key=loss)
    found = minimize_scalar(loss, bounds=(best - 0.7, best + 0.7), options={"xatol": 0.01})
    return float(np.exp(found.x))


def width(r: Array, classes: int) -> int:
    """Singular values that make up 90% of their sum, and at least two per class."""
    s = np.sqrt(np.maximum(np.linalg.eigvalsh(r.T @ r)[::-1], 0))
    most = int((np.cumsum(s) < 0.9 * s.sum()).sum()) + 1
    return min(max(most, 2 * classes), len(s))


def ism(r: Array, yc: Array, sigma: float, q: int) -> Array:
    gamma, b = yc @ yc.T, r.T @ yc
    w: Array = np.linalg.eigh(b @ b.T)[1][:, -q:]
    previous = np.zeros(q)
    for _ in range(MAX_ISM_STEPS):
        p = r @ w / sigma
        psi = gamma * np.exp(-0.5 * squared_distances(p, p))
        values, vectors = np.linalg.eigh(r.T @ (psi @ r - psi.sum(1)[:, None] * r))
        values, w = values[-q:], vectors[:, -q:]
        if np.linalg.norm(values - previous) < 0.01 * np.linalg.norm(previous):
            break
        previous = values
    return w


def alignment(features: Array, yc: Array) -> float:
    f, norm = features - features.mean(0), np.linalg.norm
    return float(norm(f.T @ yc) ** 2 / norm(f.T @ f) / norm(yc.T @ yc))


def activate(rows: Array, w: Array, omega: Array, phase: Array) -> Array:
    features: Array = np.sqrt(2 / FEATURES) * np.cos(rows @ w @ omega + phase)
    return features


def fit(x: Array, labels: Array, seed: int) -> Callable[[Array], Array]:
    """Trains on standardised rows, and returns a function that labels rows."""
    rng = np.random.default_rng(seed)
    classes, y = np.unique(labels, return_inverse=True)
    yc = np.eye(len(classes))[y]
    yc -= yc.mean(0)
    r, hsic = x, 0.0
    layers: list[tuple[Array, Array, Array]] = []
    for _ in range(MAX_LAYERS):
        sigma = bandwidth(r, yc, rng)
        w = ism(r, yc, sigma, width(r, len(classes)))
        omega = rng.standard_normal((w.shape[1], FEATURES)) / sigma
        layers.append((w, omega, rng.uniform(0, 2 * np.pi, FEATURES)))
        r = activate(r, *layers[-1])
        before, hsic = hsic, alignment(r, yc)
        if hsic > 0.99 or hsic - before < 0.002:
            break
    centres = np.stack([r[y == c].mean(0) for c in range(len(classes))])

    def predict(rows: Array) -> Array:
        for layer in layers:
            rows = activate(rows, *layer)
        nearest: Array = classes[squared_distances(rows, centres).argmin(1)]
        return nearest

    return predict

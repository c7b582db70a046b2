"""Compare the power of knet's tests under one Gaussian kernel with hyppo's, on the same draws.

Usage: python power.py KNET [TRIALS]
"""

import sys
from collections.abc import Callable

import numpy as np
from hyppo.independence import Hsic
from hyppo.ksample import MMD
from numpy.random import Generator

from program import Array, knet

Draw = Callable[[Generator], tuple[Array, Array]]
LEVEL = 0.05


def ring(rng: Generator) -> tuple[Array, Array]:
    angle = rng.uniform(0, 2 * np.pi, 100)
    return rng.normal(np.cos(angle), 0.2), rng.normal(np.sin(angle), 0.2)


def parabola(rng: Generator) -> tuple[Array, Array]:
    x = rng.uniform(-1, 1, 100)
    return x, rng.normal(x * x, 0.7)


def spread(rng: Generator) -> tuple[Array, Array]:
    x = rng.normal(size=100)
    return x, rng.normal(0, np.exp(x / 4))


def scale(rng: Generator) -> tuple[Array, Array]:
    return rng.normal(size=100), rng.normal(0, 1.5, 100)


def knet_p(program: str, command: str, x: Array, y: Array) -> float:
    rows = np.column_stack([x, y])
    return float(knet(program, f"{command} --kernel gaussian", rows, "x,y")["p_value"])


def independence(program: str, x: Array, y: Array) -> tuple[float, float]:
    return knet_p(program, "hsic --x x --y y", x, y), Hsic().test(x, y).pvalue


def two_samples(program: str, x: Array, y: Array) -> tuple[float, float]:
    side = np.repeat([0.0, 1.0], [len(x), len(y)])
    return knet_p(program, "mmd --by y", np.concatenate([x, y]), side), MMD().test(x, y).pvalue


def main() -> None:
    program, trials = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 500
    print("shape\tknet\thyppo")
    draws: list[Draw] = [ring, parabola, spread, scale]
    for draw in draws:
        test = two_samples if draw is scale else independence
        p = np.array([test(program, *draw(np.random.default_rng(i))) for i in range(trials)])
        ours, theirs = (p <= LEVEL).mean(axis=0)
        print(f"{draw.__name__}\t{ours:.3f}\t{theirs:.3f}", flush=True)


if __name__ == "__main__":
    main()

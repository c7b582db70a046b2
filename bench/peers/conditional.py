"""Compare knet's conditional test with causal-learn's KCI, on the same draws.

Usage: python conditional.py KNET [TRIALS]

For each case it prints how often each rejects at 0.05: first where x and y are
independent given z, and then where they are not. knet is quick, so its level is taken
from five times as many draws. Last come the processor seconds of each on 2,000 rows.
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from causallearn.utils.cit import CIT

from program import Array, knet

Effect = Callable[[Array, Array], Array]
LEVEL = 0.05


class Case(NamedTuple):
    """x and y are functions of z and a noise. A link adds to y's noise a part of x's."""

    columns: int
    x: Effect
    y: Effect
    link: Callable[[Array], Array]


def line(z: Array, e: Array) -> Array:
    return z[:, 0] + e


def wave(z: Array, e: Array) -> Array:
    return np.sin(2 * z[:, 0]) + 0.5 * e


def square(z: Array, e: Array) -> Array:
    return z[:, 0] ** 2 + 0.5 * e


def fan(z: Array, e: Array) -> Array:
    return z[:, 0] + np.exp(z[:, 0] / 2) * e


def squashed(z: Array, e: Array) -> Array:
    return np.asarray(np.tanh(z.mean(axis=1) * np.sqrt(z.shape[1]) + e))


def mixed(z: Array, e: Array) -> Array:
    return np.sin(2 * z[:, 0]) + z[:, 1] * z[:, 2] / 2 + 0.5 * e


CASES = {
    "line": Case(1, line, line, lambda e: 0.25 * e),
    "wave and square": Case(1, wave, square, lambda e: 0.25 * e),
    "the same, with a parabola as the link": Case(1, wave, square, lambda e: 0.3 * e * e),
    "a spread that follows z": Case(1, fan, fan, lambda e: 0.25 * e),
    "tanh of three columns and the noise": Case(3, squashed, squashed, lambda e: 0.3 * e),
    "a wave and a product, in three columns": Case(3, mixed, square, lambda e: 0.3 * e),
}


def draw(case: Case, rows: int, linked: bool, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    z, first, second = rng.normal(size=(rows, case.columns)), *rng.normal(size=(2, rows))
    if linked:
        second = second + case.link(first)
    return np.column_stack([case.x(z, first), case.y(z, second), z])


def knet_p(program: str, data: Array) -> float:
    given = ",".join(f"z{i}" for i in range(data.shape[1] - 2))
    command = f"hsic --x x --y y --given {given}"
    return float(knet(program, command, data, f"x,y,{given}")["p_value"])


def kci_p(data: Array) -> float:
    return float(CIT(data, "kci")(0, 1, list(range(2, data.shape[1]))))


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    program, trials = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 100
    print("case\tknet's level\tKCI's level\tknet's power\tKCI's power")
    for name, case in CASES.items():
        rates = []
        for linked, count in ((False, 5 * trials), (True, trials)):
            draws = [draw(case, 200, linked, seed) for seed in range(count)]
            rates.append(np.mean([knet_p(program, data) <= LEVEL for data in draws]))
            rates.append(np.mean([kci_p(data) <= LEVEL for data in draws[:trials]]))
        print(name, *(f"{rate:.3f}" for rate in rates), sep="\t", flush=True)

    data = draw(CASES["a wave and a product, in three columns"], 2000, False, 0)
    start = processor_seconds()
    knet_p(program, data)
    middle = processor_seconds()
    kci_p(data)
    print(f"2,000 rows\tknet {middle - start:.2f} s\tKCI {processor_seconds() - middle:.2f} s")


if __name__ == "__main__":
    main()

"""Times knet fit --task novelty, and its prediction of the same rows, on one thread.

usage: novelty_time.py KNET LETTER.csv

It sets them beside OneClassSVM on the 20,000 letters, and then grows a table of normal numbers.
"""

import os
import sys
import tempfile
import time

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale
from sklearn.svm import OneClassSVM


def run(program: str, *arguments: str) -> str:
    """Returns the processor time and the peak memory of a command."""
    command = [program, *arguments, "--quiet", "--threads", "1"]
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(
        os.posix_spawn(program, command, os.environ, file_actions=silence), 0
    )
    if status != 0:
        sys.exit(f"{command} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def measure(program: str, folder: str, name: str, *flags: str) -> None:
    data, model = f"{folder}/rows.csv", f"{folder}/model.knet"
    fit = run(program, "fit", data, "--task", "novelty", "-o", model, *flags)
    print(f"{name}: fit {fit}; predict {run(program, 'predict', model, data)}", flush=True)


def main() -> None:
    program, path = sys.argv[1:]
    letters, random = pd.read_csv(path).iloc[:, :-1], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        letters.to_csv(f"{folder}/rows.csv", index=False)
        measure(program, folder, "letters")
        measure(program, folder, "letters, svm", "--method", "svm")
        for rows in (100_000, 1_000_000):
            with open(f"{folder}/rows.csv", "w") as file:
                print(*(f"x{j}" for j in range(16)), sep=",", file=file)
                for _ in range(rows // 10_000):
                    np.savetxt(file, random.normal(size=(10_000, 16)), "%.4f", ",")
            measure(program, folder, f"{rows} rows")
    x, start = scale(letters), time.process_time()
    machine, fitted = OneClassSVM().fit(x), time.process_time()
    machine.score_samples(x)
    print(f"OneClassSVM: fit {fitted - start:.2f} s; predict {time.process_time() - fitted:.2f} s")


if __name__ == "__main__":
    main()

"""Compares quantiles and monotone fits with LightGBM's, and five labels with one at a time.

Each table is shuffled, and its last third is tested. Of a small table, each third is in turn.
"""

import argparse
import io
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

from program import Array
from trees import read

SMALL = 5000
LEVELS = np.array([0.1, 0.5, 0.9])
# The direction of each constrained column, and the class whose chance they move.
CONSTRAINTS = {
    "diamonds": ({"carat": 1}, None),
    "credit_data": ({"Amount": 1, "Income": -1, "Seniority": -1}, "bad"),
}
# Five labels of each table, which has the rest of its columns for inputs.
LABELS = {
    "cpu_act": ["target", "freemem", "runqsz", "fork", "scall"],
    "credit_data": ["Status", "Income", "Amount", "Age", "Records"],
}

type Rows = np.ndarray[Any, np.dtype[np.intp]]


def splits(rows: int) -> Iterator[tuple[Rows, Rows]]:
    order, cut = np.random.RandomState(0).permutation(rows), rows * 2 // 3
    for turn in range(3 if rows <= SMALL else 1):
        turned = np.roll(order, turn * (rows - cut))
        yield turned[:cut], turned[cut:]


def knet(program: str, train: pd.DataFrame, test: pd.DataFrame, *flags: str) -> pd.DataFrame:
    """Fits and predicts. The fit's time on the clock is in attrs["seconds"]."""
    with tempfile.TemporaryDirectory() as scratch:
        model, rows = f"{scratch}/model.knet", train.to_csv(index=False)
        fit, start = [program, "fit", "-", "-o", model, "--quiet", *flags], time.perf_counter()
        facts = subprocess.check_output(fit, input=rows, text=True)
        seconds = time.perf_counter() - start
        predict = [
            program,
            "predict",
            model,
            "-",
            "--quiet",
            *["--proba"] * (" classes: " in facts),
        ]
        text = subprocess.check_output(predict, input=test.to_csv(index=False), text=True)
    predicted = pd.read_csv(io.StringIO(text))
    predicted.attrs["seconds"] = seconds
    return predicted


def boosted(x: pd.DataFrame, y: Array, new: pd.DataFrame, **settings: Any) -> list[Array]:
    """LightGBM's predictions with its defaults, and with trees counted on a fifth of the rows."""
    settings |= {"verbose": -1, "num_threads": 1}
    slow, cut = settings | {"learning_rate": 0.05}, len(y) * 4 // 5
    trees = lightgbm.train(
        slow,
        lightgbm.Dataset(x[:cut], y[:cut]),
        2000,
        valid_sets=[lightgbm.Dataset(x[cut:], y[cut:])],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    ).best_iteration
    fits = [(settings, 100), (slow, trees)]
    return [np.array(lightgbm.train(s, lightgbm.Dataset(x, y), n).predict(new)) for s, n in fits]


def quantiles(program: str, cells: pd.DataFrame, x: pd.DataFrame, y: pd.Series, _: str) -> str:
    """The pinball losses over LightGBM's, and the shares of rows below and not above."""
    actual, found = [], []
    for train, test in splits(len(y)):
        ours = knet(program, cells.iloc[train], cells.iloc[test], "--quantile", "0.1,0.5,0.9")
        rows = x.iloc[train], y.to_numpy(float)[train], x.iloc[test]
        theirs = np.stack([boosted(*rows, objective="quantile", alpha=q) for q in LEVELS], axis=2)
        found.append([ours.to_numpy()[:, 1:], *theirs])
        actual.append(y.to_numpy(float)[test, None])
    misses = np.concatenate(actual) - np.concatenate(found, axis=1)
    ours, default, stopped = np.maximum(LEVELS * misses, (LEVELS - 1) * misses).mean(axis=1)
    figures = {
        "over LightGBM's defaults": ours / default,
        "over its early stopping": ours / stopped,
        "below": (misses[0] < 0).mean(axis=0),
        "not above": (misses[0] <= 0).mean(axis=0),
    }
    return "; ".join(f"{name} {values.round(3)}" for name, values in figures.items())


def monotone(program: str, cells: pd.DataFrame, x: pd.DataFrame, y: pd.Series, name: str) -> str:
    """The RMSE or log loss, beside the better of LightGBM's under the same constraints."""
    directions, positive = CONSTRAINTS[name]
    flags = [f"--{'increasing' if d > 0 else 'decreasing'}={c}" for c, d in directions.items()]
    settings = {
        "objective": "binary" if positive else "l2",
        "monotone_constraints": [directions.get(column, 0) for column in cells.columns[:-1]],
    }
    actual = (y == positive if positive else y).to_numpy(float)
    loss, losses = log_loss if positive else root_mean_squared_error, []
    for train, test in splits(len(y)):
        ours = knet(program, cells.iloc[train], cells.iloc[test], *flags)[positive or "prediction"]
        theirs = boosted(x.iloc[train], actual[train], x.iloc[test], **settings)
        losses.append([loss(actual[test], p) for p in (ours, *theirs)])
    own, *others = np.mean(losses, axis=0)
    return f"loss {own:.4g}; LightGBM {min(others):.4g}; over LightGBM {own / min(others):.3f}"


def labels(program: str, cells: pd.DataFrame, _: pd.DataFrame, __: pd.Series, name: str) -> str:
    """The time and each label's loss of one fit, over those of five."""
    train, test = (cells.iloc[rows] for rows in next(splits(len(cells))))
    together = knet(program, train, test, *(f"--label={label}" for label in LABELS[name]))
    seconds, ratios = 0.0, []
    for label in LABELS[name]:
        others = ",".join(other for other in LABELS[name] if other != label)
        alone = knet(program, train, test, f"--label={label}", f"--ignore={others}")
        seconds, known = seconds + alone.attrs["seconds"], test[label].to_numpy() != ""
        actual, losses = test[label][known], []
        for p in together[[f"{label}_{column}" for column in alone]], alone:
            values = p[known].iloc[:, 1:] if p.shape[1] > 1 else p[known]
            losses.append(
                log_loss(actual, values, labels=alone.columns[1:])
                if p.shape[1] > 1
                else root_mean_squared_error(actual.astype(float), values)
            )
        ratios.append(losses[0] / losses[1])
    share = together.attrs["seconds"] / seconds
    return f"time {share:.2f} of {seconds:.0f} s; losses {np.round(ratios, 3)}"


def main() -> None:
    comparisons = {"quantiles": quantiles, "monotone": monotone, "labels": labels}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knet", help="the program")
    parser.add_argument("comparison", choices=comparisons)
    parser.add_argument("folder", type=Path, help="holds sets.tsv and each NAME.csv")
    parser.add_argument("names", nargs="*", help="the tables; the default is all that suit")
    args = parser.parse_args()
    sets = pd.read_csv(args.folder / "sets.tsv", sep="\t", index_col="name")
    numbers = sets.index[sets["task"] == "regress"]
    suited = {"quantiles": [*numbers], "monotone": [*CONSTRAINTS], "labels": [*LABELS]}
    if unknown := set(args.names) - set(suited[args.comparison]):
        parser.error(f"this comparison does not have {', '.join(sorted(unknown))}")
    print(f"# lightgbm {lightgbm.__version__}")
    for name in args.names or suited[args.comparison]:
        path = args.folder / f"{name}.csv"
        cells = pd.read_csv(path, dtype=str, keep_default_na=False)
        result = comparisons[args.comparison](args.knet, cells, *read(path, sets.loc[name]), name)
        print(f"{name}: {result}", flush=True)


if __name__ == "__main__":
    main()

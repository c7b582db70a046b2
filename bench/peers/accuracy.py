"""Test accuracy, or RMSE, of a grid-searched SVM, on the folds of bench/accuracy."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR

FOLDS = 5


def score(path: Path, rows: int, regress: bool) -> float:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = table.pop(table.columns[-1]).to_numpy()
    table = pd.get_dummies(table).astype(float)
    figures = []
    for fold in range(1 if len(y) > 2000 and not rows else FOLDS):
        test = np.arange(len(y)) % FOLDS == fold
        train = np.flatnonzero(~test)
        if 0 < rows < len(train):
            train = train[np.arange(rows) * len(train) // rows]
        mean = table.iloc[train].mean()
        x = (table.fillna(mean) - mean).to_numpy()
        spread = x[train].std(0)
        x = x / np.where(spread > 0, spread, 1)
        grid = {"C": [1, 10, 100], "gamma": [g / x.shape[1] for g in (0.25, 1, 4)]}
        search = GridSearchCV(SVR() if regress else SVC(), grid, cv=3)
        if regress:
            centre, scale = y[train].mean(), y[train].std()
            search.fit(x[train], (y[train] - centre) / scale)
            errors = search.predict(x[test]) * scale + centre - y[test]
            figures.append(np.sqrt(np.mean(errors**2)))
        else:
            search.fit(x[train], y[train])
            figures.append(np.mean(search.predict(x[test]) == y[test]))
    return float(np.mean(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=0, help="train on this many rows")
    parser.add_argument("--regress", action="store_true", help="the label is a number")
    args = parser.parse_args()
    for path in args.files:
        print(f"{path.name}\t{score(path, args.rows, args.regress):.4f}", flush=True)


if __name__ == "__main__":
    main()

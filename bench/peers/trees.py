"""Test loss and CPU seconds of CatBoost and LightGBM, on the splits of bench/trees."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

FOLDS = 5

type Mask = np.ndarray[Any, np.dtype[np.bool_]]
type Fit = Callable[[pd.DataFrame, pd.Series, bool], Any]


def read(path: Path, about: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Text becomes a category, and a date its parts. A group's number becomes the index."""
    x = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    if "group" in about:
        x.index = pd.Index(pd.factorize(x.pop(about["group"]))[0])
    parts = ["weekday", "month"] + ["dayofyear", "hour"] * ("train_rows" in about)
    y = x.pop(x.columns[-1])
    for name in x.select_dtypes(exclude="number"):
        if x[name].dropna().str.match(r"\d{4}-\d\d-\d\d").all():
            date = pd.to_datetime(x[name], utc=True)
            x[name] = (date - pd.Timestamp(0, tz="UTC")).dt.days
            for part in parts:
                x[f"{name}_{part}"] = getattr(date.dt, part)
        else:
            x[name] = x[name].fillna("").astype("category")
    # LightGBM refuses some characters in names.
    return x.set_axis([f"x{j}" for j in range(x.shape[1])], axis=1), y


def fit_catboost(x: pd.DataFrame, y: pd.Series, classify: bool) -> Any:
    kind = catboost.CatBoostClassifier if classify else catboost.CatBoostRegressor
    model = kind(verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit(x, y, cat_features=list(x.select_dtypes("category")))


def fit_lightgbm(x: pd.DataFrame, y: pd.Series, classify: bool) -> Any:
    """Finds the number of trees on a fifth of the rows or groups, and then fits them all."""
    kind = lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor
    settings: dict[str, Any] = {"learning_rate": 0.05, "verbose": -1, "n_jobs": 1}
    held = pd.factorize(x.index)[0] % 5 == 0
    trial = kind(n_estimators=3000, **settings).fit(
        x[~held],
        y[~held],
        eval_X=x[held],
        eval_y=y[held],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )
    return kind(n_estimators=trial.best_iteration_, **settings).fit(x, y)


def tested(rows: int, about: pd.Series) -> list[Mask]:
    """The test rows of each split."""
    if "train_rows" in about:
        return [np.arange(rows) >= about["train_rows"]]
    return [np.arange(rows) % FOLDS == fold for fold in range(FOLDS if rows <= 2000 else 1)]


def score(fit: Fit, x: pd.DataFrame, y: pd.Series, about: pd.Series) -> list[float]:
    """The log loss or RMSE, and the seconds of a fit, as means over the splits."""
    classify = about["task"] == "classify"
    if classify:  # LightGBM takes the classes of validation rows only as numbers
        y = y.astype("category").cat.codes
    figures = []
    for test in tested(len(x), about):
        start = time.process_time()
        model = fit(x[~test], y[~test], classify)
        seconds = time.process_time() - start
        if classify:
            loss = log_loss(y[test], model.predict_proba(x[test]), labels=model.classes_)
        else:
            loss = root_mean_squared_error(y[test], model.predict(x[test]))
        figures.append((loss, seconds))
    return list(np.mean(figures, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds sets.tsv and each NAME.csv")
    parser.add_argument("names", nargs="*", help="the tables to score; the default is all")
    args = parser.parse_args()
    sets = pd.read_csv(args.folder / "sets.tsv", sep="\t", index_col="name")
    if unknown := [name for name in args.names if name not in sets.index]:
        parser.error(f"sets.tsv does not list {', '.join(unknown)}")
    print(f"# catboost {catboost.__version__}, lightgbm {lightgbm.__version__}")
    print("set\tcatboost\tcatboost_seconds\tlightgbm\tlightgbm_seconds")
    for name in args.names or sets.index:
        about = sets.loc[name]
        x, y = read(args.folder / f"{name}.csv", about)
        figures = score(fit_catboost, x, y, about) + score(fit_lightgbm, x, y, about)
        print(name, *(f"{v:.5g}" for v in figures), sep="\t", flush=True)


if __name__ == "__main__":
    main()

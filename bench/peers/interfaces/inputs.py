"""Made-up tables, on which nothing was tuned, and the models that several rows share."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import catboost
import kernelnet
import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from .race import Bench

type Array = NDArray[np.float64]


def points(n: int, seed: int = 1) -> tuple[Array, Array]:
    """Returns eight normal columns, and a smooth, noisy function of them."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 8)).round(4)
    y = np.sin(x * 2 / np.arange(2, 10)).sum(axis=1) + x[:, 0] * x[:, 1] / 2
    return x, (y + rng.normal(0, 0.1, n)).round(4)


def blobs(n: int, seed: int = 1) -> Array:
    x, _ = points(n, seed)
    x[:, :4] += 6 * np.eye(4)[np.arange(n) % 4]
    return x


def mixed(n: int) -> Array:
    """Returns three mixtures of uniform sources."""
    rng = np.random.default_rng(1)
    return rng.uniform(size=(n, 3)) @ rng.normal(size=(3, 3))


def orders(n: int, seed: int = 1) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """Returns eight numbers, one with blanks, and four categories; and two classes."""
    (x, score), rng = points(n, seed), np.random.default_rng([seed, 1])
    frame = pd.DataFrame(x).add_prefix("x")
    frame["x7"] = frame.x7.mask(rng.random(n) < 0.03)
    for levels in (3, 8, 30, 100):
        codes = rng.integers(levels, size=n)
        frame[f"c{levels}"] = pd.Categorical.from_codes(codes, [f"k{k}" for k in range(levels)])
        score = score + np.cos(codes)
    return frame, (score + rng.logistic(size=n) > 0).astype(np.int64)


def saved(x: Any, y: Any = None, name: str = "rows.csv") -> str:
    """Writes a table, with any label last, and returns its name."""
    frame = x if isinstance(x, pd.DataFrame) else pd.DataFrame(x).add_prefix("x")
    table = pa.Table.from_pandas(frame if y is None else frame.assign(y=y), preserve_index=False)
    pyarrow.csv.write_csv(table, name, pyarrow.csv.WriteOptions(quoting_style="none"))
    return name


def read(path: str | Path) -> pd.DataFrame:
    """Reads a table as fast as Python can, with its texts as categories."""
    options = pyarrow.csv.ConvertOptions(auto_dict_encode=True, auto_dict_max_cardinality=1000)
    return pyarrow.csv.read_csv(path, convert_options=options).to_pandas()


def split(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def trees(b: Bench, kind: Any = lightgbm.LGBMClassifier, **settings: Any) -> Any:
    return kind(n_estimators=300, learning_rate=0.05, verbose=-1, n_jobs=b.threads, **settings)


@dataclass
class Models:
    """Classifiers of one table. Ours is also in a file."""

    ours: Any
    file: str
    lightgbm: Any
    catboost: Any

    def peers(self, x: pd.DataFrame) -> dict[str, Any]:
        return {
            "LightGBM": lambda: self.lightgbm.predict_proba(x),
            "CatBoost": lambda: self.catboost.predict_proba(x),
        }


def fitted(b: Bench, name: str, x: pd.DataFrame, y: Any) -> Models:
    ours = kernelnet.KNetClassifier(n_jobs=b.threads).fit(x, pd.Series(y, name="y"))
    ours.save(f"{name}.knet")
    # CatBoost is slow to fit, and its 1,000 trees are no smaller for seeing fewer rows.
    cat = catboost.CatBoostClassifier(
        b.size(1000), verbose=0, thread_count=b.threads, allow_writing_files=False
    )
    cat.fit(x[:3000], y[:3000], cat_features=list(x.select_dtypes("category")))
    return Models(ours, f"{name}.knet", trees(b).fit(x, y), cat)


@cache
def of_orders(b: Bench) -> Models:
    return fitted(b, "orders", *orders(b.size(10_000)))

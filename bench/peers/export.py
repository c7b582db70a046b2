"""Checks ONNX Runtime against knet predict on real tables, and gives the speed of each.

A folder has sets.tsv and a CSV file for each table, with the label last. The error is the largest
over the rows: in a probability, or in a number over the label's sd. Speeds are rows in a
processor second on one thread; that of knet includes loading the model and reading the CSV.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

TOLERANCE = 1e-3
LOSSES = {1.0: "poisson", 1.5: "tweedie"}


def read(source: Path | io.StringIO) -> pd.DataFrame:
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def run(*command: object) -> tuple[str, float]:
    """Returns what a command prints, and its processor seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([*map(str, command), "--quiet"], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def roughen(rows: pd.DataFrame, kinds: dict[str, str], exposure: str) -> pd.DataFrame:
    """Gives half the rows some blanks, other spellings, unseen categories and far values."""
    rng, rough = np.random.default_rng(1), rows.copy()
    for name, kind in kinds.items():
        cells = rows[name]
        if kind == "category":
            others = [cells.str.upper(), " " + cells.str.lower(), cells + " new"]
        elif kind == "time":
            dates = pd.to_datetime(cells, format="ISO8601")
            others = [(dates + pd.Timedelta(days=d)).map(str) for d in (-900, 45, 4000)]
        else:
            x = pd.to_numeric(cells)
            span = x.max() - x.min()
            others = [(x + times * span).map(str) for times in (0.013, 1.5, -40)]
        others = others[:2] if name == exposure else [*others, cells.str[:0]]
        choice = np.where(np.arange(len(rows)) % 2, rng.integers(0, 24, len(rows)), -1)
        for k, other in enumerate(others):
            rough[name] = rough[name].mask((choice == k) & (cells != ""), other)
    return rough


def tensor(cells: pd.Series, kind: str) -> object:
    if kind == "category":
        return cells.to_numpy(object)
    if kind == "time":
        dates = pd.to_datetime(cells, format="ISO8601", utc=True)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return np.array([float(cell or "nan") for cell in cells])


def check(args: argparse.Namespace, path: Path, about: pd.Series, work: Path) -> float:
    """Prints a table's line, and returns its error."""
    table, exposure = read(path), about.get("exposure", "")
    model, graph = (args.models or work) / f"{path.stem}.knet", work / "model.onnx"
    train = table.iloc[: len(table) * 4 // 5].head(args.train_rows)
    if not model.exists():
        flags = [
            f"--{key}={about[key]}"
            for key in ("task", "exposure", "time", "group")
            if about.get(key)
        ]
        if "power" in about:
            flags += ["--loss", LOSSES[float(about["power"])]]
        train.to_csv(work / "train.csv", index=False)
        run(args.knet, "fit", work / "train.csv", "-o", model, *flags)
    inputs = json.loads(run(args.knet, "export", model, "-o", graph, "--json")[0])["inputs"]
    kinds = {given["name"]: given["kind"] for given in inputs}

    rows = roughen(table.sample(args.test_rows, replace=True, random_state=1), kinds, exposure)
    rows.to_csv(work / "test.csv", index=False)
    classify = about["task"] == "classify"
    flags = ["--threads", "1", *["--proba"] * classify]
    printed, our_seconds = run(args.knet, "predict", model, work / "test.csv", *flags)
    want = read(io.StringIO(printed))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    feed = {name: tensor(rows[name], kind) for name, kind in kinds.items()}
    start = time.process_time()
    got = session.run(None, feed)
    seconds = time.process_time() - start
    singles = [
        {name: tensor(rows[name][i : i + 1], kinds[name]) for name in kinds} for i in range(20)
    ]
    start = time.process_time()
    for single in singles:
        session.run(None, single)
    latency = (time.process_time() - start) / len(singles)

    if classify:
        error = np.abs(got[1] - want.iloc[:, 1:].to_numpy(float)).max()
        top = np.sort(got[1])
        if (got[0] != want["prediction"])[top[:, -1] - top[:, -2] > TOLERANCE].any():
            error = np.inf
    else:
        sd = pd.to_numeric(train.iloc[:, -1]).std()
        error = np.abs(got[0] - want["prediction"].to_numpy(float)).max() / sd
    speeds = f"{len(rows) / seconds:.0f}\t{len(rows) / our_seconds:.0f}\t{1e3 * latency:.1f}"
    print(f"{path.stem}\t{error:.0e}\t{speeds}\t{graph.stat().st_size / 1e6:.1f}", flush=True)
    return float(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--knet", default="knet", help="the program")
    parser.add_argument("--models", type=Path, help="a folder that keeps the fitted models")
    parser.add_argument("--only", nargs="+", help="the names of some tables")
    parser.add_argument("--train-rows", type=int, default=sys.maxsize, help="the most to fit on")
    parser.add_argument("--test-rows", type=int, default=20_000)
    args = parser.parse_args()
    print("table\terror\tonnx_rows_per_s\tknet_rows_per_s\tonnx_one_row_ms\tfile_mb")
    with tempfile.TemporaryDirectory() as work:
        errors = [
            check(args, folder / f"{about['name']}.csv", about, Path(work))
            for folder in args.folders
            for _, about in pd.read_csv(folder / "sets.tsv", sep="\t").fillna("").iterrows()
            if not args.only or about["name"] in args.only
        ]
    if not errors or not all(error <= TOLERANCE for error in errors):
        sys.exit(f"no table was checked, or an error is over {TOLERANCE}")


if __name__ == "__main__":
    main()

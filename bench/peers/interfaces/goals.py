"""The work for which the project has set itself a ratio. bench/versus/goals.go has the rest."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import kernelnet
import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet

from .inputs import Models, fitted, points, read, saved, split
from .race import Bench, Race, Races, Timed, Work, output, row, rows


def adult(b: Bench, n: int) -> pd.DataFrame:
    """Returns the rows of adult, over and over."""
    table = read(Path(b.data, "tables", "adult.csv"))
    return table.iloc[np.arange(n) % len(table)].reset_index(drop=True)


@cache
def of_adult(b: Bench) -> Models:
    return fitted(b, "adult", *split(adult(b, b.size(36_800))))


@row("goal-read", 1_000_000)
def read_and_predict(b: Bench, n: int) -> Races:
    b.command(f"fit {saved(adult(b, b.size(2000)))} --effort 1 --depth 1 -o m.knet")()
    table = pyarrow.csv.read_csv(saved(adult(b, n)))
    pyarrow.parquet.write_table(table, "rows.parquet")
    for file, peer, goal in [
        (
            "rows.csv",
            {"`pyarrow.csv.read_csv` alone": lambda: pyarrow.csv.read_csv("rows.csv")},
            0.4,
        ),
        (
            "rows.parquet",
            {
                "`pyarrow.parquet.read_table` alone": lambda: pyarrow.parquet.read_table(
                    "rows.parquet"
                )
            },
            0.3,
        ),
    ]:
        title = f"`knet predict` with a tiny model, {rows(n)} of adult as {Path(file).suffix}"
        yield Race(title, b.command(f"predict m.knet {file} -o out.csv"), peer, goal=goal)


@row("goal-predict", 1, 100_000)
def predict(b: Bench, n: int) -> Races:
    m, (x, _) = of_adult(b), split(adult(b, n))
    title, peers = f"`predict_proba`, {rows(n)} of adult", m.peers(x)
    cat = {"CatBoost": peers.pop("CatBoost")}
    yield Race(title, lambda: m.ours.predict_proba(x), peers if n > 1 else cat, goal=1)
    if n > 1:
        quick = kernelnet.KNetClassifier(effort=1, n_jobs=b.threads)
        quick.fit(*split(adult(b, b.size(36_800))))
        yield Race(f"{title}, `effort=1`", lambda: quick.predict_proba(x), cat, goal=1)


@row("goal-explain", 1000)
def explain(b: Bench, n: int) -> Races:
    m, (x, _) = of_adult(b), split(adult(b, n))
    peers = {"LightGBM's `pred_contrib`": lambda: m.lightgbm.predict(x, pred_contrib=True)}
    yield Race(f"`explain`, {rows(n)} of adult", lambda: m.ours.explain(x), peers, goal=1)

    def of_width(columns: int) -> Any:
        parts = [points(b.size(2000), seed) for seed in range(columns // 8)]
        wide = np.hstack([x for x, _ in parts])
        model = kernelnet.KNetRegressor(n_jobs=b.threads).fit(wide, sum(y for _, y in parts))
        return lambda: model.explain(wide[:n])

    yield Race(
        f"`explain`, {rows(n)} of 64 columns", of_width(64), {"16 columns": of_width(16)}, goal=0.25
    )


@row("goal-effort", 1_000_000)
def effort(b: Bench, most: int) -> Races:
    """The time is that of the training rows of every table or, unless the run is full, of every fourth."""
    if not b.earlier or not b.published:
        raise FileNotFoundError(
            "release 2's program and TabArena's errors; pass -earlier and -published"
        )
    folder = Path(b.data, "tabarena")
    sets, lines = pd.read_csv(folder / "sets.tsv", sep="\t").sort_values("rows"), []
    for name, task, train in sets[["name", "task", "train_rows"]].to_numpy()[
        :: 1 if b.scale == "full" else 4
    ]:
        text = (folder / f"{name}.csv").read_text().splitlines(keepends=True)
        Path(f"{name}.csv").write_text("".join(text[: 1 + min(train, most)]))
        lines.append(f"fit {name}.csv --task {task} -o m.knet")

    def elo(*_: Any) -> tuple[str, bool]:
        chosen = "^diabetes$" if b.scale == "tiny" else ""
        flags = ["-effort", "1", "-run", chosen, "-published", b.published, str(folder)]
        table = output(["go", "run", "./bench/arena", *flags], b.root)
        ratings = dict(re.findall(r"(?m)^\| (knet|CAT \(default\)) \| (-?\d+)", table))
        ours, theirs = int(ratings["knet"]), int(ratings["CAT (default)"])
        return (
            f"Elo {ours}, {'met' if ours >= theirs else '**missed**'}: default CatBoost has {theirs}",
            True,
        )

    yield Race(
        f"`knet fit --effort 1`, {len(lines)} tables of TabArena",
        lambda: [b.command(f"{line} --effort 1")() for line in lines],
        {"release 2's default": lambda: [b.command(line, b.earlier)() for line in lines]},
        elo,
        goal=3,
    )


@row("goal-cv", 5000)
def cv(b: Bench, n: int) -> Races:
    fit = b.command(f"fit {saved(adult(b, n * 9 // 10), name='fold.csv')} -o m.knet")
    peers = {"ten times one fit of a fold's rows": lambda: Timed(10 * b.best(fit).seconds)}
    yield Race(
        f"`knet cv`, {rows(n)} of adult", b.command(f"cv {saved(adult(b, n))}"), peers, goal=2
    )


@row("goal-mmd", 50_000)
def mmd(b: Bench, n: int) -> Races:
    def test(n: int) -> Work:
        """GNU time takes the peak, which for a child of this process would start from our own."""
        files = [saved(points(n, seed)[0], name=f"{n}-{seed}.csv") for seed in (1, 2)]
        measure = ["/usr/bin/time", "-f", "%M", "-o", f"{n}.peak"]
        return lambda: output([*measure, b.knet, "mmd", *files, "--threads", str(b.threads)])

    def peaks(*_: Any) -> tuple[str, bool]:
        many, few = (int(Path(f"{size}.peak").read_text()) // 1024 for size in (n, n // 5))
        return f"peak {many} MiB against {few}", True

    peers = {"a fifth of the rows": test(n // 5)}
    yield Race(f"`knet mmd`, {n:,} + {rows(n)}", test(n), peers, peaks, goal=0.2)


@row("goal-gemm", 1)
def gemm(b: Bench, _: int) -> Races:
    table = output(["go", "run", "./bench/peak"], b.root)
    rates = dict(re.findall(r"(?m)^(peak|GEMM).*? ([\d.]+) GFLOP", table))
    ours, peak = (Timed(2 * 1024**3 / 1e9 / float(rates[name])) for name in ("GEMM", "peak"))
    yield Race(
        "GEMM, 1024³ in float64, one thread",
        lambda: ours,
        {"the core's peak": lambda: peak},
        goal=0.85,
    )

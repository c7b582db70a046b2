"""One table gives one answer, in whatever form it comes."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import urllib.request

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kernelnet
from kernelnet import KNetClassifier, KNetRegressor


def made_up(rng, rows):
    """Returns a frame of the kinds of column that formats store differently, with its label."""
    zone = str(
        rng.choice(["America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Sydney"])
    )
    hours = pd.to_timedelta(rng.integers(24 * 400, size=rows), unit="h")
    at = pd.Series(pd.Timestamp("2023-01-02", tz="UTC") + hours).dt.tz_convert(zone)
    days = pd.to_timedelta(rng.integers(300, size=rows), unit="D")
    day = pd.Series(pd.Timestamp("2024-01-01") + days)
    month = pd.Series(pd.period_range("2019-01", periods=40, freq="M")).sample(
        rows, replace=True, random_state=rng, ignore_index=True
    )
    account, plan = rng.integers(4, size=rows), rng.integers(3, size=rows)
    frame = pd.DataFrame(
        {
            "region": np.sort(rng.choice(["east", "north", "west"], rows)),
            "at": at,
            "day": day,
            "month": month,
            "account": pd.Series(9 * 10**17 + account, dtype="Int64"),
            "plan": pd.Categorical(np.array(["basic", "gold", "São"])[plan]),
            "wait": pd.to_timedelta(rng.integers(9000, size=rows), unit="s"),
            "gift": rng.random(rows) < 0.5,
            "price": rng.normal(size=rows).round(3),
        }
    )
    effects = [at.dt.hour < 12, day.dt.weekday > 4, month.dt.year - 2019, account % 2, plan == 1]
    effects += [frame.region == "north", frame.gift, frame.price]
    frame["y"] = (np.sum(effects, axis=0) + rng.normal(0, 0.1, rows)).astype(float).round(3)
    for name in ["at", "day", "account", "plan", "price"]:
        frame[name] = frame[name].mask(rng.random(rows) < 0.04)
    return frame


def as_text(frame, *names):
    return frame.astype(dict.fromkeys(names, "string"))


def write_files(frame, folder):
    """Writes the frame in every format, and returns the paths."""
    frame.to_csv(folder / "plain.csv", index=False)
    frame.to_csv(folder / "german.csv.gz", index=False, sep=";", decimal=",")
    typed = frame.assign(day=frame.day.dt.strftime("%Y%m%d"))
    typed.to_csv(folder / "compact.tsv", index=False, sep="\t", encoding="utf-16")
    typed.assign(day=frame.day.dt.strftime("%m/%d/%Y")).to_csv(folder / "us.csv", index=False)
    frame.to_parquet(folder / "pandas.parquet")
    frame.set_index("region").to_parquet(folder / "indexed.parquet")
    frame.to_parquet(folder / "parts", partition_cols=["region"], index=False)
    for region, rows in frame.groupby("region"):
        (part := folder / "csvparts" / f"region={region}").mkdir(parents=True)
        rows.drop(columns="region").to_csv(part / "rows.csv", index=False)
    as_polars(frame).write_parquet(folder / "polars.parquet")
    texts = as_text(frame, "at", "month", "account", "wait")  # which a sheet has no type for
    texts.to_excel(folder / "sheet.xlsx", index=False)
    (folder / "lines.jsonl").write_text("".join(json.dumps(r) + "\n" for r in as_records(frame)))
    return sorted(path.name for path in folder.iterdir())


def as_polars(frame):
    return pl.from_pandas(as_text(frame, "month"))


def as_records(frame):
    """Returns the rows as JSON has them, with the day in milliseconds since 1970."""
    rows = as_text(frame, "at", "month", "wait").astype(object)
    rows["day"] = [None if pd.isna(day) else int(day.timestamp()) * 1000 for day in frame.day]
    return rows.astype(object).where(frame.notna(), None).to_dict("records")


def frames(frame):
    inputs = frame.drop(columns="y")
    return {
        "pandas": inputs,
        "indexed": inputs.set_index(["region", "at"]),
        "polars": as_polars(inputs),
        "lazy": as_polars(inputs).lazy(),
        "Arrow": pa.Table.from_pandas(inputs),
        "bare Arrow": as_polars(inputs).to_arrow(),
    }


def served(model, records):
    command = ["knet", "serve", model, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if "127.0.0.1:" in line)
            port = line.split("127.0.0.1:")[1].split()[0].strip('"/,')
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            url, body = f"http://127.0.0.1:{port}/predict", json.dumps(records).encode()
            with opener.open(url, body, timeout=60) as reply:
                return [row["prediction"] for row in json.load(reply)]
        finally:
            server.terminate()


@pytest.mark.parametrize("seed", [1, 2])
def test_every_form_gives_the_same_predictions(seed, tmp_path, knet):
    frame = made_up(np.random.default_rng(seed), 300)
    files = write_files(frame, tmp_path)
    model = KNetRegressor(effort=1, n_jobs=1).fit(frame.drop(columns="y"), frame.y)
    model.save(tmp_path / "m.knet")
    want = model.predict(frame)
    assert np.std(want - frame.y) < 0.5 * np.std(frame.y)

    got = {}
    for name in files:
        got[f"predict {name}"] = pd.read_csv(knet("predict", "m.knet", name)).iloc[:, 0]
        knet("fit", name, "-o", "own.knet", "--effort", "1", "--threads", "1", "--task", "regress")
        got[f"fit {name}"] = kernelnet.load(tmp_path / "own.knet").predict(frame)
    for name, form in frames(frame).items():
        got[f"predict {name}"] = model.predict(form)
        got[f"fit {name}"] = KNetRegressor(effort=1, n_jobs=1).fit(form, frame.y).predict(frame)
    got["in UTC"] = model.predict(frame.assign(at=frame["at"].dt.tz_convert("UTC")))
    got["in capitals"] = model.predict(frame.assign(plan=frame.plan.str.upper()))
    got["request"] = served(tmp_path / "m.knet", as_records(frame))
    assert [name for name, values in got.items() if not np.allclose(values, want, atol=1e-6)] == []


@pytest.mark.skipif(
    not shutil.which("goforms"), reason="go install -tags libsqlite3 ./internal/testkit/goforms"
)
@pytest.mark.parametrize("seed", [1, 2])
def test_structs_and_queries_give_the_predictions_of_csv(seed, tmp_path, knet):
    frame = made_up(np.random.default_rng(seed), 300)
    frame.to_csv(tmp_path / "plain.csv", index=False)
    knet("fit", "plain.csv", "-o", "m.knet", "--effort", "1", "--threads", "1", "--task", "regress")
    want = pd.read_csv(knet("predict", "m.knet", "plain.csv")).iloc[:, 0]
    stored = as_text(frame, "at", "day", "month", "plan").assign(wait=frame.wait.dt.total_seconds())
    with contextlib.closing(sqlite3.connect(tmp_path / "orders.db")) as database:
        declared = {"at": "TIMESTAMP", "day": "DATE", "gift": "BOOLEAN"}
        stored.to_sql("orders", database, index=False, dtype=declared)
    got = json.loads(subprocess.check_output(["goforms", "orders.db", "m.knet"], cwd=tmp_path))
    assert len(got) == 8
    assert [name for name, values in got.items() if not np.allclose(values, want, atol=1e-6)] == []


def test_an_idle_index_is_no_feature(points):
    x, y = points
    frame = pd.DataFrame(x, pd.Index([f"r{i}" for i in range(len(x))], name="row"), ["a", "b"])
    model = KNetClassifier(effort=1).fit(frame, y)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert model.feature_importances_.shape == (2,)
    assert (model.predict(frame.reset_index(drop=True)) == y).all()


def test_lone_surrogates_stay_apart():
    frame = pd.DataFrame({"name": pd.Series(["a\udc80", "a\udc81"] * 20, dtype=object)})
    y = np.array([0, 1] * 20)
    assert (KNetClassifier(effort=1).fit(frame, y).predict(frame) == y).all()


def test_doubtful_labels_raise(points):
    x, y = points
    with pytest.raises(ValueError, match="several ways"):
        KNetClassifier(effort=1).fit(x, np.array(["no", "yes", "Yes"])[y + y * (x[:, 1] > 0)])
    with pytest.raises(ValueError, match="placeholder"):
        KNetRegressor(effort=1).fit(x, np.where(np.arange(len(x)) % 20, x[:, 0], -9999))


def test_a_true_label_may_look_like_a_placeholder(points):
    x, _ = points
    y = np.where(x[:, 1] > 0, 9999, x[:, 0])
    with pytest.raises(ValueError, match="not_missing"):
        KNetRegressor(effort=1).fit(x, y)
    assert KNetRegressor(effort=1, not_missing=9999).fit(x, y).score(x, y) > 0.8

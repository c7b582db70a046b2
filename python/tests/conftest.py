import io
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest

from kernelnet import KNetClassifier, KNetRegressor


def orders(rows, seed):
    """Returns a frame with each kind of column, and a number that depends on all of them."""
    rng = np.random.default_rng(seed)

    def pick(*values):
        chosen = rng.integers(len(values), size=rows)
        return np.array(values, object)[chosen], chosen

    def blanked(series):
        return series.mask(rng.random(rows) < 0.05)

    price, count = rng.normal(size=rows), rng.integers(5, size=rows)
    single = rng.integers(4, size=rows)
    region, r = pick("NA", "EU", "Asia, east", "São Tomé")
    (shop, s), (size, z) = pick("web", "store"), pick(10, 2, 300)
    gift, member = rng.random((2, rows)) < 0.5
    days, hours = rng.integers(700, size=rows), rng.integers(24 * 700, size=rows)
    day = pd.Series(pd.Timestamp("2022-01-03") + pd.to_timedelta(days, unit="D"))
    sent = pd.Series(pd.Timestamp("2022-01-03", tz="UTC") + pd.to_timedelta(hours, unit="h"))
    sent = (sent + pd.Timedelta(milliseconds=250)).dt.tz_convert("America/St_Johns")
    frame = pd.DataFrame(
        {
            "price": blanked(pd.Series(price)),
            "weight": np.array([0.1, 0.2, 0.7, 1.3], np.float32)[single],
            "count": blanked(pd.Series(count, dtype="Int64")),
            "region": blanked(pd.Series(region, dtype=object)),
            "shop": blanked(pd.Series(shop, dtype="string")),
            "size": blanked(pd.Series(size.astype(int), dtype="category")),
            "gift": gift,
            "member": blanked(pd.Series(member, dtype="boolean")),
            "day": blanked(day),
            "sent": blanked(sent),
        }
    )
    effects = [price, single % 2, count / 2, r == 0, s, z == 0, gift, member, days % 7 > 4]
    total = np.sum(effects, axis=0) + (sent.dt.hour < 12) + rng.normal(0, 0.1, rows)
    return frame, pd.Series(total, name="total")


@pytest.fixture(scope="session")
def train():
    return orders(600, seed=1)


@pytest.fixture(scope="session")
def new():
    return orders(400, seed=2)


@pytest.fixture(scope="session")
def regressor(train):
    return KNetRegressor(effort=1).fit(*train)


@pytest.fixture(scope="session")
def classifier(train):
    # As texts these sort otherwise than the library sorts them, which is by value.
    frame, total = train
    return KNetClassifier(effort=1).fit(
        frame, np.array(["2", "10", "1"])[np.digitize(total, [4, 5])]
    )


@pytest.fixture
def points():
    """Returns two columns, and a class that their signs settle."""
    x = np.random.default_rng(0).normal(size=(80, 2))
    x += 0.5 * np.sign(x)
    return x, (x[:, 0] > 0).astype(int)


@pytest.fixture
def knet(tmp_path):
    """Runs the program in the test's folder, and returns what it prints."""
    program = shutil.which("knet") or pytest.fail("put knet on the PATH: go install ./cmd/knet")

    def run(*arguments):
        done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        return io.BytesIO(done.stdout)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, where a hang or a crash fails only its test."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run

"""Each route of knet serve, under wrk on the loopback address. A time is that of one request."""

import atexit
import itertools
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .inputs import of_orders, orders, saved
from .race import Bench, Race, Races, Timed, Work, output, row, rows

SCRIPT = """
local body = io.open("body.json"):read("*a")
if body ~= "" then wrk.method, wrk.body = "POST", body end
function done(run, latency)
  local e = run.errors
  print(string.format("= %d %d %d %d", run.requests, run.duration, latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass
class Servers:
    process: subprocess.Popen[bytes]
    ours: str
    theirs: str


def start(arguments: list[str], **settings: Any) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, **settings)
    atexit.register(process.wait)
    atexit.register(process.terminate)
    return process


@cache
def servers(b: Bench) -> Servers:
    """Starts ours and the peer, which has a process for each thread."""
    if not shutil.which("wrk"):
        raise FileNotFoundError("wrk; it is in Debian's package of that name")
    m = of_orders(b)
    shutil.copy(m.file, "served.knet")
    m.lightgbm.booster_.save_model("served.txt")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script, descriptor = str(Path(__file__).with_name("peer_server.py")), listener.fileno()
        for _ in range(b.threads):
            start([sys.executable, script, "served.txt", str(descriptor)], pass_fds=[descriptor])
        theirs = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with open("served.log", "w") as log:
        flags = ["--listen", "127.0.0.1:0", "--threads", str(b.threads)]
        process = start([b.knet, "serve", "m=served.knet", *flags], stderr=log)
    while not (url := re.search(r"http://127\.0\.0\.1:\d+", Path("served.log").read_text())):
        if process.poll() is not None:
            raise RuntimeError(Path("served.log").read_text())
        time.sleep(0.05)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(theirs, timeout=60).close()
    return Servers(process, url[0], theirs)


def load(b: Bench, url: str, body: Any, connections: int) -> Work:
    """Returns work whose result is the 99th percentile in ms, and the count of failures."""

    def work() -> Timed:
        Path("load.lua").write_text(SCRIPT)
        Path("body.json").write_text("" if body is None else json.dumps(body))
        flags = ["-t1", f"-c{connections}", f"-d{5 if b.scale == 'full' else 1}s", "--timeout=30s"]
        figures = output(["wrk", *flags, "-s", "load.lua", url]).rsplit("=", 1)[1]
        requests, microseconds, slowest, failed = map(int, figures.split())
        return Timed(
            microseconds / 1e6 / max(1, requests), (slowest / 1e3, failed + (not requests))
        )

    return work


def tails(ours: tuple[float, int], theirs: tuple[float, int]) -> tuple[str, bool]:
    failed = ours[1] + theirs[1]
    return f"99% within {ours[0]:.3g} ms against {theirs[0]:.3g}; {failed} failed", failed == 0


def race(b: Bench, path: str, body: Any = None, about: str = "", connections: int = 1) -> Race:
    s, title = servers(b), f"`{'GET' if body is None else 'POST'} {path}`{about}"
    ours, theirs = (load(b, url + path, body, connections) for url in (s.ours, s.theirs))
    peer = "a constant from Uvicorn" if body is None else "LightGBM in Uvicorn"
    return Race(title, ours, {peer: theirs}, tails)


def records(n: int) -> Any:
    listed = json.loads(orders(n, 2)[0].to_json(orient="records"))
    return listed if n > 1 else listed[0]


@row("route-predict", 1, 1000)
def predict(b: Bench, n: int) -> Races:
    yield race(b, "/predict", records(n), f", {rows(n)}")
    yield race(b, "/predict", records(n), f", {rows(n)}, 16 connections", 16)


@row("route-predict-novelty", 1, 1000)
def novelty(b: Bench, n: int) -> Races:
    """The peer only predicts."""
    yield race(b, "/predict?novelty", records(n), f", {rows(n)}")


@row("route-predict-explain", 1, 100)
def explain(b: Bench, n: int) -> Races:
    yield race(b, "/predict?explain", records(n), f", {rows(n)}")


@row("route-infer", 1, 1000)
def infer(b: Bench, n: int) -> Races:
    columns = json.loads(orders(n, 2)[0].to_json())
    tensors = [
        {
            "name": name,
            "datatype": "BYTES" if name[0] == "c" else "FP64",
            "shape": [n],
            "data": [*cells.values()],
        }
        for name, cells in columns.items()
    ]
    yield race(b, "/v2/models/m/infer", {"inputs": tensors}, f", {rows(n)}")


@row("route-get", 1)
def get(b: Bench, _: int) -> Races:
    for path in ("/v2/health/ready", "/v2/models/m", "/metrics"):
        yield race(b, path)


@row("route-reload", 1)
def reload(b: Bench, n: int) -> Races:
    s, whole = servers(b), Path(of_orders(b).file).read_bytes()
    steady = load(b, s.ours + "/predict", records(n), 16)

    def reloading() -> Any:
        stop = threading.Event()

        def replace() -> None:
            for content in itertools.cycle([other, whole[:1000], whole]):
                Path("served.knet").write_bytes(content)
                s.process.send_signal(signal.SIGHUP)
                if stop.wait(0.1) and content is whole:
                    return

        (thread := threading.Thread(target=replace)).start()
        try:
            return steady()
        finally:
            stop.set()
            thread.join()

    b.command(f"fit {saved(*orders(b.size(10_000)))} --seed 1 -o other.knet")()
    other = Path("other.knet").read_bytes()
    title = "`POST /predict`, 1 row, 16 connections, 10 reloads a second, a third of them damaged"
    yield Race(title, reloading, {"no reloads": steady}, tails)

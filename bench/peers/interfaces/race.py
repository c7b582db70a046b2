"""How a row is declared and timed."""

import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

type Work = Callable[[], Any]
type Judge = Callable[[Any, Any], tuple[str, bool]]
type Races = Iterator[Race]
type Script = Callable[[Bench, int], Races]

TINY = 120  # rows, which are enough for every method to run


@dataclass
class Timed:
    """The result of work that has timed itself."""

    seconds: float
    result: Any = None


def unjudged(ours: Any, theirs: Any) -> tuple[str, bool]:
    return "", True


@dataclass
class Race:
    """Our way to do some work, and those of the peers, of which the fastest is reported."""

    work: str
    ours: Work
    peers: Mapping[str, Work] = field(default_factory=dict)
    judge: Judge = unjudged
    goal: float = 0  # the least ratio of the peer's time to ours


@dataclass
class Row:
    script: Script
    sizes: tuple[int, ...]


ROWS: dict[str, Row] = {}


def row(name: str, *sizes: int) -> Callable[[Script], Script]:
    """Declares a script, which yields its races for each size. Versus finds it by this line."""

    def add(script: Script) -> Script:
        ROWS[name] = Row(script, sizes)
        return script

    return add


def within(tolerance: float) -> Judge:
    def judge(ours: Any, theirs: Any) -> tuple[str, bool]:
        gap = float(np.abs(np.asarray(ours, float) - np.asarray(theirs, float)).max())
        return f"differ by {gap:.1g}", gap <= tolerance

    return judge


def scored(name: str, score: Callable[[Any], float]) -> Judge:
    """Describes the answers of different methods, which need not agree."""
    return lambda ours, theirs: (f"{name} {score(ours):.3f} against {score(theirs):.3f}", True)


def rows(n: int) -> str:
    return f"{n:,} row" + "s" * (n != 1)


@dataclass(eq=False)
class Bench:
    """The settings of a run, whose working folder is the current one."""

    root: Path
    knet: str
    earlier: str
    published: str
    data: str
    threads: int
    runs: int
    budget: float
    scale: str

    def size(self, n: int) -> int:
        return min(n, TINY) if self.scale == "tiny" else n

    def command(self, line: str, program: str = "") -> Callable[[], str]:
        """Returns the work of a whole command, which gives its output."""
        arguments = [program or self.knet, *line.split(), "--quiet", "--threads", str(self.threads)]

        def work() -> str:
            Path("out.csv").unlink(missing_ok=True)  # knet will not replace another command's
            return output(arguments)

        return work

    def best(self, work: Work) -> Timed:
        """Repeats short work for 50 ms, and starts none once the budget is spent."""
        time.sleep(0.05 * (self.scale != "tiny"))  # till the other side's threads stop spinning
        best, spent, count = Timed(np.inf), 0.0, 0
        while not count or spent < self.budget and (count < self.runs or spent < 0.05):
            start = time.perf_counter()
            result = work()
            seconds = time.perf_counter() - start
            timed = result if isinstance(result, Timed) else Timed(seconds, result)
            best, spent, count = (
                min(best, timed, key=lambda t: t.seconds),
                spent + seconds,
                count + 1,
            )
        return best

    def run(self, row: Row) -> Iterator[dict[str, Any]]:
        for n in dict.fromkeys(map(self.size, row.sizes)):
            for race in row.script(self, n):
                ours = self.best(race.ours)
                peers = {name: self.best(work) for name, work in race.peers.items()}
                name = min(peers, key=lambda name: peers[name].seconds, default="")
                theirs = peers.get(name, Timed(0))
                text, agree = race.judge(ours.result, theirs.result)
                yield {
                    "work": race.work,
                    "ours": {"seconds": ours.seconds},
                    "theirs": {"side": name, "seconds": theirs.seconds},
                    "text": text,
                    "agree": bool(agree),
                    "goal": race.goal,
                }


def output(arguments: list[str], folder: Path | None = None) -> str:
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(arguments)}: {done.stderr}")
    return done.stdout

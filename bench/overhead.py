"""What it costs to watch a mutator, or to describe one in a spec. Exits with 1 past a bound.

profiling  Instructions, since timing on a shared machine cannot resolve 1%. Each workload runs
           under valgrind and a fixed schedule, for so many requests and for twice as many. The
           difference is the cost of running; what is left is paid once, at the end. The heap is too
           large to need collecting, because one cycle more or less would swamp the answer. So the
           percentages are of the mutator's instructions alone, and overstate a real run's.
report     How much longer the timed requests take with --report, at a quarter of the usual size.
spec       A spec's allocation rate over that of its twin in twins.cpp (target heapling_twins).

The last two run short pairs, each in the opposite order to the one before, so that a drift in the
machine's speed cancels. They give the median of the pairs' ratios, with its 95% interval.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cells import WORKLOADS

SHARE_OF_REQUESTS = 40
HEAP = ["--heap=1g", "--region-size=256k", "--heuristics=passive", "--schedule=1"]
VALGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
# The options, and the most that each may add in percent.
MODES = {
    "sampling": (["--sample-interval=512k"], 3),
    "recording": (["--jfr=/dev/null", "--throttle=150/s"], 1),
}
REPORT_CASES = {
    "churn": ["--requests=15000"],
    "trees": ["--size=19", "--requests=40"],
    "cache": ["--size=100000", "--requests=5000"],
    "splay": ["--size=15000", "--requests=5000"],
}
MOST_FOR_A_REPORT = 1.05
# The sites of each twin's spec.
SPEC_CASES = {
    "flat-16": ["size = 16"],
    "flat-64": ["size = 64"],
    "lists": ["size = 16, shape = 'list', length = 32"],
    "trees": ["size = 16, shape = 'tree', depth = 12"],
    "live": ["size = 32, live = '64k', turnover = 'oldest'"],
    "lifetime": ["size = 32, lifetime = '64k'"],
    "mixed": ["size = 16", "size = 32", "size = 64"],
}
LEAST_FOR_A_SPEC = 0.5
FEWEST_PAIRS = 6  # fewer have no 95% interval


def instructions(program: str, workload: str, requests: int, options: list[str]) -> int:
    command = [program, "run", workload, f"--requests={requests}", *HEAP]
    run = subprocess.run([*VALGRIND, *command, *options], capture_output=True, text=True)
    count = re.search(r"I +refs: +([\d,]+)", run.stderr)
    if run.returncode != 0 or not count:
        sys.exit(run.stderr)
    return int(count[1].replace(",", ""))


def costs(program: str, workload: str, options: list[str]) -> tuple[int, int]:
    """Of running, and of the rest."""
    requests = WORKLOADS[workload].requests // SHARE_OF_REQUESTS
    short, long = (instructions(program, workload, n * requests, options) for n in (1, 2))
    return long - short, 2 * short - long


def profiling(build: Path, workload: str, _seconds: float) -> tuple[str, bool]:
    program = str(build / "heapling")
    base, base_once = costs(program, workload, [])
    line, within_bounds = f"{base / 1e6:8.0f} M", True
    for mode, (options, most) in MODES.items():
        running, once = costs(program, workload, options)
        percent = 100 * (running / base - 1)
        line += f"    {mode} {percent:+6.2f}%, and {(once - base_once) / 1e6:4.0f} M once"
        # tenure's mutator runs 50 instructions a kilobyte; its time is the collector's.
        within_bounds &= percent <= most or workload == "tenure"
    return line, within_bounds


@dataclass(frozen=True)
class Ratio:
    median: float
    low: float
    high: float
    pairs: int

    def __str__(self) -> str:
        return f"{self.median:.3f} ({self.low:.3f} to {self.high:.3f}) from {self.pairs} pairs"


def paired(top: Callable[[], float], bottom: Callable[[], float], seconds: float) -> Ratio:
    ratios: list[float] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(ratios) < FEWEST_PAIRS:
        measured = {run: run() for run in ((top, bottom) if len(ratios) % 2 else (bottom, top))}
        ratios.append(measured[top] / measured[bottom])
    ratios.sort()
    # The sign test's interval, which assumes nothing about the noise.
    n = len(ratios)
    cut = max(k for k in range(n) if sum(math.comb(n, i) for i in range(k + 1)) * 40 <= 2**n)
    return Ratio(statistics.median(ratios), ratios[cut], ratios[-1 - cut], n)


def figures(program: Path, mutator: str, *options: str) -> Any:
    command = [str(program), "run", mutator, "--heap=64m", "--pretouch", "--json", *options]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def report(build: Path, workload: str, seconds: float) -> tuple[str, bool]:
    def taken(*options: str) -> float:
        run = figures(build / "heapling", workload, *REPORT_CASES[workload], *options)
        return float(run["seconds"])

    ratio = paired(lambda: taken("--report=/dev/null"), taken, seconds)
    return f"time with a report over time without: {ratio}", ratio.median <= MOST_FOR_A_REPORT


def spec(build: Path, twin: str, seconds: float) -> tuple[str, bool]:
    def rate(mutator: str) -> float:
        run = figures(build / "heapling_twins", mutator, "--requests=4000", "--warm-up=0")
        return float(run["allocated_bytes"] / run["seconds"])

    sites = ", ".join(f"{{name = '{i}', {keys}}}" for i, keys in enumerate(SPEC_CASES[twin]))
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.write(f"site = [{sites}]\ngroup = [{{name = 'g', phase = [{{bytes = '1024g'}}]}}]\n")
        file.flush()
        ratio = paired(lambda: rate(file.name), lambda: rate(twin), seconds)
    return f"the spec's rate over C++'s: {ratio}", ratio.median >= LEAST_FOR_A_SPEC


def main() -> int:
    measures = {
        "profiling": (profiling, list(WORKLOADS)),
        "report": (report, list(REPORT_CASES)),
        "spec": (spec, list(SPEC_CASES)),
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", nargs="?", choices=measures, default="profiling")
    parser.add_argument("cases", nargs="*", help="workloads or twins (all)")
    parser.add_argument(
        "--build", type=Path, default=Path(__file__).resolve().parents[1] / "build/release"
    )
    parser.add_argument("--seconds", type=float, default=20, help="of pairs, for each case (20)")
    asked = parser.parse_args()
    measure, cases = measures[asked.measure]
    if not set(asked.cases) <= set(cases):
        parser.error(f"the cases of {asked.measure} are {', '.join(cases)}")
    within_bounds = True
    for case in asked.cases or cases:
        line, within = measure(asked.build, case, asked.seconds)
        print(f"{case:10}{line}", flush=True)
        within_bounds &= within
    return 0 if within_bounds else 1


if __name__ == "__main__":
    sys.exit(main())

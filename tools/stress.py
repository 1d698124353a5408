#!/usr/bin/env python3
"""Runs mutators under many settings until one fails, and prints the command that replays it.

Examples:
  ./dev stress                                  20,000 schedules, then 5 minutes of real threads
  ./dev stress --schedules 100000 --minutes 30
  ./dev stress --program build/tsan/heapling --schedules 0
"""

import argparse
import functools
import itertools
import json
import os
import random
import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

PHASES = (
    "init-mark mark final-mark select flip evacuate final-evacuate forward-weak cleanup reset"
).split()
# What the runs must reach between them, as `run --json` counts it.
PATHS = (
    "young major abbreviated promotion degenerated full young_during_marking failed_evacuations "
    "swept reuse_during_marking"
).split()
# Those that stop the world. They are simpler than the concurrent one, so they get fewer runs.
COLLECTORS = "none semispace mark-sweep mark-compact ref-count serial".split()
STOPPING_SHARE = 0.2
# A size for each benchmark mutator, and the KiB that a thread then keeps live at most.
WORKLOADS = {
    "tenure": (500, 520),
    "churn": (64, 40),
    "trees": (13, 400),
    "cache": (2000, 640),
    "splay": (400, 440),
    "trie": (4000, 400),
    "queue": (1000, 300),
    "lru": (500, 540),
    "graph": (3000, 420),
}
# Shuffle's objects seldom live long enough for mutators to allocate in holes. Those of these do.
LONG_LIVED = ["splay", "lru", "cache", "graph", "queue"]
LONG_LIVED_SHARE = 0.15
HANG_SECONDS = 300


@dataclass
class Run:
    work: list[str]  # all that the checksum depends on
    heap: list[str]
    pinned: bool = False


class Failure(Exception):
    pass


def some_of(draw: random.Random, chances: dict[str, float]) -> list[str]:
    options = []
    for setting, chance in chances.items():
        options += ["--set", setting] if draw.random() < chance else []
    return options


def concurrent_options(draw: random.Random, degenerate: float) -> list[str]:
    heuristics = draw.choice(["adaptive"] * 6 + ["static", "compact", "aggressive", "passive"])
    mode = "single" if heuristics == "passive" or draw.random() < 0.35 else "generational"
    chances = {
        f"gc-threads={draw.choice([1, 2, 5])}": 0.5,
        "assists=false": 0.1,
        f"assist-slice={draw.choice([1, 5, 20])}us": 0.5,
        f"tlab-size={draw.choice(['none', '2k'])}": 0.2,
        f"sample-interval={draw.choice(['1k', '16k'])}": 0.01,
        "immediate-threshold=100": 0.5,
        f"min-tenuring-age={draw.choice([2, 4])}": 0.3 if mode == "generational" else 0,
        f"nursery={draw.choice(['32k', '64k'])}": 0.4 if mode == "generational" else 0,
        "holes=false": 0.1 if mode == "generational" else 0,
        f"heap-growth={draw.choice([20, 100])}": 0 if heuristics == "passive" else 0.1,
        f"fail-copy-at={draw.randint(1, 200)}": 0.2,
        f"fail-copy-every={draw.choice([1, 2, 7, 50])}": 0.15,
        f"{draw.choice(['degenerate', 'full'])}-at={draw.choice(PHASES)}": degenerate,
    }
    return ["--mode", mode, "--heuristics", heuristics, *some_of(draw, chances)]


def heap_options(draw: random.Random, kib: int, degenerate: float) -> list[str]:
    """Draws a collector and its settings, with a heap in which it can fill about `kib`."""
    if draw.random() >= STOPPING_SHARE:
        return ["--heap", f"{kib}k", *concurrent_options(draw, degenerate)]
    collector = draw.choice(COLLECTORS)
    # Those that move nothing need room for their gaps.
    factor = {"semispace": 2, "mark-sweep": 2, "ref-count": 2}.get(collector, 1)
    heap = "1g" if collector == "none" else f"{factor * kib}k"
    chances = {
        f"tlab-size={draw.choice(['none', '2k'])}": 0.3,
        f"sample-interval={draw.choice(['1k', '16k'])}": 0.02,
        f"nursery={draw.choice(['32k', '64k'])}": 0.5 if collector == "serial" else 0,
    }
    return ["--heap", heap, "--collector", collector, *some_of(draw, chances)]


def scheduled_run(schedule: int) -> Run:
    draw = random.Random(schedule)
    threads = draw.randint(1, 4)
    if draw.random() < LONG_LIVED_SHARE:
        name = draw.choice(LONG_LIVED)
        size, live = WORKLOADS[name]
        work = f"{name} --threads {threads} --size {size // 4} --requests {24 // threads}"
        heap = heap_options(draw, int(threads * live * draw.choice([0.4, 0.6])) + 512, 0.05)
        return Run(work.split(), [*heap, "--verify", "--schedule", str(schedule)])
    work = f"shuffle --threads {threads} --size {draw.choice([4, 16, 48])} --seed {schedule}"
    work += f" --requests {12 // threads}" + (" --fibers 6" if draw.random() < 0.15 else "")
    heap = heap_options(draw, draw.choice([512, 512, 1024]), 0.2)
    return Run(work.split(), [*heap, "--verify", "--schedule", str(schedule)])


def threaded_run(number: int) -> Run:
    draw = random.Random(-number)
    threads = draw.choice([1, 2, 2, 3, 4, 8, 16, 64])
    name = draw.choice(["shuffle"] * len(WORKLOADS) + list(WORKLOADS))
    size, live = WORKLOADS.get(name, (64, 64))
    work = f"{name} --threads {threads} --size {size} --requests {max(4, 120 // threads)}"
    if name == "shuffle":
        work += f" --seed {number}" + (f" --fibers {2 * threads}" if draw.random() < 0.2 else "")
        live *= 2 if "--fibers" in work else 1
    # Tight heaps degenerate by themselves. Doing it to every cycle would leave no time for work.
    heap = heap_options(draw, int(threads * live * draw.choice([1.3, 2, 4])) + 512, 0)
    heap += ["--region-size", "32k"] + (["--verify"] if draw.random() < 0.3 else [])
    return Run(work.split(), heap, pinned=draw.random() < 0.25)


def execute(command: list[str]) -> Any:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"No end after {HANG_SECONDS} s.\nReplay: {shlex.join(command)}") from None
    if done.returncode != 0:
        raise Failure(f"{done.stderr}Status {done.returncode}.\nReplay: {shlex.join(command)}")
    return json.loads(done.stdout)


@functools.cache
def expected_checksum(program: str, work: tuple[str, ...]) -> str:
    return str(execute([program, "run", *work, "--heuristics", "passive", "--json"])["checksum"])


def check(program: str, run: Run) -> Counter[str]:
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if run.pinned else []
    command = [*pin, program, "run", *run.work, *run.heap, "--json"]
    result = execute(command)
    # Shuffle checks itself against its model.
    if run.work[0] != "shuffle":
        if result["checksum"] != expected_checksum(program, tuple(run.work)):
            raise Failure(f"The checksum is wrong.\nReplay: {shlex.join(command)}")
    collector = result["settings"]["collector"]
    if collector != "concurrent":
        # A run that never filled its heap has not tested the collector.
        return Counter(
            {f"runs_of_{collector}": int(result["gc"]["pauses"] > 0 or collector == "none")}
        )
    counts = Counter({path: result["gc"][path] for path in PATHS})
    counts["runs_with_assists"] = result["gc"]["assist_ms"] > 0
    counts["runs_with_stalls"] = result["gc"]["stall_ms"] > 0
    return counts


def campaign(
    title: str, program: str, runs: Iterable[Run], jobs: int, batch_size: int
) -> Counter[str]:
    totals = Counter(dict.fromkeys([*PATHS, *(f"runs_of_{name}" for name in COLLECTORS)], 0))
    count = 0
    pending = iter(runs)
    with ThreadPoolExecutor(jobs) as pool:
        while batch := list(itertools.islice(pending, batch_size)):
            for counts in pool.map(functools.partial(check, program), batch):
                totals.update(counts)
            count += len(batch)
            if sys.stderr.isatty():
                print(f"{title}: {count:,}", end="\r", file=sys.stderr)
    reached = ", ".join(f"{name.replace('_', ' ')} {total:,}" for name, total in totals.items())
    print(f"{title}: {count:,} runs passed. {reached}", flush=True)
    return totals


def threaded_runs(first: int, minutes: float) -> Iterator[Run]:
    end = time.monotonic() + 60 * minutes
    for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first)):
        yield threaded_run(number)


def main() -> int:
    parser = argparse.ArgumentParser(
        "./dev stress", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default="build/release/heapling")
    parser.add_argument("--schedules", type=int, default=20_000, help="verified, deterministic")
    parser.add_argument("--minutes", type=float, default=5, help="of real threads")
    parser.add_argument("--first", type=int, default=1, help="schedule, and seed of the settings")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    try:
        if options.schedules > 0:
            schedules = range(options.first, options.first + options.schedules)
            runs = map(scheduled_run, schedules)
            totals = campaign("Schedules", options.program, runs, options.jobs, 20 * options.jobs)
            missed = [name for name, total in totals.items() if total == 0]
            if missed and options.schedules >= 500:
                raise Failure(f"No schedule reached: {', '.join(missed)}")
        if options.minutes > 0:
            timed = threaded_runs(options.first, options.minutes)
            campaign("Real threads", options.program, timed, options.jobs, options.jobs)
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs Heapling beside other collectors, in turns, and prints medians and ratios.

Examples:
  ./dev bench                                     ten cells, every peer: 7 minutes a round
  ./dev bench cache:1 splay:1 --peers g1,boehm    under a minute
  ./dev bench latency --peers zgc,shenandoah      p99.9 at fixed arrival rates
  ./dev bench --check                             only the ports' checksums, on small cases
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cells import Cell, Shape, cells_named, known_checksums
from peers import BUILT, PEERS, Command, Missing, heapling
from tables import OURS, Results, Run, report


class Failed(Exception):
    """A run gave no result that counts."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def peer_names(text: str) -> list[str]:
    names = [] if text == "none" else text.lower().split(",")
    for name in names:
        if name not in PEERS:
            raise argparse.ArgumentTypeError(f"'{name}' is not none, nor one of {', '.join(PEERS)}")
    return names


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "cells",
        nargs="*",
        help="throughput (the default), latency, untuned, or NAME[:THREADS][@RATE]",
    )
    add("--peers", type=peer_names, default=list(PEERS), help=f"none, or of {','.join(PEERS)}")
    add("--rounds", type=positive, default=3, help="runs of each contestant in each cell (3)")
    add("--threads", type=lambda t: list(map(positive, t.split(","))), default=[1, 2], help="(1,2)")
    add("--heap", default="256m", help="for each thread: a size (256m), or times the live size: 2x")
    add("--size", type=positive, help="of each thread's data, in the workload's own unit")
    add("--requests", type=positive, help="timed requests for each thread")
    add("--seed", type=positive, default=1)
    add("--timeout", type=positive, default=300, help="seconds after which a run has failed (300)")
    add("--program", type=Path, default=BUILT.parent / "release" / "heapling", help="ours")
    add("--baseline", type=Path, help="another build of Heapling, to run as a peer")
    add(
        "--variant",
        action="append",
        default=[],
        metavar="OPTIONS",
        help="Heapling with other options, to run as a peer: --variant='--mode single'",
    )
    add("--check", action="store_true", help="run each small case once, for its checksum")
    return parser


def measure(command: list[str], cell: Cell, timeout: int) -> tuple[Run, str]:
    """Returns the run and its checksum. CPU time and memory are the whole process's."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        limited = ["timeout", "--foreground", "--kill-after=5", str(timeout), *command]
        with subprocess.Popen(limited, stdout=out, stderr=err) as process:
            _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        err.seek(0)
        if code := os.waitstatus_to_exitcode(status):
            reason = f"no result in {timeout} s" if code == 124 else err.readline().strip()
            raise Failed(reason or f"status {code}")
        result = json.loads(out.readlines()[-1])
    score = result["latency_us"]["p999"] if cell.rate else result["seconds"]
    note = ""
    if gc := result.get("gc"):
        cycles = "/".join(str(gc[kind]) for kind in ("young", "major", "degenerated", "full"))
        note = f"young/major/degenerated/full {cycles}, pause p99 {gc['pause_us']['p99']:.0f} us"
    run = Run(max(score, 1e-4), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, note)
    return run, result["checksum"]


def compete(cells: list[Cell], commands: dict[str, Command], rounds: int, timeout: int) -> Results:
    """Takes turns, starting each round with another contestant, so that drift hits all alike."""
    results: Results = {cell: {name: [] for name in commands} for cell in cells}
    checksums = known_checksums()  # where none is known, the first run sets it for the rest
    names = list(commands)
    try:
        for turn in range(rounds):
            first = turn % len(names)
            for cell, row in results.items():
                print(f"round {turn + 1} of {rounds}: {cell}", file=sys.stderr)
                for name in names[first:] + names[:first]:
                    runs = row[name]
                    if isinstance(runs, str):
                        continue
                    try:
                        run, checksum = measure(commands[name](cell), cell, timeout)
                        work = replace(cell, rate=Cell.rate, heap=Cell.heap)
                        if checksum != checksums.setdefault(work, checksum):
                            raise Failed(f"checksum {checksum}, not {checksums[work]}")
                        runs.append(run)
                    except Failed as failure:
                        row[name] = str(failure)
    except KeyboardInterrupt:
        print("\nInterrupted: these are the runs that finished.", file=sys.stderr)
    return {
        cell: {name: runs or "interrupted" for name, runs in row.items()}
        for cell, row in results.items()
        if any(row.values())
    }


def contestants(options: argparse.Namespace) -> dict[str, Callable[[], Command]]:
    wanted: dict[str, Callable[[], Command]] = {OURS: partial(heapling, options.program, [])}
    if options.baseline:
        wanted["baseline"] = partial(heapling, options.baseline.resolve(), [])
    for variant in options.variant:
        wanted[variant] = partial(heapling, options.program, shlex.split(variant))
    return wanted | {name: PEERS[name].prepare for name in options.peers}


def main() -> int:
    parser = command_line()
    options = parser.parse_args()
    shape = Shape(options.threads, options.heap, options.size, options.requests, options.seed)
    try:
        cells = [
            cell for text in options.cells or ["throughput"] for cell in cells_named(text, shape)
        ]
    except ValueError as mistake:
        parser.error(str(mistake))
    if options.check:
        cells, options.rounds = [cell for cell in known_checksums() if cell.requests == 20], 1

    commands: dict[str, Command] = {}
    missing: list[str] = []
    for name, prepare in contestants(options).items():
        try:
            commands[name] = prepare()
        except Missing as reason:
            missing.append(f"{name} is missing: {reason}")
            print(missing[-1], file=sys.stderr)

    results = compete(cells, commands, options.rounds if commands else 0, options.timeout)
    failures = [
        f"{name} failed in {cell}: {runs}"
        for cell, row in results.items()
        for name, runs in row.items()
        if isinstance(runs, str)
    ]
    if options.check:
        print(f"{len(cells) * len(commands) - len(failures)} checksums match")
    else:
        print(report(results, [name for name in options.peers if PEERS[name].is_collector]))
    for line in missing + failures:
        print(line)
    return 1 if missing or failures else 0


if __name__ == "__main__":
    sys.exit(main())

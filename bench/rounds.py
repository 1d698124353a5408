"""Runs the contestants in turns, and checks that they all did the same work."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace

from cells import Cell, known_checksums
from peers import PEERS, Command, is_rival
from results import Entry, Row, Run


class Failed(Exception):
    """A run gave no result that counts."""


def execute(command: list[str], timeout: int) -> tuple[str, float, int]:
    """Returns the output, and the whole process's CPU seconds and peak resident bytes."""
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
        tempfile.NamedTemporaryFile("w+") as peak,
    ):
        # A child of ours would start with Python's resident size as its peak. GNU time is small.
        watched = ["time", "--format=%M", f"--output={peak.name}"]
        limited = ["timeout", "--foreground", "--kill-after=5", str(timeout)]
        with subprocess.Popen([*watched, *limited, *command], stdout=out, stderr=err) as process:
            _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        err.seek(0)
        if code := os.waitstatus_to_exitcode(status):
            reason = f"no result in {timeout} s" if code == 124 else err.readline().strip()
            raise Failed(reason or out.readline().strip() or f"status {code}")
        return out.read(), usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024


def measure(command: list[str], cell: Cell, timeout: int) -> tuple[Run, str]:
    """Returns the run and its checksum."""
    output, cpu_seconds, rss_bytes = execute(command, timeout)
    try:
        result = json.loads(output.splitlines()[-1])
    except (IndexError, ValueError):
        raise Failed("its output does not end in a line of JSON") from None
    score = result["latency_us"]["p999"] if cell.rate else result["seconds"]
    fallbacks, note = None, ""
    if gc := result.get("gc"):
        fallbacks = gc["degenerated"] + gc["full"]
        cycles = "/".join(str(gc[kind]) for kind in ("young", "major", "degenerated", "full"))
        note = f"young/major/degenerated/full {cycles}, pause p99 {gc['pause_us']['p99']:.0f} us"
    return Run(max(score, 1e-4), cpu_seconds, rss_bytes, fallbacks, note), result["checksum"]


def drop_slower_peers(row: Row, contenders: int) -> None:
    rivals = [name for name, entry in row.items() if is_rival(name) and entry.counts]
    fastest = sorted(rivals, key=lambda name: row[name].median())[:contenders]
    for name, entry in row.items():
        entry.dropped = name in PEERS and name not in fastest


class Contest:
    def __init__(self, cells: list[Cell], commands: dict[str, Command], timeout: int) -> None:
        self.commands = commands
        self.timeout = timeout
        self.checksums = known_checksums()  # where none is known, the first run sets it
        self.rows: dict[Cell, Row] = {
            cell: {
                name: Entry()
                for name in commands
                if name not in PEERS or cell.workload in PEERS[name].workloads
            }
            for cell in cells
        }

    def run(self, rounds: int, contenders: int | None) -> None:
        """Starts each round with another contestant, so that drift hits all alike."""
        for turn in range(rounds):
            for cell, row in self.rows.items():
                print(f"round {turn + 1} of {rounds}: {cell}", file=sys.stderr)
                if turn == 1 and contenders:
                    drop_slower_peers(row, contenders)
                names = [
                    name for name, entry in row.items() if not (entry.failure or entry.dropped)
                ]
                for place in range(len(names)):
                    self.run_once(cell, names[(turn + place) % len(names)])

    def run_once(self, cell: Cell, name: str) -> None:
        entry = self.rows[cell][name]
        try:
            run, checksum = measure(self.commands[name](cell), cell, self.timeout)
            work = replace(cell, rate=Cell.rate, heap=Cell.heap)
            if checksum != self.checksums.setdefault(work, checksum):
                raise Failed(f"checksum {checksum}, not {self.checksums[work]}")
            entry.runs.append(run)
        except Failed as failure:
            entry.failure = str(failure)

    def finished(self) -> dict[Cell, Row]:
        """Leaves out whatever an interrupted contest never came to."""
        rows = {
            cell: {name: entry for name, entry in row.items() if entry.runs or entry.failure}
            for cell, row in self.rows.items()
        }
        return {cell: row for cell, row in rows.items() if row}

"""./dev bench: prepares the contestants, runs or loads the cells, and reports."""

import argparse
import shlex
import sys

from arguments import parse
from outputs import write_whole
from peers import PEERS, Command, Missing, heapling
from plot import draw
from results import OURS, Results
from rounds import Contest
from tables import report

INTERRUPTED = 130


def contestants(options: argparse.Namespace) -> tuple[dict[str, Command], list[str]]:
    """Returns those that can run, and a line on each that cannot."""
    commands = {OURS: heapling(options.program.resolve(), [])}
    if options.baseline:
        commands["baseline"] = heapling(options.baseline.resolve(), [])
    for variant in options.variant:
        commands[variant] = heapling(options.program.resolve(), shlex.split(variant))
    missing = []
    for name in options.peers:
        try:
            commands[name] = PEERS[name].prepare()
        except Missing as reason:
            missing.append(f"{name} is missing: {reason}")
            print(missing[-1], file=sys.stderr)
    return commands, missing


def failures(results: Results) -> list[str]:
    return [
        f"{name} failed in {cell}: {entry.failure}"
        for cell, row in results.rows.items()
        for name, entry in row.items()
        if entry.failure
    ]


def write_outputs(options: argparse.Namespace, results: Results, complete: bool) -> list[str]:
    """Returns a line on what could not be written."""
    try:
        if options.save and complete:
            write_whole(options.save, results.to_json())
        elif options.save and results.rows:
            beside = options.save.with_suffix(".partial.json")
            write_whole(beside, results.to_json())
            print(f"They are saved in {beside}.", file=sys.stderr)
        if options.plot and complete:
            write_whole(options.plot, draw(results.rows))
    except OSError as failure:
        return [f"an output was not written: {failure}"]
    return []


def main() -> int:
    options, results = parse()
    problems: list[str] = []
    complete = True
    if not options.load:
        commands, problems = contestants(options)
        contest = Contest(list(results.rows), commands, options.timeout)
        try:
            contest.run(1 if options.check else options.rounds, options.contenders)
        except KeyboardInterrupt:
            print("\nInterrupted: these are the runs that finished.", file=sys.stderr)
            complete = False
        results.rows = contest.finished()

    problems += failures(results) + write_outputs(options, results, complete)
    if options.check:
        matches = sum(entry.counts for row in results.rows.values() for entry in row.values())
        print(f"{matches} checksums match")
    else:
        print(report(results))
    for line in problems:
        print(line)
    if not complete:
        return INTERRUPTED
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

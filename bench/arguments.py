"""The command line of ./dev bench. Mistakes in it are found here, before any run starts."""

import argparse
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cells import heap_named, known_checksums
from outputs import output_path
from peers import BUILT, PEERS
from plot import panels
from results import Results, load
from sets import SETS, USUAL_SETS, Shape, cells_named, members, set_title

T = TypeVar("T")

ABOUT = """Runs Heapling beside other collectors, in turns, and prints medians and ratios.

Examples:
  ./dev bench --contenders 2 --save runs.json     throughput, tight and others: 40 cells
  ./dev bench --load runs.json --plot runs.svg    time against memory, without running
  ./dev bench cache:1 splay:1 --peers g1,boehm    two cells
  ./dev bench splay --heap 1.5x,3x,256m,auto      one workload in four heaps
  ./dev bench latency --peers zgc,shenandoah      p99.9 at fixed arrival rates
  ./dev bench --check                             only the ports' checksums, on small cases
"""
# The only options that go with each of these.
COMPANIONS = {
    "load": {"save", "plot"},
    "check": {"peers", "timeout", "program", "baseline", "variant"},
}


def explained(convert: Callable[[str], T]) -> Callable[[str], T]:
    """argparse would put its own words in place of a ValueError's."""

    def checked(text: str) -> T:
        try:
            return convert(text)
        except (ValueError, OSError) as mistake:
            raise argparse.ArgumentTypeError(str(mistake)) from None

    return checked


def list_of(convert: Callable[[str], T]) -> Callable[[str], list[T]]:
    return explained(lambda text: list(dict.fromkeys(map(convert, text.split(",")))))


@explained
def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


@explained
def peer_names(text: str) -> list[str]:
    names = [] if text == "none" else text.lower().split(",")
    for name in names:
        if name not in PEERS:
            raise ValueError(f"'{name}' is not none, nor one of {', '.join(PEERS)}")
    return names


@explained
def variant(text: str) -> str:
    if not text.startswith("-") or not shlex.split(text):
        raise ValueError(f"'{text}' is not an option of Heapling's: try --variant='--mode single'")
    return text


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "./dev bench",
        description=ABOUT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "cells",
        nargs="*",
        default=[],
        help=f"sets, of {', '.join(SETS)} (the first three), or NAME[:THREADS][@RATE][/HEAP]",
    )
    add("--peers", type=peer_names, default=list(PEERS), help=f"none, or of {','.join(PEERS)}")
    add("--rounds", type=positive, default=3, help="runs of each contestant in each cell (3)")
    add(
        "--contenders",
        type=positive,
        metavar="N",
        help="after the first round, only each cell's N fastest collectors go on (all)",
    )
    add("--threads", type=list_of(positive), help="a list (the set's own, or 1,2)")
    add(
        "--heap",
        type=list_of(heap_named),
        help="a list of sizes for each thread (256m), multiples of the live size (1.5x) and auto",
    )
    add("--size", type=positive, help="of each thread's data, in the workload's own unit")
    add("--requests", type=positive, help="timed requests for each thread")
    add("--seed", type=positive, default=1)
    add("--timeout", type=positive, default=300, help="seconds after which a run has failed (300)")
    add("--program", type=Path, default=BUILT.parent / "release" / "heapling", help="ours")
    add("--baseline", type=Path, help="another build of Heapling, to run as a peer")
    add(
        "--variant",
        type=variant,
        action="append",
        default=[],
        metavar="OPTIONS",
        help="Heapling with other options, to run as a peer: --variant='--mode single'",
    )
    add("--check", action="store_true", help="run each small case once, for its checksum")
    add(
        "--save",
        type=explained(lambda text: output_path(text, ".json")),
        metavar="FILE.json",
        help="store every run",
    )
    add(
        "--plot",
        type=explained(lambda text: output_path(text, ".svg")),
        metavar="FILE.svg",
        help="draw time against memory, for the cells with one thread",
    )
    add(
        "--load",
        type=Path,
        action="append",
        metavar="FILE.json",
        help="report saved runs, and run nothing; may be repeated",
    )
    return parser


def check_combination(options: argparse.Namespace, defaults: argparse.Namespace) -> None:
    given = [name for name, value in vars(options).items() if value != getattr(defaults, name)]
    for mode, companions in COMPANIONS.items():
        for name in given if mode in given else ():
            if name != mode and name not in companions:
                what = f"'{options.cells[0]}'" if name == "cells" else f"--{name}"
                raise ValueError(f"{what} does not go with --{mode}: leave one of them out")


def check_programs(options: argparse.Namespace) -> None:
    for path in (options.program, options.baseline):
        if path and not options.load and not (path.is_file() and os.access(path, os.X_OK)):
            raise ValueError(f"there is no program {path}: run ./dev build, or correct the path")
    for tool, package, needed in (
        ("time", "time", not options.load),
        ("gnuplot", "gnuplot-nox", options.plot),
    ):
        if needed and not shutil.which(tool):
            raise ValueError(f"the program {tool} is missing: run ./dev install {package}")


def starting_point(options: argparse.Namespace) -> Results:
    """The saved runs, or else an empty row for each cell that is to run."""
    if options.load:
        return load(options.load)
    if options.check:
        small = [cell for cell in known_checksums() if cell.requests == 20]
        return Results({replace(cell, heap="32m"): {} for cell in small})
    shape = Shape(options.threads, options.heap, options.size, options.requests, options.seed)
    names = options.cells or USUAL_SETS
    return Results(
        {cell: {} for name in names for cell in cells_named(name, shape)},
        {set_title(name, shape): members(name, shape) for name in names if name in SETS},
    )


def parse() -> tuple[argparse.Namespace, Results]:
    parser = command_line()
    options = parser.parse_intermixed_args()
    try:
        check_combination(options, parser.parse_args([]))
        results = starting_point(options)
        if options.plot and not panels(results.rows):
            raise ValueError(
                "--plot needs a workload on one thread, at no fixed rate, in two heaps of "
                "different fixed sizes: run the set tight, or give --heap 1.5x,3x"
            )
        check_programs(options)
    except ValueError as mistake:
        parser.error(str(mistake))
    return options, results

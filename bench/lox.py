"""Times Lox examples against the same programs in Python, in turns, and prints medians.

The Python is what a careful author would write: slots, local variables, ranges and integers. It runs
on the interpreter that runs this file. Times are of whole processes, and outputs must be equal.
"""

import argparse
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


class Tree:
    __slots__ = ("left", "right")

    def __init__(self, depth: int) -> None:
        if depth == 0:
            self.left: Any = None
            self.right: Any = None
        else:
            self.left = Tree(depth - 1)
            self.right = Tree(depth - 1)

    def count(self) -> Any:
        if self.left is None:
            return 1
        return 1 + self.left.count() + self.right.count()


def trees(deepest: int = 16) -> None:
    lasting = Tree(deepest)
    quota = 4 * lasting.count()
    for depth in range(4, deepest + 1, 4):
        nodes = 0
        while nodes < quota:
            nodes += Tree(depth).count()
        print(f"depth {depth}: {nodes} nodes")
    print(f"lasting: {lasting.count()} nodes")


def pair(head: Any, tail: Any) -> Any:
    return lambda first: head if first else tail


def adder() -> Any:
    so_far = 0

    def add(n):  # type: ignore[no-untyped-def]  # annotations would be built for each closure
        nonlocal so_far
        so_far += n
        return so_far

    return add


def total(length: int) -> Any:
    items = None
    for i in range(1, length + 1):
        items = pair(i, items)
    add = adder()
    while items is not None:
        add(items(True))
        items = items(False)
    return add(0)


def closures(lists: int = 20_000) -> None:
    print(sum(total(100) for _ in range(lists)))


class Entry:
    __slots__ = ("key", "label", "payload", "previous")

    def __init__(self, key: int, label: str, previous: Any) -> None:
        self.key = key
        self.label = label
        self.payload = bytes(64)
        self.previous = previous


def cache(slots: int = 100_000) -> None:
    table: list[Entry | None] = [None] * slots
    seed, replaced = 1, 0
    for i in range(10 * slots):
        seed = seed * 16807 % 2147483647
        slot = int(seed / 2147483647 * slots)
        old = table[slot]
        if old is not None:
            old.previous = None
            replaced += 1
        table[slot] = Entry(seed, f"entry {i}", old)
    print(replaced, "entries replaced")


PORTS: dict[str, Callable[[], None]] = {"trees": trees, "closures": closures, "cache": cache}


def timed(command: list[str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, output


def compare(name: str, program: Path, rounds: int) -> str:
    ours, theirs = [], []
    source = ROOT / "samples" / "lox" / "examples" / f"{name}.lox"
    for _ in range(rounds):
        lox, printed = timed([str(program), "run", str(source), "--quiet"])
        python, expected = timed([sys.executable, __file__, "--port", name])
        if printed != expected:
            sys.exit(f"{name} printed {printed!r} in Lox, and {expected!r} in Python")
        ours.append(lox)
        theirs.append(python)
    lox, python = statistics.median(ours), statistics.median(theirs)
    return f"| `{name}.lox` | {lox:.3f} s | {python:.3f} s | {python / lox:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=3)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "release" / "heapling")
    parser.add_argument("--port", choices=PORTS, help="only run this one, in Python")
    options = parser.parse_args()
    if options.port:
        return PORTS[options.port]()
    if not options.program.is_file():
        parser.error(f"there is no {options.program}: run ./dev build")
    python = f"{platform.python_implementation()} {platform.python_version()}"
    print(f"| Program | Lox | {python} | Ratio |\n|---|---|---|---|")
    for name in PORTS:
        print(compare(name, options.program.resolve(), options.rounds), flush=True)


if __name__ == "__main__":
    main()

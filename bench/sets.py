"""Which cells a name on the command line stands for: a set of them, or one workload's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cells import AUTO, WORKLOADS, Cell, heap_named

SECONDS_AT_A_RATE = 6


@dataclass(frozen=True)
class Grid:
    """Each of these workloads, in each heap, on each number of threads."""

    workloads: Sequence[str]
    heaps: Sequence[str] = ("256m",)
    threads: Sequence[int] = (1, 2)
    rate: int = 0


SETS = {
    "throughput": [Grid(["tenure", "churn", "trees", "cache", "splay"])],
    "tight": [Grid(["trees", "cache", "splay"], ["1.5x", "2x", "3x"])],
    "others": [Grid(["trie", "lru", "graph"], ["1.5x", "3x"])],
    "auto": [Grid(list(WORKLOADS), [AUTO], threads=[1])],
    "latency": [Grid(["cache", "splay"], rate=4000), Grid(["tenure"], threads=[1], rate=2000)],
}
USUAL_SETS = ["throughput", "tight", "others"]


@dataclass(frozen=True)
class Shape:
    """What the command line asks of every cell. None leaves a set's or a workload's own figure."""

    threads: Sequence[int] | None = None
    heaps: Sequence[str] | None = None
    size: int | None = None
    requests: int | None = None
    seed: int = 1


def cells_in(grid: Grid, shape: Shape) -> list[Cell]:
    if "trees" in grid.workloads and shape.size and not 5 <= shape.size <= 28:
        raise ValueError(f"--size cannot be {shape.size} for trees: it is a depth, from 5 to 28")
    requests = shape.requests or grid.rate * SECONDS_AT_A_RATE
    return [
        Cell(
            name,
            shape.size or WORKLOADS[name].size,
            requests or WORKLOADS[name].requests,
            threads,
            shape.seed,
            grid.rate,
            heap,
        )
        for name in grid.workloads
        for heap in shape.heaps or grid.heaps
        for threads in shape.threads or grid.threads
    ]


def cells_named(text: str, shape: Shape) -> list[Cell]:
    if text in SETS:
        return [cell for grid in SETS[text] for cell in cells_in(grid, shape)]
    match = re.fullmatch(r"(\w+)(?::([1-9]\d*))?(?:@([1-9]\d*))?(?:/(.+))?", text)
    if not match or match[1] not in WORKLOADS:
        raise ValueError(
            f"there is no cell '{text}': give a set ({', '.join(SETS)}), or "
            f"NAME[:THREADS][@RATE][/HEAP] with one of {', '.join(WORKLOADS)}"
        )
    if match[2]:
        shape = replace(shape, threads=[int(match[2])])
    if match[4]:
        shape = replace(shape, heaps=[heap_named(match[4])])
    return cells_in(Grid([match[1]], rate=int(match[3] or 0)), shape)


def members(name: str, shape: Shape = Shape()) -> list[str]:
    return list(dict.fromkeys(map(str, cells_named(name, shape))))


def set_title(name: str, shape: Shape) -> str:
    """Says what has changed a set's cells, so that its figures are not taken for the usual ones."""
    for option, values in (("--heap", shape.heaps), ("--threads", shape.threads)):
        if values:
            name += f" {option} {','.join(map(str, values))}"
    return name

"""What is measured. A cell is one workload at one size, thread count, heap and arrival rate."""

import re
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
SECONDS_AT_A_RATE = 6


@dataclass(frozen=True)
class Workload:
    size: int
    requests: int
    live: float  # the most bytes that one thread keeps alive at that size
    min_size: int = 1


WORKLOADS = {
    "tenure": Workload(100_000, 10_000, 101e6),
    "churn": Workload(64, 60_000, 32e3),
    "trees": Workload(21, 80, 101e6, min_size=5),
    "cache": Workload(400_000, 30_000, 115e6),
    "splay": Workload(60_000, 30_000, 70e6),
    "trie": Workload(1_000_000, 30_000, 21e6),
    "queue": Workload(100_000, 30_000, 28e6),
    "lru": Workload(80_000, 30_000, 84e6),
    "graph": Workload(500_000, 30_000, 64e6),
}

GROUPS = {
    "throughput": ["tenure", "churn", "trees", "cache", "splay"],
    "untuned": ["trie", "queue", "lru", "graph"],  # ported only to Java
    "latency": ["cache@4000", "splay@4000", "tenure:1@2000"],
}


@dataclass(frozen=True)
class Cell:
    workload: str
    size: int
    requests: int
    threads: int
    seed: int = 1
    rate: int = 0
    heap: int = 256 * MIB

    def __str__(self) -> str:
        return f"{self.workload}:{self.threads}" + (f"@{self.rate}" if self.rate else "")


@dataclass(frozen=True)
class Shape:
    """What the command line asks of every cell. None leaves a workload's own figure."""

    threads: list[int]
    heap: str
    size: int | None
    requests: int | None
    seed: int


def known_checksums() -> dict[Cell, str]:
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {Cell(name, *map(int, figures)): checksum for name, *figures, checksum in rows}


def heap_per_thread(text: str, name: str, size: int) -> int:
    match = re.fullmatch(r"(\d+\.?\d*) *(x|[mg](?:i?b)?)", text.strip().lower())
    if not match:
        raise ValueError(
            f"--heap cannot be '{text}': it takes a size (256m, 2g) or a multiple (2x)"
        )
    usual = WORKLOADS[name]
    growth = 2.0 ** (size - usual.size) if name == "trees" else size / usual.size
    unit = {"x": usual.live * growth / MIB, "m": 1, "g": 1024}[match[2][0]]
    return max(8, round(float(match[1]) * unit)) * MIB


def cells_named(text: str, shape: Shape) -> list[Cell]:
    if text in GROUPS:
        return [cell for member in GROUPS[text] for cell in cells_named(member, shape)]
    match = re.fullmatch(r"(\w+)(?::([1-9]\d*))?(?:@([1-9]\d*))?", text)
    if not match or match[1] not in WORKLOADS:
        raise ValueError(
            f"there is no cell '{text}': give {' or '.join(GROUPS)}, or NAME[:THREADS][@RATE] "
            f"with one of {', '.join(WORKLOADS)}"
        )
    name, rate = match[1], int(match[3] or 0)
    usual = WORKLOADS[name]
    size = shape.size or usual.size
    if size < usual.min_size or (name == "trees" and size > 28):
        raise ValueError(f"--size cannot be {size} for trees: it is a depth, from 5 to 28")
    requests = shape.requests or rate * SECONDS_AT_A_RATE or usual.requests
    heap = heap_per_thread(shape.heap, name, size)
    return [
        Cell(name, size, requests, threads, shape.seed, rate, heap * threads)
        for threads in ([int(match[2])] if match[2] else shape.threads)
    ]

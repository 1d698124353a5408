"""What is measured. A cell is one workload at one size, thread count, heap and arrival rate."""

import re
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
SMALLEST_HEAP_MIB = 8
AUTO = "auto"  # in place of a heap's size: each contestant chooses its own


@dataclass(frozen=True)
class Workload:
    size: int
    requests: int
    live: float  # the most bytes that one thread keeps alive at that size


WORKLOADS = {
    "tenure": Workload(100_000, 10_000, 101e6),
    "churn": Workload(64, 60_000, 32e3),
    "trees": Workload(21, 80, 101e6),
    "cache": Workload(400_000, 30_000, 115e6),
    "splay": Workload(60_000, 30_000, 70e6),
    "trie": Workload(1_000_000, 30_000, 21e6),
    "queue": Workload(100_000, 30_000, 28e6),
    "lru": Workload(80_000, 30_000, 84e6),
    "graph": Workload(500_000, 30_000, 64e6),
}


@dataclass(frozen=True)
class Cell:
    workload: str
    size: int
    requests: int
    threads: int
    seed: int = 1
    rate: int = 0
    heap: str = "256m"  # for each thread, as heap_named() spells it

    def __str__(self) -> str:
        rate = f"@{self.rate}" if self.rate else ""
        return f"{self.workload}:{self.threads}{rate}/{self.heap}"

    @property
    def live_bytes(self) -> float:
        usual = WORKLOADS[self.workload]
        is_depth = self.workload == "trees"
        growth = 2.0 ** (self.size - usual.size) if is_depth else self.size / usual.size
        return usual.live * growth * self.threads

    @property
    def heap_bytes(self) -> int:
        """For all the threads together. It is 0 where each contestant chooses."""
        if self.heap == AUTO:
            return 0
        unit = {"x": self.live_bytes / self.threads / MIB, "m": 1, "g": 1024}[self.heap[-1]]
        return max(SMALLEST_HEAP_MIB, round(float(self.heap[:-1]) * unit)) * MIB * self.threads


def heap_named(text: str) -> str:
    """Gives each heap one spelling: 256MiB is 256m, and 2.0x is 2x."""
    text = text.strip().lower()
    if text == AUTO:
        return AUTO
    match = re.fullmatch(r"(\d+\.?\d*) *(x|[mg](?:i?b)?)", text)
    if not match or float(match[1]) == 0:
        raise ValueError(
            f"a heap cannot be '{text}': give a size (256m, 2g), a multiple of the live size "
            f"(1.5x), or {AUTO}"
        )
    return f"{float(match[1]):g}{match[2][0]}"


def known_checksums() -> dict[Cell, str]:
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {
        Cell(name, int(size), int(requests), int(threads)): checksum
        for name, size, requests, threads, checksum in rows
    }

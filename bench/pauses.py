"""Pause p99 on one thread with default settings, at the usual size and at ten times that.

Nothing is pretouched, and the machine idles before each run. In a virtual machine the host then
takes free memory back, so the first touch of each page is as slow as it gets.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from cells import WORKLOADS

PROGRAM = Path(__file__).resolve().parent.parent / "build" / "release" / "heapling"
USUAL_HEAP_MIB = 256
SECONDS = {1: 4, 10: 30}  # by scale: a larger heap has fewer pauses a second


def measure(program: Path, workload: str, scale: int) -> dict[str, float]:
    size = [f"--size={WORKLOADS[workload].size * scale}", f"--heap={USUAL_HEAP_MIB * scale}m"]
    command = [str(program), "run", workload, *size, f"--duration={SECONDS[scale]}s", "--json"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    pauses: dict[str, float] = json.loads(done.stdout)["gc"]["pause_us"]
    return pauses


def main() -> None:
    parser = argparse.ArgumentParser("./dev pauses", description=__doc__)
    names = sorted(WORKLOADS.keys() - {"trees"})  # its size is a depth
    parser.add_argument("--workloads", nargs="+", choices=names, default=["cache", "splay"])
    parser.add_argument("--idle", type=float, default=20, help="seconds before each run (20)")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--program", type=Path, default=PROGRAM, help="another build")
    options = parser.parse_args()

    print("| Program | Size | Median, µs | p99, µs | p99 of each run | Longest, µs |")
    print("|---|---|---|---|---|---|")
    for workload in options.workloads:
        runs: dict[int, list[dict[str, float]]] = {scale: [] for scale in SECONDS}
        for _ in range(options.rounds):
            for scale, so_far in runs.items():
                time.sleep(options.idle)
                so_far.append(measure(options.program, workload, scale))
        for scale, each in runs.items():
            p50, p99, longest = (
                f"{statistics.median(run[name] for run in each):,.0f}"
                for name in ("p50", "p99", "max")
            )
            all_p99 = ", ".join(f"{run['p99']:.0f}" for run in each)
            print(f"| {workload} | {scale}x | {p50} | {p99} | {all_p99} | {longest} |", flush=True)


if __name__ == "__main__":
    main()

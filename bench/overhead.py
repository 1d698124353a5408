"""What profiling costs, in instructions: timing on a shared machine cannot resolve 1%.

Each workload runs under valgrind and a fixed schedule, for so many requests and for twice as many.
The difference is the cost of running. What is left is paid once: at the end, tracing the heap for
what is live and naming the addresses.

The heap is too large to need collecting, because one cycle more or less would swamp the answer. So
the percentages are of the mutator's instructions alone, and overstate the share of a real run.

Usage: overhead.py [PROGRAM [WORKLOAD...]]      needs valgrind
"""

import re
import subprocess
import sys
from pathlib import Path

from cells import WORKLOADS

SHARE_OF_REQUESTS = 40
HEAP = ["--heap=1g", "--region-size=256k", "--heuristics=passive", "--schedule=1"]
VALGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
# The options, and the most that each may add in percent.
MODES = {
    "sampling": (["--sample-interval=512k"], 3),
    "recording": (["--jfr=/dev/null", "--throttle=150/s"], 1),
}


def instructions(program: str, workload: str, requests: int, options: list[str]) -> int:
    command = [program, "run", workload, f"--requests={requests}", *HEAP]
    run = subprocess.run([*VALGRIND, *command, *options], capture_output=True, text=True)
    count = re.search(r"I +refs: +([\d,]+)", run.stderr)
    if run.returncode != 0 or not count:
        sys.exit(run.stderr)
    return int(count[1].replace(",", ""))


def costs(program: str, workload: str, options: list[str]) -> tuple[int, int]:
    """Of running, and of the rest."""
    requests = WORKLOADS[workload].requests // SHARE_OF_REQUESTS
    short, long = (instructions(program, workload, n * requests, options) for n in (1, 2))
    return long - short, 2 * short - long


def main(program: str, workloads: list[str]) -> int:
    within_bounds = True
    for workload in workloads:
        base, base_once = costs(program, workload, [])
        line = f"{workload:8}{base / 1e6:8.0f} M"
        for mode, (options, most) in MODES.items():
            running, once = costs(program, workload, options)
            percent = 100 * (running / base - 1)
            line += f"    {mode} {percent:+6.2f}%, and {(once - base_once) / 1e6:4.0f} M once"
            # tenure's mutator runs 50 instructions a kilobyte; its time is the collector's.
            within_bounds &= percent <= most or workload == "tenure"
        print(line, flush=True)
    return 0 if within_bounds else 1


if __name__ == "__main__":
    default = Path(__file__).resolve().parent.parent / "build" / "release" / "heapling"
    sys.exit(main((sys.argv[1:] or [str(default)])[0], sys.argv[2:] or list(WORKLOADS)))

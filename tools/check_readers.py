"""Gives Heapling's files to the tools that they are meant for, and checks what those read.

An exit status proves little: `jfr view` succeeds on a corrupt file. So each figure is compared
with the run's own JSON, or with what the program is known to allocate.

Usage: ./dev readers
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from peers import TOOLS, Missing, call, go_tool, jdk_tool

READERS = Path(__file__).resolve().parent / "readers"
ENVIRONMENT = {**os.environ, "NODE_PATH": str(TOOLS / "node" / "node_modules"), "CGO_ENABLED": "0"}
TREE_SIZE = 3000
# Tiny TLABs make so many events that the recording takes several chunks.
RUN = f"run splay --size {TREE_SIZE} --requests 4000 --heap 16m --tlab-size 2k --exact --json"
Json = dict[str, Any]
failures: list[str] = []


class Event(NamedTuple):
    thread: str
    name: str
    amount: int
    site: str


def output(*command: str | Path) -> str:
    run = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)
    if run.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stdout}{run.stderr}")
    return run.stdout + run.stderr


def expect(what: str, found: object, wanted: object) -> None:
    print(f"ok      {what}" if found == wanted else f"FAILED  {what}: {found}, not {wanted}")
    if found != wanted:
        failures.append(what)


def expect_near(what: str, found: float, wanted: float, margin: float) -> None:
    expect(what, wanted if abs(found - wanted) <= margin else found, wanted)


def expect_text(what: str, text: str, pattern: str) -> None:
    expect(what, pattern if re.search(pattern, text) else text, pattern)


def read_recording(file: Path) -> dict[str, list[Event]]:
    events: dict[str, list[Event]] = {}
    for line in output(jdk_tool("java"), READERS / "ReadRecording.java", file).splitlines():
        kind, thread, name, amount, site = line.split("\t")
        events.setdefault(kind[len("jdk.") :], []).append(Event(thread, name, int(amount), site))
    return events


def check_scenario(build: Path, file: Path) -> None:
    output(build / "samples" / "recordings", file)
    found = [event[:3] for event in read_recording(file)["ObjectAllocationSample"]]
    expect("RecordingFile: 100 arrays of 128 KiB", found, [("main", "[B", 128 << 10)] * 100)
    text = output(jdk_tool("jfr"), "print", "--events", "jdk.ObjectAllocationSample", file)
    sample = r'objectClass = byte\[\].*\n *weight = 128.0 kB\n *eventThread = "main"'
    expect("jfr print: the same", len(re.findall(sample, text)), 100)
    expect_text("jfr print: their stack", text, r"allocate_arrays\(\) line: \d+")


def check_recording(file: Path, result: Json) -> None:
    events, jfr = read_recording(file), jdk_tool("jfr")
    expect_text("jfr summary: several chunks", output(jfr, "summary", file), r"Chunks: (?!1\n)")
    weight = sum(event.amount for event in events["ObjectAllocationSample"])
    expect_near("RecordingFile: weights", weight, result["allocated_bytes"], 8 << 10)
    refills = events["ObjectAllocationInNewTLAB"]
    expect("RecordingFile: refills", len(refills), result["tlab"]["refills"])
    frames = [site["frames"][0] for site in result["sampler"]["sites"]]
    sites = {f"{frame['function'].split('::')[-1]}:{frame['line']}" for frame in frames}
    expect("RecordingFile: sites", {event.site for event in refills} - sites, set())
    cycles = [event.name for event in events["GarbageCollection"]]
    for kind in ("young", "major", "degenerated", "full"):
        expect(f"RecordingFile: {kind} cycles", cycles.count(kind), result["gc"][kind])
    expect("RecordingFile: heap summaries", len(events["GCHeapSummary"]), 2 * len(cycles))
    longest = max(event.amount for event in events["GCPhasePause"]) / 1000
    expect_near("RecordingFile: longest pause", longest, result["gc"]["pause_us"]["max"], 0.1)
    for view, pattern in {
        "allocation-by-class": r"(?s)byte\[\] +\d\d\.\d+%(?!.*byte)",
        "allocation-by-site": r"payload\(\) +\d\d\.\d+%",
        "allocation-by-thread": r"mutator-1 +100\.00%",
        "gc": r"Old Garbage Collection +\d.* MB +\d.* MB +\d",
        "gc-pauses": rf"Number of Pauses: {len(events['GCPhasePause']):,}\n",
        "gc-pause-phases": r"init-mark +\d",
        "gc-concurrent-phases": r"mark +\d",
        "tlabs": rf"Inside TLAB Count: {len(refills):,}\n",
    }.items():
        expect_text(f"jfr view {view}", output(jfr, "view", "--width", "160", view, file), pattern)


def check_profile(file: Path, result: Json) -> None:
    def top(index: str, *options: str) -> dict[str, int]:
        options = ("-top", "-unit=B", "-nodefraction=0", f"-sample_index={index}", *options)
        rows = [
            line.split() for line in output(go_tool(), "tool", "pprof", *options, file).split("\n")
        ]
        numbered = [row for row in rows if len(row) > 5 and re.fullmatch(r"[1-9]\d*B?", row[0])]
        return {" ".join(row[5:]): int(row[0].rstrip("B")) for row in numbered}

    types = result["sampler"]["types"]
    for unit, column in (("bytes", "space"), ("objects", "objects")):
        exact = {row["type"]: row[f"exact_{unit}"] for row in types}
        expect(f"pprof: exact_{column} by type", top(f"exact_{column}", "-tagleaf=class"), exact)
        for index, rows in (("alloc", types), ("inuse", [row["live"] for row in types])):
            total = sum(row[f"estimated_{unit}"] for row in rows)
            found = sum(top(f"{index}_{column}").values())
            expect_near(f"pprof: {index}_{column}", found, total, max(total / 1000, 1))
    line = result["sampler"]["sites"][0]["frames"][0]["line"]
    expect_text(
        "pprof: lines", str(top("alloc_space", "-lines")), rf"payload \S*splay.cpp:{line}\b"
    )


def check_snapshot(file: Path, result: Json) -> None:
    if not (TOOLS / "node" / "node_modules" / "@vscode" / "v8-heap-parser").exists():
        print(f"Installing @vscode/v8-heap-parser into {TOOLS / 'node'}", file=sys.stderr)
        options = ("--silent", "--ignore-scripts", "--prefix", str(TOOLS / "node"))
        call("npm", "install", *options, "@vscode/v8-heap-parser@0.1.0")
    classes = json.loads(output("node", READERS / "read_snapshot.js", file))
    count, _, retained = classes["samples::Node"]
    expect_near("v8-heap-parser: the tree's nodes", count, TREE_SIZE, 1)  # and perhaps a spare
    total = sum(own for _, own, _ in classes.values())
    expect("v8-heap-parser: they retain the rest", retained, total)
    live = sum(row["live"]["estimated_bytes"] for row in result["sampler"]["types"])
    expect_near("v8-heap-parser: the total is the profile's", total, live, total / 5)


def check_debugger(build: Path) -> None:
    argument = "$rdx" if os.uname().machine == "x86_64" else "$x1"
    commands = [
        "break *'heapling::core::shortest_path'",
        "run",
        "delete",
        "call heapling_locate($sp)",
        # The reference that the sample is asking about, as an address.
        f"set $object = *(char**) &'heapling::core::address_space' + 8 * (long) (unsigned) {argument}",
        "call heapling_why_alive($object)",
    ]
    options = [word for command in commands for word in ("-ex", command)]
    text = output("gdb", "-nx", "-batch", *options, build / "samples" / "locate")
    expect_text("gdb: heapling_locate", text, r"the stack of thread main, within \[0x")
    expect_text("gdb: heapling_why_alive", text, r"\nglobal handle -> Node\[\]\[3\] -> Node.right")


def main(build: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        jfr, pprof, snapshot = (Path(scratch, name) for name in ("a.jfr", "a.pb.gz", "a.snapshot"))
        check_scenario(build, jfr)
        options = [f"--jfr={jfr}", f"--pprof={pprof}", f"--heap-snapshot={snapshot}"]
        options += ["--sample-interval=8k", "--throttle=off", "--tlab-events", "--schedule=1"]
        result = json.loads(output(build / "heapling", *RUN.split(), *options))
        check_recording(jfr, result)
        check_profile(pprof, result)
        check_snapshot(snapshot, result)
    check_debugger(build)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1])))
    except Missing as reason:
        sys.exit(f"A reader is missing: {reason}")

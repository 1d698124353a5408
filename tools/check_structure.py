"""Checks what keeps the library readable, as docs/architecture.md states it.

- Includes point only down the table of folders.
- No modules include each other in a circle. A module is a header with its source file.
- What a student must read stays within its budget, and the README says how much that is.

Usage: check_structure.py
"""

import graphlib
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From the top down. Folders in one row may not include each other.
LAYERS = [
    ["lab"],
    ["report"],
    ["runtime"],
    ["inspect"],
    ["gc"],
    ["threads"],
    ["heap", "heuristics", "sampler"],
    ["support"],
]
DEPTH = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}
TEXTBOOK = ["none", "semispace", "mark_sweep", "mark_compact", "ref_count", "serial"]
TEXTBOOK_LINES = 200
BASE_CLASS_LINES = 150
CONCURRENT_LINES = 3600


def sources(*folders: str) -> list[Path]:
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    return sorted(file.relative_to(ROOT) for file in files if file.suffix in (".h", ".cpp"))


def text_of(file: Path) -> str:
    return (ROOT / file).read_text()


def includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include ["<]heapling/(\w+/.*)[">]', text_of(file), re.MULTILINE)
    return [Path(name) for name in names]


def upward_includes() -> Iterator[str]:
    for file in sources(*DEPTH):
        own = file.parts[0]
        for header in includes(file):
            if header.parts[0] != own and DEPTH[header.parts[0]] <= DEPTH[own]:
                yield f"{file} includes {header}, which is not below it"
            if "regulator" in file.parts and header.name == "cycles.h":
                yield f"{file} includes {header}: the regulator only reads figures and requests"


def module_of(file: Path) -> Path:
    """In the public API a Heap makes Mutators and a Mutator names its Heap, so each file is one."""
    return file if file.parts[0] == "runtime" else file.with_suffix("")


def include_cycles() -> Iterator[str]:
    graph: dict[Path, set[Path]] = {}
    for file in sources(*DEPTH):
        module = module_of(file)
        graph.setdefault(module, set()).update(set(map(module_of, includes(file))) - {module})
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as cycle:
        yield "these include each other in a circle: " + ", ".join(map(str, cycle.args[1]))


def lines_of_code(files: Iterable[Path]) -> int:
    """Leaves out blank lines, comments and includes."""
    lines = (line.strip() for file in files for line in text_of(file).splitlines())
    return sum(not re.match(r"$|//|#include|#pragma once", line) for line in lines)


def passed_budgets() -> Iterator[str]:
    budgets = {f"gc/{name}.cpp": TEXTBOOK_LINES for name in TEXTBOOK}
    budgets["gc/stop_the_world.h"] = BASE_CLASS_LINES
    for name, budget in budgets.items():
        if (count := len(text_of(Path(name)).splitlines())) > budget:
            yield f"{name} has {count} lines, and may have {budget}"

    files = sources("heap", "threads", "gc/concurrent")
    count = lines_of_code(file for file in files if not {"regulator", "speed"} & set(file.parts))
    print(f"The concurrent collector has {count:,} lines of code, of {CONCURRENT_LINES:,}.")
    if count > CONCURRENT_LINES:
        yield "the concurrent collector is over its budget"
    if f"{round(count, -2):,} lines of code" not in " ".join(text_of(Path("README.md")).split()):
        yield f"the README should give the concurrent collector {round(count, -2):,} lines of code"


def main() -> int:
    faults = [*upward_includes(), *include_cycles(), *passed_budgets()]
    print(*faults, f"{len(sources(*DEPTH))} files, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

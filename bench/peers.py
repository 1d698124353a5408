"""The contestants: how each is installed, built and started, with its best general settings."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from cells import AUTO, WORKLOADS, Cell

SOURCES = Path(__file__).resolve().parent
BUILT = SOURCES.parent / "build" / "bench"
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapling"
UNSAFE = ["--add-exports", "java.base/jdk.internal.misc=ALL-UNNAMED"]

Command = Callable[[Cell], list[str]]


class Missing(Exception):
    """A peer cannot run here. The message says why."""


@dataclass(frozen=True)
class Peer:
    prepare: Callable[[], Command]  # raises Missing
    workloads: Collection[str] = tuple(WORKLOADS)  # those that it has a port of
    is_collector: bool = True


def call(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as failure:
        raise Missing(str(failure)) from failure


@cache
def conda_tool(folder: str, package: str, program: str) -> Path:
    path = TOOLS / folder / "bin" / program
    if not path.exists():
        if not shutil.which("micromamba"):
            raise Missing(f"install micromamba, which fetches {package} into {TOOLS / folder}")
        print(f"Installing {package} from conda-forge into {TOOLS / folder}", file=sys.stderr)
        call("micromamba", "create", "-qy", "-p", TOOLS / folder, "-c", "conda-forge", package)
    return path


def jdk_tool(program: str) -> Path:
    return conda_tool("jdk", "openjdk=25", program)


def go_tool() -> Path:
    return conda_tool("go", "go-nocgo=1.26", "go")


def build(product: Path, *command: str | Path) -> None:
    ports = [path for path in SOURCES.rglob("*") if path.suffix in (".java", ".go", ".cpp", ".h")]
    if not product.exists() or product.stat().st_mtime < max(p.stat().st_mtime for p in ports):
        BUILT.mkdir(parents=True, exist_ok=True)
        call(*command)


def work(cell: Cell, prefix: str = "") -> list[str]:
    names = ("threads", "requests", "rate", "seed", "size")
    given = [name for name in names if not (prefix and name == "rate" and cell.rate == 0)]
    return [cell.workload] + [f"{prefix}{name}={getattr(cell, name)}" for name in given]


def heapling(program: Path, options: list[str]) -> Command:
    def command(cell: Cell) -> list[str]:
        # Latency is measured with the defaults, so it includes each page's first touch.
        fixed = [f"--heap={cell.heap_bytes}", *([] if cell.rate else ["--pretouch"])]
        heap = ["--heap-growth", "100"] if cell.heap == AUTO else fixed
        return [str(program), "run", *work(cell, "--"), *heap, "--json", *options]

    return command


def java(*collector: str) -> Command:
    launcher = jdk_tool("java")
    javac = launcher.with_name("javac")
    build(BUILT / "Workloads.class", javac, *UNSAFE, "-d", BUILT, SOURCES / "Workloads.java")

    def command(cell: Cell) -> list[str]:
        fixed = [f"-Xms{cell.heap_bytes}", f"-Xmx{cell.heap_bytes}", "-XX:+AlwaysPreTouch"]
        return [
            *(str(launcher), *collector, *([] if cell.heap == AUTO else fixed)),
            *("-XX:+UseCompactObjectHeaders", "-XX:+UseTransparentHugePages"),
            *(*UNSAFE, "-cp", str(BUILT), "Workloads", *work(cell)),
        ]

    return command


def go() -> Command:
    compiler, program = go_tool(), BUILT / "go"
    build(
        program, "env", "CGO_ENABLED=0", compiler, "build", "-o", program, SOURCES / "workloads.go"
    )

    def command(cell: Cell) -> list[str]:
        fixed = ["GOGC=off", f"GOMEMLIMIT={cell.heap_bytes}"]
        heap = ["-u", "GOGC", "-u", "GOMEMLIMIT"] if cell.heap == AUTO else fixed
        return ["env", *heap, str(program), *work(cell)]

    return command


def native(name: str, *flags: str) -> Command:
    program = BUILT / name
    # GCC inlines less from the ports' headers unless it knows that no other file uses them.
    compiler = ["c++", "-std=c++20", "-O3", "-fwhole-program"]
    build(program, *compiler, "-o", program, SOURCES / "workloads.cpp", *flags)
    return lambda cell: [str(program), *work(cell), f"heap={cell.heap_bytes}"]


PEERS = {
    "shenandoah": Peer(partial(java, "-XX:+UseShenandoahGC")),
    "genshen": Peer(partial(java, "-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational")),
    "zgc": Peer(partial(java, "-XX:+UseZGC")),
    "g1": Peer(partial(java, "-XX:+UseG1GC")),
    "parallel": Peer(partial(java, "-XX:+UseParallelGC")),
    "serial": Peer(partial(java, "-XX:+UseSerialGC")),
    "go": Peer(go, ("tenure", "churn", "trees", "cache", "splay")),
    "boehm": Peer(partial(native, "boehm", "-DPEER_BOEHM", "-lgc")),
    "mimalloc": Peer(
        partial(native, "mimalloc", "-lmimalloc"),
        WORKLOADS.keys() - {"trie", "queue"},
        is_collector=False,
    ),
}


def is_rival(name: str) -> bool:
    """Whether a contestant may be the best collector in a cell. Heapling's variants may not."""
    return name in PEERS and PEERS[name].is_collector

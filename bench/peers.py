"""The contestants: how each is installed, built and started, with its best general settings."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from cells import Cell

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
    if not program.is_file():
        raise Missing(f"there is no {program}: run ./dev build")
    return lambda cell: [
        *(str(program), "run", *work(cell, "--")),
        *(f"--heap={cell.heap}", "--pretouch", "--json", *options),
    ]


def java(*collector: str) -> Command:
    launcher = jdk_tool("java")
    javac = launcher.with_name("javac")
    build(BUILT / "Workloads.class", javac, *UNSAFE, "-d", BUILT, SOURCES / "Workloads.java")
    return lambda cell: [
        *(str(launcher), f"-Xms{cell.heap}", f"-Xmx{cell.heap}", *collector),
        *("-XX:+UseCompactObjectHeaders", "-XX:+UseTransparentHugePages", "-XX:+AlwaysPreTouch"),
        *(*UNSAFE, "-cp", str(BUILT), "Workloads", *work(cell)),
    ]


def go() -> Command:
    compiler, program = go_tool(), BUILT / "go"
    build(
        program, "env", "CGO_ENABLED=0", compiler, "build", "-o", program, SOURCES / "workloads.go"
    )
    return lambda cell: ["env", "GOGC=off", f"GOMEMLIMIT={cell.heap}", str(program), *work(cell)]


def native(name: str, *flags: str) -> Command:
    program = BUILT / name
    build(program, "c++", "-std=c++20", "-O3", "-o", program, SOURCES / "workloads.cpp", *flags)
    return lambda cell: [str(program), *work(cell), f"heap={cell.heap}"]


PEERS = {
    "shenandoah": Peer(partial(java, "-XX:+UseShenandoahGC")),
    "genshen": Peer(partial(java, "-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational")),
    "zgc": Peer(partial(java, "-XX:+UseZGC")),
    "g1": Peer(partial(java, "-XX:+UseG1GC")),
    "parallel": Peer(partial(java, "-XX:+UseParallelGC")),
    "serial": Peer(partial(java, "-XX:+UseSerialGC")),
    "go": Peer(go),
    "boehm": Peer(partial(native, "boehm", "-DPEER_BOEHM", "-lgc")),
    "mimalloc": Peer(partial(native, "mimalloc", "-lmimalloc"), is_collector=False),
}

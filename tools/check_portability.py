"""Checks that Clang, and ARM64 under emulation, give the same output as GCC on x86-64.

It runs every mutator that `heapling list` names, every Lox example and every lesson's commands with
each build. The ARM64 builds must also give the benchmark's checksums, and keep every object when
pages are 16 or 64 KiB.

Usage: ./dev arm64
"""

import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from cells import known_checksums
from check_lessons import COMMAND, PAGES, PART, ROOT, run

REFERENCE = "release"
ARM64 = ("arm64", "arm64-clang")
OTHERS = ("clang", *ARM64)
# The real algorithm of pointer authentication is slow to emulate.
QEMU = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", os.environ["HEAPLING_ARM64_ROOT"]]
SCRATCH = tempfile.TemporaryDirectory()

# What a schedule does not decide: the resident size, addresses outside the heap, and how much of
# a C++ function's name the compiler records. Its file and line must match.
NOT_SCHEDULED = re.compile(r"peaked at .*|\b0x[0-9a-f]{10,}|(?<= in )\S+(?= \(\w+\.(?:cpp|h):)")
# The C library may round these either way. support/portable_math.h has those that Heapling needs.
INEXACT = re.compile(
    r" U ((?:exp|expm1|log|log1p|pow|a?sin|a?cos|a?tan|erfc?|cbrt)(?:2|10|h)?[fl]?)@"
)

Check = Callable[[], str]  # gives what is wrong, or nothing


def program_of(preset: str) -> Path:
    return ROOT / "build" / preset / "heapling"


def launcher(preset: str, *emulator_options: str) -> Path:
    """A folder for the PATH, in which `heapling` starts this build."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    emulator = [*QEMU, *emulator_options] if preset in ARM64 else []
    script = folder / "heapling"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*emulator, str(program_of(preset))])} "$@"\n')
    script.chmod(0o755)
    return folder


LAUNCHERS = {preset: launcher(preset) for preset in (REFERENCE, *OTHERS)}


@cache
def output(command: str, preset: str = REFERENCE) -> str:
    text = NOT_SCHEDULED.sub("...", run(command, LAUNCHERS[preset]))
    return re.sub(" {2,}", "  ", text)  # a longer name makes a wider column


def sample_commands() -> list[str]:
    listing = run("heapling list").split("\n\n")[0]
    work = []
    for name, size in re.findall(r"^  ([a-z][\w-]*) .*(?:\n +--size (\d+))?", listing, re.M):
        if size:  # a large size counts objects, and a small one may be a depth
            small = int(size) // 100 if int(size) > 10_000 else int(size) // 2
            work.append(f"{name} --size {small} --threads 2 --set nursery=256k --duration 30ms")
        else:
            work.append(f"{name} --size 10 --duration 100ms")
    work = [f"{each} --heap 32m" for each in work]
    work += [str(path.relative_to(ROOT)) for path in sorted(ROOT.glob("samples/lox/examples/*"))]
    return [f"heapling run {each} --schedule 5 --gc-log - --sample-interval 64k" for each in work]


def lesson_commands() -> list[str]:
    blocks = [block for page in PAGES for block, _ in PART.findall(page.read_text())]
    commands = [command for block in blocks for command, _ in COMMAND.findall(block)]
    return [command for command in dict.fromkeys(commands) if "heapling " in command]


def same_everywhere(command: str) -> str:
    wanted = output(command).splitlines()
    fault = ""
    for preset in OTHERS:
        found = output(command, preset).splitlines()
        lines = list(difflib.unified_diff(wanted, found, REFERENCE, preset, n=0, lineterm=""))
        fault += "".join(f"{line}\n" for line in lines[:12])
    return fault


def collects_the_same(command: str) -> str:
    """Equal refusals would prove nothing, and nor would equal runs without a cycle."""
    text = output(command)
    if "(exit status" in text or "GC(0)" not in text:
        return f"it fails, or runs no cycle:\n{text[-1000:]}"
    return same_everywhere(command)


def gives_checksum(command: str, checksum: str, folder: Path) -> str:
    text = run(command, folder)
    return "" if checksum in text and "(exit status" not in text else f"not {checksum}:\n{text}"


def checksum_checks() -> dict[str, Check]:
    """On real threads."""
    checks: dict[str, Check] = {}
    for cell, checksum in known_checksums().items():
        work = f"--size {cell.size} --requests {cell.requests} --threads {cell.threads}"
        command = f"heapling run {cell.workload} {work} --heap 8m"
        for preset in ARM64 if cell.requests == 20 else ():
            checks[f"{preset}: {command}"] = partial(
                gives_checksum, command, checksum, LAUNCHERS[preset]
            )
    return checks


def page_checks() -> dict[str, Check]:
    """Regions of 32 KiB are given back at once, while their neighbours are in use."""
    checks: dict[str, Check] = {}
    for page in (16, 64):
        library = Path(SCRATCH.name, f"pages_{page}k.so")
        compiler = ["aarch64-linux-gnu-g++", "-shared", "-fPIC", f"-DPAGE_KIB={page}"]
        subprocess.run([*compiler, ROOT / "tools" / "large_pages.cpp", "-o", library], check=True)
        for work in ("splay --size 500 --requests 200", "cache --size 2000 --requests 100"):
            command = f"heapling run {work} --heap 2m --schedule 7 --set uncommit-delay=0 --verify"
            checksum = re.findall(r"^Checksum +(\w+)", output(command), re.M)[0]
            for preset in ARM64:
                folder = launcher(preset, "-E", f"LD_PRELOAD={library}")
                checks[f"{preset}, pages of {page} KiB: {command}"] = partial(
                    gives_checksum, command, checksum, folder
                )
    return checks


def inexact_functions() -> str:
    symbols = subprocess.check_output(["nm", "--dynamic", program_of(REFERENCE)], text=True)
    return " ".join(INEXACT.findall(symbols))


def main() -> int:
    checks: dict[str, Check] = {
        "no function that the C library may round either way": inexact_functions,
        **checksum_checks(),
        **page_checks(),
        **{command: partial(collects_the_same, command) for command in sample_commands()},
        **{command: partial(same_everywhere, command) for command in lesson_commands()},
    }
    failed = 0
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        for name, result in [(name, pool.submit(check)) for name, check in checks.items()]:
            fault = result.result()
            print(f"FAILED  {name}\n{fault}" if fault else f"ok      {name}", flush=True)
            failed += bool(fault)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

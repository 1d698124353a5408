"""Runs clang-tidy on all the C++ that the build compiles, and skips a file that has passed unchanged.

A pass is remembered under a hash of all that could alter it: the tool, its configuration, the
compile command, and the text of the file and of each of the project's headers that it reads.

Usage: tidy.py BUILD_FOLDER [PATH...]
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heapling" / "tidy"
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


def compiler_and_flags(entry: dict[str, str]) -> list[str]:
    """Leaves out the files, among them GCC's precompiled header, which Clang cannot read."""
    command = shlex.split(entry["command"])
    for option in ("-o", "-c", "-include"):
        if option in command:
            at = command.index(option)
            del command[at : at + 2]
    # .clang-tidy makes the project's warnings errors. -Werror would add the system headers'.
    # Only GCC has a use for --param.
    return [word for word in command if word != "-Werror" and not word.startswith("--param=")]


def fingerprint(entry: dict[str, str], version: bytes) -> str:
    command = compiler_and_flags(entry)
    listing = [*command, "-MM", entry["file"]]
    rule = subprocess.run(listing, cwd=entry["directory"], capture_output=True, text=True)
    inputs = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    digest = hashlib.sha256(version + shlex.join(command).replace(str(ROOT), "").encode())
    for path in (str(ROOT / ".clang-tidy"), entry["file"], *inputs):
        digest.update(Path(entry["directory"], path).read_bytes())
    return digest.hexdigest()


def passes(entry: dict[str, str], version: bytes) -> bool:
    mark = PASSED / fingerprint(entry, version)
    if mark.exists():
        return True
    command = [*TIDY, entry["file"], "--", *compiler_and_flags(entry)[1:]]
    run = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(build: str, *paths: str) -> int:
    wanted = [Path(path).resolve() for path in paths]
    wanted = wanted or [folder for folder in ROOT.iterdir() if folder.name != "build"]
    if not paths:
        wanted += Path(build).resolve().glob("CMakeFiles/*/Unity")
    entries = [
        entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
        if any(Path(entry["file"]).resolve().is_relative_to(path) for path in wanted)
    ]
    version = subprocess.check_output([TIDY[0], "--version"]).splitlines()[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(jobs) as pool:
        passed = sum(pool.map(lambda entry: passes(entry, version), entries))
    print(f"clang-tidy: {passed} of {len(entries)} files pass")
    return 0 if entries and passed == len(entries) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

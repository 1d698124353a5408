"""Runs every command in the lessons, and checks what they say about its output.

In a `console` block, the lines after a command are its whole output. If any ends with "...", which
stands for lines or the rest of a line, they are an excerpt: lines of the output, in order. The output
of a command that fails ends with "(exit status N)".

<!-- claim: EXPRESSION --> is the sentence before it, in Python. There `out[0]` is the page's first
command's output and `out[-1]` the latest, and `out[-1]["# refills"]` is the figure at the #.

Usage: check_lessons.py [--update] [PAGE...]
With --update, quoted lines whose figures have changed are rewritten. The claims must still hold.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXERCISES = ROOT / "docs" / "lessons" / "exercises"
PAGES = [*sorted(EXERCISES.parent.glob("*.md")), ROOT / "docs" / "follow.md"]
PART = re.compile(r"^```console\n(.*?)^```$|<!-- claim: (.*?) -->", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
UNITS: dict[str, float] = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "K": 2**10}
TIMES = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
FIGURE = rf"(?:0x[0-9a-f]+|\d+(?:[,.]\d+)*)(?: ?(?:{'|'.join([*UNITS, *TIMES])})\b)?"


@dataclass
class Output:
    text: str

    def __contains__(self, pattern: str) -> bool:
        return bool(self.all(pattern))

    def __getitem__(self, pattern: str) -> float:
        return self.all(pattern)[0]

    def all(self, pattern: str) -> list[float]:
        """Each match of a regular expression. # is the figure to give, and @ one to pass over."""
        pattern = pattern.replace(" ", " +").replace("#", f"(?P<it>{FIGURE})").replace("@", FIGURE)
        matches = re.finditer(pattern, self.text, re.MULTILINE)
        return [value_of(match.groupdict().get("it", "1")) for match in matches]


def value_of(figure: str) -> float:
    """In bytes or seconds, if it has a unit."""
    number = figure.rstrip("".join([*UNITS, *TIMES, " "]))
    return float(number.replace(",", "")) * {**UNITS, **TIMES}.get(figure[len(number) :].strip(), 1)


def shape(line: str) -> str:
    return " ".join(re.sub(FIGURE, "#", line).split())


def run(command: str, programs: Path = ROOT / "build" / "release") -> str:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=ROOT,
        env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.stdout + (f"(exit status {done.returncode})\n" if done.returncode else "")


class Lesson:
    def __init__(self, update: bool) -> None:
        self.update = update
        self.faults: list[str] = []
        self.outputs: list[Output] = []
        self.claims = 0

    def check_part(self, part: re.Match[str]) -> str:
        """Returns the part as it should read."""
        if part[2] is None:
            return f"```console\n{COMMAND.sub(self.check_command, part[1])}```"
        self.claims += 1
        try:
            if not eval(f"({part[2]})", {"out": self.outputs, **UNITS}):
                self.faults.append(f"this is not so: {part[2]}")
        except IndexError:
            self.faults.append(f"this speaks of a figure that was not printed: {part[2]}")
        return part[0]

    def check_command(self, command: re.Match[str]) -> str:
        text = run(command[1])
        self.outputs.append(Output(text))
        quoted, left = command[2].splitlines(), text.splitlines()
        statuses = [re.findall(r"^\(exit status \d+\)$", t, re.M) for t in (command[2], text)]
        if statuses[0] != statuses[1]:
            self.faults.append(f"`{command[1]}` ends differently:\n{text[-2000:]}")
            return command[0]
        if self.update and not any(line.endswith("...") for line in quoted):
            quoted = left
        elif not any(line.endswith("...") for line in quoted) and quoted != left:
            self.faults.append(f"`{command[1]}` prints, for --update to take:\n{text}")
        else:
            quoted = self.check_excerpt(command[1], quoted, left)
        return "".join(f"{line}\n" for line in (f"$ {command[1]}", *quoted))

    def check_excerpt(self, command: str, quoted: list[str], left: list[str]) -> list[str]:
        for index, line in enumerate(quoted):
            if line in ("...", ""):
                continue
            start = line.removesuffix("...")
            cut = [each[: len(start)] + "..." if start != line else each for each in left]
            alike = [at for at, each in enumerate(cut) if shape(each) == shape(line)]
            if line not in cut and not (self.update and alike):
                instead = f"\nbut, for --update to take,\n  {cut[alike[0]]}" if alike else ""
                self.faults.append(f"`{command}` does not print\n  {line}{instead}")
                break
            at = cut.index(line) if line in cut else alike[0]
            quoted[index], left = cut[at], left[at + 1 :]
        return quoted


def untried_exercises(text: str) -> list[str]:
    """Each exercise's starter must be shown to fail, and its solution to pass."""
    shown = dict(COMMAND.findall("".join(block for block, _ in PART.findall(text))))
    return [
        f"no lesson shows the starter of {name} failing and its solution passing"
        for name in sorted(path.parent.name for path in EXERCISES.glob("*/starter.*"))
        if "Not solved yet.\n" not in shown.get(f"./dev exercise {name}", "")
        or "Solved.\n" not in shown.get(f"./dev exercise {name} solution", "")
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lessons", description=__doc__.splitlines()[0])
    parser.add_argument("--update", action="store_true", help="bring quoted figures up to date")
    parser.add_argument("pages", nargs="*", type=Path, help="those to check (all)")
    arguments = parser.parse_args()
    faults = untried_exercises("".join(page.read_text() for page in PAGES))
    for page in arguments.pages or PAGES:
        lesson = Lesson(arguments.update)
        text = PART.sub(lesson.check_part, page.read_text())
        if arguments.update:
            page.write_text(text)
        print(f"{page.name}: {len(lesson.outputs)} commands, {lesson.claims} claims", flush=True)
        faults += [f"{page.name}: {fault}" for fault in lesson.faults]
    print(*faults, f"{len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

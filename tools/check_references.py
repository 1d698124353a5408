"""Checks that what the manual points to is there.

- A link leads to a file, and to a heading in it if it names one.
- In a table headed "File", each name in backquotes occurs in a file that its row links to.
- A block of code after <!-- from PATH --> is in that file, word for word. In a lesson, all are.
- The table of HotSpot's flags agrees with `heapling list settings`.
- The table of JSON keys agrees with `heapling run --json`.
- The tables headed "Rule" name every rule that can start a cycle, and no other.

Usage: check_references.py PROGRAM
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
BLOCK = re.compile(r"^(?:<!-- from (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_TABLE = re.compile(r"^\| File \|.*\n(?:\|.*\n)+", re.MULTILINE)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path, prose: str) -> Iterator[str]:
    for path, anchor in LINK.findall(prose):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"there is no {path}"
        elif anchor and (target.suffix != ".md" or anchor not in anchors(target)):
            yield f"{target.name} has no heading #{anchor}"


def missing_names(page: Path, prose: str) -> Iterator[str]:
    for row in "".join(FILE_TABLE.findall(prose)).splitlines():
        files = [page.parent / path for path, _ in LINK.findall(row)]
        text = "".join(file.read_text() for file in files if file.is_file())
        for name in re.findall(r"`([\w:]+)`", row):
            if not all(re.search(rf"\b{part}\b", text) for part in name.split("::")):
                yield f"{name} is not in {', '.join(file.name for file in files)}"


def misquotations(page: Path) -> Iterator[str]:
    for path, language, code in BLOCK.findall(page.read_text()):
        first = code.splitlines()[0]
        if path:
            source = (ROOT / path).read_text() if (ROOT / path).is_file() else ""
            if " ".join(code.split()) not in " ".join(source.split()):
                yield f"{path} does not have the code that begins: {first}"
        elif page.parent.name == "lessons" and language not in ("console", "sh", "text"):
            yield f"no file is named for the code that begins: {first}"


def wrong_flags(page: Path, program: str) -> Iterator[str]:
    listing = subprocess.check_output([program, "list", "settings"], text=True)
    real = set(re.findall(r"^(\S+) = .*\n.*\n.*; also -XX:(\w+)$", listing, re.MULTILINE))
    told = set(re.findall(r"^\| `([a-z-]+)` \| `(\w+)`", page.read_text(), re.MULTILINE))
    for setting, flag in sorted(real ^ told):
        yield f"{setting} and {flag} are {'missing' if (setting, flag) in real else 'no pair'}"


def first_column(page: Path, heading: str) -> list[str]:
    """The first cell of each row, in the tables whose first column has this heading."""
    tables = re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", page.read_text(), re.MULTILINE)
    return [row.split("|")[1].strip() for row in "".join(tables).splitlines()]


def differences(what: str, real: set[str], told: set[str]) -> Iterator[str]:
    for name in sorted(real ^ told):
        yield f"the {what} {name} {'is missing' if name in real else 'does not exist'}"


def wrong_keys(page: Path, program: str) -> Iterator[str]:
    # A spec that samples has every key.
    options = "run mixed-sizes --duration 1ms --sample-interval 4k --json".split()
    result = json.loads(subprocess.check_output([program, *options]))
    groups = {"latency_us", "gc", "tlab", "sampler"}
    real = (set(result) - groups) | {f"{group}.{key}" for group in groups for key in result[group]}
    told = set(re.findall(r"`([\w.]+)`", " ".join(first_column(page, "Key"))))
    return differences("key", real, told)


def wrong_rules(page: Path) -> Iterator[str]:
    source = (ROOT / "support/events/decision.cpp").read_text()
    real = set(re.findall(r'"([a-z-]+)"', source.partition("kNames{")[2].partition("}")[0]))
    return differences("rule", real, set(first_column(page, "Rule")))


def main(program: str) -> int:
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    faults = []
    for page in pages:
        prose = BLOCK.sub("", page.read_text())
        found = [*broken_links(page, prose), *missing_names(page, prose), *misquotations(page)]
        if page.name == "hotspot.md":
            found += wrong_flags(page, program)
        elif page.name == "commands.md":
            found += wrong_keys(page, program)
        elif page.name == "heuristics.md":
            found += wrong_rules(page)
        faults += [f"{page.relative_to(ROOT)}: {fault}" for fault in found]
    print(*faults, f"{len(pages)} pages, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

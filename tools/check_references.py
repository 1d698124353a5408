"""Checks that what the manual points to is there.

- A link leads to a file, and to a heading in it if it names one.
- In a table headed "File", each name in backquotes occurs in a file that its row links to.
- A block of code after <!-- from PATH --> is in that file, word for word. In a lesson, all are.
- The table of HotSpot's flags agrees with `heapling list settings`.

Usage: check_references.py PROGRAM
"""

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


def main(program: str) -> int:
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    faults = []
    for page in pages:
        prose = BLOCK.sub("", page.read_text())
        found = [*broken_links(page, prose), *missing_names(page, prose), *misquotations(page)]
        if page.name == "hotspot.md":
            found += wrong_flags(page, program)
        faults += [f"{page.relative_to(ROOT)}: {fault}" for fault in found]
    print(*faults, f"{len(pages)} pages, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""The runs that were made, and the JSON file that keeps them."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from cells import WORKLOADS, Cell, heap_named

OURS = "heapling"
FORMAT = 1


@dataclass(frozen=True)
class Run:
    score: float  # seconds, or at a fixed rate the 99.9th percentile of latency in microseconds
    cpu_seconds: float
    rss_bytes: int
    fallbacks: int | None  # degenerated and full cycles, which only Heapling reports
    note: str


Figure = Callable[[Run], float]


def score(run: Run) -> float:
    return run.score


@dataclass
class Entry:
    """One contestant in one cell."""

    runs: list[Run] = field(default_factory=list)
    failure: str = ""
    dropped: bool = False  # by --contenders, after the first round

    @property
    def counts(self) -> bool:
        return bool(self.runs) and not self.failure

    def median(self, figure: Figure = score) -> float:
        return median(map(figure, self.runs))


Row = dict[str, Entry]  # by contestant


@dataclass
class Results:
    rows: dict[Cell, Row] = field(default_factory=dict)
    sets: dict[str, list[str]] = field(default_factory=dict)  # those asked for: their cells' names

    def to_json(self) -> str:
        rows = [
            {"cell": asdict(cell), "entries": {name: asdict(entry) for name, entry in row.items()}}
            for cell, row in self.rows.items()
        ]
        return json.dumps({"format": FORMAT, "sets": self.sets, "rows": rows}, indent=1) + "\n"


def read(path: Path) -> Results:
    saved = json.loads(path.read_text())
    if saved["format"] != FORMAT:
        raise ValueError
    results = Results(sets={title: list(map(str, names)) for title, names in saved["sets"].items()})
    for row in saved["rows"]:
        cell = Cell(**row["cell"])
        if cell.workload not in WORKLOADS or heap_named(cell.heap) != cell.heap:
            raise ValueError
        results.rows[cell] = {
            name: Entry(**entry | {"runs": [Run(**run) for run in entry["runs"]]})
            for name, entry in row["entries"].items()
        }
        runs = [run for entry in results.rows[cell].values() for run in entry.runs]
        figures = [x for run in runs for x in (run.score, run.cpu_seconds, run.rss_bytes)]
        if not all(figure > 0 for figure in (cell.size, cell.threads, *figures)):
            raise ValueError
    return results


def load(paths: list[Path]) -> Results:
    """Where two files have the same contestant in the same cell, the later file's runs are kept."""
    merged = Results()
    first_seen: dict[tuple[str, int], tuple[Cell, Path]] = {}
    for path in paths:
        try:
            results = read(path)
        except OSError as failure:
            raise ValueError(f"cannot read {path}: {failure.strerror}; check the path") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"{path} holds no saved runs: give a file that --save wrote") from None
        merged.sets |= results.sets
        for cell, row in results.rows.items():
            other, source = first_seen.setdefault((cell.workload, cell.rate), (cell, path))
            if (cell.size, cell.requests, cell.seed) != (other.size, other.requests, other.seed):
                raise ValueError(
                    f"{source} and {path} ran {cell.workload} with a different --size, --requests "
                    "or --seed, so their times do not compare: load one at a time"
                )
            merged.rows.setdefault(cell, {}).update(row)
    return merged

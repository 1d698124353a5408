"""The results as text. A ratio is a peer's figure over Heapling's, so above 1 Heapling leads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean, median

from cells import MIB, Cell

OURS = "heapling"


@dataclass(frozen=True)
class Run:
    score: float  # seconds, or at a fixed rate the 99.9th percentile of latency in microseconds
    cpu_seconds: float
    rss_bytes: int
    note: str


# By cell and contestant. One that failed has the reason in place of its runs.
Results = dict[Cell, dict[str, list[Run] | str]]


def middle(runs: list[Run], figure: Callable[[Run], float]) -> float:
    return median(map(figure, runs))


def ratios(row: dict[str, list[Run] | str], figure: Callable[[Run], float]) -> dict[str, float]:
    medians = {name: middle(runs, figure) for name, runs in row.items() if isinstance(runs, list)}
    return {name: value / medians[OURS] for name, value in medians.items() if OURS in medians}


def score(run: Run) -> float:
    return run.score


def cpu(run: Run) -> float:
    return run.cpu_seconds


def cell_table(cell: Cell, row: dict[str, list[Run] | str]) -> Iterator[str]:
    title = f"{cell}, {cell.heap // MIB} MiB"
    unit, decimals = ("p99.9 us", 1) if cell.rate else ("seconds", 3)
    yield f"\n{title:<24}{unit:>10}{'spread':>8}{'ratio':>9}{'CPU s':>8}{'RSS MiB':>9}"
    against = ratios(row, score)
    for name, runs in row.items():
        if isinstance(runs, str):
            yield f"  {name:<22}failed: {runs}"
            continue
        typical = middle(runs, score)
        spread = (max(map(score, runs)) - min(map(score, runs))) / typical
        ratio = f"{against[name]:.2f}x" if name in against else "-"
        yield (
            f"  {name:<22}{typical:>10.{decimals}f}{spread:>8.0%}{ratio:>9}{middle(runs, cpu):>8.2f}"
            f"{max(run.rss_bytes for run in runs) / MIB:>9.0f}  {runs[-1].note}"
        ).rstrip()


def means(results: Results, collectors: list[str]) -> Iterator[str]:
    """Over the cells that ran flat out. A contestant that failed in one says how many it has."""
    times = {cell: ratios(row, score) for cell, row in results.items() if not cell.rate}
    cpus = {cell: ratios(results[cell], cpu) for cell in times}
    best = "best in each cell"
    for row in (*times.values(), *cpus.values()):
        if rivals := [row[name] for name in collectors if name in row]:
            row[best] = min(rivals)
    names = dict.fromkeys(name for row in times.values() for name in row if name != OURS)
    if not names:
        return

    def mean(table: dict[Cell, dict[str, float]], name: str, without: str = "") -> str:
        found = [
            row[name] for cell, row in table.items() if name in row and cell.workload != without
        ]
        return f"{geometric_mean(found):.2f}x" if found else "-"

    yield f"\n{'Geometric means':<24}{'time':>10}{'no tenure':>11}{'CPU':>9}   worst cell"
    for name in names:
        ran = {cell: row[name] for cell, row in times.items() if name in row}
        worst = min(ran, key=ran.__getitem__)
        partial = f" (only {len(ran)} of {len(times)} cells)" if len(ran) < len(times) else ""
        yield (
            f"  {name:<22}{mean(times, name):>10}{mean(times, name, 'tenure'):>11}"
            f"{mean(cpus, name):>9}   {ran[worst]:.2f}x {worst}{partial}"
        )


def report(results: Results, collectors: list[str]) -> str:
    lines = [line for cell, row in results.items() for line in cell_table(cell, row)]
    return "\n".join([*lines, *means(results, collectors)])

"""The results as text. A ratio is a peer's figure over Heapling's, so above 1 Heapling leads."""

from collections.abc import Iterator
from statistics import geometric_mean

from cells import AUTO, MIB, Cell
from peers import is_rival
from results import OURS, Entry, Figure, Results, Row, Run, score
from sets import SETS, members

BEST = "best in each cell"


def cpu(run: Run) -> float:
    return run.cpu_seconds


def rss(run: Run) -> float:
    return run.rss_bytes


def ratios(row: Row, figure: Figure) -> dict[str, float]:
    """Also has BEST, from the collectors that went through every round."""
    medians = {name: entry.median(figure) for name, entry in row.items() if entry.counts}
    if finalists := [medians[name] for name in medians if is_rival(name) and not row[name].dropped]:
        medians[BEST] = min(finalists)
    return {name: value / medians[OURS] for name, value in medians.items() if OURS in medians}


def most_fallbacks(entry: Entry) -> int | None:
    return max((run.fallbacks for run in entry.runs if run.fallbacks is not None), default=None)


def cell_table(cell: Cell, row: Row, width: int) -> Iterator[str]:
    is_auto = cell.heap == AUTO
    title = str(cell) if is_auto else f"{cell}, {cell.heap_bytes // MIB} MiB"
    unit, decimals = ("p99.9 us", 1) if cell.rate else ("seconds", 3)
    yield (
        f"\n{title:<{width + 2}}{unit:>10}{'runs':>6}{'spread':>8}{'ratio':>9}{'CPU s':>8}"
        f"{'RSS MiB':>9}{'RSS/live'.rjust(10) if is_auto else ''}{'degen+full':>12}"
    )
    against = ratios(row, score)
    for name, entry in row.items():
        if not entry.counts:
            yield f"  {name:<{width}}failed: {entry.failure}"
            continue
        runs, fallbacks = entry.runs, most_fallbacks(entry)
        spread = (max(map(score, runs)) - min(map(score, runs))) / entry.median()
        ratio = f"{against[name]:.2f}x" if name in against else "-"
        peak = max(map(rss, runs))
        yield (
            f"  {name:<{width}}{entry.median():>10.{decimals}f}{len(runs):>6}{spread:>8.0%}"
            f"{ratio:>9}{entry.median(cpu):>8.2f}{peak / MIB:>9.0f}"
            + (f"{peak / cell.live_bytes:>9.1f}x" if is_auto else "")
            + ("" if fallbacks is None else f"{fallbacks:>12}  {runs[-1].note}")
        )


def summary(title: str, rows: dict[Cell, Row], cell_count: int, width: int) -> Iterator[str]:
    """A contestant that has no figure in some of the set's cells says how many it has."""
    scores, cpus, sizes = (
        {cell: ratios(row, figure) for cell, row in rows.items()} for figure in (score, cpu, rss)
    )
    names = dict.fromkeys(name for row in scores.values() for name in row if name != OURS)

    def mean(table: dict[Cell, dict[str, float]], name: str, without: str = "") -> str:
        found = [
            row[name] for cell, row in table.items() if name in row and cell.workload != without
        ]
        return f"{geometric_mean(found):.2f}x" if found else "-"

    yield f"\n{title}: {cell_count} cell{'s' * (cell_count != 1)}"
    if names:
        unit = "p99.9" if any(cell.rate for cell in rows) else "time"
        yield (
            f"  {'geometric means':<{width}}{unit:>10}{'no tenure':>11}{'CPU':>9}{'RSS':>9}"
            "   worst cell"
        )
    for name in sorted(names, key=lambda name: name == BEST):
        ran = {cell: row[name] for cell, row in scores.items() if name in row}
        worst = min(ran, key=ran.__getitem__)
        partial = f" (only {len(ran)} of {cell_count} cells)" if len(ran) < cell_count else ""
        yield (
            f"  {name:<{width}}{mean(scores, name):>10}{mean(scores, name, 'tenure'):>11}"
            f"{mean(cpus, name):>9}{mean(sizes, name):>9}   {ran[worst]:.2f}x {worst}{partial}"
        )
    most = {cell: most_fallbacks(row[OURS]) for cell, row in rows.items() if OURS in row}
    if any(count is not None for count in most.values()):
        listed = ", ".join(f"{count} in {cell}" for cell, count in most.items() if count)
        yield f"  most degenerated and full cycles in a run: {listed or 'none'}"


def sets_to_summarise(results: Results) -> dict[str, list[str]]:
    """Those asked for, and those that ran anyway. If a cell is in none, all of its kind are one."""
    ran = set(map(str, results.rows))
    sets = {name: members(name) for name in SETS if ran.issuperset(members(name))} | results.sets
    covered = {name for names in sets.values() for name in names}
    for title, at_a_rate in (("all that ran flat out", False), ("all at a fixed rate", True)):
        names = [str(cell) for cell in results.rows if bool(cell.rate) == at_a_rate]
        if not covered.issuperset(names):
            sets[title] = names
    return sets


def report(results: Results) -> str:
    width = max([30, *(len(name) + 1 for row in results.rows.values() for name in row)])
    lines = [line for cell, row in results.rows.items() for line in cell_table(cell, row, width)]
    for title, names in sets_to_summarise(results).items():
        if rows := {cell: row for cell, row in results.rows.items() if str(cell) in names}:
            lines += summary(title, rows, len(names), width)
    return "\n".join(lines)

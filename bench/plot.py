"""Has gnuplot draw time against memory: a panel for each workload, a line for each collector."""

import math
import subprocess
from collections.abc import Iterable, Iterator
from itertools import cycle

from cells import AUTO, Cell
from peers import PEERS, is_rival
from results import OURS, Row

# In pixels.
PANEL_WIDTH, PANEL_HEIGHT, KEY_LINE = 300, 290, 16
# Paul Tol's muted colours, for colour-blind readers. Each peer also has its own mark.
COLOURS = ["#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#ddcc77", "#aa4499", "#cc6677"]
MARKS = [4, 6, 8, 10, 12, 14, 1, 2]

Line = list[tuple[float, float]]  # heap in live sizes, and seconds: NaN if the contestant failed


def panels(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    """By workload, from the smallest heap up. One heap makes no line, so it gets no panel."""
    found: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.threads == 1 and not cell.rate and cell.heap != AUTO:
            found.setdefault(cell.workload, []).append(cell)
    return {
        workload: sorted(column, key=lambda cell: cell.heap_bytes)
        for workload, column in found.items()
        if len({cell.heap_bytes for cell in column}) > 1
    }


def styles(names: list[str]) -> dict[str, str]:
    """A peer looks the same in every picture. Heapling comes last, so it is drawn on top."""
    looks = zip(filter(is_rival, PEERS), cycle(COLOURS), cycle(MARKS))
    found = {
        name: f"lc '{colour}' pt {mark} lw 1.4" for name, colour, mark in looks if name in names
    }
    variants = [name for name in names if name != OURS and name not in PEERS]
    for name, mark in zip(variants, cycle(MARKS)):
        found[name] = f"lc '#555555' pt {mark} lw 1.4 dt 2"
    return found | {OURS: "lc 'black' pt 7 lw 3.2"}


def quoted(text: str) -> str:
    return "'" + " ".join(text.split()).replace("'", "''") + "'"


def panel(workload: str, lines: dict[str, Line], looks: dict[str, str]) -> Iterator[str]:
    points = [point for line in lines.values() for point in line]
    heaps = [x for x, _ in points]
    times = [y for _, y in points if not math.isnan(y)] or [1]
    low, high, margin = min(times) / 1.25, max(times) * 1.25, (max(heaps) - min(heaps)) / 15 or 1
    steps = (1, 2, 5) if high / low > 6 else (1, 1.2, 1.5, 2, 3, 4, 5, 7)
    marks = [f"{step * 10.0**power:g}" for power in range(-4, 4) for step in steps]
    yield f"set title {quoted(workload)} font ',15' offset 0,-0.7"
    yield f"set xrange [{min(heaps) - margin}:{max(heaps) + margin}]; set yrange [{low}:{high}]"
    yield f"set xtics {0.5 if 1 <= max(heaps) - min(heaps) <= 3 else 'autofreq'} offset 0,0.4"
    yield f"set ytics ({', '.join(f'{quoted(mark)} {mark}' for mark in marks)})"
    yield "plot " + ", ".join(f"'-' with linespoints {looks[name]} ps 0.6" for name in lines)
    for line in lines.values():
        yield from (f"{x:.4f} {y}" for x, y in line)
        yield "e"


def script(rows: dict[Cell, Row]) -> Iterator[str]:
    drawn = panels(rows)
    names = [name for cells in drawn.values() for cell in cells for name in rows[cell]]
    looks = styles(list(dict.fromkeys(names)))
    across = min(3, len(drawn))
    down = math.ceil(len(drawn) / across)
    width = max(2, across) * PANEL_WIDTH
    key_across = max(1, min(len(looks), width // (8 * max(map(len, looks)) + 70)))
    key_height = (math.ceil(len(looks) / key_across) + 1) * KEY_LINE
    height = down * PANEL_HEIGHT + key_height
    yield f"set terminal svg size {width},{height} font 'sans-serif,12' background 'white'"
    yield "set termoption noenhanced"
    yield "set border 3 lc '#666666'; set tics nomirror out scale 0.5 textcolor 'black'"
    yield "set grid ytics lt 1 lc '#e6e6e6'; set logscale y; unset key; set lmargin 9"
    yield "set xlabel 'heap, in live sizes' offset 0,0.9; set ylabel 'seconds' offset 0.5,0"
    yield "set multiplot"
    yield f"set size {1 / across},{PANEL_HEIGHT / height}"
    for place, (workload, cells) in enumerate(drawn.items()):
        lines: dict[str, Line] = {}
        for name in looks:
            for cell in cells:
                if entry := rows[cell].get(name):
                    seconds = entry.median() if entry.counts else math.nan
                    lines.setdefault(name, []).append((cell.heap_bytes / cell.live_bytes, seconds))
        top = key_height + place // across * PANEL_HEIGHT
        yield f"set origin {place % across / across},{1 - (top + PANEL_HEIGHT) / height}"
        if lines:
            yield from panel(workload, lines, looks)
    # The key is an empty plot of its own, above the panels.
    yield "unset title; unset xlabel; unset ylabel; unset tics; unset border; unset grid"
    yield "set origin 0,0; set size 1,1; set margins 0,0,0,0; set xrange [1:2]; set yrange [1:2]"
    yield f"set key at screen 0.5,{1 - 10 / height} center top horizontal maxcols {key_across}"
    yield "set key Left reverse samplen 2.5"
    yield "plot " + ", ".join(
        f"NaN with linespoints {looks[name]} ps 0.6 title {quoted(name)}"
        for name in sorted(looks, key=lambda name: name != OURS)
    )
    yield "unset multiplot"


def draw(rows: dict[Cell, Row]) -> str:
    """Returns the SVG."""
    text = "\n".join(script(rows)) + "\n"
    run = subprocess.run(["gnuplot", "-d"], input=text, capture_output=True, text=True)
    if run.returncode != 0 or not run.stdout.rstrip().endswith("</svg>"):
        raise OSError(f"gnuplot failed: {run.stderr.strip()}")
    return run.stdout

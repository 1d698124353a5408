// sweep_page.js: every figure of a sweep against the settings that it varied.
//
// Invariant "finished runs only": a run that ended early is named, and is in no mean.

/**
 * @typedef {{name: string, values: string[]}} Dimension
 * @typedef {{mean: number, deviation: number, low: number, high: number, count: number}} Spread
 * @typedef {{at: Map<string, string>, runs: Run[]}} Cell
 */

/** Orders sizes, times and numbers as typed. Words come last. @param {string} text */
function magnitude(text) {
  const [, number, unit] = /^([\d.]+(?:e-?\d+)?)\s*([a-z]*)/.exec(text.toLowerCase()) ?? [];
  const scale = { ns: 1e-9, us: 1e-6, ms: 1e-3 }[unit] ?? 1024 ** ("kmg".indexOf(unit?.[0]) + 1);
  return number ? Number(number) * scale : Number.MAX_VALUE;
}

class Sweep {
  /** @param {Run[]} runs */
  constructor(runs) {
    /** @type {Map<string, Set<string>>} */
    const seen = new Map();
    /** @type {Map<string, Cell>} */
    const cells = new Map();
    for (const run of runs) {
      const at = new Map(run.cell?.varied.map(({ name, value }) => [name, value]));
      for (const [name, value] of at) seen.set(name, (seen.get(name) ?? new Set()).add(value));
      const cell = cells.get(Sweep.keyOf(at)) ?? { at, runs: [] };
      cells.set(Sweep.keyOf(at), cell);
      cell.runs.push(run);
    }
    /** @type {Dimension[]} */
    this.dimensions = [...seen].map(([name, values]) => ({
      name,
      values: [...values].sort((a, b) => magnitude(a) - magnitude(b)),
    }));
    this.byKey = cells;
    /** @param {Cell} a @param {Cell} b */
    const order = (a, b) =>
      this.dimensions
        .map(
          ({ name, values }) =>
            values.indexOf(a.at.get(name) ?? "") - values.indexOf(b.at.get(name) ?? ""),
        )
        .find(Boolean) ?? 0;
    this.cells = [...cells.values()].sort(order);
    // What sweeps are most often run for comes first, and checks on the mutator last.
    const rank = (/** @type {Figure} */ { name, asked }) =>
      /^(throughput|refills|waste_percent)$|error$|overhead/.test(name)
        ? 0
        : asked === undefined
          ? 1
          : 2;
    this.figures = distinctFigures(runs).sort((a, b) => rank(a) - rank(b));
  }

  /** @param {Map<string, string>} at */
  static keyOf(at) {
    return JSON.stringify([...at].sort());
  }

  /** @param {Map<string, string>} at */
  cellAt(at) {
    return this.byKey.get(Sweep.keyOf(at));
  }
}

/** @param {Cell | undefined} cell @param {Figure} figure @returns {Spread | undefined} */
function spreadOf(cell, { name }) {
  const values = (cell?.runs ?? [])
    .filter(({ summary }) => summary.ending === "done")
    .flatMap((run) => figureOf(run, name)?.value ?? []);
  if (values.length === 0) return undefined;
  const middle = mean(values);
  const squares = sum(values.map((value) => (value - middle) ** 2));
  const deviation = Math.sqrt(squares / Math.max(1, values.length - 1));
  return {
    mean: middle,
    deviation,
    low: Math.min(...values),
    high: Math.max(...values),
    count: values.length,
  };
}

/** @param {Cell | undefined} cell */
function troubleIn(cell) {
  const early = (cell?.runs ?? []).filter(({ summary }) => summary.ending !== "done");
  return early.length === 0
    ? ""
    : `${endingText(early[0])} (${early.length} of ${cell?.runs.length})`;
}

/** @param {Cell | undefined} cell @param {Figure} figure */
function spreadText(cell, figure) {
  const spread = spreadOf(cell, figure);
  const deviation =
    spread && spread.count > 1 && `±\u00a0${valueText(spread.deviation, figure.unit)}`;
  return el(
    "span",
    {},
    valueText(spread?.mean, figure.unit),
    deviation && el("small", {}, deviation),
  );
}

/** @param {Cell} cell */
function cellName({ at }) {
  return [...at].map(([name, value]) => `${name} ${value}`).join(", ");
}

/** Whether values range so widely that only a logarithmic scale shows them all. @param {number[]} values */
function rangesWidely(values) {
  return Math.min(...values) > 0 && Math.max(...values) > 30 * Math.min(...values);
}

/**
 * Two dimensions of a sweep, with the others held still.
 * @typedef {{across: Dimension, lines: string[], by: string, cells: (Cell | undefined)[][]}} Slice
 */

/** @param {number} index */
function curveLook(index) {
  const look = seriesLook(index);
  return { ...look, style: { ...look.style, pointRadius: 0.25 * rem() } };
}

/** @param {Slice} slice @param {Figure} figure */
function curvePanel({ across, lines, by, cells }, figure) {
  const series = lines.map((line, index) => {
    // Side by side, so that equal lines do not hide each other.
    const aside = (0.12 * (index - (lines.length - 1) / 2)) / lines.length;
    const points = cells[index].map((cell, x) => {
      const spread = spreadOf(cell, figure);
      return { x: x + aside, y: spread?.mean ?? NaN, low: spread?.low, high: spread?.high };
    });
    const look = curveLook(index);
    // A line would suggest that something lies between two collectors.
    const style = { ...look.style, showLine: across.name !== "collector" };
    return { label: by ? `${by} ${line}` : figure.label, points, ...look, style };
  });
  const lows = series.flatMap(({ points }) => points.flatMap(({ low }) => low ?? []));
  const logarithmic = rangesWidely(lows);
  const { element } = lineChart(figure.label, "tall", () => ({
    series,
    unit: figure.unit,
    logarithmic,
    across: {
      min: -0.2,
      max: across.values.length - 0.8,
      ticks: [...across.values.keys()],
      text: (x) => across.values[x],
      title: across.name,
      slanted: across.name === "collector",
    },
  }));
  return panel(figure.label, logarithmic && el("small", {}, "logarithmic"), element);
}

/** @param {Slice} slice @param {Figure} figure */
function heatPanel({ across, lines, by, cells }, figure) {
  const means = cells.flat().flatMap((cell) => spreadOf(cell, figure)?.mean ?? []);
  const scale = rangesWidely(means) ? Math.log : Number;
  // From zero, so that noise does not look like a trend.
  const least = scale === Number ? Math.min(0, ...means) : scale(Math.min(...means));
  const range = scale(Math.max(...means)) - least || 1;
  const square = (/** @type {Cell | undefined} */ cell) => {
    const spread = spreadOf(cell, figure);
    if (!spread) return el("td", {}, el("small", {}, troubleIn(cell) || "–"));
    const share = (scale(spread.mean) - least) / range;
    const element = el("td", {}, spreadText(cell, figure));
    element.style.background = `color-mix(in oklab, #06386b ${100 * share}%, #e9f3fb)`;
    element.style.color = share > 0.62 ? "white" : "black";
    return element;
  };
  const top = el(
    "tr",
    {},
    el("th", {}, `${by} ↓`),
    ...across.values.map((value) => el("th", { scope: "col" }, value)),
  );
  const rows = lines.map((line, i) =>
    el("tr", {}, el("th", { scope: "row" }, line), ...cells[i].map(square)),
  );
  const heat = el("table", { class: "heat" }, top, ...rows);
  heat.style.minWidth = `${4.4 * (across.values.length + 1)}rem`;
  const grid = el("div", { class: "scroller" }, heat);
  return panel(figure.label, el("small", {}, `${across.name} →`), grid);
}

/** @param {string} label @param {string[]} options @param {string} chosen @param {(option: string) => void} choose */
function menu(label, options, chosen, choose) {
  const select = el(
    "select",
    { "aria-label": label },
    ...options.map((value) => el("option", { value }, value)),
  );
  select.value = chosen;
  select.addEventListener("change", () => choose(select.value));
  return el("label", {}, `${label} `, select);
}

/** The curves and heat maps, under the menus that choose their slice. @param {Sweep} sweep */
function slicesOf(sweep) {
  const order = [...sweep.dimensions].sort(
    (a, b) => Number(b.values.length > 1) - Number(a.values.length > 1),
  );
  const held = new Map(order.map(({ name, values }) => [name, values[0]]));
  const ALL = "all figures";
  const whole = el("div");
  let shown = ALL;
  const refresh = (focused = "") => {
    for (const canvas of whole.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
    const [across, second, ...others] = order;
    const lines = second?.values ?? [""];
    /** @param {string} line @param {string} value */
    const cellAt = (line, value) => {
      const at = new Map(held).set(across.name, value);
      return sweep.cellAt(second ? at.set(second.name, line) : at);
    };
    const cells = lines.map((line) => across.values.map((value) => cellAt(line, value)));
    const slice = { across, lines, by: second?.name ?? "", cells };
    const figures = sweep.figures.filter(
      (figure) =>
        figure.asked === undefined && cells.flat().some((cell) => spreadOf(cell, figure)?.mean),
    );
    const alone = figures.filter(({ label }) => label === shown);
    const labels = [ALL, ...figures.map(({ label }) => label)];
    const showing = menu("Show", labels, alone.length > 0 ? shown : ALL, (label) => {
      shown = label;
      refresh("Show");
    });
    const names = order.map(({ name }) => name);
    /** @param {string} label @param {number} place */
    const placing = (label, place) =>
      menu(label, names, names[place], (name) => {
        const from = names.indexOf(name);
        [order[place], order[from]] = [order[from], order[place]];
        refresh(label);
      });
    const holding = (/** @type {Dimension} */ { name, values }) =>
      menu(name, values, held.get(name) ?? "", (value) => {
        held.set(name, value);
        refresh(name);
      });
    const choosers = second
      ? [
          placing("Across", 0),
          placing("A line for each", 1),
          ...others.map(holding),
          seriesKey(lines.map((line, i) => ({ label: `${second.name} ${line}`, ...curveLook(i) }))),
        ]
      : [];
    /** @param {(slice: Slice, figure: Figure) => HTMLElement} draw */
    const grid = (draw) =>
      el(
        "div",
        { class: "grid" },
        ...(alone.length > 0 ? alone : figures).map((figure) => draw(slice, figure)),
      );
    const curves = section(
      "curves",
      "Curves",
      note(
        "A point is the mean of the repeats, and its whisker their range. ",
        shown === ALL &&
          "Figures that were always zero, or that the mutator asked for, are only in the table.",
      ),
      grid(curvePanel),
    );
    const heat =
      second &&
      section(
        "heat",
        "Heat maps",
        note("Means, with the standard deviation of the repeats. Darker is more."),
        grid(heatPanel),
      );
    fill(
      whole,
      el("div", { class: "toolbar" }, showing, ...choosers),
      el("div", { class: alone.length > 0 ? "pair alone" : "" }, curves, heat),
    );
    [...whole.querySelectorAll("select")].find((each) => each.ariaLabel === focused)?.focus();
  };
  refresh();
  return whole;
}

const NOISE = "which the noise of the repeats could explain.";

/**
 * How a figure ranged, and the setting that moved it most when the others are averaged out.
 * @param {Sweep} sweep @param {Figure} figure
 */
function rangeSentence({ cells, dimensions }, figure) {
  const found = cells.flatMap((cell) => {
    const spread = spreadOf(cell, figure);
    return spread ? [{ cell, ...spread }] : [];
  });
  const [least, most] = [
    greatest(found, (each) => -each.mean),
    greatest(found, (each) => each.mean),
  ];
  if (!least || !most || least.mean === most.mean) return "";
  const effect = (/** @type {Dimension} */ { name, values }) => {
    const means = values
      .map((value) =>
        mean(found.filter(({ cell }) => cell.at.get(name) === value).map((each) => each.mean)),
      )
      .filter(Number.isFinite);
    return Math.max(...means) - Math.min(...means);
  };
  const end = (/** @type {typeof least} */ each) =>
    `${valueText(each.mean, figure.unit)} (${cellName(each.cell)})`;
  const range = `${figure.label} ran from ${end(least)} to ${end(most)}`;
  // Among a few dozen equal cells, chance alone sets the extremes about four standard errors apart.
  const error = Math.sqrt(mean(found.map(({ deviation, count }) => deviation ** 2 / count)));
  if (most.mean - least.mean < 5 * error) return `${range}, ${NOISE}`;
  return dimensions.length > 1
    ? `${range}; ${greatest(dimensions, effect)?.name} moved it most.`
    : `${range}.`;
}

/** @param {Run[]} runs @returns {Child[]} */
function sweepPage(runs) {
  const sweep = new Sweep(runs);
  const { cells, dimensions, figures } = sweep;
  const repeats = Math.max(...cells.map((cell) => cell.runs.length));
  const troubled = cells.filter(troubleIn);
  const headline = figures.filter(({ name }) =>
    /^(throughput|waste_percent|pause_max)$|error/.test(name),
  );
  const happened = [
    troubled.length > 0
      ? `Runs ended early in ${counted(troubled.length, "cell")}, such as ${cellName(troubled[0])}: ${troubleIn(troubled[0])}. They are in no mean.`
      : "",
    ...headline.map((figure) => rangeSentence(sweep, figure)),
  ].filter(Boolean);
  const speed = figures.find(({ name }) => name === "throughput");
  const slowest = speed && greatest(cells, (cell) => -(spreadOf(cell, speed)?.mean ?? Infinity));
  const command = runs[0].cell?.command;
  const noisy = repeats < 3 || happened.some((sentence) => sentence.endsWith(NOISE));
  const again = {
    text: "Repeat more, to tell noise from an effect.",
    command: command && `${command} --repeat ${Math.max(5, 2 * repeats)} --report next.html`,
  };
  const next = [
    ...(noisy ? [again] : []),
    {
      text: "Look inside the slowest cell.",
      command: commandFor((slowest ?? cells[0]).runs[0].summary, "", "cell.html"),
    },
  ];
  const names = dimensions.map(({ name }) => name);
  const rows = cells.map((cell) => [
    ...names.map((name) => cell.at.get(name)),
    troubleIn(cell) || String(cell.runs.length),
    ...figures.map((figure) => spreadText(cell, figure)),
  ]);
  const headings = [...names, "Runs", ...figures.map(({ label }) => label)];
  const commands = command
    ? [`${command} --report report.html`]
    : cells.map((cell) => cell.runs[0].summary.command);
  const workloads = listed([...new Set(runs.map(({ summary }) => summary.workload))]);
  return [
    heading(
      names.length > 0 ? `${workloads} by ${listed(names)}` : `${workloads}, repeated`,
      `A sweep of ${counted(cells.length, "cell")}, in ${counted(runs.length, "run")}`,
    ),
    overview(happened.length > 0 ? happened : ["No figure differed between cells."], next),
    names.length > 0 && slicesOf(sweep),
    section("cells", "Every cell", table("Cells", headings, ">", rows)),
    section("reproduce", "Reproduce it", ...commands.map(commandBlock)),
  ];
}

// charts.js: colours, and the one way in which Chart.js is called.
//
// Invariant "not by colour alone": the palette is Okabe and Ito's, the ramp rises in lightness,
// and series that share a chart also differ in dash or marker.

/**
 * @typedef {{x: number, y: number, low?: number, high?: number}} Point
 * @typedef {object} Series
 * @property {string} label
 * @property {string} colour
 * @property {Point[]} points  In order of x. A y of NaN leaves a gap.
 * @property {Partial<LineDataset>} [style]
 */

/** One of the properties that page.css sets for each theme. @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** The page's unit of length, in pixels. */
function rem() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize);
}

/** The look of the index-th of several like series. @param {number} index */
function seriesLook(index) {
  const names = ["blue", "orange", "green", "purple", "sky", "red", "ink"];
  /** @type {LineDataset["pointStyle"][]} */
  const markers = ["circle", "rect", "triangle", "rectRot", "rectRounded"];
  const dashes = [[], [7, 3], [2, 2], [9, 3, 2, 3]];
  return {
    colour: colour(names[index % names.length]),
    style: { pointStyle: markers[index % markers.length], borderDash: dashes[index % 4] },
  };
}

/** A key that shows each series' dash and marker as well as its colour. @param {Omit<Series, "points">[]} series */
function seriesKey(series) {
  const items = series.map(({ label, colour: paint, style = {} }) => {
    const sample = el("canvas");
    painter(sample, (pen, width, height) => {
      Object.assign(pen, { fillStyle: paint, strokeStyle: paint, lineWidth: 0.14 * rem() });
      if (style.fill) return pen.fillRect(0, 0, width, height);
      if (style.pointRadius) {
        const marker = { pointStyle: style.pointStyle, radius: 0.25 * rem(), borderWidth: 0 };
        Chart.helpers.drawPoint(pen, marker, width / 2, height / 2);
      }
      if (style.showLine === false) return;
      pen.setLineDash(/** @type {number[]} */ (style.borderDash ?? []));
      pen.stroke(new Path2D(`M 0 ${height / 2} h ${width}`));
    });
    return el("span", {}, sample, label);
  });
  return el("span", { class: "legend" }, ...items);
}

/** From dark violet at 0 to yellow at 1. @param {number} share */
function ramp(share) {
  const stops = [
    [68, 1, 84],
    [59, 82, 139],
    [33, 145, 140],
    [94, 201, 98],
    [253, 231, 37],
  ];
  const at = clamp(share, 0, 0.9999) * (stops.length - 1);
  const [from, to] = stops.slice(Math.floor(at));
  return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * (at % 1)))})`;
}

/**
 * Round values that enclose the given ones: powers of two for sizes, and of ten for the rest.
 * @param {number[]} values @param {string} unit @param {boolean} logarithmic
 */
function ticksFor(values, unit, logarithmic) {
  const binary = unit.startsWith("B");
  const usable = values.filter((value) => Number.isFinite(value) && (!logarithmic || value > 0));
  const least = greatest(usable, (value) => -value) ?? 1;
  const most = greatest(usable, (value) => value) ?? 1;
  /** @param {number} from @param {number} to @param {(i: number) => number} value */
  const range = (from, to, value) =>
    Array.from({ length: Math.max(1, to - from) + 1 }, (_, i) => value(from + i));
  if (logarithmic) {
    const base = binary ? 4 : 10;
    const power = (/** @type {number} */ value) => Math.log(value) / Math.log(base);
    return range(Math.floor(power(least)), Math.ceil(power(most)), (i) => base ** i);
  }
  const rough = (Math.max(most, 0) - Math.min(least, 0) || 1) / 4;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = binary
    ? 2 ** Math.ceil(Math.log2(rough))
    : decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const [from, to] = [Math.min(least, 0), Math.max(most, 0)];
  return range(Math.floor(from / step), Math.ceil(to / step), (i) => i * step);
}

/** Draws each point's range from `low` to `high`. @type {LinePlugin} */
const WHISKERS = {
  id: "whiskers",
  beforeDatasetsDraw({ ctx: pen, scales, data }) {
    for (const dataset of data.datasets) {
      pen.strokeStyle = String(dataset.borderColor);
      pen.lineWidth = 1.5;
      pen.beginPath();
      for (const { x, low, high } of /** @type {Point[]} */ (dataset.data)) {
        if (low === undefined || high === undefined || low === high) continue;
        const across = scales.x.getPixelForValue(x);
        const ends = [low, high].map((value) => scales.y.getPixelForValue(value));
        for (const end of ends) pen.rect(across - 4, end, 8, 0.01);
        pen.rect(across, ends[0], 0.01, ends[1] - ends[0]);
      }
      pen.stroke();
    }
  },
};

/** Every plot leaves this much to its left and right, so that their axes line up. */
function margins() {
  return { left: 5.6 * rem(), right: 1.6 * rem() };
}

/**
 * @typedef {object} Plot
 * @property {Series[]} series
 * @property {string} unit
 * @property {boolean} [logarithmic]
 * @property {{min: number, max: number, ticks: number[], text: (x: number) => string,
 *   title?: string, bare?: boolean, slanted?: boolean}} across  A bare axis has its grid but no
 *   numbers. A slanted one turns its labels, rather than leave some out.
 */

/**
 * @param {string} label @param {string} shape  A class, which gives the height.
 * @param {() => Plot} plot  Asked again at each redraw.
 */
function lineChart(label, shape, plot) {
  const canvas = el("canvas", { role: "img", "aria-label": label });
  /** @type {LineChart | undefined} */
  let chart;
  const redraw = () => {
    const { series, unit, logarithmic = false, across } = plot();
    const heights = series.flatMap(({ points }) =>
      points.flatMap(({ y, low = y, high = y }) => [low, high]),
    );
    const ticks = ticksFor(heights, unit, logarithmic);
    const lettering = { color: colour("muted"), font: { size: 0.8 * rem() } };
    /** @param {number[]} values @param {(value: number) => string} text */
    const axis = (values, text, display = true, slanted = false) => ({
      afterBuildTicks: (/** @type {ChartScale} */ scale) => {
        scale.ticks = values.map((value) => ({ value }));
      },
      ticks: {
        ...lettering,
        display,
        autoSkipPadding: 2,
        autoSkip: !slanted,
        maxRotation: slanted ? 60 : 0,
        callback: (/** @type {unknown} */ v) => text(Number(v)),
      },
      grid: { color: colour("line"), drawBorder: false, tickLength: 4 },
    });
    /** @type {LineOptions} */
    const options = {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: {
          ...axis(across.ticks, across.text, !across.bare, across.slanted),
          type: "linear",
          min: across.min,
          max: across.max,
          title: { ...lettering, display: Boolean(across.title), text: across.title, padding: 0 },
          afterFit: (scale) =>
            Object.assign(scale, { paddingLeft: 0, paddingRight: margins().right }),
        },
        y: {
          ...axis(ticks, (value) => valueText(value, unit)),
          type: logarithmic ? "logarithmic" : "linear",
          min: ticks[0],
          max: ticks[ticks.length - 1],
          afterFit: (scale) => Object.assign(scale, { width: margins().left }),
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            title: () => "",
            label: (item) => `${item.dataset.label}: ${valueText(item.parsed.y, unit)}`,
          },
        },
      },
    };
    const datasets = series.map((each) => ({
      label: each.label,
      data: each.points,
      borderColor: each.colour,
      backgroundColor: each.colour,
      borderWidth: 0.11 * rem(),
      borderJoinStyle: /** @type {const} */ ("round"),
      clip: { left: 0, right: 0, top: 6, bottom: 6 }, // a line at the limit is drawn whole
      pointRadius: each.points.length === 1 ? 3 : 0,
      ...each.style,
    }));
    if (!chart) {
      chart = new Chart(canvas, { type: "line", data: { datasets }, options, plugins: [WHISKERS] });
      return;
    }
    chart.data.datasets = datasets;
    chart.options = options;
    chart.update();
  };
  // Once it is in the page and has a size.
  queueMicrotask(redraw);
  return { element: el("div", { class: `plot ${shape}` }, canvas), redraw };
}

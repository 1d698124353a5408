// format.js: figures as people read them, rounded as the program's own summary rounds them.

/** To three figures, or to a whole number from 1,000 up. @param {number} value */
function numberText(value) {
  const rounding = Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : Math.round(value);
  return rounding.toLocaleString("en-US", { maximumFractionDigits: 12 });
}

/**
 * @param {number} value  In the first of the units.
 * @param {number} step  From each unit to the next.
 * @param {string[]} units
 */
function scaledText(value, step, units) {
  let i = 0;
  while (i < units.length - 1 && Math.abs(value) >= step ** (i + 1) * 0.9995) i++;
  return `${numberText(value / step ** i)}\u00a0${units[i]}`;
}

/** @param {number} bytes */
function sizeText(bytes) {
  return scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number} seconds */
function timeText(seconds) {
  return seconds === 0 ? "0" : scaledText(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} percent */
function percentText(percent) {
  return `${numberText(Number(percent.toFixed(3)))}%`;
}

/** @param {number} percent */
function signedText(percent) {
  return (percent < 0 ? "−" : "+") + percentText(Math.abs(percent));
}

/** @param {number | null | undefined} value @param {string} unit  As in a Figure. */
function valueText(value, unit) {
  if (value === null || value === undefined) return "–";
  if (unit === "s") return timeText(value);
  if (unit === "B") return sizeText(value);
  if (unit === "B/s") return `${sizeText(value)}/s`;
  if (unit === "%") return percentText(value);
  return numberText(value) + (/^(\/|$)/.test(unit) ? "" : "\u00a0") + unit;
}

/**
 * A moment of the run, with enough digits to tell apart those `resolution` from it.
 * @param {number} seconds @param {number} resolution
 */
function instantText(seconds, resolution) {
  const digits = Math.min(7, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-6)));
  return `${seconds.toFixed(digits)}\u00a0s`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string[]} items */
function listed(items) {
  return new Intl.ListFormat("en-GB").format(items);
}

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} values */
function mean(values) {
  return sum(values) / values.length;
}

/**
 * @template T
 * @param {T[]} items @param {(item: T) => number} measure
 * @returns {T | undefined}
 */
function greatest(items, measure) {
  let best = items[0];
  for (const item of items) if (measure(item) > measure(best)) best = item;
  return best;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** A result that names none is the concurrent collector's. @param {Summary} summary */
function collectorOf({ settings }) {
  return String(settings.collector ?? "concurrent");
}

/** @param {Run} run @param {string} name */
function figureOf(run, name) {
  return run.figures.find((figure) => figure.name === name);
}

/** The first of each name, in order of appearance. @param {Run[]} runs */
function distinctFigures(runs) {
  /** @type {Map<string, Figure>} */
  const byName = new Map();
  for (const figure of runs.flatMap((run) => run.figures)) {
    if (!byName.has(figure.name)) byName.set(figure.name, figure);
  }
  return [...byName.values()];
}

/** @param {Run} run */
function endingText(run) {
  return run.summary.ending.replaceAll("-", " ");
}

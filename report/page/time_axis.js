// time_axis.js: the stretch of the run that is in view, and the moment that is picked out.
//
// Invariant "one axis": every track draws from the same TimeAxis, and the cursor is always in view.

class TimeAxis {
  /** @param {number} end  Of the run. */
  constructor(end) {
    this.end = Math.max(end, 1e-5);
    this.from = 0;
    this.to = this.end;
    this.cursor = 0;
    /** @type {(() => void)[]} */
    this.onZoom = [];
    /** @type {(() => void)[]} */
    this.onSeek = [];
  }

  get span() {
    return this.to - this.from;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const span = clamp(to - from, 1e-5, this.end);
    this.from = clamp((from + to - span) / 2, 0, this.end - span);
    this.to = this.from + span;
    for (const redraw of this.onZoom) redraw();
    this.seek(clamp(this.cursor, this.from, this.to));
  }

  /** @param {number} factor  Below 1 to zoom in. @param {number} fixed  The time that stays put. */
  zoom(factor, fixed = this.cursor) {
    this.show(fixed - (fixed - this.from) * factor, fixed + (this.to - fixed) * factor);
  }

  /** @param {number} share  Of the view. */
  pan(share) {
    this.show(this.from + share * this.span, this.to + share * this.span);
  }

  /** With as much again on either side. @param {Span} span */
  focus({ start, duration }) {
    this.cursor = start + duration / 2;
    this.show(start - duration, start + 2 * duration);
  }

  /** @param {number} time */
  seek(time) {
    this.cursor = clamp(time, 0, this.end);
    const rounding = this.span * 1e-6;
    if (this.cursor < this.from - rounding || this.cursor > this.to + rounding) {
      this.show(this.cursor - this.span / 5, this.cursor + (this.span * 4) / 5);
    } else {
      for (const redraw of this.onSeek) redraw();
    }
  }

  /** @param {Span} span */
  overlaps({ start, duration }) {
    return start <= this.to && start + duration >= this.from;
  }

  /** Those in view, and one on either side. @param {Point[]} points */
  visible(points) {
    const first = points.findLastIndex(({ x }) => x < this.from);
    const last = points.findIndex(({ x }) => x > this.to);
    return points.slice(Math.max(first, 0), last < 0 ? undefined : last + 1);
  }

  /** Where a time falls in a track of this width. @param {number} width */
  scale(width) {
    const { left, right } = margins();
    const pixels = (width - left - right) / this.span;
    return {
      xOf: (/** @type {number} */ time) => left + (time - this.from) * pixels,
      timeAt: (/** @type {number} */ x) =>
        clamp(this.from + (x - left) / pixels, this.from, this.to),
    };
  }

  /** @returns {Plot["across"]} */
  across() {
    const step = ticksFor([this.span * 0.6], "s", false)[1];
    const ticks = [];
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) ticks.push(i * step);
    return { min: this.from, max: this.to, ticks, text: (time) => instantText(time, step) };
  }
}

/**
 * A chart on the axis.
 * @param {TimeAxis} axis
 * @param {{title: string, unit: string, logarithmic?: boolean, shape?: string}} look  The low
 *   shape leaves the times to its neighbours.
 * @param {() => Series[]} series
 */
function track(axis, { title, unit, logarithmic, shape = "low" }, series) {
  const { element, redraw } = lineChart(title, shape, () => ({
    series: series().map((each) => ({ ...each, points: axis.visible(each.points) })),
    unit,
    logarithmic,
    across: { ...axis.across(), bare: shape === "low" },
  }));
  axis.onZoom.push(redraw);
  return panel(title, seriesKey(series().slice(0, 12)), element);
}

/**
 * Tracks one above another, under a cursor. A click moves it, and a drag zooms.
 * @param {TimeAxis} axis @param {Child[]} tracks
 */
function trackStack(axis, ...tracks) {
  const cursor = el("div", { class: "cursor" });
  const band = el("div", { class: "band", hidden: "" });
  const attributes = { class: "tracks", tabindex: "0", role: "group", "aria-label": "Timeline" };
  const stack = el("div", attributes, ...tracks, cursor, band);
  const scale = () => axis.scale(stack.clientWidth);
  const xOf = (/** @type {MouseEvent} */ event) => event.clientX - stack.getBoundingClientRect().x;
  const place = () => (cursor.style.left = `${scale().xOf(axis.cursor)}px`);
  axis.onSeek.push(place);
  new ResizeObserver(place).observe(stack);

  stack.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const drag = new AbortController();
    const ends = (/** @type {MouseEvent} */ event) => [xOf(down), xOf(event)].sort((a, b) => a - b);
    drag.signal.addEventListener("abort", () => (band.hidden = true));
    addEventListener("pointercancel", () => drag.abort(), { signal: drag.signal });
    addEventListener(
      "pointermove",
      (move) => {
        const [left, right] = ends(move);
        Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
        band.hidden = false;
      },
      { signal: drag.signal },
    );
    addEventListener(
      "pointerup",
      (up) => {
        drag.abort();
        const [left, right] = ends(up);
        const { timeAt } = scale();
        if (right - left < 5) axis.seek(timeAt(left));
        else axis.show(timeAt(left), timeAt(right));
      },
      { signal: drag.signal },
    );
  });
  stack.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      axis.zoom(event.deltaY < 0 ? 0.8 : 1.25, scale().timeAt(xOf(event)));
    },
    { passive: false },
  );
  return stack;
}

/**
 * The zoom buttons. Their keys work anywhere in `area`.
 * @param {TimeAxis} axis @param {HTMLElement} area
 */
function zoomButtons(axis, area) {
  /** @type {[string, string, string, () => void][]} */
  const controls = [
    ["‹", "Earlier", "[", () => axis.pan(-0.5)],
    ["−", "Zoom out", "-", () => axis.zoom(2)],
    ["+", "Zoom in", "+", () => axis.zoom(0.5)],
    ["›", "Later", "]", () => axis.pan(0.5)],
    ["All", "Whole run", "0", () => axis.show(0, axis.end)],
  ];
  const buttons = controls.map(([text, name, key, action]) => {
    onKeys(area, { [key]: action });
    return button(text, action, { "aria-label": name, title: `${name} (key ${key})` });
  });
  return el("div", { class: "choices" }, ...buttons);
}

// region_map.js: every region at the cursor's moment, in order of address.
//
// Invariant "nothing invented": it draws the survey nearest to the cursor, and says when that was.

/**
 * @typedef {object} Region
 * @property {boolean} used
 * @property {boolean} old
 * @property {number} age
 * @property {boolean} humongous
 * @property {boolean} collecting
 * @property {boolean} marking
 * @property {number} fill  Of the region.
 * @property {number | null} live  Of what it holds; null if no marking has looked.
 */

/**
 * The inverse of cells_of() in timeline.cpp. A heap that sizes itself may have grown since the frame.
 * @param {Frame} frame @param {Timeline["map"]} map
 */
function regionsOf({ cells, stride }, map) {
  const count = Math.ceil(map.regions / map.stride);
  const every = map.stride / (stride ?? map.stride);
  const free = "AAAz".repeat(count * every);
  const valueOf = (/** @type {string} */ letter) => letter.charCodeAt(0) - (letter < "a" ? 65 : 71);
  /** @type {Region[]} */
  const regions = [];
  for (const [, letters, times] of (cells + free).matchAll(/([A-Za-z]{4})(\d{0,4})/g)) {
    const [kind, flags, filled, live] = [...letters].map(valueOf);
    const region = {
      used: kind > 0,
      old: kind === 1,
      age: kind - 2,
      humongous: (flags & 1) !== 0,
      collecting: (flags & 2) !== 0,
      marking: (flags & 4) !== 0,
      fill: filled / 50,
      live: live === 51 ? null : Math.min(1, live / Math.max(filled, 1)),
    };
    for (let i = Number(times || 1); i > 0; i--) regions.push(region);
    if (regions.length >= count * every) break;
  }
  return regions.filter((_, index) => index % every === 0).slice(0, count);
}

/** @param {Region} region @param {Traits} traits */
function regionText(
  { used, old, age, humongous, collecting, marking, fill: filled, live },
  { concurrent, generations },
) {
  if (!used) return "free";
  const eden = concurrent ? "eden" : "nursery";
  const young = age === 0 ? eden : `survivor of age ${age}`;
  const share = (/** @type {number} */ part) => `${Math.round(100 * part)}%`;
  const words = [
    generations && (old ? "old" : young),
    humongous && "humongous",
    `${share(filled)} full`,
    live !== null &&
      `${share(live)} of that ${marking ? "marked so far" : "live when last marked"}`,
    collecting && (concurrent ? "in the collection set" : "being collected"),
  ];
  return words.filter(Boolean).join(", ");
}

/** @param {Frame} frame @param {Traits} traits */
function momentText({ time, during }, { concurrent }) {
  const edge = during === "reset" ? "as a collection ended" : "as a collection began";
  const when = concurrent ? `in the ${during} phase` : edge;
  return `Surveyed at ${instantText(time, 1e-4)}${during && `, ${when}`}.`;
}

/**
 * The ways to colour the map. A region in use goes in the first class that takes it.
 * @param {Traits} traits
 * @returns {{name: string, classes: {label: string, colour: string, takes: (r: Region) => boolean}[]}[]}
 */
function colourings({ concurrent, generations }) {
  /** @param {string} label @param {string} paint @param {(region: Region) => boolean} takes */
  const as = (label, paint, takes) => ({ label, colour: paint, takes });
  const collected = {
    ...as(concurrent ? "collection set" : "being collected", colour("red"), (r) => r.collecting),
    struck: true,
  };
  // The other collectors keep neither ages nor liveness by region.
  if (!concurrent) {
    const spaces = generations
      ? [as("old", colour("blue"), (r) => r.old), as("nursery", colour("orange"), () => true)]
      : [as("in use", colour("blue"), () => true)];
    return [{ name: "State", classes: [collected, ...spaces] }];
  }
  const states = [
    collected,
    as("humongous", colour("purple"), (r) => r.humongous),
    as("old", colour("blue"), (r) => r.old),
    as("survivor", colour("green"), (r) => r.age > 0),
    as("eden", colour("orange"), () => true),
  ];
  const ages = [
    as("old", ramp(0.3), (r) => r.old),
    as("age 3 or more", ramp(0.49), (r) => r.age > 2),
    ...[2, 1, 0].map((age) => as(`age ${age}`, ramp(1 - age * 0.17), (r) => r.age === age)),
  ];
  const liveness = [
    as("not marked", colour("unknown"), (r) => r.live === null),
    ...[0, 20, 40, 60, 80].map((from) =>
      as(
        `${from}–${from + 20}% live`,
        ramp(1 - from / 105),
        (r) => 100 * (r.live ?? 0) <= from + 20,
      ),
    ),
  ];
  return [
    { name: "State", classes: states },
    { name: "Age", classes: ages },
    { name: "Liveness", classes: liveness },
  ];
}

class RegionMap {
  /** @param {TimeAxis} axis @param {Timeline["map"]} map @param {number} regionSize @param {Traits} traits */
  constructor(axis, map, regionSize, traits) {
    this.traits = traits;
    this.axis = axis;
    this.map = map;
    this.cells = Math.ceil(map.regions / map.stride);
    this.columns = 4 * Math.ceil(Math.sqrt(this.cells * 1.25) / 4);
    /** @type {Region[]} */
    this.regions = [];
    this.frame = -1;
    this.picked = -1;
    const ways = colourings(traits);
    this.classes = ways[0].classes;

    const label = "Region map. The arrow keys pick a region.";
    this.canvas = el("canvas", { id: "map", tabindex: "0", role: "img", "aria-label": label });
    this.canvas.style.aspectRatio = `${this.columns} / ${Math.ceil(this.cells / this.columns)}`;
    this.paint = painter(this.canvas, (pen, width) => this.draw(pen, width / this.columns));
    this.key = el("div", { class: "key" });
    this.moment = note();
    this.detail = el("p", { id: "region", class: "note", "aria-live": "polite" });
    const names = ways.map(({ name }) => name);
    const switcher = choices("Colour by", names, (index) => {
      this.classes = ways[index].classes;
      this.refresh();
    });
    const sampled = map.stride > 1 ? `, one in ${map.stride} shown` : "";
    const title = `${counted(map.regions, "region")} of ${sizeText(regionSize)}${sampled}`;
    this.element = panel(
      title,
      ways.length > 1 && switcher,
      this.canvas,
      this.key,
      this.moment,
      this.detail,
    );
    this.listen();
  }

  listen() {
    const move = (/** @type {number} */ by) => () =>
      this.pick(this.picked < 0 ? 0 : this.picked + by);
    onKeys(this.canvas, {
      ArrowLeft: move(-1),
      ArrowRight: move(1),
      ArrowUp: move(-this.columns),
      ArrowDown: move(this.columns),
    });
    this.canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      const side = this.canvas.clientWidth / this.columns;
      this.pick(Math.floor(offsetY / side) * this.columns + Math.floor(offsetX / side));
    });
    this.axis.onSeek.push(() => {
      const frame = nearestFrame(this.map.frames, this.axis.cursor);
      if (frame === this.frame) return;
      this.frame = frame;
      this.regions = regionsOf(this.map.frames[frame], this.map);
      this.refresh();
    });
  }

  /** @param {number} cell */
  pick(cell) {
    if (cell < 0 || cell >= this.cells) return;
    this.picked = cell;
    this.refresh();
  }

  /** @param {number} region */
  pickRegion(region) {
    if (region % this.map.stride === 0) this.pick(region / this.map.stride);
  }

  /** @param {Region} region */
  classOf(region) {
    return region.used ? this.classes.find(({ takes }) => takes(region)) : undefined;
  }

  refresh() {
    const classes = this.regions.map((region) => this.classOf(region));
    const count = (/** @type {unknown} */ wanted) =>
      classes.filter((each) => each === wanted).length;
    const entries = this.classes.map((each) => ({
      ...each,
      label: `${each.label}: ${count(each)}`,
    }));
    fill(
      this.key,
      legend([...entries, { label: `free: ${count(undefined)}`, colour: colour("line") }]),
    );
    fill(this.moment, momentText(this.map.frames[this.frame], this.traits));
    const region = this.regions[this.picked];
    const hint = "Point at a region to see what it holds. A pale part holds no objects.";
    fill(
      this.detail,
      region
        ? `Region ${this.picked * this.map.stride}: ${regionText(region, this.traits)}.`
        : hint,
    );
    this.paint();
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} pitch */
  draw(pen, pitch) {
    const [free, paper] = [colour("line"), colour("card")];
    const gap = pitch < 6 ? 0.5 : Math.max(1, Math.round(pitch / 14));
    const edge = (/** @type {number} */ i) =>
      Math.round(i * pitch * devicePixelRatio) / devicePixelRatio;
    const box = (/** @type {number} */ cell) => {
      const [column, row] = [cell % this.columns, Math.floor(cell / this.columns)];
      const [x, y] = [edge(column), edge(row)];
      return { x, y, width: edge(column + 1) - x - gap, height: edge(row + 1) - y - gap };
    };
    Object.assign(pen, { strokeStyle: paper, lineWidth: Math.max(1, pitch / 9) });
    this.regions.forEach((region, cell) => {
      const { x, y, width, height } = box(cell);
      pen.fillStyle = this.classOf(region)?.colour ?? free;
      pen.globalAlpha = region.used ? 0.35 : 1;
      pen.fillRect(x, y, width, height);
      pen.globalAlpha = 1;
      pen.fillRect(x, y + height * (1 - region.fill), width, height * region.fill);
      if (!region.collecting) return;
      pen.beginPath();
      pen.moveTo(x, y + height);
      pen.lineTo(x + width, y);
      pen.stroke();
    });
    if (this.picked < 0) return;
    const { x, y, width, height } = box(this.picked);
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 2.5 });
    pen.strokeRect(x, y, width, height);
  }
}

/** @param {Frame[]} frames  Not empty. @param {number} time */
function nearestFrame(frames, time) {
  const before = Math.max(
    0,
    frames.findLastIndex((frame) => frame.time <= time),
  );
  const after = Math.min(before + 1, frames.length - 1);
  return frames[after].time - time < time - frames[before].time ? after : before;
}

/**
 * Play and scrub, a survey at a time.
 * @param {TimeAxis} axis @param {Frame[]} frames  Not empty.
 * @param {HTMLElement} stack  Where the space bar and the arrow keys work too.
 */
function player(axis, frames, stack) {
  const FRAME_MS = 90;
  const last = frames.length - 1;
  const slider = el("input", { type: "range", min: "0", max: String(last), "aria-label": "Time" });
  const clock = el("span", { class: "clock" });
  const go = (/** @type {number} */ frame) => axis.seek(frames[clamp(frame, 0, last)].time);
  // Surveys of one instant are one step.
  const next = () => frames.findIndex(({ time }) => time > axis.cursor && time <= axis.end);
  const previous = () => frames.findLastIndex(({ time }) => time < axis.cursor);
  const steps = {
    ArrowLeft: () => go(previous()),
    ArrowRight: () => go(next() < 0 ? last : next()),
  };
  let timer = 0;
  const toggle = () => {
    clearInterval(timer);
    if (!timer && next() < 0) go(0);
    const advance = () => (next() < 0 || !slider.isConnected ? toggle() : go(next()));
    timer = timer ? 0 : window.setInterval(advance, FRAME_MS);
    fill(play, timer ? "Pause" : "Play");
  };
  const play = button("Play", toggle, { class: "play" });
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  onKeys(stack, { ...steps, " ": toggle });
  onKeys(slider, { ...steps, " ": toggle });
  axis.onSeek.push(() => {
    slider.valueAsNumber = nearestFrame(frames, axis.cursor);
    fill(clock, instantText(axis.cursor, axis.span / 500));
    slider.setAttribute("aria-valuetext", clock.textContent);
  });
  return [play, slider, clock];
}

// tracks.js: the charts that share the time axis.

/** @param {TimeAxis} axis @param {Timeline} timeline @param {number} heap @param {Traits} traits */
function heapTrack(axis, { usage }, heap, { generations }) {
  /** @param {(level: Timeline["usage"][0]) => number} height */
  const points = (height) => usage.map((level) => ({ x: level.time, y: height(level) }));
  const area = { fill: "origin", borderWidth: 0 };
  const young = {
    label: "old + young",
    colour: colour("orange"),
    points: points((at) => at.old + at.young),
    style: area,
  };
  const series = [
    {
      label: generations ? "old" : "in use",
      colour: colour("blue"),
      points: points((at) => at.old),
      style: area,
    },
    ...(generations ? [young] : []),
    {
      label: "committed",
      colour: colour("muted"),
      points: points((at) => at.committed),
      style: { borderDash: [5, 4], borderWidth: 1.5 },
    },
  ];
  const title = `Heap in use, of ${sizeText(heap)}`;
  return track(axis, { title, unit: "B", shape: "medium" }, () => series);
}

/**
 * Memory is counted in whole regions, so a step spans a hundredth of the view at least.
 * @param {TimeAxis} axis @param {Timeline} timeline
 */
function allocationRates(axis, { taken }) {
  /** @type {Point[]} */
  const points = [];
  let last = { time: 0, bytes: 0 };
  for (const now of taken) {
    if (now.time - last.time < axis.span / 100) continue;
    const y = (now.bytes - last.bytes) / (now.time - last.time);
    points.push({ x: last.time, y }, { x: now.time, y });
    last = now;
  }
  return points;
}

/** @param {TimeAxis} axis @param {Timeline} timeline */
function allocationTrack(axis, timeline) {
  return track(axis, { title: "Allocation rate", unit: "B/s" }, () => [
    { label: "all mutators", colour: colour("green"), points: allocationRates(axis, timeline) },
  ]);
}

/** @param {Timeline} timeline */
function pausePoints({ pauses }) {
  return pauses.map(({ start, duration }) => ({ x: start, y: duration }));
}

/**
 * No more than can be told apart: those within one step of the view are gathered into one.
 * @param {TimeAxis} axis @param {Detail} detail @param {"mean" | "longest"} which
 */
function latencyPoints(axis, { latency }, which) {
  const step = axis.span / 120;
  /** @type {Detail["latency"][]} */
  const groups = [];
  for (const slot of latency) {
    const group = groups.at(-1);
    if (group && slot.time - group[0].time < step) group.push(slot);
    else groups.push([slot]);
  }
  return groups.map((slots) => ({
    x: mean(slots.map(({ time }) => time)),
    y:
      which === "longest"
        ? Math.max(...slots.map(({ longest }) => longest))
        : sum(slots.map((slot) => slot.mean * slot.count)) / sum(slots.map(({ count }) => count)),
  }));
}

/** @returns {Partial<LineDataset>} */
function dots() {
  return { showLine: false, pointRadius: 0.14 * rem(), borderWidth: 0, borderDash: [] };
}

/** @param {TimeAxis} axis @param {Detail} detail */
function latencyTrack(axis, detail) {
  const series = () => [
    { label: "mean request", colour: colour("ink"), points: latencyPoints(axis, detail, "mean") },
    {
      label: "longest request",
      colour: colour("sky"),
      points: latencyPoints(axis, detail, "longest"),
    },
    { label: "pause", colour: colour("red"), points: pausePoints(detail.timeline), style: dots() },
  ];
  const look = {
    title: "Latency, once timing starts",
    unit: "s",
    logarithmic: true,
    shape: "medium",
  };
  return track(axis, look, series);
}

/** @param {Thread} thread */
function threadName({ name, id }) {
  return name || `thread ${id}`;
}

/** @param {{wasted: number, received: number}} totals */
function wastePercent({ wasted, received }) {
  return received === 0 ? 0 : (100 * wasted) / received;
}

/** @param {TimeAxis} axis @param {Timeline} timeline @param {Traits} traits */
function tlabTracks(axis, timeline, { concurrent }) {
  const threads = timeline.threads.filter(({ tlabs }) => tlabs.some((at) => at.refills > 0));
  if (threads.length === 0) return [];
  /** @param {(now: TlabTotals) => number} height */
  const byThread = (height) => {
    const series = threads.map((thread, index) => ({
      label: threadName(thread),
      // The very first TLABs are mostly waste, which would dwarf the rest of the run.
      points: thread.tlabs
        .filter((now) => now.received >= thread.received / 100)
        .map((now) => ({ x: now.time, y: height(now) })),
      ...seriesLook(index),
    }));
    return () => series;
  };
  // A free list may give much less than a thread asks for.
  const size = {
    title: concurrent ? "TLAB size" : "TLAB size asked for",
    unit: "B",
    logarithmic: true,
  };
  return [
    track(
      axis,
      size,
      byThread((now) => now.desired),
    ),
    track(axis, { title: "TLAB waste so far", unit: "%", shape: "last" }, byThread(wastePercent)),
  ];
}

/** @typedef {Span & {colour: string, height: number, text: () => string}} Bar */

/** @param {Timeline} timeline @param {Traits} traits @returns {{name: string, bars: Bar[]}[]} */
function lanesOf({ phases, pauses, stalls, threads }, { concurrent }) {
  const MOST_THREADS = 8;
  const [marking, moving, other, stop, wait, idle] = [
    "sky",
    "green",
    "muted",
    "red",
    "purple",
    "line",
  ].map(colour);
  /** @param {Phase} phase @param {string} paint @param {string} sort @returns {Bar} */
  const bar = (phase, paint, sort, height = 1) => ({
    ...phase,
    colour: paint,
    height,
    text: () =>
      `${concurrent ? `${phase.name} ` : ""}${sort} of ${phase.kind} cycle ${phase.cycle}`,
  });
  /** @param {boolean} young */
  const cycleBars = (young) => {
    const mine = (/** @type {Phase} */ { kind }) => young === ["young", "promotion"].includes(kind);
    const paint = (/** @type {Phase} */ { name }) =>
      ({ mark: marking, evacuate: moving })[name] ?? other;
    return [
      ...pauses.filter(mine).map((pause) => bar(pause, stop, "pause")),
      ...phases.filter(mine).map((phase) => bar(phase, paint(phase), "phase", 0.7)),
    ];
  };
  /** @param {Thread} thread @returns {Bar[]} */
  const threadBars = ({ id, start, end }) => [
    { start, duration: end - start, colour: idle, height: 1, text: () => "attached" },
    ...pauses
      .filter((pause) => pause.start >= start && pause.start <= end)
      .map((pause) =>
        pause.thread === id
          ? bar(pause, stop, "pause, run by this thread,")
          : bar(pause, stop, "pause", 0.35),
      ),
    ...stalls
      .filter((stall) => stall.thread === id)
      .map((stall) => ({
        ...stall,
        colour: wait,
        height: 0.7,
        text: () => `waiting for ${sizeText(stall.request)}`,
      })),
  ];
  const shown = threads.filter((thread) => thread.allocated > 0).slice(0, MOST_THREADS);
  const cycleLanes = concurrent
    ? [
        { name: "major", bars: cycleBars(false) },
        { name: "young", bars: cycleBars(true) },
      ]
    : [...new Set(pauses.map(({ kind }) => kind))].sort().map((name) => ({
        name,
        bars: pauses.filter(({ kind }) => kind === name).map((pause) => bar(pause, stop, "pause")),
      }));
  return [
    ...cycleLanes,
    ...shown.map((thread) => ({ name: threadName(thread), bars: threadBars(thread) })),
  ];
}

/** @param {TimeAxis} axis @param {Timeline} timeline @param {Traits} traits */
function lanesTrack(axis, timeline, traits) {
  const lanes = lanesOf(timeline, traits);
  const title = traits.concurrent ? "Phases and pauses" : "Pauses";
  const canvas = el("canvas", { class: "lanes", role: "img", "aria-label": title });
  canvas.style.height = `${lanes.length * 1.35}rem`;
  const paint = painter(canvas, (pen, width, height) => {
    const { xOf } = axis.scale(width);
    const pitch = height / lanes.length;
    const [left, right] = [xOf(axis.from), xOf(axis.to)];
    Object.assign(pen, {
      font: `${0.8 * rem()}px sans-serif`,
      textAlign: "right",
      textBaseline: "middle",
    });
    lanes.forEach(({ name, bars }, row) => {
      const middle = (row + 0.5) * pitch;
      pen.globalAlpha = 1;
      pen.fillStyle = colour("muted");
      pen.fillText(
        name.length > 13 ? `${name.slice(0, 6)}…${name.slice(-5)}` : name,
        left - 7,
        middle,
        left - 7,
      );
      const inView = bars.filter((each) => axis.overlaps(each));
      // What is drawn wider than it is, is drawn fainter, and only once in a pixel. Or a thousand
      // brief pauses would look like one that never ends.
      const faint = inView.length > (right - left) / 2 ? 0.25 : 0.7;
      const drawn = new Set();
      for (const bar of inView) {
        const from = Math.max(left, xOf(bar.start));
        const across = Math.min(right, xOf(bar.start + bar.duration)) - from;
        const tall = bar.height * pitch * 0.85;
        const mark = `${Math.floor(from)} ${bar.colour} ${tall}`;
        if (across < 1 && drawn.has(mark)) continue;
        drawn.add(mark);
        pen.globalAlpha = clamp(across, faint, 1);
        pen.fillStyle = bar.colour;
        pen.fillRect(
          across < 1 ? Math.floor(from) : from,
          middle - tall / 2,
          Math.max(1, across),
          tall,
        );
      }
    });
  });
  axis.onZoom.push(paint);
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const { timeAt } = axis.scale(canvas.clientWidth);
    const [from, to] = [timeAt(offsetX - 2), timeAt(offsetX + 2)];
    const lane = lanes[Math.floor((offsetY / canvas.clientHeight) * lanes.length)];
    const bar = lane?.bars.findLast(
      ({ start, duration }) => start <= to && start + duration >= from,
    );
    canvas.title = bar ? `${bar.text()}: ${timeText(bar.duration)}` : "";
  });
  const phaseKey = [
    { label: "mark", colour: colour("sky") },
    { label: "evacuate", colour: colour("green") },
    { label: "other", colour: colour("muted") },
  ];
  const key = [
    ...(traits.concurrent ? phaseKey : []),
    { label: "pause", colour: colour("red") },
    { label: "waiting for memory", colour: colour("purple") },
  ];
  return panel(title, legend(key), canvas);
}

// run_page.js: the report of one run.
//
// Invariant "same figures": every total comes from what --json prints, never from the timeline,
// which may have been thinned.

/** @param {Summary} summary */
function runTitle({ workload, threads, fibers }) {
  return `${workload} on ${fibers ? `${counted(fibers, "fiber")} over ` : ""}${counted(threads, "thread")}`;
}

/** @param {Run} run */
function tiles(run) {
  const { latency_us: latency, gc, tlab, allocated_bytes: allocated, seconds } = run.summary;
  const requests = Math.round((figureOf(run, "throughput")?.value ?? 0) * seconds);
  const figure = (/** @type {string} */ name) =>
    valueText(figureOf(run, name)?.value, figureOf(run, name)?.unit ?? "");
  const micro = (/** @type {number} */ time) => timeText(time / 1e6);
  const entries = [
    ["Throughput", figure("throughput"), `${counted(requests, "request")} in ${timeText(seconds)}`],
    ["99% latency", micro(latency.p99), `longest ${micro(latency.max)}`],
    [
      "Longest pause",
      micro(gc.pause_us.max),
      `of ${numberText(gc.pauses)}; median ${micro(gc.pause_us.p50)}`,
    ],
    ["Cycles", figure("cycles"), `${figure("collector_time")} of work`],
    ["Allocated", sizeText(allocated), figure("allocation_rate")],
    ["TLAB waste", percentText(tlab.waste_percent), counted(tlab.refills, "refill")],
  ];
  const tile = (/** @type {string[]} */ [label, value, more]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value), el("dd", { class: "note" }, more));
  return el("dl", { class: "tiles" }, ...entries.map(tile));
}

/** @param {Run} run */
function askedSection({ figures }) {
  const rows = figures
    .filter(({ asked }) => asked !== undefined)
    .map(({ label, unit, value, asked }) => [
      label,
      valueText(asked, unit),
      valueText(value, unit),
      asked && value !== null ? percentText((100 * value) / asked) : "–",
    ]);
  const headings = ["Figure", "Asked", "Achieved", "Of what was asked"];
  return (
    rows.length > 0 &&
    section("asked", "Achieved beside asked", table("Asked", headings, "<>", rows))
  );
}

/** @param {Summary} summary @param {Timeline} timeline @returns {Traits} */
function traitsOf(summary, { usage }) {
  const concurrent = collectorOf(summary) === "concurrent";
  return { concurrent, generations: concurrent || usage.some(({ young }) => young > 0) };
}

/** @param {Timeline} timeline @param {Traits} traits */
function threadsSection({ threads, thread_count: count }, { concurrent }) {
  const headings = [
    "Thread",
    "Allocated",
    "Refills",
    "Mean TLAB",
    "Last size",
    "Waste",
    "Outside",
    ...(concurrent ? ["Assisting"] : []),
    "Waiting",
  ];
  const rows = threads.map((thread) => [
    threadName(thread),
    sizeText(thread.allocated),
    numberText(thread.refills),
    thread.refills ? sizeText(thread.received / thread.refills) : "–",
    thread.refills ? sizeText(thread.desired) : "–",
    percentText(wastePercent(thread)),
    numberText(thread.outside),
    ...(concurrent ? [timeText(thread.assisting)] : []),
    timeText(thread.stalled),
  ]);
  const rest =
    count > rows.length && note(`These are the first ${rows.length} of ${numberText(count)}.`);
  return section("threads", "TLABs by thread", table("Threads", headings, "<>", rows), rest);
}

/** @param {Biography} biography @param {(entry: Biography["entries"][0]) => void} visit */
function biographyPanel({ title, entries }, visit) {
  const items = entries.map((entry) =>
    el(
      "li",
      {},
      button(instantText(entry.time, 1e-6), () => visit(entry)),
      el("span", {}, entry.text),
    ),
  );
  const element = panel(title, null, el("ol", {}, ...items));
  element.className = "biography";
  return element;
}

/** @param {Run} run @param {Detail} detail */
function timelineSections({ summary, biographies }, detail) {
  const { timeline } = detail;
  const traits = traitsOf(summary, timeline);
  const axis = new TimeAxis(summary.uptime_seconds);
  // The heap is still surveyed while its profile is being named.
  const frames = timeline.map.frames.filter(({ time }) => time <= axis.end);
  const stack = trackStack(
    axis,
    heapTrack(axis, timeline, Number(summary.settings.heap), traits),
    allocationTrack(axis, timeline),
    lanesTrack(axis, timeline, traits),
    latencyTrack(axis, detail),
    ...tlabTracks(axis, timeline, traits),
  );
  const map =
    frames.length > 0
      ? new RegionMap(
          axis,
          { ...timeline.map, frames },
          Number(summary.settings["region-size"]),
          traits,
        )
      : null;
  const lives = biographies.map((biography) =>
    biographyPanel(biography, ({ time, region }) => {
      axis.seek(time);
      if (region !== undefined) map?.pickRegion(region);
    }),
  );
  const side = el(
    "aside",
    {},
    map?.element ?? note("The run ended before the regions were first surveyed."),
    ...lives,
    cycleCard(axis, timeline),
  );
  const toolbar = el("div", { class: "toolbar" });
  const help = note(
    "Drag across a chart to zoom, or click to move the cursor. Keys: ← → step, space plays, + − zoom, [ ] pan, 0 shows all. ",
    "A pause is tall on the thread that ran it, and a faint mark is briefer than a pixel. ",
    timeline.pause_slot > 0 &&
      `Of each ${timeText(timeline.pause_slot)} only the longest pause was kept.`,
  );
  const whole = section(
    "timeline",
    "The run, moment by moment",
    toolbar,
    el("div", { class: "stage" }, stack, side),
    help,
  );
  const worst = greatest(timeline.pauses, ({ duration }) => duration);
  fill(
    toolbar,
    ...(map ? player(axis, frames, stack) : []),
    zoomButtons(axis, whole),
    worst && button("Longest pause", () => axis.focus(worst)),
  );
  // Open on something worth seeing.
  const later = frames.filter(({ time }) => time > axis.end / 2);
  const best = traits.concurrent ? "evacuate" : "";
  axis.seek((later.find(({ during }) => during === best) ?? later[0])?.time ?? axis.end);
  const cycles = cyclesSection(axis, timeline, traits, (cycle) => {
    axis.focus(cycle);
    whole.scrollIntoView();
    stack.focus({ preventScroll: true });
  });
  return [whole, cycles];
}

/** Every value in `json` outside a list. @param {unknown} json @returns {string[][]} */
function leaves(json, path = "") {
  if (Array.isArray(json)) return [];
  if (json === null || typeof json !== "object") return [[path, String(json)]];
  return Object.entries(json).flatMap(([key, value]) =>
    leaves(value, path ? `${path}.${key}` : key),
  );
}

/** @param {Run} run */
function reproduceSection({ summary, figures }) {
  const rounded = figures.map(({ label, value, unit }) => [label, valueText(value, unit)]);
  return section(
    "reproduce",
    "Reproduce it",
    commandBlock(commandFor(summary)),
    note(
      summary.virtual_time
        ? "A schedule repeats exactly."
        : "Times and interleavings differ from run to run, unless you add --schedule N.",
    ),
    el(
      "details",
      {},
      el("summary", {}, "Key figures"),
      table("Key figures", ["Figure", "Value"], "<>", rounded),
    ),
    el(
      "details",
      { id: "figures" },
      el("summary", {}, "All that --json prints"),
      table("All figures", ["Key", "Value"], "<", leaves(summary)),
    ),
  );
}

/** @param {Run} run @returns {Child[]} */
function runPage(run) {
  const { summary, detail } = run;
  const { heap, mode, heuristics, schedule } = summary.settings;
  detail?.timeline.threads.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const virtual = summary.virtual_time ? `; schedule ${schedule}, so all times are virtual` : "";
  const collector =
    collectorOf(summary) === "concurrent"
      ? `${mode} mode, ${heuristics} heuristics`
      : `collector ${collectorOf(summary)}`;
  return [
    heading(runTitle(summary), `${sizeText(Number(heap))} heap, ${collector}${virtual}`),
    overview(findings(run), suggestions(summary)),
    tiles(run),
    ...(detail ? timelineSections(run, detail) : []),
    askedSection(run),
    detail && threadsSection(detail.timeline, traitsOf(summary, detail.timeline)),
    detail && profileSection(summary, detail.profile),
    reproduceSection(run),
  ];
}

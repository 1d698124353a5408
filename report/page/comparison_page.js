// comparison_page.js: several runs side by side, each measured against the first.

/** What they all have, but not with the same value. @param {Run[]} runs */
function differences(runs) {
  const described = runs.map(({ summary }) => {
    const { workload, threads, fibers, size, rate, seed, ending, settings } = summary;
    const collector = collectorOf(summary);
    const all = { workload, threads, fibers, size, rate, seed, ending, collector, ...settings };
    return new Map(Object.entries(all).map(([key, value]) => [key, String(value)]));
  });
  /** @param {string} key @param {string | undefined} value */
  const shown = (key, value = "–") => {
    const isSize =
      !/seed|rate|^size|schedule/.test(key) && Number(value) > 0 && Number(value) % 1024 === 0;
    return isSize ? sizeText(Number(value)) : value;
  };
  return [...described[0].keys()]
    .filter((key) => described.every((each) => each.has(key)))
    .filter((key) => described.some((each) => each.get(key) !== described[0].get(key)))
    .map((key) => [key, ...described.map((each) => shown(key, each.get(key)))]);
}

/** Leaves out the defaults that only followed from another choice. @param {Run[]} runs @param {string[]} keys */
function differenceSentence(runs, keys) {
  if (keys.length === 0) return "The runs have the same settings.";
  const words = runs.flatMap(({ summary }) => summary.command.split(/ (?:--)?|=/));
  const chosen = keys.filter((key) => key === "workload" || words.includes(key));
  return `The runs differ in ${listed(chosen.length > 0 ? chosen : keys)}.`;
}

/** @param {Run[]} runs @param {string} name @param {string} best  "highest" or "lowest". */
function contrast(runs, name, best) {
  const valueOf = (/** @type {Run} */ run) => figureOf(run, name)?.value ?? NaN;
  const ranked = runs
    .filter((run) => run.summary.ending === "done" && valueOf(run) >= 0)
    .sort((a, b) => (valueOf(a) - valueOf(b)) * (best === "lowest" ? 1 : -1));
  const figure = ranked.length > 1 && figureOf(ranked[0], name);
  if (!figure) return "";
  const [first, last] = [ranked[0], ranked[ranked.length - 1]];
  const text = (/** @type {Run} */ run) => valueText(valueOf(run), figure.unit);
  if (text(first) === text(last)) return `${figure.label} was ${text(first)} in each.`;
  return `${figure.label} was ${best} in ${first.name}, at ${text(first)} against ${text(last)} in ${last.name}.`;
}

/** @param {Run[]} runs */
function figureRows(runs) {
  return distinctFigures(runs).map(({ name, label, unit }) => {
    const values = runs.map((run) => figureOf(run, name)?.value);
    const [base] = values;
    const cells = values.flatMap((value, i) => {
      const ratio = el(
        "span",
        { class: "note" },
        base && value ? `×${(value / base).toFixed(2)}` : "",
      );
      return i === 0 ? [valueText(value, unit)] : [valueText(value, unit), ratio];
    });
    return [label, ...cells];
  });
}

/** @param {Run[]} runs */
function overlaySection(runs) {
  const detailed = runs.flatMap(({ name, detail }) => (detail ? [{ name, detail }] : []));
  if (detailed.length === 0) return note("With so many runs, only their figures are kept.");
  const axis = new TimeAxis(Math.max(...runs.map(({ summary }) => summary.uptime_seconds)));
  /** @param {(detail: Detail) => Point[]} points @param {Partial<LineDataset>} style */
  const byRun =
    (points, style = {}) =>
    () =>
      detailed.map(({ name, detail }, index) => {
        const look = seriesLook(index);
        return { label: name, points: points(detail), ...look, style: { ...look.style, ...style } };
      });
  const used = (/** @type {Detail} */ { timeline }) =>
    timeline.usage.map(({ time, young, old }) => ({ x: time, y: young + old }));
  const times = { unit: "s", logarithmic: true, shape: "medium" };
  const stack = trackStack(
    axis,
    track(axis, { title: "Heap in use", unit: "B", shape: "medium" }, byRun(used)),
    track(
      axis,
      { title: "Allocation rate", unit: "B/s" },
      byRun(({ timeline }) => allocationRates(axis, timeline)),
    ),
    track(
      axis,
      { title: "Pauses", ...times },
      byRun(({ timeline }) => pausePoints(timeline), { ...dots(), pointRadius: 0.2 * rem() }),
    ),
    track(
      axis,
      { title: "Longest request", ...times },
      byRun((detail) => latencyPoints(axis, detail, "longest")),
    ),
  );
  const whole = section("timeline", "On one time axis");
  whole.append(
    el("div", { class: "toolbar" }, zoomButtons(axis, whole), note("Drag across a chart to zoom.")),
    stack,
  );
  axis.seek(axis.end / 2);
  return whole;
}

/** @param {Run[]} runs @returns {Child[]} */
function comparisonPage(runs) {
  const names = runs.map(({ name }) => name);
  const different = differences(runs);
  const happened = [
    differenceSentence(
      runs,
      different.map(([key]) => key),
    ),
    runs
      .filter(({ summary }) => summary.ending !== "done")
      .map((run) => `${run.name} ended early: ${endingText(run)}.`)
      .join(" "),
    new Set(runs.map(({ summary }) => summary.virtual_time)).size > 1
      ? "Some are in virtual time and some in real time, so their times cannot be compared."
      : "",
    contrast(runs, "throughput", "highest"),
    contrast(runs, "latency_p99", "lowest"),
    contrast(runs, "pause_max", "lowest"),
  ];
  const next = [
    {
      text: "One run of each cannot tell a small difference from noise. A sweep repeats each, and shows the spread.",
    },
    { text: "The buttons at the top open each run's own report." },
  ];
  const headings = names.flatMap((name, i) => (i === 0 ? [name] : [name, "ratio"]));
  const files = runs.map((_, i) => `${i + 1}.json`);
  const commands = [
    ...runs.map(({ summary }, i) => `${summary.command} --result ${files[i]}`),
    `${runs[0].summary.command.split(" run ")[0]} report ${files.join(" ")}`,
  ];
  return [
    heading(`${runs.length} runs compared`, listed(names)),
    overview(happened.filter(Boolean), next),
    overlaySection(runs),
    el(
      "div",
      { class: runs.length === 2 ? "pair" : "" },
      section(
        "compared",
        "Figures, and their ratios to the first run's",
        table("Figures", ["Figure", ...headings], "<>", figureRows(runs)),
      ),
      different.length > 0 &&
        section(
          "differences",
          "What differs",
          table("Differences", ["Setting", ...names], "<>", different),
        ),
    ),
    section("reproduce", "Reproduce it", commandBlock(commands.join("\n"))),
  ];
}

// findings.js: a run in a few sentences, and the runs that would teach most next.
//
// Invariant "only the figures": each sentence follows from the result. None knows any mutator.

/** @param {GcSummary} gc */
function cycleCounts({ young, major, promotion, degenerated, full }) {
  return Object.entries({ young, major, promotion, degenerated, full }).filter(([, n]) => n > 0);
}

/** @param {Summary} summary */
function cyclesSentence(summary) {
  const { gc } = summary;
  if (collectorOf(summary) === "none") return "This collector never frees anything.";
  const counts = cycleCounts(gc);
  if (counts.length === 0) return "No cycle ended, so nothing was reclaimed.";
  /** @type {Map<string, number>} */
  const causes = new Map();
  for (const [rule, n] of Object.values(gc.causes).flatMap((rules) => Object.entries(rules))) {
    causes.set(rule, (causes.get(rule) ?? 0) + n);
  }
  const total = sum(counts.map(([, n]) => n));
  const kinds = listed(counts.map(([kind, n]) => `${numberText(n)} ${kind}`));
  const [rule, n] = greatest([...causes], ([, count]) => count) ?? ["", 0];
  return `The collector ran ${kinds} cycle${total === 1 ? "" : "s"}; “${rule}” started ${n === total ? "every one" : numberText(n)}.`;
}

/** @param {Summary} summary */
function kindsSentence(summary) {
  const counting = collectorOf(summary) === "ref-count" && cycleCounts(summary.gc).length > 0;
  return counting && "A major cycle updates the counts, and a full one is the backup trace.";
}

/** @param {Summary} summary */
function pausesSentence(summary) {
  const { gc, uptime_seconds: uptime } = summary;
  if (gc.pauses === 0) return "";
  const facts =
    `Pauses took ${percentText(gc.pause_ms / 10 / uptime)} of the run, and the longest ` +
    `${timeText(gc.pause_us.max / 1e6)}.`;
  if (collectorOf(summary) !== "concurrent") return `Each cycle was one pause. ${facts}`;
  const held = gc.degenerated + gc.full;
  return (
    facts +
    (held > 0 ? ` ${counted(held, "cycle")} held every mutator until the end.` : "") +
    (gc.stall_ms > 0 ? ` Mutators waited ${timeText(gc.stall_ms / 1e3)} for memory.` : "")
  );
}

/** @param {Run} run */
function slowestSentence({ summary: { latency_us: latency, gc } }) {
  if (latency.max === 0) return "";
  const facts = `The slowest request took ${timeText(latency.max / 1e6)}, against a median of ${timeText(latency.p50 / 1e6)}`;
  const unexplained =
    latency.max - latency.p50 > 3 * gc.pause_us.max && latency.max > 3 * latency.p50;
  return unexplained ? `${facts}: more than any one pause explains.` : `${facts}.`;
}

/** @param {Summary} summary */
function samplesSentence({ sampler }) {
  if (!sampler || sampler.samples === 0) return "";
  const [site] = sampler.sites;
  const share = Math.round((100 * site.estimated_bytes) / sampler.estimated_bytes);
  return (
    `From ${counted(sampler.samples, "sample")} the profile's total is off by ` +
    `${signedText(sampler.error_percent)}. Its largest site, with ${share}%, is ${siteText(site)}.`
  );
}

/** @param {Run} run */
function findings(run) {
  const { summary } = run;
  const { allocated_bytes: allocated, uptime_seconds: uptime } = summary;
  const paragraphs = [
    [summary.ending !== "done" && `The run ended early: ${endingText(run)}.`, run.failure],
    [
      `The mutators allocated ${sizeText(allocated)} in ${timeText(uptime)}.`,
      cyclesSentence(summary),
      kindsSentence(summary),
    ],
    [pausesSentence(summary), slowestSentence(run)],
    [samplesSentence(summary)],
  ];
  return paragraphs.map((sentences) => sentences.filter(Boolean).join(" ")).filter(Boolean);
}

/**
 * The command that makes this report. Of two like options, the later stands.
 * @param {Summary} summary
 */
function commandFor({ command, sampler }, change = "", page = "report.html") {
  const sampling = sampler || command.includes("--sample-interval") ? "" : "--sample-interval off";
  const kept = change.startsWith("--collector") ? command.replace(/ --collector \S+/, "") : command;
  return [kept, sampling, change, "--report", page].filter(Boolean).join(" ");
}

/** @param {Summary} summary */
function suggestions(summary) {
  const MOST = 3;
  const [MIB, LARGEST_HEAP, MOST_GROWTH] = [2 ** 20, 2 ** 34, 10_000];
  const { gc, tlab, sampler, settings, uptime_seconds: uptime } = summary;
  const heap = Number(settings.heap);
  const growth = Number(settings["heap-growth"]); // not a number in a heap of one size
  const heapOf = (/** @type {number} */ bytes) => `--heap ${Math.ceil(bytes / MIB)}m`;
  const cycles = cycleCounts(gc).length > 0;
  const adaptive = settings.heuristics === "adaptive";
  const behind = gc.degenerated + gc.full > 0 || gc.stall_ms / 1e3 > uptime / 100;
  const collector = collectorOf(summary);
  const concurrent = collector === "concurrent";
  // Any other collects only when memory has run out.
  const runsAhead = concurrent && settings.heuristics !== "passive";
  const cramped = summary.ending === "out-of-memory" || (behind && runsAhead);
  const usable = collector === "semispace" ? heap / 2 : heap;
  /** @type {[boolean, string, string][]} */
  const ideas = [
    [
      cramped && heap < LARGEST_HEAP,
      "Memory ran short. See whether twice the heap is enough.",
      // A heap that sizes itself is held back by its growth, until it reaches its limit.
      growth < MOST_GROWTH / 4 && summary.ending !== "out-of-memory"
        ? `--heap-growth ${2 * growth + 100}`
        : heapOf(2 * heap),
    ],
    [collector === "none", "Free the garbage, and see what that costs.", "--collector semispace"],
    [
      collector === "semispace" && cramped,
      "Use the whole heap, where semispace can fill only half.",
      "--collector mark-compact",
    ],
    [
      !cycles && !cramped && collector !== "none",
      "Run for longer, so that the collector has work.",
      `--duration ${Math.ceil(4 * uptime)}s --requests 1000000000000 --warm-up 0`,
    ],
    [
      tlab.waste_percent > 5,
      `TLABs wasted ${percentText(tlab.waste_percent)}. Try small ones, and watch the refills.`,
      "--tlab-size 4k",
    ],
    [
      cycles && concurrent && !adaptive,
      "Compare the triggers with the adaptive heuristic's.",
      "--heuristics adaptive",
    ],
    [
      cycles && !cramped && heap >= 16 * MIB && usable > 3 * summary.live_bytes,
      "Halve the heap, and see whether the collector keeps up.",
      heapOf(heap / 2),
    ],
    [
      cycles && settings.mode === "generational",
      "Take the generations away, to see what they save.",
      "--mode single",
    ],
    [
      cycles && settings.mode === "single" && settings.heuristics !== "passive",
      "Add generations, to see what they save.",
      "--mode generational",
    ],
    [
      cycles && !concurrent && collector !== "serial",
      "Add generations, to see what they save.",
      "--collector serial",
    ],
    [
      cycles && !concurrent,
      "Collect while the mutators run, and compare the pauses.",
      "--collector concurrent",
    ],
    [
      Boolean(sampler) && settings.exact !== true,
      "Count every allocation, to set the truth beside the profile.",
      "--exact",
    ],
    [
      cycles && adaptive,
      "Collect only with the mutators stopped, and compare the latency.",
      "--heuristics passive",
    ],
  ];
  return ideas
    .filter(([applies]) => applies)
    .slice(0, MOST)
    .map(([, text, change]) => ({ text, command: commandFor(summary, change, "next.html") }));
}

// cycles.js: why each cycle started, and what came of it.

/** @param {Cycle} cycle */
function kindText({ kind, degenerated }) {
  return degenerated ? `${kind}, degenerated` : kind;
}

/** @param {Cycle} cycle */
function reasonOf({ rule, why }) {
  return el("span", {}, el("b", {}, rule), why.slice(rule.length));
}

/** The last cycle to have started by the cursor's moment. @param {TimeAxis} axis @param {Timeline} timeline */
function cycleCard(axis, { cycles, cycle_slot: slot }) {
  const last = slot > 0 ? "Last that was kept" : "Last";
  const card = el("div", { id: "cycle" });
  axis.onSeek.push(() => {
    const started = cycles.filter(({ start }) => start <= axis.cursor);
    const running = started.findLast(({ start, duration }) => start + duration >= axis.cursor);
    const cycle = running ?? started.at(-1);
    if (!cycle) return fill(card, note("No cycle has started yet."));
    fill(
      card,
      el("b", {}, `${running ? "Running" : last}: cycle ${cycle.number} (${kindText(cycle)})`),
      el("p", {}, "Started by ", reasonOf(cycle), "."),
      note(
        `It took ${timeText(cycle.duration)} and copied ${sizeText(cycle.copied)}. `,
        `The heap went from ${sizeText(cycle.before)} to ${sizeText(cycle.after)}.`,
      ),
    );
  });
  return card;
}

/** @param {Cycle} cycle @param {Traits} traits @param {(span: Span) => void} visit @returns {Child[]} */
function cycleRow(cycle, { concurrent, generations }, visit) {
  const { number, start, duration, forecast } = cycle;
  /** @param {string} actual @param {string | null} expected */
  const beside = (actual, expected) =>
    el("span", {}, actual, expected && el("small", {}, `forecast ${expected}`));
  return [
    button(String(number), () => visit(cycle), { "aria-label": `Zoom to cycle ${number}` }),
    kindText(cycle),
    instantText(start, 1e-3),
    reasonOf(cycle),
    beside(timeText(duration), forecast && timeText(forecast.duration)),
    ...(concurrent
      ? [beside(sizeText(cycle.consumed), forecast && sizeText(forecast.consumed))]
      : []),
    `${sizeText(cycle.before)} → ${sizeText(cycle.after)}`,
    sizeText(cycle.copied),
    ...(generations ? [sizeText(cycle.promoted)] : []),
  ];
}

/** @param {TimeAxis} axis @param {Timeline} timeline @param {Traits} traits @param {(span: Span) => void} visit */
function cyclesSection(axis, { cycles, cycle_slot: slot }, traits, visit) {
  const MOST_ROWS = 100;
  if (cycles.length === 0) return null;
  const headings = [
    "Cycle",
    "Kind",
    "Start",
    "Trigger",
    "Took",
    ...(traits.concurrent ? ["Consumed"] : []),
    "Heap",
    "Copied",
    ...(traits.generations ? ["Promoted"] : []),
  ];
  const kinds = ["all", ...new Set(cycles.map(kindText))];
  const body = el("div");
  let kind = kinds[0];
  const refresh = () => {
    const shown = cycles.filter(
      (cycle) => axis.overlaps(cycle) && [kindText(cycle), "all"].includes(kind),
    );
    const rows = shown.slice(0, MOST_ROWS).map((cycle) => cycleRow(cycle, traits, visit));
    fill(
      body,
      table("Cycles", headings, "<<><>", rows),
      note(
        `${counted(shown.length, "cycle")} in the timeline's view`,
        shown.length > MOST_ROWS &&
          `, of which these are the first ${MOST_ROWS}: zoom in for others`,
        ". A number zooms to its cycle. ",
        traits.concurrent && "Forecasts include a safety margin. ",
        slot > 0 && `Of each ${timeText(slot)} one cycle was kept: the longest, major ones first.`,
      ),
    );
  };
  refresh();
  axis.onZoom.push(refresh);
  const filter = choices("Kind of cycle", kinds, (index) => {
    kind = kinds[index];
    refresh();
  });
  return section("cycles", "Why each cycle started", filter, body);
}

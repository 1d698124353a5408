// profile.js: who allocated, as a flame graph and as a table.
//
// Invariant "widths add up": a frame is as wide as the bytes allocated in it and in its callees.

/**
 * @typedef {"allocated" | "live" | "exact"} Measure
 * @typedef {Record<Measure, number> & {name: string, parent?: Call, callees: Map<number, Call>}} Call
 */

/** Begins at the last frame that all stacks share. @param {string[]} names @param {Stack[]} stacks */
function callTree(names, stacks) {
  /** @param {string} name @param {Call} [parent] @returns {Call} */
  const call = (name, parent) => ({
    name,
    parent,
    callees: new Map(),
    allocated: 0,
    live: 0,
    exact: 0,
  });
  let root = call("all");
  for (const stack of stacks) {
    let at = root;
    const through = [root];
    for (const name of stack.path) {
      const callee = at.callees.get(name) ?? call(names[name], at);
      at.callees.set(name, callee);
      through.push((at = callee));
    }
    for (const each of through) {
      each.allocated += stack.allocated;
      each.live += stack.live;
      each.exact += stack.exact;
    }
  }
  for (let [only] = root.callees.values(); root.callees.size === 1 && only.callees.size > 0;) {
    root = only;
    [only] = root.callees.values();
  }
  root.parent = undefined;
  return root;
}

/**
 * @param {Call} top  Drawn at full width, under its callers.
 * @param {Measure} measure @param {(call: Call) => void} zoom
 */
function flameGraph(top, measure, zoom) {
  const NARROWEST = 0.004;
  const ROW_REM = 1.45;
  const graph = el("div", { class: "flames", "data-measure": measure });
  let rows = 0;
  /** @param {Call} call @param {number} row @param {number} left @param {number} width */
  const place = (call, row, left, width) => {
    const text = `${call.name} (${sizeText(call[measure])})`;
    const sort = call.callees.size === 0 ? "type" : `shade${call.name.length % 3}`;
    const frame = button(text, () => zoom(call), { title: text, class: sort });
    if (call === top) frame.setAttribute("aria-current", "true");
    Object.assign(frame.style, {
      top: `${row * ROW_REM}rem`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
    });
    graph.append(frame);
    rows = Math.max(rows, row + 1);
  };
  /** @param {Call} call @param {number} row @param {number} left */
  const placeCallees = (call, row, left) => {
    for (const callee of [...call.callees.values()].sort((a, b) => a.name.localeCompare(b.name))) {
      const width = callee[measure] / (top[measure] || 1);
      if (width >= NARROWEST) {
        place(callee, row, left, width);
        placeCallees(callee, row + 1, left);
      }
      left += width;
    }
  };
  /** @param {Call | undefined} call @returns {Call[]} */
  const chain = (call) => (call ? [...chain(call.parent), call] : []);
  chain(top).forEach((call, row) => place(call, row, 0, 1));
  placeCallees(top, rows, 0);
  graph.style.height = `${rows * ROW_REM}rem`;
  return graph;
}

/** @param {Site} site */
function siteText({ type, frames }) {
  return frames ? `${type} in ${frames[0].function}` : type;
}

/** @param {Site[]} sites @param {boolean} exact */
function siteTable(sites, exact) {
  const MOST_ROWS = 200;
  const headings = ["Site", "Samples", "Estimated", "95% interval", "Still live"];
  const rows = sites.slice(0, MOST_ROWS).map((site) => {
    const { file, line } = site.frames?.[0] ?? {};
    const {
      estimated_bytes: estimate,
      low_bytes: low,
      high_bytes: high,
      exact_bytes: truth,
    } = site;
    const row = [
      el("span", {}, siteText(site), file && el("small", {}, `${file.split("/").at(-1)}:${line}`)),
      numberText(site.samples),
      sizeText(estimate),
      site.samples === 0 ? "–" : `${sizeText(low)} to ${sizeText(high)}`,
      sizeText(site.live.estimated_bytes),
    ];
    if (!truth) return row;
    const inside = truth >= low && truth <= high ? "yes" : "no";
    const error = signedText((100 * (estimate - truth)) / truth);
    return [...row, sizeText(truth), error, site.samples === 0 ? "–" : inside];
  });
  return table(
    "Sites",
    exact ? [...headings, "True", "Error", "In interval"] : headings,
    "<>",
    rows,
  );
}

/** @param {Summary} summary @param {Detail["profile"]} profile */
function profileSection({ sampler, settings }, profile) {
  if (!sampler || profile.stacks.length === 0) return null;
  const exact = settings.exact === true;
  const sampled = `Estimated from ${counted(sampler.samples, "sample")}`;
  /** @param {Measure} measure */
  const whole = (measure) => profile.stacks.filter((stack) => stack[measure] > 0);
  // Exact counts know the allocating function but not all its callers, so both sides stop there.
  const bySite = profile.stacks.map((stack) => ({ ...stack, path: stack.path.slice(-2) }));
  /** @type {{name: string, stacks: Stack[], graphs: [string, Measure][]}[]} */
  const views = [
    { name: "Allocated", stacks: whole("allocated"), graphs: [[sampled, "allocated"]] },
    { name: "Still live", stacks: whole("live"), graphs: [[sampled, "live"]] },
  ];
  if (exact) {
    views.unshift({
      name: "Beside the truth",
      stacks: bySite,
      graphs: [
        [sampled, "allocated"],
        ["The truth: every allocation counted", "exact"],
      ],
    });
  }
  const pair = el("div", { class: "pair" });
  /** @param {number} index */
  const show = (index, top = callTree(profile.names, views[index].stacks)) => {
    const panels = views[index].graphs.map(([title, measure]) => {
      const zoom = (/** @type {Call} */ call) => {
        show(index, call);
        const current = pair.querySelector(`[data-measure=${measure}] [aria-current]`);
        if (current instanceof HTMLElement) current.focus();
      };
      return panel(title, null, flameGraph(top, measure, zoom));
    });
    fill(pair, ...panels);
  };
  show(0);
  const switcher = choices(
    "Bytes",
    views.map(({ name }) => name),
    show,
  );
  const help =
    "Callers are above, and the types allocated are at the tips. A click zooms to a frame.";
  return section(
    "profile",
    "Who allocated",
    switcher,
    pair,
    note(help),
    siteTable(sampler.sites, exact),
  );
}

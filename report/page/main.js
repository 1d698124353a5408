// main.js: chooses the page that the results call for, and draws it in the reader's theme.

/** @param {Run[]} runs @returns {{name: string, draw: () => Child[]}[]} */
function viewsOf(runs) {
  const single = runs.map((run) => ({ name: run.name, draw: () => runPage(run) }));
  if (runs.length === 1) return single;
  if (runs.every((run) => run.cell)) return [{ name: "Sweep", draw: () => sweepPage(runs) }];
  return [{ name: "Comparison", draw: () => comparisonPage(runs) }, ...single];
}

function start() {
  const views = viewsOf(JSON.parse(document.getElementById("results")?.textContent ?? ""));
  const main = el("main");
  let [view] = views;
  // Canvases do not follow the style sheet, so a change of theme draws everything again.
  const draw = () => {
    for (const chart of Object.values(Chart.instances)) chart.destroy();
    fill(main, ...view.draw());
  };
  const { dataset } = document.documentElement;
  dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = button("Light or dark", () => {
    dataset.theme = dataset.theme === "dark" ? "light" : "dark";
    draw();
  });
  // The browser's own zoom is undone by type that follows the window's width.
  const large = button(
    "Large type",
    () => {
      large.ariaPressed = String(document.documentElement.classList.toggle("large"));
      draw();
    },
    { "aria-pressed": "false" },
  );
  const tabs = choices(
    "View",
    views.map(({ name }) => name),
    (index) => {
      view = views[index];
      draw();
    },
  );
  document.body.append(
    el(
      "nav",
      {},
      el("b", {}, "Heapling"),
      views.length > 1 && tabs,
      el("div", { class: "choices looks" }, large, theme),
    ),
    main,
  );
  draw();
}

addEventListener("DOMContentLoaded", start);

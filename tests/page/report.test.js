// The report in headless Chromium. HEAPLING and CHROMIUM name other programs than the usual ones.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import test from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const HOSTILE = '</script><b>=1+1"';
const SCHEDULED = "run splay --size 500 --requests 150 --heap 4m --threads 2 --schedule 7";
const program = resolve(
  process.env.HEAPLING ?? fileURLToPath(new URL("../../build/release/heapling", import.meta.url)),
);
const executablePath =
  process.env.CHROMIUM ??
  execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const folder = mkdtempSync(join(tmpdir(), "heapling-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string} line  Split at blanks. */
function heapling(line) {
  return execFileSync(program, line.split(" "), { cwd: folder, encoding: "utf8" });
}

const summary = JSON.parse(
  heapling(`${SCHEDULED} --exact --sample-interval 16k --json --result a.json --report a.html`),
);

/** A changed copy of a.json. @param {string} name @param {(run: Run) => void} change */
function variant(name, change) {
  const run = JSON.parse(readFileSync(join(folder, "a.json"), "utf8"));
  change(run);
  writeFileSync(join(folder, name), JSON.stringify(run));
  return name;
}

/**
 * Fails on any error, and on any request but that for the file.
 * @param {string} name @param {(page: Page) => Promise<void>} look
 */
async function visit(name, look) {
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, offline: true });
    const address = pathToFileURL(join(folder, name)).href;
    /** @type {string[]} */
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(String(error.stack)));
    page.on("request", (request) => request.url() !== address && complaints.push(request.url()));
    await page.goto(address);
    assert.deepEqual(complaints, []);
    await look(page);
    assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|Infinity|∞|\[object/);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
}

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @param {Page} page @param {string} selector */
const rowsOf = (page, selector) =>
  page.$$eval(`${selector} tbody tr`, (rows) =>
    rows.map((row) => [...row.children].map((cell) => cell.textContent)),
  );

/** @param {Page} page */
const mapPixels = (page) =>
  page.$eval("canvas#map", (canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());

/** What each chart on the time axis shows. @param {Page} page */
const timeCharts = (page) =>
  page.evaluate(() =>
    Object.values(Chart.instances).map(({ scales: { x }, data, chartArea }) => ({
      view: [x.min, x.max],
      edges: [Math.round(chartArea.left), Math.round(chartArea.right)],
      highest: Object.fromEntries(
        data.datasets.map((set) => [
          set.label,
          Math.max(.../** @type {Point[]} */ (set.data).map(({ y }) => y)),
        ]),
      ),
    })),
  );

/** Rounded text, such as "1.5 KiB", against the exact bytes or microseconds. @param {string | null} text @param {number} exact */
function assertRounds(text, exact) {
  const [number, unit] = String(text).split(/\s/);
  const scale = { ns: 1e-3, ms: 1e3, s: 1e6, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 }[unit] ?? 1;
  const shown = parseFloat(number.replaceAll(",", "")) * scale;
  assert.ok(Math.abs(shown - exact) <= 0.0051 * exact, `${text} is not ${exact}`);
}

test("a run's numbers are those of --json", () =>
  visit("a.html", async (page) => {
    const all = await rowsOf(page, "#figures");
    assert.ok(all.length > 50);
    for (const [path, shown] of all) {
      assert.equal(
        shown,
        String(
          String(path)
            .split(".")
            .reduce((json, key) => json[key], summary),
        ),
      );
    }
    const { gc, latency_us: latency, sampler, tlab } = summary;
    const cycles = gc.young + gc.major + gc.promotion + gc.degenerated + gc.full;
    const tiles = await page.locator(".tiles dt + dd").allTextContents();
    const throughput = (2 * summary.requests) / summary.seconds;
    [
      throughput,
      latency.p99,
      gc.pause_us.max,
      cycles,
      summary.allocated_bytes,
      tlab.waste_percent,
    ].forEach((exact, i) => assertRounds(tiles[i], exact));
    assert.equal((await rowsOf(page, "#cycles")).length, Math.min(cycles, 100));
    const [site] = await rowsOf(page, "#profile");
    assertRounds(site[2], sampler.sites[0].estimated_bytes);
    assertRounds(site[5], sampler.sites[0].exact_bytes);
    const root = await page.locator("[data-measure=exact] button").first().textContent();
    assertRounds(String(root).replace(/.*\((.*)\)$/, "$1"), summary.allocated_bytes);
    const highest = Object.assign({}, ...(await timeCharts(page)).map((chart) => chart.highest));
    assert.ok(Math.abs(highest.pause * 1e6 - gc.pause_us.max) < 0.002);
    assert.ok(Math.abs(highest["longest request"] * 1e6 - latency.max) < 0.002);
  }));

test("the stated command reproduces the run, and the suggested ones are accepted", () =>
  visit("a.html", async (page) => {
    const commands = await page.locator("#reproduce .command, #next .command").allTextContents();
    assert.ok(commands.length > 1);
    const runs = commands.map((command) =>
      JSON.parse(heapling(`${command.replace(/^\S+ /, "")} --json`)),
    );
    assert.deepEqual(runs.at(-1).gc, summary.gc);
  }));

test("scrubbing, playing and recolouring change the map", () =>
  visit("a.html", async (page) => {
    const seen = new Set();
    await page.getByRole("slider").focus();
    for (const key of ["Home", "End", "PageDown"]) {
      await page.keyboard.press(key);
      seen.add(await mapPixels(page));
    }
    for (const name of ["Age", "Liveness"]) {
      await press(page, name);
      seen.add(await mapPixels(page));
    }
    assert.equal(seen.size, 5);
    const counts = await page.locator(".key span span").allTextContents();
    const regions = counts.reduce((total, text) => total + Number(text.split(" ").at(-1)), 0);
    assert.equal(regions, summary.settings.heap / summary.settings["region-size"]);
    await page.getByRole("slider").press("Home");
    await press(page, "Play");
    await page.waitForFunction(() => Number(document.querySelector("input")?.value) > 2);
  }));

test("keys and drags zoom every chart together", () =>
  visit("a.html", async (page) => {
    const span = async () => {
      const [first, ...others] = await timeCharts(page);
      assert.ok(others.length >= 4);
      for (const { view, edges } of others)
        assert.deepEqual([view, edges], [first.view, first.edges]);
      return first.view[1] - first.view[0];
    };
    const whole = await span();
    await page.locator(".tracks").press("+");
    assert.ok(Math.abs((await span()) / whole - 0.5) < 1e-6);
    await page.keyboard.press("0");
    assert.equal(await span(), whole);
    const plot = page.locator(".plot").first();
    await plot.dragTo(plot, {
      sourcePosition: { x: 200, y: 50 },
      targetPosition: { x: 300, y: 50 },
    });
    assert.ok((await span()) < whole / 4);
    await press(page, "Whole run");
    await press(page, "Zoom to cycle 1");
    assert.match(await page.innerText("#cycle"), /^Running: cycle 1 /);
    await page.locator("#map").press("ArrowRight");
    assert.match(await page.innerText("#region"), /^Region \d+: /);
    await press(page, "Light or dark");
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    const [{ edges: usual }] = await timeCharts(page);
    await press(page, "Large type");
    assert.ok((await timeCharts(page))[0].edges[0] > 1.2 * usual[0]);
  }));

test("users' text stays text, and a biography moves the map", async () => {
  const name = variant("hostile.json", (run) => {
    const { detail, summary: own } = run;
    assert.ok(detail && own.sampler);
    own.workload = own.command = own.sampler.sites[0].type = run.failure = HOSTILE;
    detail.profile.names.fill(HOSTILE);
    detail.timeline.threads[0].name = "<!--<script>";
    run.figures.push({ name: "rate", label: HOSTILE, unit: "B/s", value: 1024, asked: 2048 });
    run.biographies = [{ title: HOSTILE, entries: [{ time: 0.001, text: HOSTILE, region: 5 }] }];
  });
  heapling(`report ${name} --report hostile.html`);
  await visit("hostile.html", async (page) => {
    for (const place of [
      "h1",
      "#happened",
      ".flames",
      "#profile table",
      ".biography",
      "#reproduce",
    ]) {
      assert.ok((await page.innerText(place)).includes(HOSTILE), place);
    }
    assert.equal(await page.locator("b", { hasText: /^=1/ }).count(), 0);
    assert.deepEqual(await rowsOf(page, "#asked"), [
      [HOSTILE, "2\u00a0KiB/s", "1\u00a0KiB/s", "50%"],
    ]);
    await page.click(".biography button");
    assert.match(await page.innerText("#region"), /^Region 5: /);
    assert.equal(parseFloat(await page.innerText(".clock")), 0.001);
  });
});

test("a run with no cycle, and one that ran out of memory, have pages too", async () => {
  heapling("run churn --requests 1 --size 1 --schedule 1 --report brief.html");
  await visit("brief.html", async (page) =>
    assert.match(await page.innerText("#happened"), /No cycle/),
  );
  assert.throws(
    () => heapling("run cache --size 1000000 --heap 2m --schedule 1 --report full.html"),
    {
      status: 3,
    },
  );
  await visit("full.html", async (page) =>
    assert.match(await page.innerText("#next"), /--heap 4m/),
  );
});

for (const collector of ["none", "semispace", "mark-sweep", "ref-count", "serial"]) {
  test(`the page of ${collector} shows and suggests only what it has`, async () => {
    const heap = collector === "none" ? "16m" : "4m";
    heapling(`${SCHEDULED} --collector ${collector} --heap ${heap} --report ${collector}.html`);
    await visit(`${collector}.html`, async (page) => {
      const text = await page.innerText("main");
      assert.match(text, new RegExp(`heap, collector ${collector}`));
      assert.doesNotMatch(text, /heuristic|evacuat|eden|survivor|assisting|forecast|ran short/i);
      assert.equal(/nursery: \d/.test(text), collector === "serial");
      const commands = await page.locator("#next .command").allTextContents();
      assert.ok(commands.length > 0);
      for (const command of commands) heapling(command.replace(/^\S+ /, ""));
    });
  });
}

test("a result that names no collector is the concurrent one's", async () => {
  const name = variant("unnamed.json", (run) => delete run.summary.settings.collector);
  heapling(`${SCHEDULED} --collector serial --exact --sample-interval 16k --result serial.json`);
  heapling(`report ${name} serial.json --report two.html`);
  await visit("two.html", async (page) => {
    assert.deepEqual(await rowsOf(page, "#differences"), [["collector", "concurrent", "serial"]]);
    await press(page, name);
    assert.match(await page.innerText("header"), /generational mode/);
  });
});

test("a comparison names what differs, and opens each run", async () => {
  heapling(`${SCHEDULED} --heap 8m --result b.json`);
  heapling("report a.json b.json");
  await visit("report.html", async (page) => {
    const heap = (await rowsOf(page, "#differences")).find(([key]) => key === "heap");
    assert.deepEqual(heap, ["heap", "4\u00a0MiB", "8\u00a0MiB"]);
    assert.match(await page.innerText("#happened"), /differ in .*heap/);
    await press(page, "b.json");
    assert.match(await page.innerText("header"), /8\sMiB heap/);
  });
});

test("a sweep orders its sizes, averages its repeats and leaves out failed runs", async () => {
  const names = [];
  for (const [row, interval] of ["off", "64k"].entries()) {
    for (const [column, size] of ["1m", "16k", "2k"].entries()) {
      for (const repeat of [1, 2]) {
        const varied = [
          { name: "tlab-size", value: size },
          { name: HOSTILE, value: interval },
        ];
        names.push(
          variant(`cell-${names.length}.json`, (run) => {
            run.cell = { varied, repeat, command: "heapling sweep splay" };
            run.figures = [
              {
                name: "x",
                label: "X",
                unit: "",
                value: 100 * (row + 1) + 10 * column + 2 * repeat,
              },
            ];
            if (row === 0 && column === 0) run.summary.ending = "out-of-memory";
          }),
        );
      }
    }
  }
  heapling(`report ${names.join(" ")} --report sweep.html`);
  await visit("sweep.html", async (page) => {
    const squares = () => page.locator(".heat td").allTextContents();
    const means = [223, 213, 203, 123, 113].map((value) => `${value}±\u00a01.41`);
    assert.deepEqual(await squares(), [...means, "out of memory (2 of 2)"]);
    assert.deepEqual((await timeCharts(page))[0].highest[`${HOSTILE} 64k`], 223);
    await page.getByLabel("Across").selectOption(HOSTILE);
    assert.deepEqual((await squares()).slice(0, 2), [means[0], means[3]]);
    const usual = await page.locator(".plot").boundingBox();
    await page.getByLabel("Show").selectOption("X");
    assert.ok(
      Number((await page.locator(".plot").boundingBox())?.height) > 1.5 * Number(usual?.height),
    );
  });
});

// dom.js: the page's building blocks.
//
// Invariant "text stays text": a string becomes a text node or an attribute's value, and is never
// parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child  The last three are left out. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children
 */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} text @param {() => void} action @param {Record<string, string>} attributes */
function button(text, action, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id @param {string} title @param {Child[]} children */
function section(id, title, ...children) {
  return el("section", { id }, el("h2", {}, title), ...children);
}

/** @param {Child[]} children */
function note(...children) {
  return el("p", { class: "note" }, ...children);
}

/** @param {string} command */
function commandBlock(command) {
  // A word apiece, so that no line ends in the middle of an option.
  const words = command.split(/(\s+)/).map((part) => (part.trim() ? el("span", {}, part) : part));
  return el("code", { class: "command" }, ...words);
}

/**
 * A row of buttons, of which one is pressed: at first, the first.
 * @param {string} label @param {string[]} names @param {(index: number) => void} choose
 */
function choices(label, names, choose) {
  /** @param {number} index */
  const press = (index) =>
    buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(i === index)));
  const buttons = names.map((name, index) =>
    button(name, () => {
      press(index);
      choose(index);
    }),
  );
  press(0);
  return el("div", { class: "choices", role: "group", "aria-label": label }, ...buttons);
}

/**
 * @param {string} label @param {string[]} headings
 * @param {string} alignment  A < or > for each column; the last stands for any more.
 * @param {Child[][]} rows
 */
function table(label, headings, alignment, rows) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const row = (tag, cells) => {
    const side = (/** @type {number} */ i) => alignment[Math.min(i, alignment.length - 1)];
    const cell = (/** @type {Child} */ content, /** @type {number} */ i) =>
      el(tag, { class: side(i) === ">" ? "number" : "words" }, content);
    return el("tr", {}, ...cells.map(cell));
  };
  const body = el("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return el(
    "div",
    { class: "scroller", tabindex: "0", role: "region", "aria-label": label },
    el("table", {}, el("thead", {}, row("th", headings)), body),
  );
}

/** @param {{label: string, colour: string, struck?: boolean}[]} entries */
function legend(entries) {
  const items = entries.map(({ label, colour, struck }) => {
    const swatch = el("i", struck ? { class: "struck" } : {});
    swatch.style.backgroundColor = colour;
    return el("span", {}, swatch, label);
  });
  return el("span", { class: "legend" }, ...items);
}

/** @param {string} title @param {Child} key @param {Child[]} children */
function panel(title, key, ...children) {
  return el("figure", {}, el("figcaption", {}, el("b", {}, title), key), ...children);
}

/**
 * The two cards that open every page.
 * @param {string[]} happened @param {{text: string, command?: string}[]} next
 */
function overview(happened, next) {
  const ideas = next.map(({ text, command }) =>
    el("li", {}, text, command && commandBlock(command)),
  );
  return el(
    "div",
    { class: "overview" },
    section("happened", "What happened", ...happened.map((text) => el("p", {}, text))),
    section("next", "What to try next", el("ul", {}, ...ideas)),
  );
}

/** @param {string} title @param {string} subtitle */
function heading(title, subtitle) {
  document.title = `${title} – Heapling`;
  return el("header", {}, el("h1", {}, title), note(subtitle));
}

/**
 * Calls `draw` now and whenever the canvas is resized, with a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {(pen: CanvasRenderingContext2D, width: number, height: number) => void} draw
 * @returns {() => void} Draws it again.
 */
function painter(canvas, draw) {
  const paint = () => {
    const { clientWidth: width, clientHeight: height } = canvas;
    const pen = canvas.getContext("2d");
    if (!pen || width === 0) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    draw(pen, width, height);
  };
  new ResizeObserver(paint).observe(canvas);
  return paint;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions  By the key's name.
 */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

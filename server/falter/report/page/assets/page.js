/* global TraceView, LayerPlot, acquireVsCodeApi */

const html = document.documentElement;
const hasEditor = html.classList.contains("in-editor") && typeof acquireVsCodeApi === "function";
const editor = hasEditor ? acquireVsCodeApi() : undefined;

function reveal(line, character) {
  editor?.postMessage({ type: "reveal", line: line - 1, character });
}

// A plot is drawn when it comes near the screen, and again when its width or the theme changes.
const painters = new Map();
const near = new Set();
const painted = new WeakMap();
let themes = 0;

function paint(elements = near) {
  for (const element of elements) {
    const state = `${element.clientWidth} ${themes}`;
    if (!element.clientWidth || painted.get(element) === state) continue;
    painted.set(element, state);
    painters.get(element)();
  }
}

const nearness = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries)
      near[isIntersecting ? "add" : "delete"](target);
    paint();
  },
  { rootMargin: "300px" },
);
const sizes = new ResizeObserver(() => requestAnimationFrame(() => paint()));

function paintWhenSeen(element, painter) {
  painters.set(element, painter);
  nearness.observe(element);
  sizes.observe(element);
}

function setTheme(isDark) {
  html.dataset.theme = isDark ? "dark" : "light";
  document.getElementById("theme")?.setAttribute("aria-pressed", isDark);
  themes += 1;
  paint();
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => {
    const kinds = document.body.className;
    setTheme(
      kinds.includes("vscode-") ? !/vscode-(high-contrast-)?light/.test(kinds) : system.matches,
    );
  };
  system.addEventListener("change", follow);
  // VS Code names the theme's kind on the body, and sets its colours on the root.
  const changes = new MutationObserver(follow);
  changes.observe(document.body, { attributeFilter: ["class"] });
  changes.observe(html, { attributeFilter: ["style"] });
  const button = document.getElementById("theme");
  button?.addEventListener("click", () => setTheme(html.dataset.theme !== "dark"));
  follow();
}

const views = new Map();

function start(root) {
  if (views.has(root)) return;
  // Only the main listing is the file's own text.
  const view = new TraceView(root, root.matches(".main") ? reveal : () => {});
  views.set(root, view);
  if (view.curve) paintWhenSeen(view.curve.element, () => view.curve.draw());
}

function showPlace(button, scrolls) {
  const view = views.get(button.closest("section").querySelector(".main"));
  view?.showAt(button.dataset.line, Number(button.dataset.character), scrolls);
}

followTheme();
addEventListener("beforeprint", () => paint(painters.keys()));
document.querySelectorAll(".main, .variant[open] .run").forEach(start);
for (const variant of document.querySelectorAll(".variant"))
  variant.addEventListener("toggle", () => variant.querySelectorAll(".run").forEach(start));
for (const element of document.querySelectorAll(".layers")) {
  const plot = new LayerPlot(element, JSON.parse(element.previousElementSibling.textContent));
  paintWhenSeen(element, () => plot.draw());
}
for (const button of document.querySelectorAll(".finding:first-of-type > .place"))
  showPlace(button, false);
for (const button of document.querySelectorAll(".place")) {
  button.addEventListener("click", () => {
    const line = Number(button.dataset.line);
    showPlace(button, true);
    reveal(line, Number(button.dataset.character));
    const row = document.querySelector(`.main .row[data-line="${line}"]`);
    if (!editor) row?.closest(".code").focus();
  });
}

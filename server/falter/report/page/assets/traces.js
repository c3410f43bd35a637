/* global Curve */
/* exported TraceView */

const SIGNS = { " ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍" };

/** Spells white space as signs, and whatever else cannot be seen as its number. */
function spelled(text) {
  if (!text) return "(end)";
  return text
    .replace(/ {4,}/g, (spaces) => `␣×${spaces.length}`)
    .replace(/[\p{C}\p{Z}]/gu, (each) => SIGNS[each] ?? `\\u{${each.codePointAt(0).toString(16)}}`);
}

function percent(probability) {
  if (probability < 0.001) return "<0.1%";
  return probability > 0.99 ? ">99%" : `${(probability * 100).toFixed(probability < 0.1 ? 1 : 0)}%`;
}

/** Scrolls the box, and never the page. */
function bringIntoView(box, element) {
  const [outer, inner] = [box, element].map((each) => each.getBoundingClientRect());
  const margin = box.querySelector(".margin")?.offsetWidth ?? 0;
  const beyond = (before, after) => (before < 0 ? before - 24 : after > 0 ? after + 24 : 0);
  box.scrollTop += beyond(inner.top - outer.top, inner.bottom - outer.bottom);
  box.scrollLeft += beyond(inner.left - outer.left - margin, inner.right - outer.right);
}

/** One run's code, curve and alternatives, which all show the same token. */
class TraceView {
  /** `reveal` hears of a line, from 1, and a character, from 0. */
  constructor(root, reveal) {
    this.root = root;
    this.reveal = reveal;
    this.run = JSON.parse(document.getElementById(root.dataset.run).textContent);
    root.querySelector(".code").addEventListener("click", (event) => {
      if (getSelection().isCollapsed) this.#revealAt(event.target);
    });
    const { tokens } = this.run;
    if (!tokens.length) return;

    const element = root.querySelector(".curve");
    element.ariaValueMax = tokens.length;
    this.curve = new Curve(element, this.run, {
      point: (step) => this.show(step),
      click: (step) => this.#revealAt(this.#piecesOf(step)[0]),
    });
    const pointed = ({ target }) => {
      if (target.dataset.tokens) this.show(parseInt(target.dataset.tokens), false);
    };
    root.addEventListener("pointermove", pointed);
    root.addEventListener("pointerdown", pointed);
    root.addEventListener("keydown", (event) => this.#pressed(event));
    const least = tokens.reduce((a, b) => (b.probability < a.probability ? b : a));
    const start = Number(root.dataset.start ?? tokens.indexOf(least));
    this.show(Math.min(start, tokens.length - 1), false);
  }

  show(step, scrolls = true) {
    if (step === this.step || !this.run.tokens[step]) return;
    this.step = step;
    for (const each of this.root.querySelectorAll(".current")) each.classList.remove("current");
    const pieces = this.#piecesOf(step);
    for (const each of pieces) {
      each.classList.add("current");
      each.closest(".row")?.classList.add("current");
    }
    if (scrolls && pieces[0]) bringIntoView(pieces[0].closest(".code, .plan"), pieces[0]);
    this.curve.mark(step);
    this.#describe(step);
  }

  /** Shows the first token at or after that place. */
  showAt(line, character, scrolls) {
    const pieces = this.root.querySelectorAll(`.row[data-line="${line}"] [data-tokens]`);
    const piece = [...pieces].find((each) => Number(each.dataset.character) >= character);
    if (piece) this.show(parseInt(piece.dataset.tokens), scrolls);
  }

  #piecesOf(step) {
    return this.root.querySelectorAll(`[data-tokens~="${step}"]`);
  }

  #revealAt(element) {
    const row = element?.closest(".row");
    if (row) this.reveal(Number(row.dataset.line), Number(element.dataset.character ?? 0));
  }

  #describe(step) {
    const { tokens, anchors, spikes } = this.run;
    const { text, place, probability, others, entropy, instability } = tokens[step];
    const panel = this.root.querySelector(".token");
    const where = `${step + 1} of ${tokens.length}, ${place ? `line ${place[0]}` : "in the plan"}`;
    panel.querySelector(".label").textContent = `Token ${where}`;

    const chosen = [text, probability];
    const table = panel.querySelector("tbody");
    table.replaceChildren();
    for (const choice of [chosen, ...others].sort((a, b) => b[1] - a[1])) {
      const row = table.insertRow();
      const bar = Object.assign(document.createElement("progress"), { value: choice[1] });
      bar.ariaHidden = "true";
      row.classList.toggle("chosen", choice === chosen);
      const cells = [choice === chosen ? "✓" : "", spelled(choice[0]), bar, percent(choice[1])];
      for (const cell of cells) row.insertCell().append(cell);
    }

    const around = anchors.filter((each) => each.first_step <= step && step <= each.last_step);
    const kinds = [...new Set(around.map((each) => each.kind))];
    const facts = [
      `Instability ${instability.toFixed(2)}, entropy ${entropy.toFixed(2)}.`,
      spikes.includes(step) ? " A spike." : "",
      kinds.length ? ` Anchor: ${kinds.join(", ")}.` : "",
    ].join("");
    panel.querySelector(".facts").textContent = facts;
    const rival = others.length ? ` Or ${spelled(others[0][0])}, ${percent(others[0][1])}.` : "";
    this.words = `${spelled(text)}, ${percent(probability)}.${rival} ${facts} Token ${where}.`;
    this.curve.element.ariaValueNow = step + 1;
    this.curve.element.ariaValueText = this.words;
  }

  #pressed(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const step = this.#stepAfter(event.key);
    if (step !== undefined) {
      this.show(step);
      // The curve is a slider, which speaks for itself.
      if (event.target !== this.curve.element)
        document.getElementById("spoken").textContent = this.words;
    } else if (event.key === "Enter") this.#revealAt(this.#piecesOf(this.step)[0]);
    else if ("+=-".includes(event.key)) this.curve.zoom(event.key === "-" ? 0.5 : 2);
    else return;
    event.preventDefault();
  }

  #stepAfter(key) {
    const { tokens, spikes } = this.run;
    const lines = tokens.map((each) => each.place?.[0] ?? 0);
    const line = lines[this.step];
    return {
      ArrowLeft: this.step - 1,
      ArrowRight: this.step + 1,
      ArrowUp: lines.indexOf(lines.findLast((each) => each < line)),
      ArrowDown: lines.findIndex((each) => each > line),
      PageUp: spikes.findLast((each) => each < this.step) ?? this.step,
      PageDown: spikes.find((each) => each > this.step) ?? this.step,
      Home: 0,
      End: tokens.length - 1,
    }[key];
  }
}

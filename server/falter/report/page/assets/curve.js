/* global uPlot, palette, plotOptions, markers, onCanvas */
/* exported Curve */

const SHORTEST_DRAG = 8; // pixels; anything less is a click

/** Instability and entropy by token. Steps count from 0, and the axis from 1. */
class Curve {
  /** `point` and `click` hear of the step under the pointer. */
  constructor(element, run, { point, click }) {
    this.element = element;
    this.run = run;
    this.listeners = { point, click };
    this.cursor = element.querySelector(".cursor");
    this.whole = [0.5, Number(element.dataset.steps) + 0.5];
    this.range = this.whole;
    this.step = 0;
  }

  draw() {
    const theme = palette();
    const top = Math.max(Number(this.element.dataset.highest), 1.5) * 1.1;
    const { clientWidth: width, clientHeight: height } = this.element;
    const titles = { xTitle: "Token", yTitle: "Doubt (nats)" };
    const options = {
      ...plotOptions(theme, { width, height, above: 18, ...titles }),
      scales: { x: { time: false, range: () => this.range }, y: { range: [-0.14 * top, top] } },
      series: this.#series(theme),
      legend: { show: false },
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        // By default uPlot drops a click if the pointer moved at all.
        drag: { setScale: false, dist: SHORTEST_DRAG, click() {} },
      },
      hooks: {
        drawClear: [(chart) => this.#drawBands(chart, theme)],
        draw: [() => this.#placeCursor()],
        setSelect: [() => this.#zoomToSelection()],
      },
    };
    // The room below zero is only for the anchors.
    options.axes[1].filter = (_, ticks) => ticks.map((each) => (each < 0 ? null : each));
    this.chart?.destroy();
    this.chart = new uPlot(options, this.#data(-0.07 * top), this.element.querySelector(".plot"));
    this.chart.over.append(this.cursor);
    this.#listen(this.chart.over);
    this.#panByDragging(this.chart.root.querySelector(".u-axis"));
  }

  /** Moves the cursor. A zoomed curve follows it. */
  mark(step) {
    this.step = step;
    if (step + 1 < this.range[0] || step + 1 > this.range[1]) this.zoom(1);
    else this.#placeCursor();
  }

  /** Magnifies the curve around the cursor. */
  zoom(factor) {
    const width = Math.max((this.range[1] - this.range[0]) / factor, 8);
    this.#view(this.step + 1 - width / 2, width);
  }

  #data(floor) {
    const { tokens, spikes, anchors } = this.run;
    const starts = new Set(anchors.map((each) => each.first_step));
    return [
      tokens.map((_, step) => step + 1),
      tokens.map((each) => each.entropy),
      tokens.map((each) => each.instability),
      tokens.map((each, step) => (spikes.includes(step) ? each.instability : null)),
      tokens.map((_, step) => (starts.has(step) ? floor : null)),
    ];
  }

  #series(theme) {
    const dash = [3 * uPlot.pxRatio, 3 * uPlot.pxRatio];
    const dot = { ...markers("circle", 3, theme.blue), show: this.run.tokens.length === 1 };
    return [
      {},
      { stroke: theme.quiet, width: 1.3, dash, points: { show: false } },
      { stroke: theme.blue, width: 2, points: dot },
      { paths: () => null, points: markers("diamond", 5, theme.orange) },
      { paths: () => null, points: markers("triangle", 4, theme.purple) },
    ];
  }

  /** Shades the plan and each statement's anchor, and names those that have room. */
  #drawBands(chart, theme) {
    const { tokens, anchors } = this.run;
    const planned = tokens.filter((each) => !each.place).length;
    const bands = anchors.filter(
      ({ kind, first_step }) => first_step >= planned && kind !== "call" && kind !== "transition",
    );
    if (planned) bands.unshift({ kind: "plan", first_step: 0, last_step: planned - 1 });
    onCanvas(chart, (canvas, width, height) => {
      canvas.font = theme.font;
      canvas.fillStyle = theme.purple;
      let free = 0;
      for (const { kind, first_step, last_step } of bands) {
        const left = Math.max(chart.valToPos(first_step + 0.6, "x"), 0);
        const right = Math.min(chart.valToPos(last_step + 1.4, "x"), width);
        if (left >= right) continue;
        canvas.globalAlpha = 0.09;
        canvas.fillRect(left, 0, right - left, height);
        canvas.globalAlpha = 1;
        const end = left + canvas.measureText(kind).width;
        if (left < free || end > width + 8) continue;
        canvas.fillText(kind, left, -3);
        free = end + 6;
      }
    });
  }

  #listen(area) {
    const { point, click } = this.listeners;
    let pressedAt;
    area.addEventListener("pointerdown", (event) => (pressedAt = event.offsetX));
    area.addEventListener("mousemove", (event) => point(this.#stepAt(event.offsetX)));
    area.addEventListener("click", ({ offsetX }) => {
      if (Math.abs(offsetX - pressedAt) < SHORTEST_DRAG) click(this.#stepAt(offsetX));
    });
    area.addEventListener("dblclick", () => this.#view(0, Infinity));
  }

  #panByDragging(axis) {
    let held;
    axis.addEventListener("pointerdown", (event) => {
      axis.setPointerCapture(event.pointerId);
      held = this.chart.posToVal(event.offsetX, "x");
    });
    axis.addEventListener("pointermove", (event) => {
      if (!axis.hasPointerCapture(event.pointerId)) return;
      const [low, high] = this.range;
      this.#view(low + held - this.chart.posToVal(event.offsetX, "x"), high - low);
    });
  }

  /** The step in view that is nearest to a pixel of the plotting area. */
  #stepAt(pixel) {
    const [low, high] = this.range;
    const nearest = Math.max(Math.round(this.chart.posToVal(pixel, "x")), Math.ceil(low));
    return Math.min(nearest, Math.floor(high), this.run.tokens.length) - 1;
  }

  #zoomToSelection() {
    const { left, width } = this.chart.select;
    if (!width) return;
    const [first, last] = [this.#stepAt(left), this.#stepAt(left + width)];
    this.chart.setSelect({ width: 0, height: 0 }, false);
    this.#view(first + 0.5, last - first + 1);
  }

  /** Shows that part of the axis, or the nearest that lies within the whole. */
  #view(low, width) {
    const [first, last] = this.whole;
    const start = Math.max(Math.min(low, last - width), first);
    this.range = [start, Math.min(start + width, last)];
    this.chart?.redraw();
  }

  #placeCursor() {
    if (!this.chart) return;
    const x = this.step + 1;
    this.cursor.hidden = x < this.range[0] || x > this.range[1];
    this.cursor.style.left = `${this.chart.valToPos(x, "x")}px`;
  }
}

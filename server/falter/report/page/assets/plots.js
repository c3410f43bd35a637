/* global Plotly */
/* exported Curve, drawLayers */

const CONFIG = { displayModeBar: false, showTips: false, doubleClick: "reset" };
const MARGIN = { l: 44, r: 8, t: 18, b: 36 };
const LETTER_WIDTH = 6.5; // pixels, in a label
const STROKES = [
  { colour: "blue", dash: "solid", symbol: "circle" },
  { colour: "orange", dash: "dash", symbol: "square" },
  { colour: "purple", dash: "dot", symbol: "diamond" },
  { colour: "green", dash: "dashdot", symbol: "triangle-up" },
];

/** Plotly reads tags and entities in a label, and `%{...}` in a template. */
function asText(label) {
  return label.replace(/[&<>%$]/g, (sign) => `&#${sign.codePointAt(0)};`);
}

/** Plotly takes only plain colours, so the theme's are painted and read back. */
function palette() {
  const probe = document.body.appendChild(document.createElement("i"));
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const colours = {};
  for (const name of ["page", "ink", "quiet", "rule", "blue", "orange", "purple", "green"]) {
    probe.style.color = `var(--${name})`;
    canvas.fillStyle = getComputedStyle(probe).color;
    canvas.fillRect(0, 0, 1, 1);
    colours[name] = `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join()})`;
  }
  probe.remove();
  return colours;
}

function frame(element, colours, xTitle, yTitle) {
  const axis = (text) => ({
    title: { text: asText(text), standoff: 6, font: { size: 11 } },
    gridcolor: colours.rule,
    zeroline: false,
  });
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colours.quiet },
    xaxis: { ...axis(xTitle), showgrid: false },
    yaxis: { ...axis(yTitle), fixedrange: true },
  };
}

/** Instability and entropy by token. Steps count from 0, and the axis from 1. */
class Curve {
  constructor(element, run, { point, click }) {
    this.element = element;
    this.run = run;
    this.listeners = { point, click };
    this.plot = element.querySelector(".plot");
    this.cursor = element.querySelector(".cursor");
    this.whole = [0.5, Number(element.dataset.steps) + 0.5];
    this.range = this.whole;
    this.step = 0;
  }

  async draw() {
    const colours = palette();
    const top = Math.max(Number(this.element.dataset.highest), 1.5) * 1.1;
    const layout = frame(this.plot, colours, "Token", "Doubt (nats)");
    Object.assign(layout, this.#bands(colours), {
      margin: { ...MARGIN, autoexpand: false },
      showlegend: false,
      hovermode: "x",
      hoverdistance: -1,
    });
    layout.xaxis.range = [...this.range];
    layout.yaxis.range = [-0.14 * top, top];
    const config = { ...CONFIG, doubleClick: false };
    await Plotly.react(this.plot, this.#lines(colours, -0.07 * top), layout, config);
    if (!this.isDrawn) this.#listen();
    this.isDrawn = true;
    this.#placeCursor();
  }

  #listen() {
    const { point, click } = this.listeners;
    this.plot.on("plotly_hover", ({ points }) => point(points[0].x - 1));
    this.plot.on("plotly_click", ({ points }) => click(points[0].x - 1));
    this.plot.on("plotly_doubleclick", () => this.#view(this.whole));
    this.plot.on("plotly_relayout", () => this.#view(this.plot.layout.xaxis.range));
  }

  #lines(colours, floor) {
    const { tokens, spikes, anchors } = this.run;
    const x = tokens.map((_, step) => step + 1);
    const marks = { mode: "markers", hoverinfo: "skip" };
    return [
      {
        x,
        y: tokens.map((each) => each.entropy),
        mode: "lines",
        line: { color: colours.quiet, width: 1.3, dash: "dot" },
        hoverinfo: "skip",
      },
      {
        x,
        y: tokens.map((each) => each.instability),
        mode: x.length > 1 ? "lines" : "markers",
        line: { color: colours.blue, width: 2 },
        hoverinfo: "none",
      },
      {
        ...marks,
        x: spikes.map((step) => step + 1),
        y: spikes.map((step) => tokens[step].instability),
        marker: { symbol: "diamond", size: 10, color: colours.orange },
      },
      {
        ...marks,
        x: anchors.map((each) => each.first_step + 1),
        y: anchors.map(() => floor),
        marker: { symbol: "triangle-up", size: 8, color: colours.purple },
      },
    ];
  }

  /** A shade for the plan and for each statement's anchor, and names where there is room. */
  #bands(colours) {
    const planned = this.run.tokens.filter((each) => !each.place).length;
    const bands = this.run.anchors.filter((e) => e.first_step >= planned && e.kind !== "call");
    if (planned) bands.unshift({ kind: "plan", first_step: 0, last_step: planned - 1 });
    const shapes = [];
    const annotations = [];
    let free = MARGIN.l - 1;
    for (const { kind, first_step, last_step } of bands) {
      if (kind === "transition") continue;
      const [x0, x1] = [first_step + 0.6, last_step + 1.4];
      const fill = { fillcolor: colours.purple, opacity: 0.09, line: { width: 0 } };
      shapes.push({ type: "rect", layer: "below", yref: "paper", x0, x1, y0: 0, y1: 1, ...fill });
      const end = this.#pixel(x0) + (kind.length + 1) * LETTER_WIDTH;
      if (this.#pixel(x0) < free || end > this.plot.clientWidth) continue;
      free = end;
      const above = { yref: "paper", y: 1, xanchor: "left", yanchor: "bottom", showarrow: false };
      annotations.push({ ...above, x: x0, text: asText(kind), font: { color: colours.purple } });
    }
    return { shapes, annotations };
  }

  #pixel(x) {
    const [low, high] = this.range;
    return MARGIN.l + ((x - low) / (high - low)) * (this.plot.clientWidth - MARGIN.l - MARGIN.r);
  }

  #placeCursor() {
    const x = this.step + 1;
    this.cursor.hidden = !this.isDrawn || x < this.range[0] || x > this.range[1];
    const box = { left: this.#pixel(x), top: MARGIN.t, bottom: MARGIN.b };
    for (const [side, pixels] of Object.entries(box)) this.cursor.style[side] = `${pixels}px`;
  }

  #view([low, high]) {
    const range = [Math.max(low, this.whole[0]), Math.min(high, this.whole[1])];
    this.range = range[0] < range[1] ? range : this.whole;
    if (this.isDrawn) this.draw();
  }

  /** A zoomed curve follows the step. */
  mark(step) {
    this.step = step;
    if (step + 1 < this.range[0] || step + 1 > this.range[1]) this.zoom(1);
    else this.#placeCursor();
  }

  zoom(factor) {
    const [first, last] = this.whole;
    const width = Math.min(Math.max((this.range[1] - this.range[0]) / factor, 8), last - first);
    const low = Math.min(Math.max(this.step + 1 - width / 2, first), last - width);
    this.#view([low, low + width]);
  }
}

function drawLayers(element, plot) {
  const colours = palette();
  const lines = plot.series.map(({ name, values }, number) => {
    const { colour, dash, symbol } = STROKES[number % STROKES.length];
    return {
      name: asText(name),
      y: values,
      mode: "lines+markers",
      line: { color: colours[colour], dash, width: 2 },
      marker: { symbol, size: 6 },
    };
  });
  const layout = frame(element, colours, plot.x_label, plot.y_label);
  const layers = Math.max(...plot.series.map((each) => each.values.length));
  Object.assign(layout.xaxis, { fixedrange: true, range: [-0.5, layers - 0.5] });
  layout.yaxis.hoverformat = ".2f";
  if (plot.y_range) {
    const [low, high] = plot.y_range;
    layout.yaxis.range = [low - (high - low) * 0.04, high + (high - low) * 0.04];
  }
  const line = { color: colours.quiet, width: 1, dash: "dot" };
  const lift = (number) => 15 * number; // each label has a row of its own
  return Plotly.react(
    element,
    lines,
    {
      ...layout,
      margin: { ...MARGIN, l: 52, b: 64, t: 8 + lift(plot.marks.length), autoexpand: false },
      showlegend: true,
      legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom", itemwidth: 40 },
      hovermode: "x unified",
      hoverlabel: { bgcolor: colours.page, font: { color: colours.ink }, namelength: -1 },
      shapes: plot.marks.map(({ layer }, number) => ({
        ...{ type: "line", x0: layer, x1: layer, yref: "paper", y0: 0, line },
        y1: 1 + lift(number + 1) / element.clientHeight,
      })),
      annotations: plot.marks.map(({ layer, label }, number) => ({
        ...{ x: layer, yref: "paper", y: 1, yanchor: "bottom", showarrow: false },
        xanchor: layer > layers / 2 ? "right" : "left",
        yshift: lift(number),
        text: asText(label),
        font: { color: colours.ink },
      })),
    },
    CONFIG,
  );
}

/* global uPlot, palette, plotOptions, outline, markers, onCanvas */
/* exported LayerPlot */

const STROKES = [
  { colour: "blue", dash: [], shape: "circle" },
  { colour: "orange", dash: [8, 4], shape: "square" },
  { colour: "purple", dash: [2, 3], shape: "diamond" },
  { colour: "green", dash: [8, 3, 2, 3], shape: "triangle" },
];
const MARK_HEIGHT = 15; // pixels; each mark's label has a row of its own

/** Puts uPlot's cursor on the nearest layer. Outside the plot, `left` is negative. */
function snapToLayer(chart, left, top) {
  return [left < 0 ? left : chart.valToPos(chart.posToIdx(left), "x"), top];
}

/** An inspection's values by layer. The legend gives those under the pointer. */
class LayerPlot {
  constructor(element, plot) {
    this.element = element;
    this.plot = plot;
  }

  draw() {
    const { series, marks, x_label: xTitle, y_label: yTitle, y_range } = this.plot;
    const theme = palette();
    const count = Math.max(0, ...series.map((each) => each.values.length));
    const layers = Array.from({ length: count }, (_, layer) => layer);
    const above = 8 + MARK_HEIGHT * marks.length;
    const width = this.element.clientWidth;
    const padded = ([low, high]) => [low - (high - low) * 0.04, high + (high - low) * 0.04];
    const options = {
      ...plotOptions(theme, { width, height: 240, above, xTitle, yTitle }),
      scales: {
        x: { time: false, range: [-0.5, count - 0.5] },
        y: y_range ? { range: padded(y_range) } : {},
      },
      series: [
        { label: xTitle, value: (_, layer) => layer ?? "" },
        ...series.map(({ name }, number) => this.#series(name, number, theme)),
      ],
      legend: { markers: { width: 0 } },
      cursor: { y: false, drag: { x: false }, points: { size: 10 }, move: snapToLayer },
      hooks: { drawAxes: [(chart) => this.#drawMarks(chart, theme)] },
    };
    const data = [layers, ...series.map(({ values }) => layers.map((at) => values[at] ?? null))];
    this.chart?.destroy();
    this.chart = new uPlot(options, data, this.element);
    this.element.querySelectorAll(".u-series + .u-series .u-marker").forEach((marker, number) => {
      marker.append(this.#key(number, theme));
    });
  }

  #series(label, number, theme) {
    const { colour, dash, shape } = STROKES[number % STROKES.length];
    return {
      label,
      stroke: theme[colour],
      width: 2,
      dash: dash.map((length) => length * uPlot.pxRatio),
      points: markers(shape, 3, theme[colour]),
      value: (_, value, __, layer) => (layer == null ? "" : (value?.toFixed(2) ?? "·")),
    };
  }

  /** A sample of a series' line and marker, for the legend. */
  #key(number, theme) {
    const { colour, dash, shape } = STROKES[number % STROKES.length];
    const [width, height, ratio] = [32, 10, uPlot.pxRatio];
    const key = document.createElement("canvas");
    Object.assign(key, { width: width * ratio, height: height * ratio });
    const canvas = key.getContext("2d");
    Object.assign(canvas, { strokeStyle: theme[colour], fillStyle: theme[colour], lineWidth: 2 });
    canvas.scale(ratio, ratio);
    canvas.setLineDash(dash);
    canvas.stroke(new Path2D(`M0 ${height / 2}h${width}`));
    canvas.fill(outline(shape, width / 2, height / 2, 3.5));
    return key;
  }

  #drawMarks(chart, theme) {
    onCanvas(chart, (canvas, width, height) => {
      Object.assign(canvas, { font: theme.font, fillStyle: theme.ink, strokeStyle: theme.quiet });
      canvas.lineWidth = 1;
      canvas.setLineDash([2, 3]);
      const marks = this.plot.marks.map(({ layer, label }, number) => ({
        label,
        x: Math.round(chart.valToPos(layer, "x")) + 0.5,
        top: -MARK_HEIGHT * (number + 1),
      }));
      for (const { x, top } of marks) canvas.stroke(new Path2D(`M${x} ${top}V${height}`));
      // Labels come last, so that no line runs through one.
      for (const { label, x, top } of marks) {
        const length = canvas.measureText(label).width;
        const left = x > width / 2 ? x - 4 - length : x + 4;
        canvas.clearRect(left, top, length, MARK_HEIGHT);
        canvas.fillText(label, left, top + MARK_HEIGHT - 2);
      }
    });
  }
}

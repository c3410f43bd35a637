/* global uPlot */
/* exported palette, plotOptions, outline, markers, onCanvas */

// What the token curve and the layer plots share. uPlot draws on a canvas, so labels stay text.

const SHAPES = {
  circle: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0 -2 0",
  square: "M-0.9 -0.9h1.8v1.8h-1.8z",
  diamond: "M0 -1.3L1.3 0L0 1.3L-1.3 0z",
  triangle: "M0 -1.1L1.2 0.8H-1.2z",
};
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
const DIGIT_WIDTH = 7; // pixels

/** The theme's colours and font. A canvas cannot read CSS variables. */
function palette() {
  const probe = document.body.appendChild(document.createElement("i"));
  const theme = { font: `11px ${getComputedStyle(probe).fontFamily}` };
  for (const name of ["ink", "quiet", "rule", "blue", "orange", "purple", "green"]) {
    probe.style.color = `var(--${name})`;
    theme[name] = getComputedStyle(probe).color;
  }
  probe.remove();
  return theme;
}

/** The size and axes of a plot over whole numbers. `above` is the room for labels at its top. */
function plotOptions(theme, { width, height, above, xTitle, yTitle }) {
  const axis = {
    stroke: theme.quiet,
    font: theme.font,
    labelFont: theme.font,
    labelSize: 15,
    gap: 4,
    ticks: { show: false },
    // With a decimal point in every locale, as on the rest of the page.
    values: (_, ticks) => ticks.map((each) => String(each ?? "")),
  };
  const fitTicks = (_, ticks) =>
    10 + DIGIT_WIDTH * Math.max(1, ...(ticks ?? []).map((text) => text.length));
  const grid = { stroke: theme.rule, width: 1 };
  return {
    width,
    height,
    padding: [above, 8, 0, 0],
    axes: [
      { ...axis, label: xTitle, size: 20, incrs: WHOLE_STEPS, grid: { show: false } },
      { ...axis, label: yTitle, size: fitTicks, space: 22, grid },
    ],
  };
}

/** A shape around a point. */
function outline(shape, x, y, radius) {
  const path = new Path2D();
  path.addPath(new Path2D(SHAPES[shape]), { a: radius, d: radius, e: x, f: y });
  return path;
}

/** The options for a series' points. uPlot itself has only circles. */
function markers(shape, radius, colour) {
  const paths = (chart, series) => {
    const { min, max } = chart.scales.x;
    const fill = new Path2D();
    chart.data[0].forEach((x, index) => {
      const y = chart.data[series][index] ?? null;
      if (y === null || x < min || x > max) return;
      const place = [chart.valToPos(x, "x", true), chart.valToPos(y, "y", true)];
      fill.addPath(outline(shape, ...place, radius * uPlot.pxRatio));
    });
    return { fill };
  };
  return { show: true, width: 0, fill: colour, paths };
}

/** Calls `draw` with the canvas, in CSS pixels from the corner of the plotting area. */
function onCanvas(chart, draw) {
  const { ctx, bbox } = chart;
  const ratio = uPlot.pxRatio;
  ctx.save();
  ctx.setTransform(ratio, 0, 0, ratio, bbox.left, bbox.top);
  ctx.textAlign = "left";
  ctx.textBaseline = "bottom";
  draw(ctx, bbox.width / ratio, bbox.height / ratio);
  ctx.restore();
}

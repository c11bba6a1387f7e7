// A chart's lines, points and intervals. They are drawn here, since uPlot takes only one value of a
// series for each x, and many chunks can be handed out at one time.

import { colour } from "../theme.js";
import { strokes } from "./chart-style.js";

/** @import uPlot from "uplot" */
/** @import { Plotted } from "./chart.js" */
/** @typedef {Plotted["series"][number]} Series */

/** With more points than this, they are drawn small. */
const FEW = 100;
/** How far from the cursor a point may be and still be read, in pixels. A tap reads the nearest. */
const REACH = 40;

/**
 * A series in device pixels.
 * @param {uPlot} plot
 * @param {Series} series
 * @param {number} side 1 or -1 for that end of the intervals.
 */
function places(plot, { x, y, ci95 = [] }, side = 0) {
  const floor = plot.scales.y.min ?? 0;
  return x.map((at, n) => [
    plot.valToPos(at, "x", true),
    plot.valToPos(Math.max(y[n] + side * (ci95[n] ?? 0), floor), "y", true),
  ]);
}

/**
 * A band along a line, and a whisker through a lone point.
 * @param {uPlot} plot
 * @param {Series} series
 * @param {boolean} joined
 */
function drawIntervals(plot, series, joined) {
  const [pen, low, high] = [plot.ctx, places(plot, series, -1), places(plot, series, 1)];
  if (joined && low.length > 1) {
    pen.globalAlpha = 0.18;
    pen.fill(new Path2D(`M${[...low, ...high.toReversed()].join("L")}z`));
    pen.globalAlpha = 1;
  } else {
    pen.stroke(new Path2D(low.map((end, n) => `M${end}L${high[n]}`).join("")));
  }
}

/** @param {uPlot} plot @param {Plotted} chart */
export function drawMarks(plot, chart) {
  const { ctx: pen, bbox } = plot;
  const [pixel, joined] = [devicePixelRatio, chart.style !== "points"];
  const areFew = chart.series.every(({ x }) => x.length <= FEW);
  const radius = pixel * (!areFew ? 1.5 : joined ? 2.5 : 3.5);
  const [left, wide] = [bbox.left - radius, bbox.width + 2 * radius];
  pen.save();
  pen.clip(new Path2D(`M${left} 0h${wide}V${bbox.top + bbox.height + radius}H${left}z`));
  [pen.lineWidth, pen.lineJoin] = [1.6 * pixel, "round"];
  for (const [position, { property, dash }] of strokes(chart).entries()) {
    if (!plot.series[position + 1].show) continue;
    const series = chart.series[position];
    const [points, line, dots] = [places(plot, series), new Path2D(), new Path2D()];
    for (const [n, [x, y]] of points.entries()) {
      if (chart.style === "steps" && n > 0) line.lineTo(x, points[n - 1][1]);
      if (joined) line.lineTo(x, y);
      if (joined && !series.ci95?.length && points.length > 1) continue;
      dots.moveTo(x + radius, y);
      dots.arc(x, y, radius, 0, 2 * Math.PI);
    }
    pen.strokeStyle = pen.fillStyle = colour(property);
    pen.setLineDash([]);
    if (series.ci95?.length) drawIntervals(plot, series, joined);
    pen.fill(dots);
    pen.setLineDash(dash.map((length) => length * pixel));
    pen.stroke(line);
  }
  pen.restore();
}

/**
 * The point nearest to the cursor. A step counts for as long as it holds.
 * @param {uPlot} plot
 * @param {Plotted} chart
 */
export function pointAtCursor(plot, chart) {
  const { left = -1, top = -1 } = plot.cursor;
  if (left < 0) return undefined;
  let [nearest, least] = [
    /** @type {{ series: Series, point: number } | undefined} */ (undefined),
    matchMedia("(pointer: coarse)").matches ? Infinity : REACH,
  ];
  for (const [position, series] of chart.series.entries()) {
    if (!plot.series[position + 1].show) continue;
    for (const [point, x] of series.x.entries()) {
      const until = chart.style === "steps" ? (series.x[point + 1] ?? x) : x;
      const across = Math.max(plot.valToPos(x, "x") - left, left - plot.valToPos(until, "x"), 0);
      const distance = Math.hypot(across, plot.valToPos(series.y[point], "y") - top);
      if (distance < least) [nearest, least] = [{ series, point }, distance];
    }
  }
  return nearest;
}

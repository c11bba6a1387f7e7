// Draws a chart that the simulator has computed.

import uPlot from "uplot";
import { button, fill, html } from "../dom.js";
import { inUnit, number } from "../format.js";
import { extent } from "../sim/thin.js";
import { colour } from "../theme.js";
import { drawMarks, pointAtCursor } from "./chart-marks.js";
import { horizontal, inBaseUnits, isOverTime, vertical } from "./chart-scales.js";
import { clipped, FONT, MOST_IN_LEGEND, savePicture, strokes } from "./chart-style.js";

/** @import { Chart } from "../../pkg/gridsched.js" */
/** @import { Scale } from "./chart-scales.js" */
/** @import { Viewport } from "./viewport.js" */
/**
 * @typedef {object} Extras
 * @property {(Chart["series"][number] & { hue?: number })[]} series `hue` picks a colour.
 * @property {string} note
 * @property {string} [metric] The key of what `y` measures.
 * @property {boolean} [swept] Whether `x` has the values of a sweep.
 */
/** @typedef {Omit<Chart, "series"> & Extras} Plotted */

const HEIGHT = 230;
/** What an axis needs for each tick, and for each letter of one, in pixels. */
const [TICK_WIDTH, TICK_HEIGHT, LETTER] = [64, 28, 6.4];

/**
 * @param {Scale} scale
 * @param {"x" | "y"} name
 * @returns {uPlot.Axis}
 */
function axis(scale, name) {
  /** @param {uPlot} plot */
  const ticks = ({ scales, width }) => {
    const most =
      name === "x" ? Math.max((width - 90) / TICK_WIDTH, 3) : (HEIGHT - 50) / TICK_HEIGHT;
    return scale.ticks(scales[name].min ?? 0, scales[name].max ?? 1, Math.min(most, 10));
  };
  const line = { stroke: () => colour("line"), width: 1 };
  return {
    label: scale.label + (scale.logarithmic ? " (log scale)" : ""),
    font: FONT,
    labelFont: FONT,
    labelSize: 16,
    stroke: () => colour("muted"),
    grid: line,
    ticks: { ...line, size: 4 },
    splits: (plot) => ticks(plot).map(([at]) => at),
    filter: (_, splits) => splits,
    values: (plot) => ticks(plot).map(([, text]) => text),
    size: (_, texts) =>
      name === "x" ? 24 : 14 + LETTER * Math.max(3, ...(texts ?? []).map(({ length }) => length)),
  };
}

/** Shortens names to their share of the width. @param {string[]} names @returns {uPlot.Axis.Values} */
function categoryNames(names) {
  const pen = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
  pen.font = FONT;
  return ({ width }) => names.map((name) => clipped(pen, name, (width - 90) / names.length - 4));
}

/**
 * @param {Plotted} chart
 * @param {{ x: Scale, y: ReturnType<typeof vertical> }} scales
 * @param {Viewport | undefined} viewport
 * @returns {uPlot.Options}
 */
function options(chart, { x, y }, viewport) {
  const styles = strokes(chart);
  /** @type {uPlot.Legend.Markers} */
  const markers = {
    width: 2,
    stroke: (_, at) => `var(--${styles[at - 1]?.property})`,
    dash: (_, at) => (styles[at - 1]?.dash.length && chart.style !== "points" ? "dashed" : "solid"),
  };
  const series = chart.series.map(({ name }) => ({
    label: name,
    paths: () => null,
    points: { show: false },
  }));
  const { categories = [] } = chart;
  const across = {
    ...axis(x, "x"),
    ...(categories.length && { values: categoryNames(categories) }),
  };
  /** @param {uPlot} plot */
  const zoom = (plot) => {
    const { left, width } = plot.select;
    if (width > 4) viewport?.showTimes(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    if (viewport) plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  const distr = (/** @type {Scale} */ { logarithmic }) => (logarithmic ? 3 : 1);
  return {
    width: 300,
    height: HEIGHT,
    padding: [10, 18, 0, 0],
    series: [{}, ...series],
    scales: {
      x: { time: false, distr: distr(x), range: (_, low, high) => x.pad(low, high) },
      y: { distr: distr(y), range: () => y.range },
    },
    axes: [across, axis(y, "y")],
    legend: { show: series.length <= MOST_IN_LEGEND, live: false, markers },
    cursor: {
      y: false,
      points: { show: false },
      drag: { setScale: !viewport },
      bind: viewport && { dblclick: () => () => (viewport.reset(), null) },
    },
    hooks: { setSelect: [zoom], draw: [(plot) => drawMarks(plot, chart)] },
  };
}

/**
 * Tells the values of the point by the cursor.
 * @param {uPlot} plot
 * @param {Plotted} chart
 * @param {{ x: Scale, y: Scale }} scales
 */
function addReadout(plot, chart, { x, y }) {
  const tooltip = html("div", { class: "tooltip", hidden: true });
  plot.over.append(tooltip);
  const show = () => {
    const found = pointAtCursor(plot, chart);
    tooltip.hidden = !found;
    if (!found) return;
    const { series, point } = found;
    const [at, half] = [series.x[point], series.ci95?.[point]];
    const value =
      inUnit(series.y[point], y.unit) + (half ? ` ±${number(half / y.unit.size, 2)}` : "");
    const where = chart.categories?.[Math.round(at)] ?? inUnit(at, x.unit);
    fill(tooltip, html("b", {}, series.name), html("br"), `${value} at ${x.label} ${where}`);
    const { left = 0, top = 0 } = plot.cursor;
    const { offsetLeft, clientWidth, clientHeight } = plot.over;
    const across = Math.max(Math.min(left + 12, clientWidth - tooltip.offsetWidth), -offsetLeft);
    const down = top < clientHeight / 2 ? top + 16 : top - tooltip.offsetHeight - 8;
    tooltip.style.translate = `${across}px ${down}px`;
  };
  plot.hooks.setCursor = [show];
  // A finger does not hover, and uPlot keeps the click to itself.
  plot.over.addEventListener("pointerup", ({ pointerType, offsetX: left, offsetY: top }) => {
    if (pointerType !== "mouse") plot.setCursor({ left, top });
  });
}

/**
 * Sets the series side by side within each category, so that none hides another.
 * @param {Plotted} chart
 */
function sideBySide(chart) {
  const series = chart.series.map((one, position, { length }) => {
    const aside = chart.categories?.length ? 0.5 * ((position + 0.5) / length - 0.5) : 0;
    return { ...one, x: one.x.map((at) => at + aside) };
  });
  return { ...chart, series };
}

/**
 * @param {Plotted} given
 * @param {string} heading
 * @param {AbortSignal} signal Ends the chart's life.
 * @param {object} [company]
 * @param {Viewport} [company.timeline] The times to follow, if the chart is over the time of a run.
 * @param {Plotted[]} [company.peers] All that share its vertical scale, itself among them.
 */
export function chartFigure(given, heading, signal, { timeline, peers = [given] } = {}) {
  const chart = sideBySide(inBaseUnits(given));
  const viewport = isOverTime(chart) ? timeline : undefined;
  const all = peers.flatMap((peer) => inBaseUnits(peer).series);
  const scales = { x: horizontal(chart), y: vertical(chart, all) };
  const holder = html("div");
  // uPlot is given only the corners of the data, for its axes.
  const times = extent(chart.series.flatMap(({ x }) => x));
  const corners = chart.series.map(() => scales.y.range);
  const plot = new uPlot(options(chart, scales, viewport), [times, ...corners], holder);
  addReadout(plot, chart, scales);
  const { label, unit, range } = scales.y;
  const reach = range.map((end) => inUnit(end, unit, 3)).join(" to ");
  plot.ctx.canvas.role = "img";
  plot.ctx.canvas.ariaLabel = `${heading}: ${label}, ${reach}, against ${scales.x.label}`;

  const follow = () => {
    if (viewport) plot.setScale("x", { min: viewport.times.from, max: viewport.times.to });
  };
  const resizes = new ResizeObserver(() => {
    if (holder.clientWidth) plot.setSize({ width: holder.clientWidth, height: HEIGHT });
  });
  follow();
  resizes.observe(holder);
  viewport?.addEventListener("change", follow, { signal });
  addEventListener("themechange", () => plot.redraw(false, true), { signal });
  signal.addEventListener("abort", () => (resizes.disconnect(), plot.destroy()));

  const save = button("PNG", () => savePicture(plot, chart, heading), {
    class: "quiet",
    "aria-label": `Save ${heading} as PNG`,
  });
  const note = chart.note && html("span", { class: "muted" }, ` ${chart.note}`);
  const caption = html("figcaption", {}, html("span", {}, html("b", {}, heading), note), save);
  return html("figure", { class: "chart" }, caption, holder);
}

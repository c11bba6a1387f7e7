// How the series of a chart look, on the screen and in a saved picture.

import { download } from "../dom.js";
import { colour, SERIES_COLOURS, seriesColour } from "../theme.js";

/** @import uPlot from "uplot" */
/** @import { Plotted } from "./chart.js" */

export const FONT = "11px system-ui, sans-serif";
/** Beyond this many series a legend helps nobody. */
export const MOST_IN_LEGEND = 16;

/** @param {string} name Of a series. */
export function isForecast(name) {
  return /\b(predicted|forecast)\b/.test(name);
}

/**
 * Each series' custom property and dashes. A curve and its prediction share a colour, and a
 * prediction or forecast is dashed.
 * @param {Plotted} chart
 */
export function strokes({ series }) {
  const subjects = series.map(({ name }) => name.replace(/\b(predicted|simulated)\b/, ""));
  const distinct = [...new Set(subjects)];
  return series.map(({ name, hue }, position) => {
    const place = hue ?? distinct.indexOf(subjects[position]);
    const dash = isForecast(name) ? [7, 5] : place >= SERIES_COLOURS ? [2, 3] : [];
    return { property: seriesColour(place), dash };
  });
}

/**
 * As much of a name as fits. Its middle goes first, since names tend to differ at their ends.
 * @param {CanvasText} pen
 * @param {string} name
 * @param {number} room
 */
export function clipped(pen, name, room) {
  const { width } = pen.measureText(name);
  if (width <= room) return name;
  const letters = [...name];
  for (let kept = Math.floor((letters.length * room) / width); kept > 1; kept--) {
    const [head, tail] = [letters.slice(0, kept >> 1), letters.slice((kept >> 1) - kept)];
    const short = `${head.join("")}…${tail.join("")}`;
    if (pen.measureText(short).width <= room) return short;
  }
  return "";
}

/**
 * Saves the plot with its heading and legend.
 * @param {uPlot} plot
 * @param {Plotted} chart
 * @param {string} heading
 */
export async function savePicture({ ctx: { canvas: source }, width, height }, chart, heading) {
  const [top, pitch, columns] = [28, 18, Math.max(Math.floor(width / 180), 1)];
  const named = chart.series.slice(0, MOST_IN_LEGEND);
  const tall = top + height + pitch * Math.ceil(named.length / columns) + 8;
  const scale = source.width / width;
  const canvas = new OffscreenCanvas(source.width, tall * scale);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.fillStyle = colour("surface");
  pen.fillRect(0, 0, width, tall);
  pen.drawImage(source, 0, top, width, height);
  [pen.font, pen.fillStyle] = [`bold ${FONT}`, colour("text")];
  pen.fillText(clipped(pen, heading, width - 24), 12, 18);
  [pen.font, pen.lineWidth] = [FONT, 2];
  const styles = strokes(chart);
  for (const [at, { name }] of named.entries()) {
    const [x, y] = [
      12 + 180 * (at % columns),
      top + height + pitch * Math.floor(at / columns) + 12,
    ];
    pen.strokeStyle = colour(styles[at].property);
    pen.setLineDash(styles[at].dash);
    pen.stroke(new Path2D(`M${x} ${y - 4}h20`));
    pen.fillText(clipped(pen, name, 148), x + 26, y);
  }
  download(`${heading.replace(/[^\w.]+/g, "-")}.png`, await canvas.convertToBlob());
}

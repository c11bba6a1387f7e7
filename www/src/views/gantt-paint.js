// Paints one Gantt chart. Bars go into a strip of pixels per row, which is then stretched, so a
// frame costs by its pixels however many bars it has.

import { timeTicks } from "../format.js";
import { ACTIVITIES, COMPUTE, SHADED_BAR, TRANSFER, TYPE_INKS } from "../sim/bars.js";
import { colour } from "../theme.js";
import { clipped, FONT } from "./chart-style.js";
import { LABEL_HEIGHT } from "./gantt-rows.js";

/** @import { Lane } from "../../pkg/gridsched.js" */
/** @import { Row } from "./gantt-rows.js" */

export const AXIS_HEIGHT = 22;
const INKS = [...ACTIVITIES, ...TYPE_INKS, "compute-alternate"];

/**
 * What a frame shows. Lengths are CSS pixels, except in `bars`, which has device pixels.
 * @typedef {object} Frame
 * @property {number} left Where the bars begin.
 * @property {number} width Of the bars' area.
 * @property {number} height Of the bars' area.
 * @property {number} scale Device pixels per CSS pixel.
 * @property {{ from: number, to: number }} times
 * @property {boolean} hasTypes Whether work is coloured by type.
 * @property {Row[]} rows
 * @property {Float32Array} bars
 * @property {Map<number, string | undefined>} labels What to write on a bar, by its span.
 */

/** Red, green and blue. @param {string} name */
function channels(name) {
  const rgb = parseInt(colour(name).slice(1), 16);
  return Uint8Array.of(rgb >> 16, rgb >> 8, rgb);
}

/**
 * Each bar's place in `INKS`. Chunks take turns at two, so that neighbours can be told apart.
 * @param {Frame} frame
 */
function inksOf({ bars, hasTypes }) {
  const inks = new Uint8Array(bars.length / SHADED_BAR);
  for (let bar = 0, at = 0, odd = false; at < bars.length; bar++, at += SHADED_BAR) {
    const follows = bars[at - SHADED_BAR] === bars[at] && bars[at - SHADED_BAR + 1] === COMPUTE;
    odd = !odd && follows && bars[at + 1] === COMPUTE;
    const stands = bars[at + 4] >= 0 && bars[at + 3] - bars[at + 2] > 2;
    const plain = odd && stands ? INKS.length - 1 : bars[at + 1];
    inks[bar] = hasTypes && bars[at + 1] === COMPUTE ? ACTIVITIES.length + bars[at + 6] : plain;
  }
  return inks;
}

/**
 * Two images with a line of pixels for each row: transfers, and all else.
 * @param {Frame} frame
 * @param {Uint8Array} inks
 */
function rasterise({ bars, rows, width, scale, hasTypes }, inks) {
  const columns = Math.round(width * scale);
  const images = [0, 1].map(() => new ImageData(columns, rows.length));
  const palette = INKS.map(channels);
  for (let bar = 0, at = 0; at < bars.length; bar++, at += SHADED_BAR) {
    const left = Math.min(Math.round(bars[at + 2]), columns - 1);
    // Where colour tells the type, a gap tells neighbours apart.
    const gap = Number(hasTypes && bars[at + 4] >= 0 && bars[at + 3] - bars[at + 2] > 4);
    const right = Math.min(Math.max(Math.round(bars[at + 3]) - gap, left + 1), columns);
    const { data } = images[Number(bars[at + 1] === TRANSFER)];
    const [ink, opacity, line] = [palette[inks[bar]], 255 * bars[at + 5], bars[at] * columns];
    for (let byte = 4 * (line + left); byte < 4 * (line + right); byte += 4) {
      // "Source over", for colours that are not premultiplied.
      const total = opacity + data[byte + 3] * (1 - opacity / 255);
      const share = opacity / total;
      data[byte] += share * (ink[0] - data[byte]);
      data[byte + 1] += share * (ink[1] - data[byte + 1]);
      data[byte + 2] += share * (ink[2] - data[byte + 2]);
      data[byte + 3] = total;
    }
  }
  return images.map((image) => {
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    return canvas;
  });
}

/**
 * Transfers lie behind the work, and come through it in a strip along the top.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {Uint8Array} inks
 */
function paintBars(pen, frame, inks) {
  const { left, width, rows, scale } = frame;
  const [work, transfers] = rasterise(frame, inks);
  const snap = (/** @type {number} */ y) => Math.round(y * scale) / scale;
  pen.imageSmoothingEnabled = false;
  for (const [row, { top: exact, height }] of rows.entries()) {
    const top = snap(exact);
    const tall = snap(exact + height) - top - (height >= 6 ? 1 : 0);
    const strip = height >= 3 ? snap(tall / 4) : 0;
    pen.drawImage(transfers, 0, row, work.width, 1, left, top + strip, width, tall - strip);
    pen.drawImage(work, 0, row, work.width, 1, left, top, width, tall);
    if (strip) pen.drawImage(transfers, 0, row, work.width, 1, left, top, width, strip);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {Uint8Array} inks
 */
function nameBars(pen, { bars, labels, left, rows, scale }, inks) {
  if (!labels.size) return;
  const isLight = INKS.map(channels).map(([r, g, b]) => 0.3 * r + 0.6 * g + 0.1 * b > 110);
  for (let bar = 0, at = 0; at < bars.length; bar++, at += SHADED_BAR) {
    // Nextflow puts the names of its workflows before that of each task.
    const label = labels.get(bars[at + 4])?.replace(/^([A-Z]\w*:)+(?=[A-Z])/, "");
    if (!label) continue;
    const { top, height } = rows[bars[at]];
    const text = clipped(pen, label, (bars[at + 3] - bars[at + 2]) / scale - 5);
    pen.fillStyle = isLight[inks[bar]] ? "#000" : "#fff";
    // The first few letters are the same for most tasks.
    if (text === label || text.length > 5) {
      pen.fillText(text, left + bars[at + 2] / scale + 3, top + height / 2 + 0.5);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 */
function paintAxis(pen, { left, width, height, times: { from, to } }) {
  const [grid, muted] = [colour("line"), colour("muted")];
  for (const { seconds, label } of timeTicks(from, to, Math.max(width / 100, 3.5))) {
    const x = left + Math.min(Math.round(((seconds - from) / (to - from)) * width), width - 1);
    pen.fillStyle = grid;
    pen.fillRect(x, 0, 1, height + 4);
    pen.fillStyle = muted;
    const half = pen.measureText(label).width / 2;
    pen.fillText(label, Math.min(x - half, left + width - 2 * half), height + 13);
  }
}

/**
 * Names every row that has room, and among the others the first of each group.
 * @param {CanvasRenderingContext2D} pen
 * @param {Frame} frame
 * @param {Lane[]} lanes
 */
function nameRows(pen, { left, rows }, lanes) {
  const roomy = rows.filter(({ height }) => height >= LABEL_HEIGHT);
  const tops = roomy.map(({ top }) => top);
  /** @param {string} name @param {number} middle */
  const write = (name, middle) => {
    const label = clipped(pen, name, left - 10);
    pen.fillText(label, left - 8 - pen.measureText(label).width, middle);
  };
  pen.fillStyle = colour(roomy.length < rows.length ? "text" : "muted");
  for (const { first, top, height } of roomy) write(lanes[first].name, top + height / 2);
  pen.fillStyle = colour("muted");
  for (const [row, { first, top }] of rows.entries()) {
    const { group } = lanes[first];
    const isTaken = tops.some((other) => Math.abs(other - top) < LABEL_HEIGHT);
    if (isTaken || group === lanes[rows[row - 1]?.first]?.group) continue;
    write(group, top + LABEL_HEIGHT / 2);
    pen.fillRect(left - 5, Math.round(top), 5, 1);
    tops.push(top);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Frame} frame
 * @param {Lane[]} lanes
 */
export function paint(canvas, frame, lanes) {
  const { left, width, height, scale } = frame;
  canvas.width = Math.round((left + width) * scale);
  canvas.height = Math.round((height + AXIS_HEIGHT) * scale);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.font = FONT;
  pen.textBaseline = "middle";
  const inks = inksOf(frame);
  paintAxis(pen, frame);
  nameRows(pen, frame, lanes);
  paintBars(pen, frame, inks);
  nameBars(pen, frame, inks);
}

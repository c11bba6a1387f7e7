// A workflow's tasks and dependencies as SVG. Styles are inline, so that it can be saved as it is.

import { svg } from "../dom.js";
import { number } from "../format.js";
import { colour } from "../theme.js";
import { layOut } from "./graph-layout.js";

/** @import { TaskGraph } from "../../pkg/gridsched.js" */

const LETTERING =
  "font: 11px sans-serif; fill: var(--text); pointer-events: none; " +
  "stroke: var(--surface); stroke-width: 3; paint-order: stroke";
const RING = "fill: var(--surface); stroke: var(--lost); stroke-width: 2.5";

/**
 * @param {TaskGraph & { failed: number[] }} graph
 * @param {number} room The width to fit, if the tasks allow it.
 */
export function drawGraph({ tasks, edges, critical_path, rescheduled, failed }, room) {
  const { across, row, rows, widest } = layOut(tasks.length, edges);
  const width = Math.max(Math.min(room, widest * 130), widest * 6);
  const radius = Math.min(Math.max((0.36 * width) / widest, 2.5), 10);
  const pitch = Math.min(Math.max(400 / rows, 2 * radius + 8), 80);
  const x = (/** @type {number} */ task) => Math.round(10 * across[task] * width) / 10;
  const y = (/** @type {number} */ task) => Math.round((row[task] + 0.5) * pitch);
  /** @param {number[][]} pairs @param {string} style */
  const lines = (pairs, style) => {
    const d = pairs.map(([from, to]) => `M${x(from)} ${y(from)}L${x(to)} ${y(to)}`).join("");
    return svg("path", { d, style });
  };

  const steps = critical_path.slice(1).map((task, at) => [critical_path[at], task]);
  const [critical, moved] = [new Set(critical_path), new Set(rescheduled)];
  const rings = failed.map((task) =>
    svg("circle", { cx: x(task), cy: y(task), r: 1.35 * radius + 2 }),
  );
  const nodes = tasks.map((name, task) => {
    const [cx, cy, r] = [x(task), y(task), moved.has(task) ? radius * 1.35 : radius];
    const style = critical.has(task) && "stroke: var(--text); stroke-width: 2";
    const notes = [
      name,
      critical.has(task) && "critical at mean times",
      moved.has(task) && "rescheduled",
    ];
    const tip = svg("title", {}, notes.filter(Boolean).join(", "));
    return moved.has(task)
      ? svg("path", { d: `M${cx - r} ${cy}l${r} ${-r} ${r} ${r} ${-r} ${r}z`, style }, tip)
      : svg("circle", { cx, cy, r, style }, tip);
  });
  const letters = Math.floor((width / widest - 2 * radius - 10) / 7);
  const labels = (letters >= 3 ? tasks : []).map((name, task) => {
    const short = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
    return svg("text", { x: x(task) + 1.35 * radius + 6, y: y(task) + 4 }, short);
  });
  const label = `Graph of ${number(tasks.length)} tasks and ${number(edges.length)} dependencies`;
  const size = { width: width + (labels.length ? 16 : 0), height: rows * pitch };
  const picture = svg(
    "svg",
    { ...size, role: "img", "aria-label": label },
    lines(edges, `stroke: var(--edge); stroke-width: ${edges.length > 200 ? 0.4 : 1}`),
    lines(steps, "stroke: var(--text); stroke-width: 2"),
    svg("g", { class: "failures", style: RING }, ...rings),
    svg("g", { class: "tasks" }, ...nodes),
    svg("g", { style: LETTERING }, ...labels),
  );
  return { picture, nodes };
}

/**
 * The picture as a file, in the present theme's colours.
 * @param {SVGSVGElement} picture
 */
export function standalone(picture) {
  const copy = /** @type {SVGSVGElement} */ (picture.cloneNode(true));
  copy.style.background = "var(--surface)";
  for (const element of [copy, ...copy.querySelectorAll("[style]")]) {
    const style = element.getAttribute("style") ?? "";
    element.setAttribute(
      "style",
      style.replace(/var\(--([\w-]+)\)/g, (_, name) => colour(name)),
    );
  }
  // XML has no way to write these characters.
  const forbidden = /[\p{Cc}\p{Cs}\ufffe\uffff]/gu;
  return new XMLSerializer().serializeToString(copy).replace(forbidden, " ");
}

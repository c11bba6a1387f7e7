// One metric of each policy, against something that was varied.

import { above, presentation } from "../format.js";

/** @import { Report } from "../../pkg/gridsched.js" */
/** @import { Plotted } from "./chart.js" */
/**
 * @typedef {object} Axis
 * @property {string} label
 * @property {string[]} values
 * @property {[number[], string] | null} numbers The values and their unit, if they are numbers.
 */

/**
 * @param {Axis} axis
 * @param {Report[]} reports One for each value.
 * @param {string} metric
 * @returns {Plotted}
 */
export function curves({ label, values, numbers }, reports, metric) {
  const [xs, unit] = numbers ?? [[...values.keys()], ""];
  const order = [...xs.keys()].sort((a, b) => xs[a] - xs[b]);
  const policies = Math.max(...reports.map(({ results }) => results.length));
  const series = Array.from({ length: policies }, (_, position) => {
    const results = reports.flatMap(({ results }) => results[position] ?? []);
    // A label describes the policy's parameters, so it cannot name a line along which they vary.
    const [, varied, parameter = "entry"] = /^policies\.(\d+)(?:\.(.*))?/.exec(label) ?? [];
    const labels = results.map((one) => one.label).sort((a, b) => a.length - b.length);
    const isOnePolicy = results.every(({ policy }) => policy === results[0].policy);
    const stem = isOnePolicy ? results[0].policy : `policies.${position}`;
    const isVaried = Number(varied) === position;
    const name = isVaried ? `${stem}, ${parameter} varied` : isOnePolicy ? labels[0] : stem;
    const points = order.flatMap((at) => {
      const { mean, ci95 } = reports[at].results[position]?.metrics[metric] ?? {};
      return mean == null ? [] : { x: xs[at], y: mean, ci95: ci95 ?? 0 };
    });
    const column = (/** @type {"x" | "y" | "ci95"} */ key) => points.map((point) => point[key]);
    return { name, hue: position, x: column("x"), y: column("y"), ci95: column("ci95") };
  });
  const title = reports.find(({ titles }) => metric in titles)?.titles[metric] ?? metric;
  return {
    title,
    x_label: unit ? `${label} (${unit})` : label,
    y_label: title,
    style: numbers ? "lines" : "points",
    categories: numbers ? undefined : values,
    series: series.filter(({ x }) => x.length),
    note: "",
    metric,
    swept: true,
  };
}

/**
 * The same curves, in the terms of the table.
 * @type {typeof curves}
 */
export function curvesAsInTable(axis, reports, metric) {
  const chart = curves(axis, reports, metric);
  const { heading, key, offset } = presentation(metric, chart.title);
  const series = chart.series.map((one) => ({ ...one, y: one.y.map((y) => above(y, offset)) }));
  return { ...chart, title: heading, y_label: heading, metric: key, series };
}

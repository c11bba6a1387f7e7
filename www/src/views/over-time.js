// The values that runs record over time. The policies are overlaid, or side by side on one scale.

import { fill, html } from "../dom.js";
import { chartFigure } from "./chart.js";
import { isForecast } from "./chart-style.js";

/** @import { Plotted } from "./chart.js" */
/** @import { Traced } from "./timeline.js" */
/** @import { Viewport } from "./viewport.js" */
/** @typedef {{ chart: Plotted, policy: number, label: string }} Recorded */

const SIDE_BY_SIDE = -1;

/** The area under a series of steps. @param {Plotted["series"][number]} series */
function area({ x, y }) {
  return x.reduce((sum, at, n) => sum + y[n] * ((x[n + 1] ?? at) - at), 0);
}

/**
 * Which of the series' names to overlay at first. Clouds of points would hide one another, and a
 * forecast belongs beside its truth.
 * @param {Recorded[]} all
 * @param {string[]} names
 */
function firstChoice(all, names) {
  if (all[0].chart.style === "points" || names.some(isForecast)) return SIDE_BY_SIDE;
  const series = all.flatMap(({ chart }) => chart.series);
  return names.indexOf(series.reduce((a, b) => (area(b) > area(a) ? b : a)).name);
}

/** One series of each policy, in the policy's colour. @param {Recorded[]} all @param {string} name */
function overlaid(all, name) {
  const series = all.flatMap(({ chart, policy, label }) =>
    chart.series
      .filter((it) => it.name === name)
      .map((it) => ({ ...it, name: label, hue: policy })),
  );
  return { ...all[0].chart, series };
}

export class OverTime {
  element = html("div", { class: "charts" });
  /** What the user chose to see of each quantity, kept from one result to the next. @type {Map<string, string>} */
  #chosen = new Map();
  #timeline;

  /** @param {Viewport} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
  }

  /** @param {Traced[]} traces @param {AbortSignal} signal Ends the charts' life. */
  show(traces, signal) {
    const all = traces.flatMap(({ policy, trace: { charts, label } }) =>
      charts.map((chart) => ({ chart, policy, label })),
    );
    const titles = [...new Set(all.map(({ chart }) => chart.title))];
    const alike = titles.map((title) => all.filter(({ chart }) => chart.title === title));
    fill(this.element, ...alike.map((some) => this.#quantity(some, signal)));
  }

  /** @param {Recorded[]} all The charts of one title. @param {AbortSignal} signal */
  #quantity(all, signal) {
    const [{ chart: first, label }, timeline] = [all[0], this.#timeline];
    const { title } = first;
    if (all.length === 1) return chartFigure(first, `${title}: ${label}`, signal, { timeline });

    const names = [...new Set(all.flatMap(({ chart }) => chart.series.map(({ name }) => name)))];
    const texts = ["side by side", ...names.map((name) => `${name}, overlaid`)];
    const options = texts.map((text) => html("option", {}, text));
    const choice = html("select", { "aria-label": `How to show ${title}` }, ...options);
    const kept = texts.indexOf(this.#chosen.get(title) ?? "");
    choice.selectedIndex = kept < 0 ? firstChoice(all, names) + 1 : kept;

    // A cluster or site has one colour under every policy, though some policy may not use it.
    const peers = all.map(({ chart }) => ({
      ...chart,
      series: chart.series.map((one) => ({ ...one, hue: names.indexOf(one.name) })),
    }));
    const [element, figures] = [
      html("div", { class: "quantity" }),
      html("div", { class: "charts" }),
    ];
    let life = new AbortController();
    const draw = () => {
      life.abort();
      life = new AbortController();
      const [ends, name] = [
        AbortSignal.any([signal, life.signal]),
        names[choice.selectedIndex - 1],
      ];
      /** @param {Plotted} chart @param {number} at */
      const apart = (chart, at) =>
        chartFigure(chart, `${title}: ${all[at].label}`, ends, { timeline, peers });
      const together = () =>
        chartFigure(overlaid(all, name), `${title}: ${name}`, ends, { timeline });
      element.classList.toggle("apart", name === undefined);
      fill(figures, ...(name === undefined ? peers.map(apart) : [together()]));
    };
    choice.onchange = () => (this.#chosen.set(title, choice.value), draw());
    draw();
    return fill(element, html("div", { class: "row" }, html("h4", {}, title), choice), figures);
  }
}

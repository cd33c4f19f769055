// The run as a whole.

import { run, samplesByTier, sampleTime, sum, TIERS, totalSamples } from "report/data.js";
import { deoptimizationTable } from "report/deoptimizations.js";
import { h, notice, span } from "report/dom.js";
import { bytes, count, percent, plural, time } from "report/format.js";
import { methodTable } from "report/method-table.js";
import { missedTable } from "report/missed.js";
import { timeline } from "report/timeline.js";

/** @type {(name: string, value: string, detail: string) => HTMLElement} */
const figure = (name, value, detail) =>
  h("div", {}, span("faint", name), h("strong", {}, value), span("faint", detail));

function figures() {
  const { compilations, timeline } = run;
  const compiling = sum(compilations.map(({ start, end }) => (end ?? start) - start));
  const code = sum(compilations.map((summary) => summary.code_size));
  const retired = compilations.filter((summary) => summary.retired !== null).length;
  const collections = sum(timeline.slices.map((slice) => slice.young_collections + slice.full_collections));
  return h(
    "section",
    { class: "figures" },
    figure("Elapsed", time(run.duration), `${time(run.cpu)} of CPU`),
    figure("Compilations", count(compilations.length), `${bytes(code)} of code in ${time(compiling)}`),
    figure(
      "Deoptimizations",
      count(sum(run.deoptimizations.map((site) => site.count))),
      `${plural(retired, "compilation")} discarded`,
    ),
    figure("Collections", count(collections), `${time(sum(timeline.slices.map((slice) => slice.pause)))} paused`),
  );
}

function tiers() {
  if (totalSamples === 0) return notice("The run was too short for a sample.");
  const shares = TIERS.map((tier, index) => ({ ...tier, samples: samplesByTier[index] })).filter(
    (tier) => tier.samples,
  );
  const bars = shares.map(({ key, samples }) => h("i", { class: key, style: `flex: ${samples}` }));
  const legend = shares.map(({ key, name, samples }) =>
    h(
      "li",
      {},
      h("i", { class: key }),
      name,
      h("b", {}, percent(samples, totalSamples)),
      span("faint", time(samples * sampleTime)),
    ),
  );
  return h("div", { class: "tiers" }, h("div", { class: "bar" }, bars), h("ul", {}, legend));
}

/** @type {(title: string, hint: string, ...content: HTMLElement[]) => HTMLElement} */
const section = (title, hint, ...content) => h("section", {}, h("h2", {}, title, span("faint", hint)), content);

export function runView() {
  return h(
    "div",
    { class: "run" },
    figures(),
    section("Where the time went", `${plural(totalSamples, "sample")} of CPU time, all threads`, tiers(), timeline()),
    section(
      "Methods",
      "Yours first. Inlined code counts for both caller and callee, and is the pale part of the callee's bar.",
      methodTable(),
    ),
    section("Missed optimizations", "In your code, the hottest first, and why", missedTable()),
    section("Deoptimizations", "Where compiled code went back to the interpreter, and why", deoptimizationTable()),
  );
}

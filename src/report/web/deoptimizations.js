// The run's deoptimizations, each with its source line and cause.

/** @import { Deoptimization } from "report/types.js" */
import { deoptimizationsOf, groupBy, known, methodOf, run, sum, summaries } from "report/data.js";
import { h, notice, span } from "report/dom.js";
import { chip, count, place, shortName, sourceLine, time } from "report/format.js";
import { table } from "report/table.js";

const FIRST_ROWS = 12;
const MOST_CHIPS = 3;

/** @param {Deoptimization} site */
export const addressOf = (site) =>
  `#${site.compilation}?deoptimization=${known(deoptimizationsOf, site.compilation).indexOf(site)}`;

/** @param {Deoptimization} site */
export function whereIs({ at: { method, line, bci } }) {
  return `${shortName(methodOf(method))}, ${place(methodOf(method), line, bci)}`;
}

/** @param {Deoptimization[]} sites Those of one instruction and cause, in any compilation. */
function cells(sites) {
  const text = sourceLine(methodOf(sites[0].at.method), sites[0].at.line);
  const compilations = [...new Set(sites.map((site) => known(summaries, site.compilation)))];
  const hidden = compilations.length - MOST_CHIPS;
  return [
    h("td", {}, h("a", { href: addressOf(sites[0]) }, whereIs(sites[0])), text),
    h("td", {}, sites[0].cause),
    h("td", {}, count(total(sites))),
    h("td", {}, time(sites[0].first)),
    h(
      "td",
      {},
      ...compilations.slice(0, MOST_CHIPS).map((one) => chip(one)),
      hidden > 0 && span("faint", `${hidden} more`),
    ),
  ];
}

/** @param {Deoptimization[]} sites */
const total = (sites) => sum(sites.map((site) => site.count));
/** @param {Deoptimization[]} sites */
const isOwn = (sites) =>
  Number(sites.some((site) => [site.at, ...site.frames].some((frame) => methodOf(frame.method).is_own)));

export function deoptimizationTable() {
  if (run.deoptimizations.length === 0) return notice("There were none.");
  const groups = groupBy(run.deoptimizations, ({ at: { method, bci }, cause }) => `${method} ${bci} ${cause}`);
  const sorted = [...groups.values()].sort((a, b) => isOwn(b) - isOwn(a) || total(b) - total(a));
  return table("deoptimizations", ["Where", "Why", "Times", "First at", "In"], sorted, cells, FIRST_ROWS);
}

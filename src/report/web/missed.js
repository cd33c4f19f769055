// What kept the compiler from doing more with the user's hottest code.

/** @import { Summary } from "report/types.js" */
import { Compilation } from "report/compilation.js";
import { groupBy, methodOf, run, samplesIn, sampleTime, sum } from "report/data.js";
import { fill, h, notice, span } from "report/dom.js";
import { chip, place, shortName, sourceLine, time, visible } from "report/format.js";
import { table } from "report/table.js";

/** Each must be unpacked, so only the hottest are searched. */
const MOST_COMPILATIONS = 20;
const FIRST_ROWS = 8;

/** @param {Summary} summary */
async function missedIn(summary) {
  const compilation = await Compilation.load(summary);
  return compilation.decisions.remarks.flatMap(({ frames, kind, text }, index) => {
    const at = kind === "missed" && compilation.ownPositionOf(frames);
    if (!at) return [];
    const [method, line] = [compilation.methodIn(at.scope), compilation.lineAt(at)];
    const within = frames[0].method === method.id ? "" : ` [in ${shortName(methodOf(frames[0].method))}]`;
    const samples = compilation.samplesOnLine(at.scope, line);
    return { summary, index, method, line, at, samples, text: visible(text) + within };
  });
}

/** One remark about one line, in any compilations. @typedef {Awaited<ReturnType<typeof missedIn>>} Group */

/** A line that has the remark twice counts once. @param {Group} group */
const heat = (group) =>
  sum(new Map(group.map(({ summary, at, samples }) => [`${summary.id} ${at.scope}`, samples])).values());

/** @param {Group} group */
function cells(group) {
  const [{ summary, index, method, line, at, text }] = group;
  const where = `${shortName(method)}, ${place(method, line, at.bci)}`;
  return [
    h("td", {}, h("a", { href: `#${summary.id}?remark=${index}` }, where), sourceLine(method, line)),
    h("td", {}, span("missed", text)),
    h("td", {}, heat(group) > 0 && time(heat(group) * sampleTime)),
    h("td", {}, chip(summary)),
  ];
}

export function missedTable() {
  const element = h("div");
  const hottest = run.compilations
    .filter(
      ({ tier, method, inlined }) => tier === "optimizing" && [method, ...inlined].some((id) => methodOf(id).is_own),
    )
    .sort((a, b) => samplesIn(b) - samplesIn(a) || b.id - a.id)
    .slice(0, MOST_COMPILATIONS);
  Promise.all(hottest.map(missedIn)).then((found) => {
    const groups = groupBy(found.flat(), ({ method, line, text }) => `${method.id} ${line} ${text}`);
    const sorted = [...groups.values()].sort((a, b) => heat(b) - heat(a));
    const headings = ["Where", "Why", "Line's time", "In"];
    fill(
      element,
      sorted.length
        ? table("missed-optimizations", headings, sorted, cells, FIRST_ROWS)
        : notice("The compiler has found none."),
    );
  });
  return element;
}

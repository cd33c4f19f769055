// The searchable list of methods.

/** @import { Method, Summary } from "report/types.js" */
import {
  compilationsOf,
  deoptimizationCount,
  groupBy,
  run,
  samplesIn,
  sampleTime,
  sum,
  totalSamples,
} from "report/data.js";
import { fill, h, notice, span } from "report/dom.js";
import { chip, count, fullName, percent, time } from "report/format.js";
import { table } from "report/table.js";

const MOST_CHIPS = 3;
const OWN_ROWS = 10;
const LIBRARY_ROWS = 8;

const inlinings = run.compilations.flatMap((summary) => summary.inlined.map((method) => ({ method, summary })));
const inlinedInto = groupBy(inlinings, (inlining) => inlining.method);

/** @param {Method} method */
function entryOf(method) {
  const compilations = compilationsOf.get(method.id) ?? [];
  const hosts = (inlinedInto.get(method.id) ?? []).map((inlining) => inlining.summary);
  const compiled = sum(compilations.map(samplesIn));
  const key = `${method.class}::${method.name} ${method.class}.${method.name}`.toLowerCase();
  return { method, compilations, hosts, compiled, samples: compiled + method.inlined_samples + method.samples, key };
}

const entries = run.methods
  .map(entryOf)
  .filter((entry) => entry.samples + entry.compilations.length + entry.hosts.length > 0)
  .sort((a, b) => b.samples - a.samples || b.compilations.length - a.compilations.length || (a.key < b.key ? -1 : 1));

/** The one that ran the most, or else the last; an optimized one if there is any. @param {Summary[]} compilations */
function hottest(compilations) {
  const optimized = compilations.filter((summary) => summary.tier === "optimizing");
  return (optimized.length ? optimized : compilations).reduce((a, b) => (samplesIn(a) > samplesIn(b) ? a : b));
}

/** @param {Summary[]} compilations */
function chips(compilations) {
  const hidden = compilations.length - MOST_CHIPS;
  return [
    hidden > 0 && span("faint", `${count(hidden)} more `),
    ...compilations.slice(-MOST_CHIPS).map((one) => chip(one)),
  ];
}

/** @param {ReturnType<typeof entryOf>} entry */
function cells({ method, compilations, hosts, compiled, samples }) {
  const shown = compilations.length ? compilations : hosts;
  const target = method.inlined_samples > compiled ? hosts : shown;
  const otherTier = method.is_native ? "native" : "interpreted";
  /** @type {(tier: string, part: number) => HTMLElement} */
  const bar = (tier, part) => h("i", { class: tier, style: `width: ${(100 * part) / (entries[0].samples || 1)}%` });
  const title = `${time(compiled * sampleTime)} compiled, ${time(method.inlined_samples * sampleTime)} inlined in others, ${time(method.samples * sampleTime)} ${otherTier}`;
  const deoptimizations = sum(compilations.map(deoptimizationCount));
  const absence = shown.length ? "only inlined, in " : method.is_native ? "native" : "never compiled";
  return [
    h(
      "td",
      {},
      shown.length
        ? h("a", { href: `#${hottest(target).id}${target === hosts ? `?inlined=${method.id}` : ""}` }, fullName(method))
        : fullName(method),
    ),
    h("td", {}, samples > 0 && time(samples * sampleTime)),
    h("td", {}, samples > 0 && percent(samples, totalSamples)),
    h(
      "td",
      { title },
      h(
        "div",
        { class: "bar" },
        bar("compiled", compiled),
        bar("compiled pale", method.inlined_samples),
        bar(otherTier, method.samples),
      ),
    ),
    h("td", {}, compilations.length === 0 && span("faint", absence), chips(shown)),
    h("td", { class: "bad" }, deoptimizations > 0 && count(deoptimizations)),
  ];
}

export function methodTable() {
  const results = h("div");
  const search = h("input", {
    type: "search",
    placeholder: "Search methods  /",
    "aria-label": "Search methods",
    "data-key": "/",
    input: show,
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && results.querySelector("a")?.click());
  function show() {
    const words = search.value.toLowerCase().split(" ");
    const found = entries.filter((entry) => words.every((word) => entry.key.includes(word)));
    /** @type {(heading: string, isOwn: boolean, rows: number) => HTMLElement | false} */
    const group = (heading, isOwn, rows) => {
      const members = found.filter((entry) => entry.method.is_own === isOwn);
      return (
        members.length > 0 &&
        table("methods", [heading, "Time", "Share", "", "Compilations", "Deopts"], members, cells, rows)
      );
    };
    const nothing = found.length === 0 && notice("No such method was compiled, inlined or sampled.");
    fill(results, group("Your code", true, OWN_ROWS), group("The JDK", false, LIBRARY_ROWS), nothing);
  }
  show();
  return h("div", {}, search, results);
}

// One compilation: five linked panes in three columns.

/** @import { Summary } from "report/types.js" */
import { assemblyPane } from "report/assembly-pane.js";
import { bytecodePane } from "report/bytecode-pane.js";
import { Compilation } from "report/compilation.js";
import { compilationsOf, deoptimizationsOf, known, methodOf, sampleTime, totalSamples } from "report/data.js";
import { decisionsPane } from "report/decisions-pane.js";
import { h, keyButton, span } from "report/dom.js";
import { bytes, chip, fate, fullName, percent, time } from "report/format.js";
import { graphPane } from "report/graph-pane.js";
import { sourcePane } from "report/source-pane.js";

/** How many of the method's other compilations are linked on either side. */
const NEIGHBOURS = 4;
const SMALLEST_PANE = 80;

/** @param {Compilation} compilation */
function heading(compilation) {
  const { summary, samples } = compilation;
  const all = known(compilationsOf, summary.method);
  const near = all.filter((_, index) => Math.abs(index - all.indexOf(summary)) <= NEIGHBOURS);
  const facts = [
    samples > 0 && `ran for ${time(samples * sampleTime)} (${percent(samples, totalSamples)})`,
    summary.tier === "economy" && "economy code, which profiles and is not optimized",
    summary.osr !== null && `entered at bytecode ${summary.osr}`,
    summary.end !== null && `compiled at ${time(summary.start)} in ${time(summary.end - summary.start)}`,
    summary.code_size > 0 && bytes(summary.code_size),
  ];
  const { key, text } = fate(summary);
  return h(
    "header",
    {},
    h("h1", {}, fullName(methodOf(summary.method))),
    h(
      "nav",
      {},
      near.map((other) => chip(other, other === summary)),
    ),
    span(
      "facts",
      facts.filter(Boolean).map((fact) => `${fact} · `),
      span(key, text),
    ),
    keyButton("Clear", "Clear the selection", "Escape", () => compilation.select({ scope: 0 })),
  );
}

/** @type {(name: string, key: string, content: {tools?: HTMLElement, body: HTMLElement}) => HTMLElement} */
function pane(name, key, { tools, body }) {
  const enlarge = keyButton("⤢", `Enlarge ${name}, or put it back`, key, () => {
    const isLarge = element.classList.contains("large");
    document.querySelector(".large")?.classList.remove("large");
    element.classList.toggle("large", !isLarge);
  });
  const element = h(
    "section",
    { class: "pane", id: name.toLowerCase() },
    h("header", {}, h("h2", {}, name), tools, enlarge),
    body,
  );
  return element;
}

/** A gap that can be dragged to share the room between its neighbours. @type {(isVertical: boolean) => HTMLElement} */
function splitter(isVertical) {
  const element = h("div", { class: "splitter" });
  element.addEventListener("pointerdown", (event) => element.setPointerCapture(event.pointerId));
  element.addEventListener("pointermove", (event) => {
    if (!element.hasPointerCapture(event.pointerId)) return;
    const sides = /** @type {HTMLElement[]} */ ([element.previousElementSibling, element.nextElementSibling]);
    const [before, after] = sides.map((side) => side.getBoundingClientRect());
    const [start, end, at] = isVertical ? [before.top, after.bottom, event.y] : [before.left, after.right, event.x];
    const share = Math.min(Math.max(at - start, SMALLEST_PANE), end - start - SMALLEST_PANE) / (end - start);
    const room = sides.reduce((total, side) => total + Number(getComputedStyle(side).flexGrow), 0);
    [sides[0].style.flexGrow, sides[1].style.flexGrow] = [share * room, (1 - share) * room].map(String);
  });
  return element;
}

/**
 * @param {Summary} summary
 * @param {URLSearchParams} query What to select.
 */
export async function compilationView(summary, query) {
  const compilation = await Compilation.load(summary);
  const site = deoptimizationsOf.get(summary.id)?.[Number(query.get("deoptimization") ?? -1)];
  const remark = compilation.decisions.remarks[Number(query.get("remark") ?? -1)];
  const at = site ? compilation.failureAt(site) : remark && compilation.ownPositionOf(remark.frames);
  const inlinings = compilation.decisions.scopes.flatMap(({ method }, scope) =>
    `${method}` === query.get("inlined") ? scope : [],
  );
  const [scope = 0] = inlinings.sort((a, b) => compilation.samplesAt(b) - compilation.samplesAt(a));
  const panes = h(
    "div",
    { class: "panes" },
    h(
      "div",
      { class: "column left" },
      pane("Source", "1", sourcePane(compilation)),
      splitter(true),
      pane("Bytecode", "2", bytecodePane(compilation)),
    ),
    splitter(false),
    h("div", { class: "column middle" }, pane("Graph", "3", graphPane(compilation))),
    splitter(false),
    h(
      "div",
      { class: "column right" },
      pane("Assembly", "4", assemblyPane(compilation)),
      splitter(true),
      pane("Decisions", "5", decisionsPane(compilation, site ? "Deopts" : remark ? "Remarks" : "Inlining")),
    ),
  );
  // The panes scroll to the selection, so they must be on the page first.
  requestAnimationFrame(() => (at ? compilation.selectAt(at) : compilation.select({ scope })));
  return h("div", { class: "compilation" }, heading(compilation), panes);
}

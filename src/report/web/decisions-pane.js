// What the compiler decided and what came of it: the inlining tree, the remarks and the deoptimizations.

/** @import { Compilation } from "report/compilation.js" */
/** @import { Row } from "report/rows.js" */
import { deoptimizationsOf, groupBy, methodOf } from "report/data.js";
import { whereIs } from "report/deoptimizations.js";
import { h, notice, span } from "report/dom.js";
import { place, shortName, time, times, visible } from "report/format.js";
import { heat, Rows } from "report/rows.js";

/** @param {Compilation} compilation */
function inliningRows(compilation) {
  const calls = groupBy(compilation.decisions.inlining, (call) => call.at.scope);
  /** @type {(scope: number, depth: number) => Row[]} */
  const below = (scope, depth) =>
    (calls.get(scope) ?? [])
      .sort((a, b) => a.at.bci - b.at.bci)
      .flatMap(({ at, callee, inlined_as: inner, reason }) => {
        const title = place(compilation.methodIn(scope), compilation.lineAt(at), at.bci);
        const samples = inner === null ? compilation.samplesAt(scope, at.bci) : compilation.samplesAt(inner);
        const isCall = inner === null && reason !== "intrinsic";
        const verdict = isCall ? span("missed", "○ ") : span("optimized", "● ");
        const text = h(
          "span",
          { class: "prose", style: `--depth: ${depth}` },
          verdict,
          shortName(methodOf(callee)),
          span(isCall ? "missed" : "faint", ` ${reason}`),
        );
        /** @type {Row} */
        const row = {
          element: h("div", { class: "row", title }, heat(samples, compilation.samples), text),
          pick: () => (inner === null ? compilation.selectAt(at) : compilation.select({ scope: inner, isWhole: true })),
          glow: () =>
            compilation.glow(
              compilation.selection.scope === inner,
              compilation.selection.scope === scope && !compilation.selection.isWhole ? at : null,
            ),
        };
        return [row, ...(inner === null ? [] : below(inner, depth + 1))];
      });
  return below(0, 0);
}

/** @type {(compilation: Compilation) => Row[]} */
const remarkRows = (compilation) =>
  compilation.decisions.remarks.map(({ frames, kind, text }) => {
    const at = compilation.positionOf(frames);
    const method = compilation.methodIn(at.scope);
    const where = span("faint", `${shortName(method)}, ${place(method, compilation.lineAt(at), at.bci)}`);
    const element = h("div", { class: "entry" }, where, span(kind, visible(text)));
    return { element, pick: () => compilation.selectAt(at), glow: () => compilation.glow(false, at) };
  });

/** @type {(compilation: Compilation) => Row[]} */
const deoptimizationRows = (compilation) =>
  (deoptimizationsOf.get(compilation.summary.id) ?? []).map((site) => {
    const at = compilation.failureAt(site);
    const when = span("faint", `${whereIs(site)}; ${times(site.count)}, first at ${time(site.first)}`);
    return {
      element: h("div", { class: "entry" }, when, span("failed", site.cause)),
      pick: () => compilation.selectAt(at),
      glow: () => compilation.glow(false, at),
    };
  });

/**
 * @param {Compilation} compilation
 * @param {"Inlining" | "Remarks" | "Deopts"} firstTab
 */
export function decisionsPane(compilation, firstTab) {
  const rows = new Rows("Decisions");
  const isRecorded = compilation.decisions.phases.length > 0;
  const tabs = [
    { name: "Inlining", build: inliningRows, absence: "The compiled code makes no calls." },
    { name: "Remarks", build: remarkRows, absence: "The compiler has nothing to remark." },
    { name: "Deopts", build: deoptimizationRows, absence: "This code never went back to the interpreter." },
  ];
  const buttons = tabs.map(({ name, build }, index) =>
    h("button", { role: "tab", click: () => open(index) }, name, span("faint", build(compilation).length)),
  );
  /** @param {number} index */
  function open(index) {
    const built = tabs[index].build(compilation);
    for (const button of buttons) button.ariaSelected = String(button === buttons[index]);
    rows.show(
      built.length
        ? built
        : [
            {
              element: notice(
                isRecorded || tabs[index].build === deoptimizationRows
                  ? tabs[index].absence
                  : "Left out of this report.",
              ),
            },
          ],
    );
    rows.refresh();
  }
  open(tabs.findIndex(({ name }) => name === firstTab));
  compilation.watch(() => rows.refresh());
  return { tools: h("div", { class: "tabs", role: "tablist" }, buttons), body: rows.element };
}

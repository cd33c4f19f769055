// The bytecode of the selected scope, with the profile that the compiler was given.

/** @import { Compilation } from "report/compilation.js" */
import { groupBy } from "report/data.js";
import { fill, h, span } from "report/dom.js";
import { plural, visible } from "report/format.js";
import { heat, Rows } from "report/rows.js";

/** @param {Compilation} compilation */
export function bytecodePane(compilation) {
  const [rows, calls] = [new Rows("Bytecode"), span("faint")];
  let shown = -1;

  /** @param {number} scope */
  function show(scope) {
    const method = compilation.methodIn(scope).id;
    const profile = compilation.decisions.profiles.find((profile) => profile.method === method);
    const notes = groupBy(profile?.notes ?? [], ([bci]) => bci);
    fill(calls, profile && `profiled over ${plural(profile.invocations, "call")}`);
    rows.show(
      (compilation.bytecode.get(method) ?? []).flatMap(({ bci, mnemonic, operands }) => {
        const [at, text] = [{ scope, bci }, span("text", span("keyword", mnemonic), ` ${visible(operands)}`)];
        const element = h(
          "div",
          { class: "row" },
          heat(compilation.samplesAt(scope, bci), compilation.samples),
          span("number", bci),
          text,
        );
        return [
          {
            element,
            pick: () => compilation.selectAt(at),
            glow: () => compilation.glow(compilation.selection.bci === bci, compilation.selection.isWhole ? null : at),
          },
          ...(notes.get(bci) ?? []).map(([, note]) => ({
            element: h("div", { class: "note profile" }, visible(note)),
          })),
        ];
      }),
    );
    shown = scope;
  }

  compilation.watch(() => {
    if (compilation.selection.scope !== shown) show(compilation.selection.scope);
    rows.refresh();
  });
  return { tools: calls, body: rows.element };
}

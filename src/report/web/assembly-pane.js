// The machine code, with the samples that fell on each instruction.

/** @import { Compilation } from "report/compilation.js" */
/** @import { Instruction } from "report/types.js" */
import { known } from "report/data.js";
import { h, keyButton, notice, span } from "report/dom.js";
import { plural, visible } from "report/format.js";
import { heat, Rows } from "report/rows.js";

/** @param {Compilation} compilation */
export function assemblyPane(compilation) {
  const { code, summary, samplesOf } = compilation;
  if (!code?.listing.length)
    return { body: notice(code || summary.failure ? "No code was generated." : "Left out with the graphs.") };
  const rows = new Rows("Assembly");
  /** @type {Map<Instruction, HTMLElement>} */
  const elements = new Map();
  /** @param {Instruction} instruction */
  const pick = ({ position, node, offset }) => compilation.selectAt(position, { node, offset });

  rows.show(
    code.listing.flatMap((instruction) => {
      const { offset, label, text, comment, node, position } = instruction;
      const [mnemonic, ...operands] = text.split(/ +/);
      const element = h(
        "div",
        { class: "row" },
        heat(samplesOf(instruction), compilation.samples),
        span("number", offset.toString(16)),
        span(
          "text",
          span("keyword", mnemonic.padEnd(6)),
          ` ${operands.join(" ")}`,
          comment !== null && span("comment", `  ; ${visible(comment)}`),
        ),
      );
      elements.set(instruction, element);
      const glow = () => {
        const { selection } = compilation;
        return compilation.glow(
          selection.offset === undefined ? selection.node === node : selection.offset === offset,
          position,
        );
      };
      const row = { element, pick: () => pick(instruction), glow };
      return label === null ? [row] : [{ element: h("div", { class: "label" }, label) }, row];
    }),
  );

  const hottest = code.listing.reduce((a, b) => (samplesOf(b) > samplesOf(a) ? b : a));
  let isFresh = true;
  compilation.watch(() => {
    // The listing opens where the time went, unless a selection lies elsewhere.
    if (isFresh && samplesOf(hottest) > 0) rows.reveal(known(elements, hottest));
    isFresh = false;
    rows.refresh();
  });
  const jump =
    samplesOf(hottest) > 0 &&
    keyButton("Hottest", "Select the instruction with the most samples", "h", () => pick(hottest));
  return {
    tools: h("div", { class: "tools" }, span("faint", plural(code.listing.length, "instruction")), jump),
    body: rows.element,
  };
}

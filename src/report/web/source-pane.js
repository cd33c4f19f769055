// The Java source of the selected scope, with the compiler's remarks under their lines.

/** @import { Compilation } from "report/compilation.js" */
/** @import { Row } from "report/rows.js" */
import { deoptimizationsOf, groupBy, loadSource } from "report/data.js";
import { fill, h, notice, span } from "report/dom.js";
import { shortName, times, visible } from "report/format.js";
import { heat, Rows } from "report/rows.js";

/** The lines shown before a method's first instruction, and after its last. */
const [LEAD, TAIL] = [2, 1];
const KEYWORDS =
  "abstract assert boolean break byte case catch char class continue default do double else enum extends false final " +
  "finally float for if implements import instanceof int interface long native new null package private protected " +
  "public record return short static super switch synchronized this throw throws transient true try var void volatile " +
  "while yield";
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:/| .*|$))`,
    String.raw`(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d[\w.]*)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
    String.raw`\w+|[^]`,
  ].join("|"),
  "g",
);

/** @param {string} line */
const coloured = (line) =>
  [...visible(line).matchAll(TOKENS)].map(({ 0: token, groups = {} }) => {
    const kind = Object.keys(groups).find((name) => groups[name]);
    return kind ? span(kind, token) : token;
  });

/** @type {(kind: string, text: string) => Row} */
const note = (kind, text) => ({ element: h("div", { class: `note ${kind}` }, visible(text)) });

/** What is to be said under each line. @type {(compilation: Compilation, scope: number) => Map<number | null, {row: Row}[]>} */
function notesByLine(compilation, scope) {
  const remarks = compilation.decisions.remarks.flatMap(({ frames, kind, text }) => {
    const at = compilation.positionOf(frames);
    return at.scope === scope ? { line: compilation.lineAt(at), kind, text } : [];
  });
  const distinct = new Map(remarks.map((remark) => [`${remark.line} ${remark.text}`, remark]));
  const sites = (deoptimizationsOf.get(compilation.summary.id) ?? []).filter(
    (site) => compilation.failureAt(site).scope === scope,
  );
  const notes = [
    ...[...distinct.values()].map(({ line, kind, text }) => ({ line, row: note(kind, text) })),
    ...sites.map(({ at, count, cause }) => ({
      line: at.line,
      row: note("failed", `deoptimized ${times(count)}: ${cause}`),
    })),
  ];
  return groupBy(notes, ({ line }) => line);
}

/** @type {(compilation: Compilation, scope: number, source: string[] | null) => Row[]} */
function rowsOf(compilation, scope, source) {
  const method = compilation.methodIn(scope);
  const instructions = groupBy(compilation.bytecode.get(method.id) ?? [], (instruction) => instruction.line ?? 0);
  const withCode = [...instructions.keys()].filter(Boolean).sort((a, b) => a - b);
  if (instructions.size === 0) return [{ element: notice("Left out with the graphs.") }];
  if (withCode.length === 0)
    return [{ element: notice("This method has no line numbers: it is generated, or was compiled with -g:none.") }];

  const [first, last] = [Math.max(withCode[0] - LEAD, 1), Math.max(...withCode) + TAIL];
  const text = (source ?? []).slice(first - 1, last).map((line) => line.replaceAll("\t", "    "));
  const indent = Math.min(...text.map((line) => line.search(/\S/)).filter((column) => column >= 0));
  const lines = source ? [...new Set([...text.map((_, index) => first + index), ...withCode])] : withCode;
  const inlined = compilation.decisions.scopes.flatMap(({ caller }, callee) =>
    caller?.scope === scope ? [{ caller, callee }] : [],
  );
  const callees = groupBy(inlined, ({ caller }) => compilation.lineAt(caller));
  const notes = notesByLine(compilation, scope);
  /** @type {(call: {callee: number}, index: number, calls: {callee: number}[]) => HTMLElement} */
  const stepInto = ({ callee }, _, calls) => {
    const method = compilation.methodIn(callee);
    const others = calls.map((call) => compilation.methodIn(call.callee));
    const hasNamesake = others.some((other) => other.name === method.name && other.class !== method.class);
    const attributes = { class: "chip", title: `Step into the inlined ${shortName(method)}` };
    return h(
      "button",
      { ...attributes, click: () => compilation.select({ scope: callee, isWhole: true }) },
      `${hasNamesake ? shortName(method) : visible(method.name)} ›`,
    );
  };

  const rows = lines.flatMap((line) => {
    const samples = compilation.samplesOnLine(scope, line);
    const content = text[line - first]?.slice(indent) ?? "";
    const style = `--indent: ${Math.max(content.search(/\S/), 0)}`;
    const code = h("span", { class: "text", style }, coloured(content), callees.get(line)?.map(stepInto));
    const element = h(
      "div",
      { class: "row", "data-line": line },
      heat(samples, compilation.samples),
      span("number", line),
      code,
    );
    /** @type {Row} */
    const row = { element, glow: () => (compilation.selection.line === line ? "picked" : "") };
    if (instructions.has(line)) row.pick = () => compilation.select({ scope, line });
    return [row, ...(notes.get(line) ?? []).map((note) => note.row)];
  });
  const missing = notice(
    `${visible(method.file ?? "The source")} is not in this report. Name its folder or archive with --source-path.`,
  );
  return source ? rows : [{ element: missing }, ...rows];
}

/** @param {Compilation} compilation */
export function sourcePane(compilation) {
  const [rows, path] = [new Rows("Source"), h("nav", { class: "path" })];
  let shown = -1;
  compilation.watch(async () => {
    const { scope } = compilation.selection;
    const source = await loadSource(compilation.methodIn(scope));
    if (scope !== compilation.selection.scope) return;
    if (scope !== shown) {
      const callers = compilation.chain({ scope, bci: 0 }).slice(1).reverse();
      const steps = callers.map((at) =>
        h("button", { click: () => compilation.selectAt(at) }, visible(compilation.methodIn(at.scope).name)),
      );
      fill(path, steps, h("b", {}, shortName(compilation.methodIn(scope))));
      path.scrollLeft = path.scrollWidth;
      rows.show(rowsOf(compilation, scope, source));
      shown = scope;
    }
    rows.refresh();
  });
  return { tools: path, body: rows.element };
}

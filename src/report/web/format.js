// Numbers and names as the page writes them.

/** @import { Method, Summary } from "report/types.js" */
import { loadSource } from "report/data.js";
import { fill, h, span } from "report/dom.js";

/** @param {number} number */
export const count = (number) => Math.round(number).toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} number */
export const times = (number) => (number === 1 ? "once" : plural(number, "time"));

/** Three digits at most after a leading zero. @param {number} number */
export const short = (number) =>
  number >= 100 ? count(number) : String(Number(number.toPrecision(number < 1 ? 2 : 3)));

/** @param {number} milliseconds */
export const time = (milliseconds) =>
  milliseconds >= 1000 ? `${(milliseconds / 1000).toFixed(2)} s` : `${short(milliseconds)} ms`;

/** @param {number} size */
export const bytes = (size) =>
  size >= 1 << 20
    ? `${short(size / (1 << 20))} MB`
    : size >= 10_000
      ? `${short(size / 1024)} kB`
      : `${count(size)} bytes`;

/** @type {(part: number, whole: number) => string} */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return `${share.toFixed(share < 9.95 && share > 0 ? 1 : 0)}%`;
}

/** Spells out control characters, and those that would turn the text around them. @param {string} text */
export const visible = (text) =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (letter) =>
    letter === "\n" ? "\\n" : `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @param {string} name */
const simple = (name) => name.slice(name.lastIndexOf(".") + 1).replace(/\/0x\w+$/, "");

/** @param {Method} method */
export const shortName = (method) => visible(`${simple(method.class)}::${method.name}`);

/** @type {Record<string, string>} */
const PRIMITIVES = { B: "byte", C: "char", D: "double", F: "float", I: "int", J: "long", S: "short", Z: "boolean" };

/** @param {Method} method */
function parameters({ descriptor }) {
  const types = descriptor.slice(1, descriptor.lastIndexOf(")")).matchAll(/(\[*)(?:L([^;]*);|(.))/g);
  const names = [...types].map(
    ([, brackets, name, letter]) =>
      (PRIMITIVES[letter] ?? simple(name.replaceAll("/", "."))) + "[]".repeat(brackets.length),
  );
  return visible(`(${names.join(", ")})`);
}

/** The name, between its package and its parameters in a fainter ink. @param {Method} method */
export function fullName(method) {
  const prefix = visible(method.class.slice(0, method.class.lastIndexOf(".") + 1));
  return span("method", span("faint", prefix), span("name", shortName(method)), span("faint", parameters(method)));
}

/** @type {(method: Method, line: number | null, bci: number) => string} */
export const place = (method, line, bci) =>
  line === null || method.file === null ? `bytecode ${bci}` : `${visible(method.file.replace(/.*\//s, ""))}:${line}`;

/** The text of a line, once it is unpacked. @type {(method: Method, line: number | null) => HTMLElement} */
export function sourceLine(method, line) {
  const element = h("code", { class: "faint" });
  loadSource(method).then((lines) => fill(element, lines?.[(line ?? 0) - 1]?.trim()));
  return element;
}

/** @param {Summary} summary */
export function fate(summary) {
  if (summary.failure !== null) return { key: "failed", text: `not installed: ${summary.failure}` };
  if (summary.end === null) return { key: "failed", text: "unfinished at exit" };
  if (summary.retired !== null) return { key: "retired", text: `made not entrant at ${time(summary.retired)}` };
  return { key: "installed", text: "in use at exit" };
}

/** A link to a compilation. @param {Summary} summary */
export function chip(summary, isCurrent = false) {
  const { key, text } = fate(summary);
  const entry = summary.osr === null ? "" : ` from the loop at bytecode ${summary.osr}`;
  const isEconomy = summary.tier === "economy";
  const title = `Compiled${entry}${isEconomy ? " in the economy tier" : ""} at ${time(summary.start)}; ${text}`;
  const attributes = { class: `chip ${key}`, href: `#${summary.id}`, title, "aria-current": isCurrent && "page" };
  return h("a", attributes, `#${summary.id}`, summary.osr !== null && " OSR", isEconomy && " economy");
}

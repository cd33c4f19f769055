// The recording. It is cut into compressed chunks, and each is unpacked when it is first needed.

/** @import { Bytecode, Code, Decisions, Method, PackedInstruction, Run, Summary } from "report/types.js" */

/** @type {Record<string, string | undefined>} */
const packed = JSON.parse(document.getElementById("chunks")?.textContent ?? "{}");
/** @type {Map<string, Promise<unknown>>} */
const unpacked = new Map();

/** @param {string} base64 */
function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * Answers with null for a chunk that was left out.
 * @template T
 * @param {string} name
 */
function chunk(name) {
  const base64 = packed[name];
  if (!unpacked.has(name)) unpacked.set(name, base64 ? inflate(base64) : Promise.resolve(null));
  return /** @type {Promise<T | null>} */ (unpacked.get(name));
}

/** @type {(id: number) => Promise<Decisions | null>} */
export const loadDecisions = (id) => chunk(`decisions/${id}`);

/** @type {(method: number) => Promise<Bytecode[] | null>} */
export const loadBytecode = (method) => chunk(`bytecode/${method}`);
/** @type {(method: Method) => Promise<string[] | null>} */
export const loadSource = (method) => chunk(`source/${method.file}`);

/** @param {number} id @returns {Promise<Code | null>} */
export async function loadCode(id) {
  /** @type {{graphs: Code["graphs"], listing: PackedInstruction[]} | null} */
  const code = await chunk(`code/${id}`);
  if (!code) return null;
  const listing = code.listing.map(([offset, scope, bci, node, text, comment, label]) => ({
    offset,
    position: { scope, bci },
    node,
    text,
    comment,
    label,
  }));
  return { graphs: code.graphs, listing };
}

export const run = /** @type {Run} */ (await chunk("run"));

/** In the order of a slice's samples. */
export const TIERS = [
  { key: "compiled", name: "Compiled code" },
  { key: "interpreted", name: "Interpreter" },
  { key: "native", name: "Native methods" },
  { key: "runtime", name: "VM runtime" },
  { key: "collector", name: "Collector" },
  { key: "compiler", name: "Compiler" },
  { key: "recording", name: "This report" },
];

/** @param {Iterable<number>} numbers */
export function sum(numbers) {
  let total = 0;
  for (const number of numbers) total += number;
  return total;
}

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

/**
 * For a key that the recording guarantees.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 */
export function known(map, key) {
  const value = map.get(key);
  if (value === undefined) throw new Error(`the report lacks ${key}`);
  return value;
}

const methods = new Map(run.methods.map((method) => [method.id, method]));
export const summaries = new Map(run.compilations.map((summary) => [summary.id, summary]));
export const compilationsOf = groupBy(run.compilations, (summary) => summary.method);
export const deoptimizationsOf = groupBy(run.deoptimizations, (site) => site.compilation);
export const samplesByTier = TIERS.map((_, tier) => sum(run.timeline.slices.map((slice) => slice.samples[tier])));
export const totalSamples = sum(samplesByTier);
/** The CPU time that one sample stands for. */
export const sampleTime = run.cpu / Math.max(totalSamples, 1);

/** @param {number} id */
export const methodOf = (id) => known(methods, id);
/** @param {Summary} summary */
export const samplesIn = (summary) => sum(Object.values(summary.samples));
/** @param {Summary} summary */
export const deoptimizationCount = (summary) =>
  sum((deoptimizationsOf.get(summary.id) ?? []).map((site) => site.count));

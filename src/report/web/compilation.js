// One compilation and what is selected in it. The panes are linked through this alone.

/** @import { Bytecode, Decisions, Deoptimization, Instruction, Position, Summary } from "report/types.js" */
import { loadBytecode, loadCode, loadDecisions, methodOf, samplesIn, sum } from "report/data.js";

/**
 * A scope is the compiled method, or one inlining of a method. The source and the bytecode show that of the selection.
 * @typedef {object} Selection
 * @property {number} scope
 * @property {number | null} [line]
 * @property {number} [bci]
 * @property {number | null} [node]
 * @property {number} [offset] Of a machine instruction.
 * @property {boolean} [isWhole] Whether all of the scope is selected.
 */

/** `picked` is the selected thing itself, and `lit` what comes from the same place. @typedef {"picked" | "lit" | ""} Glow */

export class Compilation {
  /** @type {Selection} */
  selection = { scope: 0 };
  /** @type {(() => void)[]} */
  #listeners = [];
  /** By instruction, and by scope and position with all that was inlined there. @type {Map<Instruction | string, number>} */
  #samples = new Map();
  /** @type {Map<number, Map<number, number | null>>} */
  #lines = new Map();

  /** @param {Summary} summary */
  static async load(summary) {
    const [recorded, code] = await Promise.all([loadDecisions(summary.id), loadCode(summary.id)]);
    const bare = {
      scopes: [{ method: summary.method, caller: null }],
      inlining: [],
      remarks: [],
      profiles: [],
      phases: [],
    };
    const decisions = recorded?.scopes.length ? recorded : bare;
    const methods = new Set(decisions.scopes.map((scope) => scope.method));
    const bytecode = await Promise.all(
      [...methods].map(async (id) => /** @type {const} */ ([id, (await loadBytecode(id)) ?? []])),
    );
    return new Compilation(summary, decisions, code, new Map(bytecode));
  }

  /**
   * @param {Summary} summary
   * @param {Decisions} decisions
   * @param {Awaited<ReturnType<typeof loadCode>>} code
   * @param {Map<number, Bytecode[]>} bytecode By method.
   */
  constructor(summary, decisions, code, bytecode) {
    this.summary = summary;
    this.decisions = decisions;
    this.code = code;
    this.bytecode = bytecode;
    this.samples = samplesIn(summary);
    for (const [method, instructions] of bytecode)
      this.#lines.set(method, new Map(instructions.map(({ bci, line }) => [bci, line])));
    for (const [offset, samples] of Object.entries(summary.samples)) {
      const instruction = code?.listing.findLast((instruction) => instruction.offset <= Number(offset));
      if (!instruction) continue;
      const places = this.chain(instruction.position).flatMap(({ scope, bci }) => [`${scope}`, `${scope}:${bci}`]);
      for (const key of [instruction, ...places]) this.#samples.set(key, (this.#samples.get(key) ?? 0) + samples);
    }
  }

  /** @type {(instruction: Instruction) => number} */
  samplesOf = (instruction) => this.#samples.get(instruction) ?? 0;

  /** @param {number} scope */
  methodIn(scope) {
    return methodOf(this.decisions.scopes[scope].method);
  }

  /** @param {Position} position */
  lineAt({ scope, bci }) {
    return this.#lines.get(this.decisions.scopes[scope].method)?.get(bci) ?? null;
  }

  /** A position, then that of the call that it was inlined at, and so on outwards. @param {Position} position */
  chain(position) {
    const chain = [];
    for (let at = /** @type {Position | null} */ (position); at; at = this.decisions.scopes[at.scope].caller)
      chain.push(at);
    return chain;
  }

  /** @type {(scope: number, bci?: number) => number} */
  samplesAt = (scope, bci) => this.#samples.get(bci === undefined ? `${scope}` : `${scope}:${bci}`) ?? 0;

  /** @param {number} scope @param {number | null} line */
  samplesOnLine(scope, line) {
    const instructions = this.bytecode.get(this.methodIn(scope).id) ?? [];
    return sum(instructions.map((one) => (one.line === line ? this.samplesAt(scope, one.bci) : 0)));
  }

  /** The position that a stack of frames stands for, the innermost first. @param {{method: number, bci: number}[]} frames */
  positionOf(frames) {
    const [outermost, ...inner] = [...frames].reverse();
    let at = { scope: 0, bci: outermost.bci };
    for (const { method, bci } of inner) {
      const scope = this.decisions.scopes.findIndex(
        (other) => other.method === method && other.caller?.scope === at.scope && other.caller.bci === at.bci,
      );
      if (scope < 0) break;
      at = { scope, bci };
    }
    return at;
  }

  /** The innermost of those places that is in the user's code, if any is. @param {{method: number, bci: number}[]} frames */
  ownPositionOf(frames) {
    return this.chain(this.positionOf(frames)).find(({ scope }) => this.methodIn(scope).is_own);
  }

  /** Of the inlinings of the method that failed, the nearest to where the interpreter took over. @param {Deoptimization} site */
  failureAt({ at: { method, bci }, frames }) {
    const resumed = this.chain(this.positionOf(frames));
    const candidates = this.decisions.scopes.flatMap((other, scope) =>
      other.method === method ? [{ scope, bci }] : [],
    );
    for (const link of resumed) {
      /** @param {Position} at */
      const distance = (at) =>
        Math.abs(
          (this.chain(at).find(({ scope }) => scope === link.scope)?.bci ?? Number.POSITIVE_INFINITY) - link.bci,
        );
      const [nearest] = candidates
        .filter((at) => Number.isFinite(distance(at)))
        .sort((a, b) => distance(a) - distance(b));
      if (nearest) return nearest;
    }
    return resumed[0];
  }

  /** Whether the position is at the selected place, or was inlined there. @param {Position | null} position */
  covers(position) {
    const { scope, line, bci, isWhole } = this.selection;
    const at = position && this.chain(position).find((link) => link.scope === scope);
    if (!at) return false;
    return bci !== undefined ? at.bci === bci : line != null ? this.lineAt(at) === line : isWhole === true;
  }

  /** @type {(isPicked: boolean, position: Position | null) => Glow} */
  glow = (isPicked, position) => (isPicked ? "picked" : this.covers(position) ? "lit" : "");

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    for (const listener of this.#listeners) listener();
  }

  /** @type {(position: Position | null, more?: Partial<Selection>) => void} */
  selectAt = (position, more) =>
    this.select({
      ...(position ? { ...position, line: this.lineAt(position) } : { scope: this.selection.scope }),
      ...more,
    });

  /** Calls the listener at every selection. @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
  }
}

// The data that src/report writes. Times are in milliseconds since the VM started, and methods are named by id.

/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string} command
 * @property {string} version
 * @property {number} duration
 * @property {number} cpu
 * @property {Method[]} methods
 * @property {Summary[]} compilations
 * @property {Deoptimization[]} deoptimizations
 * @property {Timeline} timeline
 */

/**
 * @typedef {object} Method
 * @property {number} id
 * @property {string} class
 * @property {string} name
 * @property {string} descriptor
 * @property {boolean} is_own Whether it is the user's, and not the JDK's.
 * @property {boolean} is_native
 * @property {string | null} file The path of its source, from the root of the packages.
 * @property {number} samples Those that found it interpreted, or in its native code.
 * @property {number} inlined_samples Those that found it inlined in the code of other methods.
 */

/**
 * What the page knows of every compilation.
 * @typedef {object} Summary
 * @property {number} id
 * @property {number} method
 * @property {number | null} osr
 * @property {"economy" | "optimizing"} tier
 * @property {number} start
 * @property {number | null} end
 * @property {number | null} retired
 * @property {string | null} failure
 * @property {number} code_size
 * @property {number[]} inlined
 * @property {Record<string, number>} samples By offset in the code.
 */

/**
 * All the times that one piece of code left to the interpreter at one place for one reason.
 * @typedef {object} Deoptimization
 * @property {number} compilation
 * @property {string} cause
 * @property {{method: number, bci: number, line: number | null}} at What failed.
 * @property {{method: number, bci: number}[]} frames Where the interpreter took over, the innermost first.
 * @property {number} count
 * @property {number} first
 */

/**
 * @typedef {object} Timeline
 * @property {number} slice_width
 * @property {Slice[]} slices
 */

/**
 * @typedef {object} Slice
 * @property {number[]} samples By tier.
 * @property {number} deoptimizations
 * @property {number} young_collections
 * @property {number} full_collections
 * @property {number} pause
 * @property {number} heap The bytes in use after the last of the collections.
 */

/** @typedef {{scope: number, bci: number}} Position */

/**
 * @typedef {object} Decisions
 * @property {{method: number, caller: Position | null}[]} scopes
 * @property {Call[]} inlining
 * @property {Remark[]} remarks
 * @property {Profile[]} profiles
 * @property {{name: string, time: number, nodes: number}[]} phases
 */

/** @typedef {{at: Position, callee: number, inlined_as: number | null, reason: string}} Call */
/** @typedef {{frames: {method: number, bci: number}[], kind: string, text: string}} Remark */
/** @typedef {{method: number, invocations: number, notes: [number, string][]}} Profile */
/** @typedef {{bci: number, line: number | null, mnemonic: string, operands: string}} Bytecode */

/**
 * @typedef {object} Code
 * @property {Graphs} graphs
 * @property {Instruction[]} listing
 */

/**
 * @typedef {object} Instruction
 * @property {number} offset
 * @property {string | null} label
 * @property {string} text
 * @property {string | null} comment
 * @property {number} node
 * @property {Position} position
 */

/**
 * @typedef {object} Graphs
 * @property {Label[]} labels
 * @property {string[]} stamps
 * @property {{written: Version[], removed: number[], flow: (Omit<Flow, "blocks"> & {blocks: PackedBlock[]}) | null}[]} changes One for each phase.
 */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} colour
 * @property {"fixed" | "merge" | "loop" | "branch" | "phi" | "floating" | "constant" | "state"} role
 * @property {number | null} anchor Which input is an anchor.
 * @property {[number, string][]} aliases The constant inputs that stand for a class or a method here.
 */

/** @typedef {[id: number, label: number, stamp: number, scope: number, bci: number, inputs: (number | null)[], successors: number[]]} Version */
/** @typedef {[nodes: number[], successors: number[], in_loop: number | null, frequency: number]} PackedBlock */
/** @typedef {[offset: number, scope: number, bci: number, node: number, text: string, comment: string | null, label: string | null]} PackedInstruction */

/**
 * @typedef {object} Flow
 * @property {boolean} is_scheduled
 * @property {{nodes: number[], successors: number[], in_loop: number | null, frequency: number}[]} blocks
 * @property {{header: number, parent: number | null, iterations: number}[]} loops
 */

// What the page's own modules share.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Rectangle */

/**
 * What is to be laid out.
 * @typedef {object} Plan
 * @property {{id: string, width: number, height: number, parent?: string}[]} boxes
 * @property {{id: string, parent?: string}[]} clusters
 * @property {{from: string, to: string, weight: number}[]} edges
 */

/**
 * @typedef {object} Layout
 * @property {Map<string, Rectangle>} boxes
 * @property {Map<string, Point[]>} bends By `from>to`: where an edge passes the rows between its ends.
 */

export {};

// The graph after each phase, rebuilt from what each phase changed.

/** @import { Flow, Graphs, Label, Position } from "report/types.js" */
import { groupBy } from "report/data.js";

/** @typedef {Label & {id: number, stamp: string, position: Position, inputs: (number | null)[], successors: number[]}} Node */

/**
 * @typedef {object} Edge
 * @property {number} from
 * @property {number} to
 * @property {"control" | "value" | "anchor" | "state" | "member"} kind A phi is a member of its merge.
 * @property {boolean} isBack Whether it closes a loop.
 */

/** Phases share a layout while it has no more places than this many for each node of their smallest graph, and some spare. */
const [PLACES_PER_NODE, SPARE_PLACES] = [1.4, 20];

export class Snapshot {
  /** @type {Map<number, Node>} */
  nodes;
  /** @type {Flow} */
  flow;
  /** @type {Map<number, "added" | "changed" | "removed">} */
  changes = new Map();
  /** @type {{inputs: Map<number, Edge[]>, uses: Map<number, Edge[]>} | undefined} */
  #edges;

  /**
   * @param {Graphs} graphs
   * @param {Graphs["changes"][number]} change
   * @param {Snapshot | undefined} previous
   */
  constructor(graphs, { written, removed, flow }, previous) {
    this.previous = previous;
    this.nodes = new Map(previous?.nodes);
    const blocks = (flow?.blocks ?? []).map(([nodes, successors, in_loop, frequency]) => ({
      nodes,
      successors,
      in_loop,
      frequency,
    }));
    this.flow = !flow && previous ? previous.flow : { is_scheduled: false, loops: [], ...flow, blocks };
    for (const [id, label, stamp, scope, bci, inputs, successors] of written) {
      if (previous) this.changes.set(id, this.nodes.has(id) ? "changed" : "added");
      this.nodes.set(id, {
        ...graphs.labels[label],
        id,
        stamp: graphs.stamps[stamp],
        position: { scope, bci },
        inputs,
        successors,
      });
    }
    for (const id of removed) {
      this.changes.set(id, "removed");
      this.nodes.delete(id);
    }
  }

  /** A node of this graph, or one that its phase has just removed. @type {(id: number) => Node | undefined} */
  node = (id) => this.nodes.get(id) ?? this.previous?.nodes.get(id);

  /** @type {(change: string) => Node[]} */
  those = (change) => [...this.changes].flatMap(([id, kind]) => (kind === change ? (this.node(id) ?? []) : []));

  /** @type {(id: number) => Edge[]} */
  edgesInto = (id) => (this.nodes.has(id) ? this : this.previous)?.edges().inputs.get(id) ?? [];

  /** @type {(id: number) => Edge[]} */
  edgesOutOf = (id) => (this.nodes.has(id) ? this : this.previous)?.edges().uses.get(id) ?? [];

  edges() {
    if (!this.#edges) {
      const nodes = [...this.nodes.values()];
      const all = [
        ...nodes.flatMap((node) => this.#controlFrom(node)),
        ...nodes.flatMap((node) => this.#inputsOf(node)),
      ];
      this.#edges = { inputs: groupBy(all, (edge) => edge.to), uses: groupBy(all, (edge) => edge.from) };
    }
    return this.#edges;
  }

  /** A merge has its predecessors for inputs, so they are left to it. @param {Node} node @returns {Edge[]} */
  #controlFrom({ id, successors }) {
    return successors.flatMap((to) =>
      isMerge(this.nodes.get(to)) ? [] : [{ from: id, to, kind: "control", isBack: false }],
    );
  }

  /** @param {Node} node @returns {Edge[]} */
  #inputsOf(node) {
    const isLoopPhi = node.role === "phi" && this.nodes.get(node.inputs[0] ?? -1)?.role === "loop";
    return node.inputs.flatMap((from, index) => {
      if (from === null) return [];
      const isBack = node.role === "loop" ? index > 0 : isLoopPhi && index > 1;
      if (isMerge(node)) return [{ from, to: node.id, kind: "control", isBack }];
      if (node.role === "phi" && index === 0) return [{ from, to: node.id, kind: "member", isBack }];
      const isState = node.role === "state" || this.nodes.get(from)?.role === "state";
      return [
        /** @type {Edge} */ ({
          from,
          to: node.id,
          kind: isState ? "state" : node.anchor === index ? "anchor" : "value",
          isBack,
        }),
      ];
    });
  }

  /**
   * The nodes that are at most so many edges away.
   * @param {number} centre
   * @param {number} distance
   * @param {(node: Node) => boolean} isShown
   */
  neighbourhood(centre, distance, isShown) {
    const found = new Set([centre]);
    let rim = [centre];
    for (let step = 0; step < distance; step++) {
      const reached = rim.flatMap((id) => [
        ...this.edgesInto(id).map((edge) => edge.from),
        ...this.edgesOutOf(id).map((edge) => edge.to),
      ]);
      rim = [...new Set(reached)].filter((id) => {
        const node = this.node(id);
        return node && isShown(node) && node.role !== "constant" && !found.has(id);
      });
      for (const id of rim) found.add(id);
    }
    return found;
  }
}

/** @param {Node | undefined} node */
export const isMerge = (node) => node?.role === "merge" || node?.role === "loop";

/** @param {Node} node */
export const isFloating = (node) => node.role === "floating" || node.role === "state" || node.role === "constant";

/** @param {Graphs} graphs */
export function snapshotsOf(graphs) {
  /** @type {Snapshot[]} */
  const snapshots = [];
  for (const change of graphs.changes) snapshots.push(new Snapshot(graphs, change, snapshots.at(-1)));
  return snapshots;
}

/**
 * Cuts the phases into runs that share a layout. One for all would leave a graph that later grows tenfold as a few
 * specks in a wide, empty field.
 * @param {Snapshot[]} snapshots
 */
export function runsOf(snapshots) {
  /** @param {Iterable<Node>} nodes */
  const size = (nodes) => [...nodes].filter((node) => node.role !== "state" && node.role !== "constant").length;
  /** @type {Snapshot[][]} */
  const runs = [];
  let [places, smallest] = [Number.POSITIVE_INFINITY, 0];
  for (const snapshot of snapshots) {
    const [nodes, added] = [size(snapshot.nodes.values()), size(snapshot.those("added"))];
    [places, smallest] = [places + added, Math.min(smallest, nodes)];
    const fresh = nodes + size(snapshot.those("removed"));
    const isWorthMoving = Math.max(added, places - fresh) > SPARE_PLACES / 2;
    if (isWorthMoving && places > PLACES_PER_NODE * smallest + SPARE_PLACES) {
      runs.push([]);
      [places, smallest] = [fresh, nodes];
    }
    runs[runs.length - 1].push(snapshot);
  }
  return runs;
}

// The worker's script. It is no module, and follows dagre's own.

/** @import { Layout, Plan, Point } from "report/types.js" */

/** The best ranking takes time that grows with the square of the graph. */
const MOST_BOXES_FOR_SIMPLEX = 600;
const [BOX_GAP, EDGE_GAP] = [16, 10];
/** The middle of a long edge is stiff, or it would wind around every box. */
const LONG_EDGE_WEIGHT = 9;
const [SWEEPS, SNAP, CENTRE_PULL] = [120, 6, 0.002];

/** A box, or where an edge passes a row. @typedef {{at: Point, width: number, links: {other: Item, weight: number}[]}} Item */

/**
 * Dagre's rows and their order are kept, but not its places along them, which take no account of weights and let the
 * control flow wander. Each row in turn moves as near to its neighbours as its order allows: an isotonic regression,
 * by pooling adjacent violators.
 * @param {Item[]} items
 */
function straighten(items) {
  /** @type {Map<number, Item[]>} */
  const byHeight = new Map();
  for (const item of items.sort((a, b) => a.at.y - b.at.y || a.at.x - b.at.x)) {
    byHeight.get(item.at.y)?.push(item) ?? byHeight.set(item.at.y, [item]);
    item.at.x = 0;
  }
  const rows = [...byHeight.values()];
  for (let sweep = 0; sweep < SWEEPS; sweep++, rows.reverse()) {
    for (const row of rows) {
      /** @type {{members: {item: Item, offset: number}[], moment: number, mass: number}[]} */
      const pools = [];
      let left = 0;
      for (const item of row) {
        const offset = left + item.width / 2;
        left += item.width;
        let pool = { members: [{ item, offset }], moment: -CENTRE_PULL * offset, mass: CENTRE_PULL };
        for (const { other, weight } of item.links) {
          // Weighing by the inverse of the slant minimizes its sum rather than its square, so edges snap upright.
          const pull = weight ** 2 / (Math.abs(other.at.x - item.at.x) + SNAP);
          pool.moment += pull * (other.at.x - offset);
          pool.mass += pull;
        }
        for (let last = pools.at(-1); last && last.moment / last.mass > pool.moment / pool.mass; last = pools.at(-1)) {
          pool = {
            members: [...last.members, ...pool.members],
            moment: last.moment + pool.moment,
            mass: last.mass + pool.mass,
          };
          pools.pop();
        }
        pools.push(pool);
      }
      for (const { members, moment, mass } of pools)
        for (const { item, offset } of members) item.at.x = moment / mass + offset;
    }
  }
}

/** @param {Plan} plan @returns {Layout} */
function place({ boxes, clusters, edges }) {
  const { graphlib, layout } = /** @type {typeof import("@dagrejs/dagre")} */ (Reflect.get(self, "dagre"));
  const graph = new graphlib.Graph({ compound: clusters.length > 0 });
  const ranker = boxes.length > MOST_BOXES_FOR_SIMPLEX ? "tight-tree" : "network-simplex";
  graph.setGraph({ ranker, nodesep: BOX_GAP, edgesep: EDGE_GAP, ranksep: 26 });
  for (const { id } of clusters) graph.setNode(id, {});
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  for (const { id, parent } of [...clusters, ...boxes]) if (parent) graph.setParent(id, parent);
  for (const { from, to, weight } of edges) graph.setEdge(from, to, { weight });
  layout(graph, { useDynamic: false });
  if (clusters.length === 0) {
    /** @type {Map<string, Item>} */
    const items = new Map(
      boxes.map(({ id, width }) => [id, { at: graph.node(id), width: width + BOX_GAP, links: [] }]),
    );
    const rows = new Set([...items.values()].map((item) => item.at.y));
    const bends = edges.flatMap(({ from, to, weight }) => {
      const points = /** @type {Point[]} */ (graph.edge(from, to).points).slice(1, -1).filter(({ y }) => rows.has(y));
      const inner = points.map((at) => ({ at, width: EDGE_GAP, links: [] }));
      const chain = /** @type {Item[]} */ ([items.get(from), ...inner, items.get(to)]);
      chain.slice(1).forEach((lower, index) => {
        const isInner = index > 0 && index < inner.length;
        lower.links.push({ other: chain[index], weight: isInner ? LONG_EDGE_WEIGHT : weight });
        chain[index].links.push({ other: lower, weight: isInner ? LONG_EDGE_WEIGHT : weight });
      });
      return inner;
    });
    straighten([...items.values(), ...bends]);
  }
  return {
    boxes: new Map(
      boxes.map(({ id, width, height }) => [
        id,
        { x: graph.node(id).x - width / 2, y: graph.node(id).y - height / 2, width, height },
      ]),
    ),
    bends: new Map(
      edges.map(({ from, to }) => [`${from}>${to}`, /** @type {Point[]} */ (graph.edge(from, to).points).slice(1, -1)]),
    ),
  };
}

self.addEventListener("message", (event) => self.postMessage(place(event.data)));

// The sea of nodes: a box for each node, with control edges thick and red and data edges thin and teal.

/** @import { Diagram, Drawing } from "report/drawing.js" */
/** @import { Edge, Node, Snapshot } from "report/history.js" */
import { groupBy, known } from "report/data.js";
import { svg } from "report/dom.js";
import { branchName, clipped, curve, operandSpans, operandsOf, route, rowsOf, widthOf } from "report/drawing.js";
import { isFloating } from "report/history.js";

const [PADDING, LINE] = [8, 15];
const WEIGHTS = { control: 6, member: 2, value: 2, anchor: 1, state: 1 };
/** An edge that would pass more rows than this is only drawn while one of its ends is selected. */
const LONGEST_EDGE = 9;
/** No edge is too long in a graph that has no more nodes than this. */
const FEW_NODES = 40;

/**
 * Estimates each node's row: a fixed node as high as can be, and a floating one just above its first use.
 * @param {Map<number, Node>} nodes
 * @param {Edge[]} edges
 */
function depthsOf(nodes, edges) {
  const forward = edges.filter((edge) => !edge.isBack);
  const [inputs, uses] = [groupBy(forward, (edge) => edge.to), groupBy(forward, (edge) => edge.from)];
  /** In postorder, so inputs come first. @type {Map<number, number>} */
  const depths = new Map();
  const entered = new Set();
  const stack = [...nodes.keys()].reverse();
  for (let id = stack.at(-1); id !== undefined; id = stack.at(-1)) {
    const sources = (inputs.get(id) ?? []).map((edge) => edge.from);
    if (!entered.has(id)) {
      entered.add(id);
      stack.push(...sources.filter((source) => !entered.has(source)));
    } else {
      if (!depths.has(id)) depths.set(id, 1 + Math.max(0, ...sources.map((source) => depths.get(source) ?? 0)));
      stack.pop();
    }
  }
  for (const id of [...depths.keys()].reverse()) {
    const below = (uses.get(id) ?? []).map((edge) => known(depths, edge.to));
    if (below.length && isFloating(known(nodes, id))) depths.set(id, Math.min(...below) - 1);
  }
  return depths;
}

/** Leaves out the data edges that would run far, but none that is all that holds a node in place. @type {(nodes: Map<number, Node>, edges: Edge[]) => Edge[]} */
function withoutLongEdges(nodes, edges) {
  if (nodes.size <= FEW_NODES) return edges;
  const depths = depthsOf(nodes, edges);
  /** @param {Edge} edge */
  const length = (edge) => Math.abs(known(depths, edge.to) - known(depths, edge.from));
  const kept = new Set(
    edges.filter((edge) => edge.kind === "control" || edge.kind === "member" || length(edge) <= LONGEST_EDGE),
  );
  const held = new Set([...kept].flatMap(({ from, to }) => [from, to]));
  for (const edge of [...edges].sort((a, b) => length(a) - length(b))) {
    if (held.has(edge.from) && held.has(edge.to)) continue;
    kept.add(edge);
    held.add(edge.from).add(edge.to);
  }
  return edges.filter((edge) => kept.has(edge));
}

/** The layout knows no cycles, so a back edge goes in upside down. @type {(edge: Edge) => [string, string]} */
const endsOf = ({ from, to, isBack }) => (isBack ? [`${to}`, `${from}`] : [`${from}`, `${to}`]);

/**
 * @param {Snapshot[]} snapshots
 * @param {(node: Node) => boolean} isShown
 * @param {Set<number> | null} focus
 * @returns {Diagram}
 */
export function nodeDiagram(snapshots, isShown, focus) {
  /** @param {Node} node */
  const hasBox = (node) => node.role !== "constant" && isShown(node) && (focus?.has(node.id) ?? true);

  /** @type {(snapshot: Snapshot, node: Node) => {name: string, operands: ReturnType<typeof operandsOf>, detail: string, width: number, height: number}} */
  function faceOf(snapshot, node) {
    const way = branchName(snapshot.node(snapshot.edgesInto(node.id)[0]?.from), node.id);
    const [name, operands] = [clipped(`${node.name} ${way}`.trimEnd()), operandsOf(snapshot, node, isShown)];
    const detail = operands.length ? "" : clipped(node.stamp, 24);
    const second = detail || operands.map((operand) => operand.text).join(" ");
    const width = Math.max(widthOf(`${node.id} ${name}`), widthOf(second)) + 2 * PADDING;
    return { name, operands, detail, width, height: (second ? 2 : 1) * LINE + 6 };
  }

  /** @type {Map<number, Node & {width: number, height: number}>} */
  const nodes = new Map();
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const snapshot of snapshots) {
    for (const node of [...snapshot.nodes.values(), ...snapshot.those("removed")].filter(hasBox)) {
      const { width, height } =
        nodes.has(node.id) && !snapshot.changes.has(node.id) ? known(nodes, node.id) : faceOf(snapshot, node);
      const before = nodes.get(node.id) ?? { width, height };
      nodes.set(node.id, { ...node, width: Math.max(width, before.width), height: Math.max(height, before.height) });
      for (const edge of snapshot.edgesInto(node.id)) edges.set(endsOf(edge).join(">"), edge);
    }
  }
  const joined = [...edges.values()].filter(({ from, to }) => from !== to && nodes.has(from) && nodes.has(to));
  const plan = {
    boxes: [...nodes.values()].map(({ id, width, height }) => ({ id: `${id}`, width, height })),
    clusters: [],
    edges: withoutLongEdges(nodes, joined).map((edge) => ({
      from: endsOf(edge)[0],
      to: endsOf(edge)[1],
      weight: edge.isBack ? 1 : WEIGHTS[edge.kind],
    })),
  };

  /** @type {Diagram["draw"]} */
  function draw(snapshot, layout, showsChanges) {
    /** @type {Drawing} */
    const drawing = { element: svg("g"), nodes: new Map(), edges: new Map(), extents: [] };
    for (const node of [...(showsChanges ? snapshot.those("removed") : []), ...snapshot.nodes.values()].filter(
      hasBox,
    )) {
      const { name, operands, detail, width, height } = faceOf(snapshot, node);
      const place = known(layout.boxes, `${node.id}`);
      const box = { x: place.x + (place.width - width) / 2, y: place.y + (place.height - height) / 2, width, height };
      const element = svg(
        "g",
        {
          class: `node ${node.colour}`,
          "data-node": node.id,
          "data-change": showsChanges && snapshot.changes.get(node.id),
          transform: `translate(${box.x} ${box.y})`,
        },
        svg("rect", { width, height, rx: isFloating(node) || node.role === "phi" ? 10 : 2 }),
        svg("text", { x: width / 2, y: LINE }, svg("tspan", { class: "id" }, `${node.id} `), name),
        height > 2 * LINE &&
          svg("text", { class: "id", x: width / 2, y: 2 * LINE - 1 }, operandSpans(operands), detail),
      );
      drawing.nodes.set(node.id, { ...box, element });
      drawing.extents.push(box);
    }
    const rows = rowsOf(layout);
    for (const edge of [...drawing.nodes.keys()].flatMap(snapshot.edgesInto)) {
      const ends = endsOf(edge);
      const boxes = ends.flatMap((id) => drawing.nodes.get(Number(id)) ?? []);
      if (boxes.length < 2 || !layout.bends.has(ends.join(">"))) continue;
      const points = route(layout, rows, ends, boxes, edge.isBack ? 60 : 0);
      const attributes = {
        class: `edge ${edge.kind}${edge.isBack ? " back" : ""}`,
        "data-change": !snapshot.nodes.has(edge.to) && "removed",
      };
      drawing.edges.set(
        `${edge.from}>${edge.to}`,
        svg("path", { ...attributes, d: curve(edge.isBack ? points.reverse() : points) }),
      );
    }
    for (const element of [...drawing.edges.values(), ...[...drawing.nodes.values()].map((node) => node.element)])
      drawing.element.append(element);
    return drawing;
  }

  return { plan, draw };
}

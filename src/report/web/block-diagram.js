// The graph grouped by block and loop: a box for each block, with a line for each of its nodes.

/** @import { Diagram, Drawing } from "report/drawing.js" */
/** @import { Node, Snapshot } from "report/history.js" */
/** @import { Flow, Rectangle } from "report/types.js" */
import { known } from "report/data.js";
import { svg } from "report/dom.js";
import { branchName, clipped, curve, operandSpans, operandsOf, route, rowsOf, widthOf } from "report/drawing.js";
import { short } from "report/format.js";
import { isFloating } from "report/history.js";

const [PADDING, LINE, HEADER, LOOP_MARGIN] = [8, 17, 21, 9];

/** A block is known by the node that begins it, which outlasts its number. @type {(flow: Flow, index: number) => number} */
const beginOf = (flow, index) => flow.blocks[index].nodes[0];
/** @type {(flow: Flow, index: number | null) => string | undefined} */
const clusterOf = (flow, index) => (index === null ? undefined : `loop ${beginOf(flow, flow.loops[index].header)}`);

/**
 * The nodes of each block, by its beginning. Those that have no block of their own stand before their first use.
 * @param {Snapshot} snapshot
 */
function linesOf(snapshot) {
  const placed = new Set(snapshot.flow.blocks.flatMap((block) => block.nodes));
  /** @type {Node[]} */
  let lines = [];
  /** @param {(number | null)[]} inputs */
  function placeInputs(inputs) {
    for (const node of inputs.flatMap((id) => snapshot.nodes.get(id ?? -1) ?? [])) {
      if (placed.has(node.id) || !isFloating(node)) continue;
      placed.add(node.id);
      placeInputs(node.inputs);
      lines.push(node);
    }
  }
  /** @param {number} merge */
  const phisOf = (merge) =>
    snapshot.edgesOutOf(merge).flatMap(({ kind, to }) => (kind === "member" ? known(snapshot.nodes, to) : []));

  return new Map(
    snapshot.flow.blocks.map(({ nodes }) => {
      lines = [];
      for (const node of nodes.map((id) => known(snapshot.nodes, id))) {
        const merge = snapshot.nodes.get(node.successors[0]);
        placeInputs(node.inputs);
        if (merge) placeInputs(phisOf(merge.id).map((phi) => phi.inputs[1 + merge.inputs.indexOf(node.id)]));
        lines.push(node, ...phisOf(node.id));
      }
      return [nodes[0], lines];
    }),
  );
}

/** Puts the nodes that a phase removed back where they stood. @type {(now: Node[], before: Node[], snapshot: Snapshot) => Node[]} */
function withRemoved(now, before, snapshot) {
  const lines = [...now];
  let place = 0;
  for (const node of before) {
    if (snapshot.nodes.has(node.id)) place = lines.findIndex((line) => line.id === node.id) + 1 || place;
    else lines.splice(place++, 0, node);
  }
  return lines;
}

/**
 * @param {Snapshot[]} snapshots
 * @param {(node: Node) => boolean} isShown
 * @returns {Diagram}
 */
export function blockDiagram(snapshots, isShown) {
  /** @type {Map<Snapshot | undefined, Map<number, Node[]>>} */
  const lines = new Map(
    [snapshots[0].previous, ...snapshots].map((snapshot) => [snapshot, snapshot ? linesOf(snapshot) : new Map()]),
  );

  /** The blocks, with those that the phase removed if they are wanted. @type {(snapshot: Snapshot, showsChanges: boolean) => {begin: number, flow: Flow, index: number, title: string, rows: {node: Node, name: string, operands: ReturnType<typeof operandsOf>}[], width: number, height: number}[]} */
  function blocksOf(snapshot, showsChanges) {
    const [now, before] = [known(lines, snapshot), showsChanges ? known(lines, snapshot.previous) : new Map()];
    const flows = [snapshot.flow, ...(showsChanges && snapshot.previous ? [snapshot.previous.flow] : [])];
    return flows.flatMap((flow, age) =>
      flow.blocks.flatMap(({ nodes: [begin], frequency }, index) => {
        if (age > 0 && now.has(begin)) return [];
        const nodes = withRemoved(now.get(begin) ?? [], before.get(begin) ?? [], snapshot).filter(
          (node) => node.role !== "constant" && isShown(node),
        );
        const rows = nodes.map((node) => ({
          node,
          name: clipped(node.name),
          operands: operandsOf(snapshot, node, isShown),
        }));
        const way = branchName(snapshot.node(snapshot.edgesInto(begin)[0]?.from), begin);
        const title = age > 0 ? "removed" : `B${index}${way && ` if ${way}`} · runs ${short(frequency)}×`;
        const texts = rows.map(
          ({ name, operands }) => `00000 ${name} ${operands.map((operand) => operand.text).join(" ")}`,
        );
        const width = Math.max(...[title, ...texts].map(widthOf)) + 2 * PADDING;
        return [{ begin, flow, index, title, rows, width, height: HEADER + rows.length * LINE + 4 }];
      }),
    );
  }

  /** @type {(flow: Flow, from: number, to: number) => [string, string]} */
  const endsOf = (flow, from, to) =>
    to <= from
      ? [`${beginOf(flow, to)}`, `${beginOf(flow, from)}`]
      : [`${beginOf(flow, from)}`, `${beginOf(flow, to)}`];

  /** @type {[Map<string, Diagram["plan"]["boxes"][0]>, Map<string | undefined, string | undefined>, Map<string, Diagram["plan"]["edges"][0]>]} */
  const [boxes, parents, edges] = [new Map(), new Map(), new Map()];
  for (const snapshot of snapshots.filter(
    (one, index) => index === 0 || one.changes.size > 0 || one.flow !== one.previous?.flow,
  )) {
    for (const { begin, flow, index, width, height } of blocksOf(snapshot, true)) {
      const [id, { in_loop, successors }] = [`${begin}`, flow.blocks[index]];
      const before = boxes.get(id) ?? { width, height, parent: undefined };
      boxes.set(id, {
        id,
        width: Math.max(width, before.width),
        height: Math.max(height, before.height),
        parent: clusterOf(flow, in_loop) ?? before.parent,
      });
      if (in_loop !== null) parents.set(clusterOf(flow, in_loop), clusterOf(flow, flow.loops[in_loop].parent));
      for (const next of successors.filter((next) => next !== index)) {
        const [from, to] = endsOf(flow, index, next);
        if (next > index || !edges.has(`${from}>${to}`))
          edges.set(`${from}>${to}`, { from, to, weight: next > index ? 2 : 1 });
      }
    }
  }
  /** @type {Map<string, {id: string, parent?: string}>} */
  const clusters = new Map();
  for (const box of boxes.values())
    for (let id = box.parent; id && !clusters.has(id); id = parents.get(id))
      clusters.set(id, { id, parent: parents.get(id) });
  const joined = [...edges.values()].filter(({ from, to }) => boxes.has(from) && boxes.has(to));

  /** @type {Diagram["draw"]} */
  function draw(snapshot, layout, showsChanges) {
    /** @type {Drawing} */
    const drawing = { element: svg("g"), nodes: new Map(), edges: new Map(), extents: [] };
    const { flow } = snapshot;
    const hottest = Math.max(...flow.blocks.map((block) => block.frequency));
    /** @type {Map<string, Rectangle>} */
    const drawn = new Map();
    const blocks = blocksOf(snapshot, showsChanges).map(({ begin, title, rows, height, index, flow: own }) => {
      const box = { ...known(layout.boxes, `${begin}`), height };
      const { x, y, width } = box;
      drawn.set(`${begin}`, box);
      const elements = rows.map(({ node, name, operands }, row) => {
        const place = { x, y: y + HEADER + 2 + row * LINE, width, height: LINE };
        const style = `line ${node.colour}${isFloating(node) && !flow.is_scheduled ? " floating" : ""}`;
        const element = svg(
          "g",
          {
            class: style,
            "data-node": node.id,
            "data-change": showsChanges && snapshot.changes.get(node.id),
            transform: `translate(${x} ${place.y})`,
          },
          svg("rect", { x: 1, width: width - 2, height: LINE }),
          svg(
            "text",
            { x: PADDING, y: LINE - 5 },
            svg("tspan", { class: "id" }, `v${node.id}`.padEnd(6)),
            svg("tspan", { class: "name" }, `${name} `),
            operandSpans(operands),
          ),
        );
        drawing.nodes.set(node.id, { ...place, element });
        return element;
      });
      const warmth = own === flow ? Math.sqrt(flow.blocks[index].frequency / hottest) : 0;
      return svg(
        "g",
        { class: own === flow ? "block" : "block gone" },
        svg("rect", { ...box, rx: 4 }),
        svg("rect", {
          class: "warmth",
          x: x + 1,
          y: y + 1,
          width: width - 2,
          height: HEADER - 1,
          rx: 3,
          style: `--share: ${warmth}`,
        }),
        svg("text", { x: x + PADDING, y: y + HEADER - 6 }, title),
        elements,
      );
    });
    const rows = rowsOf(layout);
    const arrows = flow.blocks.flatMap(({ successors }, index) =>
      successors.map((next) => {
        const ends = endsOf(flow, index, next);
        const points = route(
          layout,
          rows,
          ends,
          ends.map((id) => known(drawn, id)),
          next <= index ? 200 : 0,
        );
        const { x, y, width, height } = known(drawn, ends[0]);
        const d =
          next === index
            ? `M${x + width} ${y + height - 10}c26 0 26 ${20 - height} 0 ${20 - height}`
            : curve(next < index ? points.reverse() : points);
        return svg("path", { class: next <= index ? "edge control back" : "edge control", d });
      }),
    );
    drawing.extents = [...drawn.values()];
    drawing.element.append(svg("g", {}, loopFrames(flow, drawn), arrows, blocks));
    return drawing;
  }

  return { plan: { boxes: [...boxes.values()], clusters: [...clusters.values()], edges: joined }, draw };
}

/** A frame around each loop's blocks and inner loops. @type {(flow: Flow, drawn: Map<string, Rectangle>) => SVGElement[]} */
function loopFrames(flow, drawn) {
  /** @type {Rectangle[][]} */
  const members = flow.loops.map(() => []);
  for (const { in_loop, nodes } of flow.blocks)
    if (in_loop !== null) members[in_loop].push(known(drawn, `${nodes[0]}`));
  const innermostFirst = [...flow.loops.entries()].reverse().map(([index, { parent, iterations }]) => {
    const inside = members[index];
    const [x, y] = [
      Math.min(...inside.map((box) => box.x)) - LOOP_MARGIN,
      Math.min(...inside.map((box) => box.y)) - LOOP_MARGIN - LINE,
    ];
    const [right, bottom] = [
      Math.max(...inside.map((box) => box.x + box.width)),
      Math.max(...inside.map((box) => box.y + box.height)),
    ];
    const frame = { x, y, width: right + LOOP_MARGIN - x, height: bottom + LOOP_MARGIN - y };
    if (parent !== null) members[parent].push(frame);
    return svg(
      "g",
      { class: "loop" },
      svg("rect", { ...frame, rx: 8 }),
      svg("text", { x: x + PADDING, y: y + LINE }, `loop · ${short(iterations)} rounds`),
    );
  });
  return innermostFirst.reverse();
}

// What the two diagrams of a graph have in common.

/** @import { Node, Snapshot } from "report/history.js" */
/** @import { Layout, Plan, Point, Rectangle } from "report/types.js" */
import { svg } from "report/dom.js";
import { visible } from "report/format.js";

/**
 * A way to draw a run of phases, in one layout.
 * @typedef {object} Diagram
 * @property {Plan} plan
 * @property {(snapshot: Snapshot, layout: Layout, showsChanges: boolean) => Drawing} draw
 */

/**
 * @typedef {object} Drawing
 * @property {SVGElement} element
 * @property {Map<number, Rectangle & {element: SVGElement}>} nodes
 * @property {Map<string, SVGElement>} edges By `from>to`.
 * @property {Rectangle[]} extents Of all that is drawn.
 */

/** As in graph.css. */
const FONT = `12px ${getComputedStyle(document.documentElement).getPropertyValue("--mono")}`;
const [LONGEST_NAME, LONGEST_CONSTANT, MOST_OPERANDS] = [40, 22, 8];

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = FONT;
const LETTER = ruler.measureText("m").width;

/** @param {string} text */
export const widthOf = (text) => (/^[ -~]*$/.test(text) ? text.length * LETTER : ruler.measureText(text).width);

/** @param {string} text */
export function clipped(text, length = LONGEST_NAME) {
  const letters = [...visible(text)];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : letters.join("");
}

/** A node's inputs as words. Constants are spelled out, since they are drawn nowhere else. @type {(snapshot: Snapshot, node: Node, isShown: (node: Node) => boolean) => {id: number, text: string, style: string}[]} */
export function operandsOf(snapshot, node, isShown) {
  const edges = snapshot.edgesInto(node.id).filter(({ kind }) => kind === "value" || kind === "state");
  const operands = edges.flatMap(({ from: id }) => {
    const input = snapshot.node(id);
    if (!input || !isShown(input)) return [];
    return input.role === "constant"
      ? { id, text: clipped(new Map(node.aliases).get(id) ?? input.name, LONGEST_CONSTANT), style: "literal" }
      : { id, text: `v${id}`, style: "operand" };
  });
  return operands.length > MOST_OPERANDS
    ? [...operands.slice(0, MOST_OPERANDS - 1), { id: node.id, text: "…", style: "operand" }]
    : operands;
}

/** @param {ReturnType<typeof operandsOf>} operands */
export const operandSpans = (operands) =>
  operands.flatMap(({ id, text, style }, index) => [
    index > 0 && " ",
    svg("tspan", { class: style, "data-input": id }, text),
  ]);

/** A curve that leaves and reaches each point upright. @param {Point[]} points */
export function curve([start, ...rest]) {
  let from = start;
  const parts = rest.map((to) => {
    const middle = (from.y + to.y) / 2;
    const part = `C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`;
    from = to;
    return part;
  });
  return `M${start.x} ${start.y}${parts.join("")}`;
}

/** The point of a box's top or bottom that an edge from `x` should meet. @type {(box: Rectangle, x: number, isTop: boolean) => Point} */
export function port(box, x, isTop) {
  const [centre, reach] = [box.x + box.width / 2, box.width / 2 - 6];
  return { x: centre + reach * Math.tanh((x - centre) / (2 * reach + 40)), y: isTop ? box.y : box.y + box.height };
}

/** The top and bottom of each row of a layout, by its middle. @param {Layout} layout */
export function rowsOf(layout) {
  /** @type {Map<number, number>} */
  const heights = new Map();
  for (const { y, height } of layout.boxes.values()) {
    const middle = Math.round(y + height / 2);
    heights.set(middle, Math.max(heights.get(middle) ?? 0, height));
  }
  return heights;
}

/**
 * The way from one box down to another. It runs straight through each row, so it crosses no box there.
 * @param {Layout} layout
 * @param {Map<number, number>} rows
 * @param {[string, string]} ends
 * @param {Rectangle[]} drawn The two boxes, which may be smaller than their places.
 * @param {number} shift How far to the right of their usual ports the ends go.
 */
export function route(layout, rows, ends, [upper, lower], shift = 0) {
  /** @type {(x: number, middle: number) => Point[]} */
  const through = (x, middle) => {
    const height = rows.get(Math.round(middle));
    return height ? [-1, 1].map((side) => ({ x, y: middle + (side * height) / 2 })) : [];
  };
  const bends = (layout.bends.get(ends.join(">")) ?? []).flatMap(({ x, y }) => through(x, y));
  const start = port(upper, (bends[0]?.x ?? lower.x + lower.width / 2) + shift, false);
  const end = port(lower, (bends.at(-1)?.x ?? upper.x + upper.width / 2) + shift, true);
  const [above, below] = ends.map((id) => layout.boxes.get(id)).map((box) => (box?.y ?? 0) + (box?.height ?? 0) / 2);
  const [leaving, arriving] = [through(start.x, above).slice(1), through(end.x, below).slice(0, 1)];
  return [start, ...leaving, ...bends, ...arriving, end].filter(
    (point, index, all) => index === 0 || Math.abs(point.y - all[index - 1].y) > 0.5,
  );
}

/** Which way a split goes by this successor. @type {(split: Node | undefined, successor: number) => string} */
export const branchName = (split, successor) =>
  split?.role === "branch" ? (split.successors[0] === successor ? "true" : "false") : "";

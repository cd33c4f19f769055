// All that is known of the selected node, or else the legend.

/** @import { GraphCanvas } from "report/graph-canvas.js" */
/** @import { Edge, Snapshot } from "report/history.js" */
import { h, span } from "report/dom.js";
import { clipped } from "report/drawing.js";
import { place, shortName, visible } from "report/format.js";

const MOST_LINKS = 12;

/** @type {(isGrouped: boolean, isScheduled: boolean) => HTMLElement} */
export function legend(isGrouped, isScheduled) {
  const edges = isGrouped ? [] : ["control", "value", "anchor"].map((kind) => span(`key ${kind}`, kind));
  const floating = isGrouped && !isScheduled && h("i", {}, "floating, shown before its first use");
  return h(
    "div",
    { class: "legend" },
    edges,
    ["added", "changed", "removed"].map((change) => span(`key ${change}`, change)),
    floating,
  );
}

/**
 * @param {GraphCanvas} canvas
 * @param {number} id
 * @param {Snapshot[]} snapshots
 * @param {(phase: number) => void} goTo
 */
export function inspect(canvas, id, snapshots, goTo) {
  const { compilation, snapshot } = canvas;
  const lives = snapshots.map((one) => one.nodes.has(id));
  const [born, died] = [lives.indexOf(true), lives.lastIndexOf(true) + 1];
  const node = snapshot.node(id) ?? snapshots[died - 1]?.nodes.get(id);
  if (!node) return null;

  /** @param {number} phase */
  const phaseLink = (phase) =>
    h("button", { class: "link", click: () => goTo(phase) }, compilation.decisions.phases[phase].name);
  /** @type {(name: string, edges: Edge[], end: "from" | "to") => HTMLElement | false} */
  function links(name, edges, end) {
    const others = edges.flatMap((edge) => snapshot.node(edge[end]) ?? []);
    const buttons = others
      .slice(0, MOST_LINKS)
      .map((other) =>
        h("button", { class: "chip", click: () => canvas.pick(other.id) }, `v${other.id} ${clipped(other.name, 20)}`),
      );
    return (
      others.length > 0 &&
      h(
        "div",
        {},
        span("faint", name),
        buttons,
        others.length > MOST_LINKS && span("faint", `${others.length - MOST_LINKS} more`),
      )
    );
  }
  const method = compilation.methodIn(node.position.scope);
  const origin = `${shortName(method)}, ${place(method, compilation.lineAt(node.position), node.position.bci)}`;
  return h(
    "div",
    { class: "inspector" },
    h("div", {}, h("code", {}, h("b", {}, `v${id} ${visible(node.name)}`), span("literal", ` ${visible(node.stamp)}`))),
    h(
      "div",
      { class: "faint" },
      `From ${origin}. Made by`,
      phaseLink(born),
      died < snapshots.length && ["and removed by", phaseLink(died)],
    ),
    links("Inputs", snapshot.edgesInto(id), "from"),
    links("Uses", snapshot.edgesOutOf(id), "to"),
  );
}

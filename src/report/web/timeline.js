// CPU time by tier, compilations, deoptimizations and collections, along one time axis.

/** @import { Slice } from "report/types.js" */
import { methodOf, run, sum, TIERS } from "report/data.js";
import { addressOf, whereIs } from "report/deoptimizations.js";
import { fill, h, span, svg } from "report/dom.js";
import { bytes, fate, percent, plural, short, shortName, time, times } from "report/format.js";

/** @typedef {{start: number, end: number, top: number, bottom: number, style: string}} Extent Heights run from 0 to 1. */
/** @typedef {Extent & {describe: () => string[], address?: string}} Mark */

const GUTTER = 124;
const LANE_GAP = 10;
const AXIS_HEIGHT = 20;
/** In pixels: the least that a mark takes, and how far the pointer may be from one. */
const [THINNEST, REACH] = [2, 6];
/** A column of the CPU lane wants this many samples, and no more than this many columns fit. */
const [COLUMN_SAMPLES, MOST_COLUMNS] = [5, 160];

const { slices, slice_width: sliceWidth } = run.timeline;

/** @type {(from: number, to: number) => Mark[]} */
function cpuMarks(from, to) {
  const [first, limit] = [Math.floor(from / sliceWidth), Math.ceil(to / sliceWidth)];
  const samples = sum(slices.slice(first, limit).flatMap((slice) => slice.samples));
  const step = Math.ceil((limit - first) / Math.max(1, Math.min(MOST_COLUMNS, samples / COLUMN_SAMPLES)));
  /** @type {Mark[]} */
  const marks = [];
  for (let index = first; index < limit; index += step) {
    const tiers = TIERS.map((_, tier) => sum(slices.slice(index, index + step).map((slice) => slice.samples[tier])));
    const [start, end, all] = [index * sliceWidth, (index + step) * sliceWidth, sum(tiers)];
    const shares = () =>
      TIERS.flatMap(({ name }, tier) => (tiers[tier] ? [`${name} ${percent(tiers[tier], all)}`] : []));
    const describe = () => [`${time(start)} to ${time(end)}`, ...shares()];
    tiers.forEach((part, tier) => {
      const bottom = sum(tiers.slice(0, tier)) / all;
      if (part) marks.push({ start, end, bottom, top: bottom + part / all, style: TIERS[tier].key, describe });
    });
  }
  return marks;
}

/** @type {Mark[]} */
const compilationMarks = run.compilations.map((summary) => {
  const [method, start, end] = [methodOf(summary.method), summary.start, summary.end ?? run.duration];
  const describe = () => [
    `#${summary.id} ${shortName(method)}`,
    `at ${time(start)}, took ${time(end - start)}`,
    fate(summary).text,
  ];
  const [top, style] = method.is_own ? [1, "compiler"] : [0.5, "compiler pale"];
  return { start, end, top, bottom: 0, style, describe, address: `#${summary.id}` };
});

/** @type {(markOf: (slice: Slice) => Omit<Mark, "start" | "end" | "bottom"> | null) => Mark[]} */
const sliceMarks = (markOf) =>
  slices.flatMap((slice, index) => {
    const mark = markOf(slice);
    return mark ? [{ start: index * sliceWidth, end: (index + 1) * sliceWidth, bottom: 0, ...mark }] : [];
  });

/** @type {Mark[]} */
const deoptimizationMarks = [
  ...run.deoptimizations.map((site) => {
    const describe = () => [whereIs(site), site.cause, `${times(site.count)}, first at ${time(site.first)}`];
    return {
      start: site.first,
      end: site.first,
      top: 1,
      bottom: 0,
      style: "deoptimized",
      describe,
      address: addressOf(site),
    };
  }),
  ...sliceMarks(({ deoptimizations: all }) =>
    all > 1 ? { top: 0.5, style: "deoptimized pale", describe: () => [plural(all, "deoptimization")] } : null,
  ),
];

const longestPause = Math.max(...slices.map((slice) => slice.pause));
const collectionMarks = sliceMarks(({ young_collections: young, full_collections: full, pause, heap }) => {
  const kinds = [young && plural(young, "young collection"), full && plural(full, "full collection")].filter(Boolean);
  const describe = () => [kinds.join(" and "), `${time(pause)} paused`, `${bytes(heap)} in use afterwards`];
  return young + full
    ? { top: 0.2 + (0.8 * pause) / longestPause, style: full ? "collector" : "collector pale", describe }
    : null;
});

/** Round times between two others. @type {(from: number, to: number) => number[]} */
function ticks(from, to) {
  const power = 10 ** Math.floor(Math.log10((to - from) / 10));
  const step = power * ([1, 2, 5].find((factor) => (to - from) / (power * factor) <= 10) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** @type {(from: number, to: number) => {name: string, y: number, height: number, marks: Mark[]}[]} */
function lanesBetween(from, to) {
  let y = 0;
  /** @type {[string, number, Mark[]][]} */
  const lanes = [
    ["CPU by tier", 64, cpuMarks(from, to)],
    ["Compilations", 22, compilationMarks],
    ["Deoptimizations", 22, deoptimizationMarks],
    ["Collections", 22, collectionMarks],
  ];
  return lanes.map(([name, height, marks]) => {
    y += height + LANE_GAP;
    return {
      name,
      y: y - height - LANE_GAP,
      height,
      marks: marks.filter((mark) => mark.end >= from && mark.start <= to),
    };
  });
}

export function timeline() {
  let [from, to] = [0, run.duration];
  let lanes = lanesBetween(from, to);
  /** @type {number | null} */
  let dragStart = null;
  const height = sum(lanes.map((lane) => lane.height + LANE_GAP));
  const chart = svg("svg", { height: height + AXIS_HEIGHT, role: "img", "aria-label": "Timeline" });
  const brush = svg("rect", { class: "brush", height });
  const tip = h("div", { class: "tip", hidden: true });
  const reset = h("button", { hidden: true, click: () => zoom(0, run.duration) }, "Whole run");
  const scale = () => (chart.clientWidth - GUTTER) / (to - from);
  /** @param {number} moment */
  const xOf = (moment) => GUTTER + (Math.min(Math.max(moment, from), to) - from) * scale();
  /** @param {number} x */
  const momentOf = (x) => Math.min(from + Math.max(x - GUTTER, 0) / scale(), to);

  function draw() {
    const width = chart.clientWidth - GUTTER;
    if (width <= 0) return;
    const axis = ticks(from, to).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${xOf(tick)} 0v${height}` }),
      svg(
        "text",
        { class: "tick", x: xOf(tick), y: height + 12 },
        to - from > 2000 ? `${tick / 1000} s` : `${short(tick)} ms`,
      ),
    ]);
    const rows = lanes.flatMap(({ name, y, height, marks }) => {
      /** @type {Map<string, string>} */
      const paths = new Map();
      for (const { start, end, top, bottom, style } of marks) {
        const across = Math.max(xOf(end) - xOf(start), THINNEST);
        const box = `M${xOf(start)} ${y + (1 - top) * height}h${across}v${(top - bottom) * height}h${-across}z`;
        paths.set(style, (paths.get(style) ?? "") + box);
      }
      return [
        svg("text", { x: 0, y: y + height / 2 + 4 }, name),
        svg("path", { class: "grid", d: `M${GUTTER} ${y + height}h${width}` }),
        ...[...paths].map(([style, d]) => svg("path", { class: `mark ${style}`, d })),
      ];
    });
    fill(chart, axis, rows, brush);
  }

  /** @type {(start: number, end: number) => void} */
  function zoom(start, end) {
    [from, to] = [start, Math.max(end, start + 1)];
    lanes = lanesBetween(from, to);
    reset.hidden = to - from >= run.duration;
    draw();
  }

  /** @param {PointerEvent} event */
  function markAt({ offsetX: x, offsetY: y }) {
    const marks = lanes.find((lane) => y < lane.y + lane.height + LANE_GAP / 2)?.marks ?? [];
    const moment = from + (x - GUTTER) / scale();
    /** @param {Mark} mark */
    const distance = (mark) =>
      Math.max(mark.start - moment, moment - mark.end, 0) * scale() + (mark.address ? 0 : REACH / 2);
    return marks.filter((mark) => distance(mark) < REACH).sort((a, b) => distance(a) - distance(b))[0];
  }

  chart.addEventListener("pointerdown", (event) => {
    dragStart = event.offsetX;
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener("pointermove", (event) => {
    const mark = dragStart === null ? markAt(event) : undefined;
    tip.hidden = !mark;
    fill(tip, ...(mark?.describe() ?? []).map((line) => h("div", {}, line)));
    tip.style.translate = `${Math.min(event.offsetX + 12, chart.clientWidth - tip.offsetWidth)}px ${event.offsetY + 18}px`;
    chart.style.cursor = mark?.address ? "pointer" : "";
    if (dragStart === null) return;
    brush.setAttribute("x", String(Math.min(dragStart, event.offsetX)));
    brush.setAttribute("width", String(Math.abs(dragStart - event.offsetX)));
  });
  chart.addEventListener("pointerup", (event) => {
    const ends = [dragStart ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
    dragStart = null;
    tip.hidden = true;
    brush.removeAttribute("width");
    if (ends[1] - ends[0] > REACH) zoom(momentOf(ends[0]), momentOf(ends[1]));
    else location.hash = markAt(event)?.address ?? "";
  });
  chart.addEventListener("pointerleave", () => tip.toggleAttribute("hidden", true));
  new ResizeObserver(draw).observe(chart);
  const hint = span("faint", "Drag to zoom, and click a mark to open it. Taller compilations are of your own methods.");
  return h("div", { class: "timeline" }, tip, chart, h("footer", {}, hint, reset));
}

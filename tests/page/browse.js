// Uses a report in headless Chromium. tests/jitvm/report.rs makes the report, and passes its path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ODD_NAME = "Shop::a\"b'\\n&lté\\";
const address = pathToFileURL(process.argv[2]).href;
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, reducedMotion: "reduce" });

/** @type {string[]} */
const faults = [];
page.on("console", (message) => faults.push(message.text()));
page.on("pageerror", (error) => faults.push(error.message));
page.on("dialog", (dialog) => faults.push(dialog.message()));
page.on(
  "request",
  (request) => request.url() === address || /^(blob|data):/.test(request.url()) || faults.push(request.url()),
);

/** @param {string} selector */
const appears = (selector) => page.locator(selector).first().waitFor({ state: "attached" });
/** @param {string} selector */
const texts = (selector) => page.locator(selector).allTextContents();

/** Presses a key, and waits for the graph to be drawn. @param {string} key */
async function press(key) {
  await page.keyboard.press(key);
  await appears("#graph .status:empty");
}

/** Each drawn node's id, with the middle of its place in the layout. */
async function places() {
  const entries = await page.locator("#graph .node").evaluateAll((nodes) =>
    nodes.map((node) => {
      const [x, y] = node.getAttribute("transform")?.match(/[\d.-]+/g) ?? [];
      const { width, height } = /** @type {SVGRectElement} */ (node.firstElementChild);
      const middle = [Number(x) + width.baseVal.value / 2, Number(y) + height.baseVal.value / 2];
      return [node.getAttribute("data-node"), middle.map((length) => Math.round(length + 0.013)).join()];
    }),
  );
  return Object.fromEntries(entries);
}

/** @param {string} search */
async function open(search) {
  await page.keyboard.press("r");
  await page.getByLabel("Search methods").fill(search);
  await page.locator(".methods .chip").first().click();
  await appears("#graph [data-node]");
}

async function theRunListsMethodsAndDeoptimizations() {
  await appears(".timeline .mark.deoptimized");
  assert.equal((await texts(".methods th"))[0], "Your code");
  assert.ok((await texts(".methods .name")).includes(ODD_NAME));
  const row = page.locator(".deoptimizations tr", { hasText: "Shop::taxed, Shop.java:12" }).first();
  await row.getByText("if (price < 0) return 0;").waitFor();
  await row.locator("a").first().click();
  await appears('#source [data-line="12"][data-glow="picked"]');
}

async function aMissedOptimizationLeadsToItsLine() {
  await page.keyboard.press("r");
  const row = page.locator(".missed-optimizations tr", { hasText: "is not vectorized" }).first();
  await row.getByText("for (int price : prices)").waitFor();
  await row.locator("a").first().click();
  await appears('#source [data-line="5"][data-glow="picked"]');
}

async function thePanesAreLinked() {
  await open("&lt");
  assert.equal(await page.locator('[data-glow="lit"], [data-glow="picked"]').count(), 0);
  await page.locator('#source [data-line="6"] .number').click();
  for (const pane of ["bytecode", "graph", "assembly"]) await appears(`#${pane} [data-glow="lit"]`);
  assert.match((await texts('#assembly [data-glow="lit"]')).join(), /imul/);
  assert.doesNotMatch((await texts('#assembly [data-glow="lit"]')).join(), /\bret\b/);

  await page.locator("#assembly .row", { hasText: "imul" }).first().click();
  await appears('#source [data-line="13"][data-glow="picked"]');
  await appears('#graph [data-glow="picked"]');
  await press("Escape");
}

async function theUsersTextStaysText() {
  await appears('#source [data-line="6"]');
  assert.match((await texts('#source [data-line="6"]'))[0], /<\/script><img src="http:\/\/localhost\/x">/);
  assert.ok((await texts("#bytecode .text")).includes('ldc ""<script>alert(1)</script>\\n../é"'));
  assert.equal(await page.locator("img").count(), 0);
}

async function steppingMarksChangesAndMovesNothing() {
  if ((await page.getByLabel("Group by block").getAttribute("aria-pressed")) === "true") await press("b");
  await press("p");
  /** @type {Record<string, string>} */
  const seen = {};
  const marks = new Set();
  for (let step = await page.locator("#graph option").count(); step > 0; step--) {
    for (const [id, place] of Object.entries(await places())) {
      assert.equal(place, seen[id] ?? place);
      seen[id] = place;
    }
    for (const mark of ["added", "removed"])
      if (await page.locator(`.node[data-change="${mark}"]`).count()) marks.add(mark);
    await press("[");
  }
  assert.equal(marks.size, 2);
  assert.equal(await page.locator(".node.state").count(), 0);
  await press("s");
  await appears(".node.state");
  await press("b");
  await appears("#graph .loop");
}

async function aLargeGraphCanBeSearchedAndFocused() {
  await open("large");
  const [size] = (await texts(".phases .facts"))[0].match(/[\d,]+(?= nodes)/) ?? [""];
  assert.ok(Number(size.replace(",", "")) >= 2000, size);
  await press("b");
  await page.getByLabel("Find a node").fill("Return");
  for (const key of ["Enter", "Escape", "f"]) await press(key);
  assert.match((await texts('#graph [data-glow="picked"]'))[0], /Return/);
  assert.ok((await page.locator("#graph .node").count()) < 30);
}

try {
  await page.goto(address);
  await theRunListsMethodsAndDeoptimizations();
  await aMissedOptimizationLeadsToItsLine();
  await thePanesAreLinked();
  await theUsersTextStaysText();
  await steppingMarksChangesAndMovesNothing();
  await aLargeGraphCanBeSearchedAndFocused();
} finally {
  await browser.close();
  assert.deepEqual(faults, []);
}

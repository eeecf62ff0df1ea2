// The report in a real browser. KREPLAY names the program, and CHROMIUM the browser if it is not on PATH.
// With PICTURES=FOLDER it also saves what the README shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "kreplay-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const complaints = [];

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function open(trace, input) {
  const file = join(folder, "report.html");
  execFileSync(process.env.KREPLAY ?? "../../target/debug/kreplay", ["report", trace, "--out", file], { input });
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, offline: true });
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || complaints.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(complaints, []);
  return page;
}

const stalled = () => open("../../recordings/stalled-controllers/watch.jsonl.zst");
const labels = (page) => page.locator(".label").allTextContents();
const shownObject = async (page) => JSON.parse(await page.locator("#detail pre").textContent());
const lines = (objects) => objects.map((object) => JSON.stringify({ time: "2026-01-01T00:00:00Z", type: "MODIFIED", object })).join("\n");

test("the incident is on top, and leads to its object at that moment", async () => {
  const page = await stalled();
  assert.match(await page.locator("h1").textContent(), /7 findings in 1 incident/);
  await page.getByRole("button", { name: "Endpoints shop/cart kept" }).click();
  assert.equal((await shownObject(page)).subsets[0].addresses.length, 3);

  await page.keyboard.press("ArrowRight");
  assert.match(await page.locator("#detail").textContent(), /08:01:18.*notReadyAddresses/s);
  assert.equal((await shownObject(page)).subsets[0].addresses.length, 2);
  if (process.env.PICTURES) await page.screenshot({ path: join(process.env.PICTURES, "report.png") });
});

test("lanes are grouped by owner, and can be searched and filtered", async () => {
  const page = await stalled();
  await page.selectOption("#namespace", "shop");
  await page.fill("#search", "SEARCH");
  const kinds = await page.locator(".label small").allTextContents();
  assert.deepEqual(kinds.slice(0, 6), ["Deployment", "ReplicaSet", "Pod", "Pod", "Pod", "Service"]);
  assert.deepEqual(kinds.slice(6).sort(), ["EndpointSlice", "Endpoints"]);
  assert.match(await page.locator(".row", { hasText: "Serviceshop/search" }).textContent(), /3 ready/);

  await page.selectOption("#namespace", "default");
  assert.deepEqual(await labels(page), []);
});

test("a click shows the version under the pointer, as the trace has it", async () => {
  const page = await stalled();
  await page.fill("#search", "pod fz7pk");
  const track = await page.locator(".track").boundingBox();
  const readiness = async (share) => {
    await page.mouse.click(track.x + track.width * share, track.y + 10);
    return (await shownObject(page)).status.conditions.find(({ type }) => type === "Ready").status;
  };
  assert.deepEqual([await readiness(0.15), await readiness(0.5)], ["True", "False"]);

  const replay = ["replay", "../../recordings/stalled-controllers/watch.jsonl.zst", "--kind", "pods", "-o", "json"];
  const { items } = JSON.parse(execFileSync(process.env.KREPLAY ?? "../../target/debug/kreplay", replay));
  const recorded = items.find(({ metadata }) => metadata.name.endsWith("fz7pk"));
  recorded.metadata.resourceVersion = undefined;
  assert.deepEqual(await shownObject(page), JSON.parse(JSON.stringify(recorded)));
});

test("the keyboard chooses, zooms and pans", async () => {
  const page = await stalled();
  const axis = () => page.locator("#axis").textContent();
  const whole = await axis();
  await page.focus("#lanes");
  await page.keyboard.press("End");
  assert.equal(await page.locator("#detail h2").textContent(), "Namespace shop");
  await page.keyboard.press("+");
  const zoomed = await axis();
  await page.keyboard.press("Shift+ArrowRight");
  assert.equal(new Set([whole, zoomed, await axis()]).size, 3);
  await page.keyboard.press("0");
  assert.equal(await axis(), whole);
  await page.keyboard.press("/");
  assert.equal(await page.evaluate(() => document.activeElement.id), "search");
});

test("it follows the system's theme, and the button overrides that", async () => {
  const page = await stalled();
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await paper(), light);
  if (process.env.PICTURES) await page.screenshot({ path: join(process.env.PICTURES, "report-dark.png") });
  await page.click("#theme");
  assert.equal(await paper(), light);
});

test("markup in a trace stays text", async () => {
  const name = '</script><img src=x onerror="document.title=1"><!--';
  const page = await open("-", lines([{ apiVersion: "v1", kind: "ConfigMap", metadata: { name, annotations: { [name]: name } } }]));
  await page.click(".row");
  assert.deepEqual(await labels(page), [`ConfigMap${name}`]);
  assert.equal((await shownObject(page)).metadata.annotations[name], name);
  assert.equal(await page.locator("img").count(), 0);
});

test("of 10,000 objects only the visible rows are drawn", async () => {
  const pod = (_, index) => ({ apiVersion: "v1", kind: "Pod", metadata: { name: `pod-${index}`, namespace: "big" } });
  const page = await open("-", lines(Array.from({ length: 10_000 }, pod)));
  assert.equal(await page.locator("#count").textContent(), "10000 of 10000 objects");
  await page.focus("#lanes");
  await page.keyboard.press("End");
  const drawn = await labels(page);
  assert.ok(drawn.length < 50 && drawn.includes("Podbig/pod-9999"));
  assert.ok(await page.locator("#left-out").isHidden());
});

test("no page had an error or asked for anything", () => assert.deepEqual(complaints, []));

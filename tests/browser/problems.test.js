// The problems, and the way from each to its cause.

import assert from "node:assert/strict";
import { test } from "node:test";
import { kreplay, labels, listing, object, open, PHONE, recording, report, reportOf, row, text, texts, typeWindow } from "./support.js";

const trace = recording("production", "audit");
const production = report([trace]);
const { problems } = JSON.parse(kreplay(["verify", trace, "-o", "json"]));
const summaries = problems.map(({ summary }) => summary);

const listed = (page) => page.locator(".problem:visible h2").allTextContents();
const card = (page, words) => page.locator(".problem", { has: page.locator("h2", { hasText: words }) });
const BAD_IMAGE = ["-        image: example.com/db:1", "+        image: example.com/db:broken"];

test("the first screen has each problem with its severity, span, cause and triggers, and the title names the worst", async () => {
  const page = await open(production);
  assert.ok(problems.length > 2 && problems.some(({ triggers }) => triggers.length > 0));
  for (const [index, { severity, summary, cause, triggers }] of problems.entries()) {
    const shown = page.locator(".problem").nth(index);
    const [words, box] = [await shown.innerText(), await shown.boundingBox()];
    const acts = [cause ?? [], triggers].flat().map(({ time, summary }) => `${time.slice(11, 19)} ${summary.replaceAll("->", "→")}`);
    assert.deepEqual([severity.toUpperCase(), summary, ...acts].filter((part) => !words.includes(part)), []);
    assert.match(words, /08:16:\d\d to the end/);
    assert.ok(box.y + box.height <= page.viewportSize().height);
  }
  assert.equal(await page.title(), `${summaries[0]}, and ${problems.length - 1} more problems · 2026-12-25 · kreplay`);
});

test("one click shows the cause's diff and writer, and marks it beside what suffered", async () => {
  const page = await open(production);
  await card(page, "shop/db").locator("h2").click();
  assert.deepEqual((await listing(page)).filter((line) => line.includes("image")), BAD_IMAGE);
  assert.match(await text(page, ".byline"), /^08:16:33\.\d+ · by admin/);
  assert.equal(await text(page, ".flag.cause"), "cause 08:16:33");

  const pin = await row(page, "StatefulSet shop/db").locator(".pin.cause").boundingBox();
  const [line, victim] = [await page.locator(".line.cause").boundingBox(), await row(page, "Pod shop/db-2").boundingBox()];
  assert.ok(Math.abs(pin.x + pin.width / 2 - line.x) < 3 && victim.y > line.y && victim.y < line.y + line.height);
});

test("on a phone, one tap does", async () => {
  const page = await open(production, PHONE);
  await card(page, "shop/db").locator("h2").tap();
  assert.ok((await listing(page)).includes(BAD_IMAGE[1]));
  assert.ok(await page.locator(".byline").isVisible());
});

test("a trigger leads to its own change", async () => {
  const page = await open(production);
  await card(page, "Namespace old").locator(".trigger button").click();
  assert.deepEqual(await texts(page, "#pane h2, .headline .role"), ["Namespace old", "trigger"]);
  assert.ok((await listing(page)).some((line) => line.startsWith("+  deletionTimestamp")));
});

test("a cause that the filter leaves out still has its diff", async () => {
  const page = await open(report([trace, "--kind", "pods"]));
  await card(page, "shop/db").locator("h2").click();
  assert.deepEqual((await listing(page)).filter((line) => line.includes("image")), BAD_IMAGE);
  assert.ok(!(await labels(page)).includes("Service shop/db"));
});

test("where nobody is to blame, no writer is shown as the cause", async () => {
  const frozen = await open(report([recording("stalled-controllers")]));
  await frozen.locator(".problem .cause", { hasText: "kube-controller-manager" }).getByRole("button").click();
  assert.deepEqual([await text(frozen, "#pane"), await text(frozen, ".flag.cause")], ["", "cause 08:00:36"]);

  const silent = await open(report([recording("node-outage", "audit")]));
  await card(silent, "node-2").locator("h2").click();
  assert.deepEqual([(await labels(silent))[0], await texts(silent, ".change .role")], ["Node node-2", []]);
  assert.match(await text(silent, ".body > .headline"), /stopped posting node status/);
  assert.ok(await silent.locator(".pods li").first().isVisible());
});

test("a write without a body is a version, and a deletion ends the lane", async () => {
  const entry = (verb, second) => ({
    kind: "Event",
    apiVersion: "audit.k8s.io/v1",
    level: "Metadata",
    stage: "ResponseComplete",
    auditID: verb,
    verb,
    user: { username: "deployer" },
    requestURI: "/api/v1/namespaces/shop/secrets/db",
    objectRef: { resource: "secrets", namespace: "shop", name: "db", apiVersion: "v1" },
    responseStatus: { code: 200 },
    requestReceivedTimestamp: `2026-03-01T10:00:${second}.000000Z`,
    stageTimestamp: `2026-03-01T10:00:${second}.000000Z`,
  });
  const objectRef = { resource: "services", namespace: "shop", name: "web", apiVersion: "v1" };
  const logged = { ...entry("update", 30), level: "RequestResponse", objectRef, responseObject: object("Service", "web") };
  const log = [entry("patch", 10), entry("delete", 20), logged].map((it) => JSON.stringify(it)).join("\n");
  const page = await open(`${report(["-"], log)}#object=Secret/shop/db`);
  assert.deepEqual([await texts(page, ".version"), await text(page, ".health")], [["10:00:10was changed", "10:00:20was deleted"], "gone"]);
  assert.equal(await text(page, ".byline b"), "deployer");
});

test("the next problem is a key away", async () => {
  const page = await open(production);
  const chosen = [];
  for (const key of "nnppn") {
    await page.keyboard.press(key);
    chosen.push(await text(page, "[aria-current] h2"));
  }
  assert.deepEqual(chosen, [0, 1, 0, -1, 0].map((index) => summaries.at(index)));
});

test("the search, the namespace and the window narrow the problems, and printing gives all", async () => {
  const page = await open(production);
  await page.fill("#search", "typo");
  assert.deepEqual(await listed(page), summaries.filter((summary) => summary.includes("typo")));
  assert.match(await text(page, "#narrowed"), new RegExp(`^1 of ${problems.length} problems`));
  await page.click("#clear");
  await page.selectOption("#namespace", "old");
  assert.deepEqual(await listed(page), summaries.filter((summary) => summary.includes("Namespace old")));
  await page.click("#clear");
  await typeWindow(page, "08:16:20", "08:16:32");
  const early = problems.filter(({ from }) => from < "2026-12-25T08:16:32").map(({ summary }) => summary);
  assert.deepEqual([await listed(page), early.length < problems.length], [early, true]);

  await page.emulateMedia({ media: "print" });
  assert.deepEqual(await listed(page), summaries);
  assert.equal(await page.locator(".evidence:visible").count(), problems.length);
  assert.ok(await page.locator("#verdict").evaluate((list) => list.scrollHeight <= list.clientHeight + 1));
});

test("a dozen problems fit on the first screen", async () => {
  const failing = (_, index) => [0, "ADDED", object("Widget", `w${index}x`, { status: { conditions: [{ type: "Failed", status: "True" }] } })];
  const page = await open(reportOf([...Array.from({ length: 12 }, failing), [60, "ADDED", object("ConfigMap", "late")]]));
  const last = await page.locator(".problem").nth(11).boundingBox();
  assert.ok(last.y + last.height <= page.viewportSize().height);
});

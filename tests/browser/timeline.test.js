// The lanes, and narrowing them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drag, labels, object, open, recording, report, reportOf, row, shownWindow, text, texts, typeWindow } from "./support.js";

const stalled = report([recording("stalled-controllers")]);

/** Where a lane's bar of a class begins and ends, in tenths of the track, and how tall it is. */
async function bar(page, label, name) {
  const [track, box] = await Promise.all([".track", `.bar.${name}`].map((part) => row(page, label).locator(part).first().boundingBox()));
  return { tenths: [box.x, box.x + box.width].map((x) => Math.round((10 * (x - track.x)) / track.width)), height: box.height };
}

test("lanes are grouped by owner, and can be searched and filtered", async () => {
  const page = await open(stalled);
  await page.selectOption("#namespace", "shop");
  await page.fill("#search", "SEARCH");
  const kinds = await texts(page, ".label small");
  assert.deepEqual(kinds.slice(0, 6), ["Deployment", "ReplicaSet", "Pod", "Pod", "Pod", "Service"]);
  assert.deepEqual(kinds.slice(6).sort(), ["EndpointSlice", "Endpoints"]);
  assert.match(await row(page, "Service shop/search").textContent(), /3 ready/);

  await page.selectOption("#namespace", "default");
  assert.deepEqual(await labels(page), []);
});

test("a deleted Service ends, and one without endpoints and a terminating object stand out", async () => {
  const service = object("Service", "web", { spec: { selector: { app: "web" } } });
  const endpoints = (...ips) => object("Endpoints", "web", { subsets: [{ addresses: ips.map((ip) => ({ ip })) }] });
  const held = (metadata) => object("ConfigMap", "held", {}, { finalizers: ["example.com/hold"], ...metadata });
  const page = await open(
    reportOf([
      [0, "ADDED", endpoints("10.0.0.1")],
      [0, "ADDED", service],
      [0, "ADDED", held()],
      [30, "MODIFIED", endpoints()],
      [50, "MODIFIED", held({ deletionTimestamp: "2026-03-01T10:00:50Z" })],
      [60, "DELETED", service],
      [61, "DELETED", endpoints()],
      [100, "ADDED", object("ConfigMap", "late")],
    ]),
  );
  const well = await bar(page, "Service shop/web", "well");
  assert.deepEqual(well.tenths, [0, 6]);
  assert.deepEqual(await texts(page, ".bar:is(.ready, .down)"), ["1 ready", "no endpoints"]);
  const [down, terminating] = [await bar(page, "Service shop/web", "down"), await bar(page, "ConfigMap shop/held", "terminating")];
  assert.deepEqual([down.tenths, terminating.tenths], [[3, 6], [5, 10]]);
  assert.ok(Math.min(down.height, terminating.height) > 2 * well.height);
});

test("an object in a finding stands out for as long as that lasts", async () => {
  const page = await open(stalled);
  assert.deepEqual((await bar(page, "Endpoints shop/cart", "finding")).tenths, [2, 8]);
  await row(page, "Endpoints shop/cart").locator(".track").click();
  assert.match(await text(page, "#pane .as-of"), /^in a finding as of 08:00:5/);
});

test("a window is dragged or typed, and lanes without life in it go", async () => {
  const [early, late] = [object("ConfigMap", "early"), object("ConfigMap", "late")];
  const page = await open(reportOf([[0, "ADDED", early], [200, "DELETED", early], [700, "ADDED", late], [1000, "DELETED", late]]));
  await drag(page, "#axis", 0.6, 0.8);
  assert.deepEqual((await shownWindow(page)).map((time) => time.slice(0, 5)), ["10:10", "10:13"]);
  assert.deepEqual(await labels(page), ["ConfigMap shop/late"]);

  await typeWindow(page, "10:01", "10:02:30");
  assert.deepEqual([await shownWindow(page), await labels(page)], [["10:01:00", "10:02:30"], ["ConfigMap shop/early"]]);
  await drag(page, ".track", 0.9, 0.4);
  assert.match((await shownWindow(page))[0], /^10:01:4[45]/);

  for (const wrong of ["noon", "11:00"]) {
    await page.fill("#from", wrong);
    await page.press("#from", "Enter");
    assert.match(await page.locator("#from").evaluate((field) => field.validationMessage), /within the trace/);
  }
  assert.deepEqual(await labels(page), ["ConfigMap shop/early"]);
});

test("keys zoom, pan and search without a click first", async () => {
  const page = await open(stalled);
  const windows = [];
  for (const key of ["Shift", "+", "Shift+ArrowRight", "0"]) {
    await page.keyboard.press(key);
    windows.push(String(await shownWindow(page)));
  }
  assert.deepEqual([new Set(windows).size, windows[3]], [3, windows[0]]);
  await page.keyboard.type("/node-1");
  assert.equal(await page.inputValue("#search"), "node-1");
});

test("of 10,000 objects only the visible rows are drawn, and any can be opened", async () => {
  const padding = { data: { text: "long enough to fill several packs ".repeat(8) } };
  const page = await open(reportOf(Array.from({ length: 10_000 }, (_, index) => [0, "ADDED", object("ConfigMap", `map-${index}`, padding)])));
  assert.equal(await text(page, "#count"), "10,000 of 10,000 objects");
  await page.press("#lanes", "End");
  const shown = await labels(page);
  assert.ok(shown.length < 50 && shown.includes("ConfigMap shop/map-9999"));
  assert.match(await text(page, "#pane pre"), /name: map-9999\n/);
});

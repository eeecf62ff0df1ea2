// What the page says of the trace, and of how it was written.

import assert from "node:assert/strict";
import { test } from "node:test";
import { kreplay, object, open, recording, report, reportOf, shownWindow, text, texts, typeWindow } from "./support.js";

const trace = recording("stalled-controllers");
const stalled = report([trace]);
const verdict = (page) => texts(page, "h1, .problem");

test("a filter is stated, and leaves the verdict that of the whole trace", async () => {
  const whole = await verdict(await open(stalled));
  assert.match(whole.join(), /kube-controller-manager/);
  for (const [flags, lane] of [[["--kind", "svc"], /^Service /], [["-l", "app=search"], /shop\/search/]]) {
    const page = await open(report([trace, ...flags]));
    assert.deepEqual(await verdict(page), whole);
    assert.ok((await text(page, "#caveats")).includes(flags.join(" ")));
    // A cause has a lane whatever the filter.
    const shown = await page.locator(".row:not(:has(.pin)) .label").evaluateAll((all) => all.map((label) => label.title));
    assert.ok(shown.length > 0 && shown.every((label) => lane.test(label)), shown.join());
  }
});

test("a quiet namespace is no all-clear for the cluster", async () => {
  const page = await open(report([trace, "-n", "default"]));
  assert.match(await text(page, "h1"), /^Only in default: /);
  assert.match(await text(page, "#caveats"), /-n default.*problems elsewhere are not listed/);
  assert.deepEqual(await texts(page, ".problem"), []);
});

test("skipped events and what was ignored are stated", async () => {
  const lines = kreplay(["convert", trace, "--out", "-"]).split("\n");
  const page = await open(report(["-", "--skip-bad", "--ignore", "endpoints"], lines.with(60, lines[60].slice(0, 90)).join("\n")));
  assert.match(await page.innerText("#caveats"), /--ignore endpoints.*skipped 1 damaged event/s);
  assert.ok(await (await open(stalled)).locator("#caveats").isHidden());
});

test("a trace of several days has dates in its span, on its axis and in its window", async () => {
  const page = await open(reportOf([0, 1, 2, 3, 4].map((days) => [days * 90_000, "ADDED", object("ConfigMap", `day-${days}`)])));
  assert.match(await text(page, "#span"), /^2026-03-01 10:00:00 to 2026-03-05 14:00:00 UTC · 4d 4h/);
  assert.deepEqual(await texts(page, ".tick b"), ["Mar 1", "Mar 2", "Mar 3", "Mar 4", "Mar 5"]);

  await typeWindow(page, "2026-03-02 22:00", "2026-03-03 02:00");
  assert.deepEqual(await shownWindow(page), ["2026-03-02 22:00:00", "2026-03-03 02:00:00"]);
  assert.deepEqual((await texts(page, ".tick")).slice(0, 5), ["Mar 222:00", "22:30", "23:00", "23:30", "Mar 300:00"]);
});

test("--tz is the zone in which times are shown and typed", async () => {
  const page = await open(report([trace, "--tz", "Asia/Kolkata"]));
  assert.match(await text(page, "#span"), /^2026-12-25 13:30:21 to 13:31:35 Asia\/Kolkata/);
  await typeWindow(page, "13:30:30", "13:31");
  assert.match(page.url(), /from=2026-12-25T08:00:30.000Z&to=2026-12-25T08:01:00.000Z/);
});

test("it follows the system's theme, and the button overrides that", async () => {
  const page = await open(stalled);
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await paper(), light);
  await page.click("#theme");
  assert.equal(await paper(), light);
});

// Small screens, and fingers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { LAPTOP, open, PHONE, recording, report, shownWindow, text, typeWindow } from "./support.js";

const stalled = report([recording("stalled-controllers")]);

const boxes = (page, selector) => page.locator(selector).evaluateAll((all) => all.map((node) => node.getBoundingClientRect().toJSON()));

for (const device of [PHONE, LAPTOP]) {
  const { width, height } = device.viewport;
  test(`at ${width} by ${height} times and names can be read, and the object has room`, async () => {
    const page = await open(`${stalled}#tab=timeline&search=pod+cart`, device);
    const ticks = await boxes(page, ".tick");
    assert.ok(ticks.length >= 2 && ticks.every(({ right }, index) => right <= (ticks[index + 1]?.left ?? width)));
    const isWhole = (parts) => parts.length > 0 && parts.every((part) => part.scrollWidth <= part.clientWidth);
    assert.ok(await page.locator(".label span").evaluateAll(isWhole));

    await page.locator(".label").last().click();
    const [body] = await boxes(page, "#pane .body");
    assert.ok(body.height > height / 3 && body.width >= 390 && body.bottom <= height, JSON.stringify(body));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  });
}

test("a finger pans, two zoom, and a tap opens an object", async () => {
  const page = await open(`${stalled}#tab=timeline`, PHONE);
  const screen = await page.context().newCDPSession(page);
  /** Moves each finger from its first place to its second. */
  const swipe = async (...fingers) => {
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const touchPoints = fingers.map(([from, to], id) => ({ id, x: from + (to - from) * share, y: 400 }));
      await screen.send("Input.dispatchTouchEvent", { type: share === 0 ? "touchStart" : "touchMove", touchPoints });
    }
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    return (await shownWindow(page)).map((time) => (Date.parse(`2026-12-25T${time}Z`) - Date.parse("2026-12-25T08:00Z")) / 1000);
  };
  await typeWindow(page, "08:00:30", "08:01:00");
  const [from, to] = await swipe([300, 110]);
  assert.deepEqual([from >= 45 && from <= 47, to - from], [true, 30]);
  const pinched = await swipe([150, 100], [250, 300]);
  assert.equal(pinched[1] - pinched[0], 15);

  await page.locator(".label").first().tap();
  assert.ok(await page.locator("#pane").isVisible());
  assert.equal(await text(page, "#tabs [aria-pressed=true]"), "Object");
});

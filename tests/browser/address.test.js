// The address holds the view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, labels, listing, open, recording, report, row, shownWindow, text, texts } from "./support.js";

const stalled = report([recording("stalled-controllers")]);

async function seen(page) {
  const fields = await Promise.all(["#search", "#namespace"].map((field) => page.inputValue(field)));
  return [fields, await shownWindow(page), await labels(page), await texts(page, "[aria-current] h2, #pane header"), await listing(page)];
}

test("another browser, a reload and Back give the same view", async () => {
  const page = await open(stalled);
  await page.click(".problem h2");
  await page.selectOption("#namespace", "shop");
  await page.fill("#search", "cart");
  await row(page, "Pod shop/cart-69bdd8c4fc-fz7pk").locator(".track").click();
  await page.click("#zoom-in");
  await page.getByRole("button", { name: "Whole", exact: true }).click();
  const view = await seen(page);

  assert.deepEqual(await seen(await open(page.url())), view);
  await page.reload();
  await drawn(page);
  assert.deepEqual(await seen(page), view);
  await row(page, "Service shop/cart").locator(".label").click();
  assert.notDeepEqual(await seen(page), view);
  await page.goBack();
  assert.deepEqual(await seen(page), view);
});

test("a word typed into the search is one step back", async () => {
  const page = await open(stalled);
  const all = await labels(page);
  await page.locator("#search").pressSequentially("cart");
  assert.notDeepEqual(await labels(page), all);
  await page.goBack();
  assert.deepEqual([await page.inputValue("#search"), await labels(page)], ["", all]);
});

test("what an address names and the report lacks is passed over", async () => {
  const page = await open(`${stalled}#problem=99&object=Pod/nowhere&at=noon&from=1999-01-01&to=2999-01-01&version=-3&tab=x&search=%E0`);
  assert.equal(await text(page, "#pane"), "");
  assert.deepEqual(await shownWindow(page), await shownWindow(await open(stalled)));
});

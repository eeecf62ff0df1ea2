// Writing reports, and opening them in a real browser. KREPLAY names the program, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const DESKTOP = { viewport: { width: 1400, height: 860 } };
export const LAPTOP = { viewport: { width: 1024, height: 720 } };
export const PHONE = { viewport: { width: 390, height: 720 }, isMobile: true, hasTouch: true };

const folder = mkdtempSync(join(tmpdir(), "kreplay-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const complaints = [];
let reports = 0;

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(complaints.splice(0), [], "a page had an error, or asked the network for something");
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function kreplay(words, input) {
  return execFileSync(process.env.KREPLAY ?? "../../target/debug/kreplay", words, { input, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
}

export const recording = (name, log = "watch") => `../../recordings/${name}/${log}.jsonl.zst`;

/** Writes a report, and returns its address. */
export function report(words, input) {
  const file = join(folder, `${reports++}.html`);
  kreplay(["report", ...words, "--out", file], input);
  return pathToFileURL(file).href;
}

/** A watch log of `[seconds, type, object]`, which begins on 1 March 2026 at 10:00. */
export function watchLog(events) {
  const line = ([seconds, type, object]) => JSON.stringify({ time: new Date(Date.UTC(2026, 2, 1, 10) + seconds * 1000), type, object });
  return events.map(line).join("\n");
}

export const reportOf = (events, ...flags) => report(["-", ...flags], watchLog(events));

export const object = (kind, name, rest = {}, metadata = {}) => ({ apiVersion: "v1", kind, metadata: { name, namespace: "shop", ...metadata }, ...rest });

export const drawn = (page) => page.locator("#count:not(:empty)").waitFor({ state: "attached" });

export async function open(address, device = DESKTOP) {
  const page = await browser.newPage({ ...device, offline: true });
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || complaints.push(request.url()));
  await page.goto(address);
  await drawn(page);
  return page;
}

export const text = (page, selector) => page.locator(selector).textContent();
export const texts = (page, selector) => page.locator(selector).allTextContents();

/** The kind and name of each lane on the screen. */
export const labels = (page) => page.locator(".label").evaluateAll((all) => all.map((label) => label.title));

export const row = (page, label) => page.locator(".row", { has: page.locator(`[title="${label}"]`) });

/** The times in the window's two fields. */
export const shownWindow = (page) => Promise.all(["#from", "#to"].map((field) => page.inputValue(field)));

export async function typeWindow(page, from, to) {
  for (const [field, time] of Object.entries({ "#from": from, "#to": to })) {
    await page.fill(field, time);
    await page.press(field, "Enter");
  }
  await page.keyboard.press("Escape");
}

/** The lines of YAML in the pane, each after its sign. */
export async function listing(page) {
  await page.locator("#pane pre").waitFor();
  const signed = (lines) => lines.map((line) => `${{ INS: "+", DEL: "-" }[line.tagName] ?? " "}${line.textContent.trimEnd()}`);
  return page.locator("#pane pre > *").evaluateAll(signed);
}

export async function drag(page, selector, fromShare, toShare) {
  const { x, y, width, height } = await page.locator(selector).first().boundingBox();
  await page.mouse.move(x + width * fromShare, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width * toShare, y + height / 2, { steps: 4 });
  await page.mouse.up();
}

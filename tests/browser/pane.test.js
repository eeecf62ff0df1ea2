// The chosen object.

import assert from "node:assert/strict";
import { test } from "node:test";
import { kreplay, labels, listing, object, open, recording, report, reportOf, row, text, texts, watchLog } from "./support.js";

const stalled = report([recording("stalled-controllers")]);
const BROKEN_POD = "Pod shop/cart-69bdd8c4fc-fz7pk";

/** The pane's lines for the last of these versions of one object. */
async function changeOf(...versions) {
  const page = await open(reportOf(versions.map((rest, seconds) => [seconds, "MODIFIED", object("Widget", "w", rest)])));
  await page.click(".label");
  return listing(page);
}

test("after a symptom, a key or a click shows another object as of the same moment", async () => {
  const page = await open(stalled);
  await page.getByText("Symptoms").click();
  await page.locator(".symptom-item", { hasText: "Deployment shop/cart" }).getByRole("button").click();
  const [moment] = (await text(page, ".as-of")).match(/as of 08:01:18\.\d+/);

  await page.keyboard.press("ArrowDown");
  assert.notEqual(await text(page, "#pane h2"), "Deployment shop/cart");
  assert.ok((await text(page, ".as-of")).endsWith(moment));
  await page.fill("#search", "fz7pk");
  await row(page, BROKEN_POD).locator(".label").click();
  assert.equal(await text(page, ".as-of"), `unwell ${moment}`);
  assert.match(await text(page, ".change"), /turned unready.*08:00:36.*41s earlier/);
});

test("a node lists its pods, a pod shows its node, and search finds nodes and addresses", async () => {
  const trace = recording("node-outage");
  const { items } = JSON.parse(kreplay(["replay", trace, "--kind", "pods", "--at", "08:26:15", "-o", "json"]));
  const pods = items.filter(({ spec }) => spec.nodeName === "node-2");
  const names = pods.map(({ metadata }) => `Pod ${metadata.namespace}/${metadata.name}`);
  const page = await open(`${report([trace])}#object=Node/node-2&at=2026-12-25T08:26:15Z`);
  assert.equal(await text(page, ".pods h3"), `${pods.length} pods on it at this moment`);
  assert.deepEqual((await texts(page, ".pods .object")).slice(0, pods.length).sort(), names.toSorted());

  await page.locator(".pods .object", { hasText: names[0] }).click();
  assert.equal(await text(page, ".neighbours .node"), "on Node node-2");
  await page.keyboard.press("Escape");
  await page.fill("#search", "node-2");
  const found = await labels(page);
  assert.deepEqual([...names, "Node node-2"].filter((name) => !found.includes(name)), []);
  await page.fill("#search", `${pods[0].status.podIP} pod`);
  assert.deepEqual(await labels(page), [names[0]]);
});

test("another version or object starts at the top, with a list of versions and buttons to step", async () => {
  const page = await open(`${stalled}#object=${BROKEN_POD.replace(" ", "/")}&whole=yes`);
  const body = page.locator("#pane .body");
  const scrollDown = async () => {
    await listing(page);
    assert.ok(await body.evaluate((node) => node.scrollBy(0, 300) ?? node.scrollTop > 0));
  };
  const scrolled = () => listing(page).then(() => body.evaluate((node) => node.scrollTop));
  assert.match((await texts(page, ".version")).join(), /^08:00:24was created,.*turned ready,08:00:36turned unready$/);
  assert.ok(await page.getByLabel("Next version").isDisabled());

  await scrollDown();
  await page.getByLabel("Previous version").click();
  assert.deepEqual([await scrolled(), await text(page, ".health"), await text(page, ".versions > div > :first-child")], [0, "well", "Version 5 of 6"]);
  await page.locator(".version").last().click();
  assert.equal(await text(page, ".health"), "unwell");
  await scrollDown();
  await page.keyboard.press("ArrowUp");
  assert.equal(await scrolled(), 0);
});

test("versions of one millisecond are told apart, in the address too", async () => {
  const page = await open(reportOf([1, 2, 3].map((step) => [0, "MODIFIED", object("Widget", "w", { step })])));
  await page.click(".label");
  await page.keyboard.press("ArrowLeft");
  assert.deepEqual(await listing(await open(page.url())), ["-step: 1", "+step: 2"]);
});

test("a diff of a nested value has the keys that lead to it, and nothing else", async () => {
  const app = (image, ...env) => ({ name: "app", image, args: ["serve"], env });
  const [mode, proxy] = [{ name: "MODE", valueFrom: { secretKeyRef: { key: "mode", name: "db" } } }, { name: "proxy", image: "proxy:1" }];
  assert.deepEqual(await changeOf({ spec: { replicas: 2, containers: [proxy, app("web:1", { name: "A", value: "1" })] } }, { spec: { replicas: 2, containers: [proxy, app("web:2", mode, { name: "A", value: "1" })] } }), [
    " spec:",
    "   containers:",
    "   - name: app",
    "     env:",
    "+    - name: MODE",
    "+      valueFrom:",
    "+        secretKeyRef:",
    "+          key: mode",
    "+          name: db",
    "-    image: web:1",
    "+    image: web:2",
  ]);
});

test("a diff of a long text has the changed lines and their neighbours", async () => {
  const file = (fifth) => ({ data: { conf: ["a", "b", "c", "d", fifth, "f", "g", "h"].join("\n") } });
  assert.deepEqual(await changeOf(file("old"), file("new")), [" data:", "   conf: |", "     …", "     c", "     d", "-    old", "+    new", "     f", "     g", "     …"]);
});

test("a change of type, of order or to nothing shows", async () => {
  const before = { a: "1", b: ["x", "y"], c: { d: 1 }, e: null, f: "a\nb" };
  const after = { a: 1, b: ["y", "x"], c: {}, e: false, f: "a\nb\n" };
  const lines = ['-a: "1"', "+a: 1", " b:", "-- x", "+- x", "-c:", "-  d: 1", "+c: {}", "-e: null", "+e: false", " f: |", "   a", "   b", "+"];
  assert.deepEqual(await changeOf(before, after), lines);
});

test("every version comes out of its packed differences as the trace has it", async () => {
  const values = ["a,b", "a,b,a,b", ",,", "", 'é,"😀",\\', "b,a", "a,b"];
  const widget = (value, step) => object("Widget", "w", { list: values.slice(step), value, big: 1 });
  const events = values.flatMap((value, step) => [[step, "MODIFIED", widget(value, step)], ...(step === 3 ? [[3.5, "DELETED", widget(value, step)]] : [])]);
  const page = await open(`${report(["-"], watchLog(events).replaceAll('"big":1', '"big":9007199254740993'))}#whole=yes`);
  await page.click(".label");
  for (const [step, value] of [...values.entries()].reverse()) {
    const lines = (await listing(page)).filter((line) => !line.startsWith("-")).map((line) => line.slice(1));
    const read = (start) => lines.filter((line) => line.startsWith(start)).map((line) => line.slice(start.length).replace(/^".*/, JSON.parse));
    assert.deepEqual([read("value: "), read("- "), read("big: ")], [[value], values.slice(step), ["9007199254740993"]]);
    for (const _ of step === 4 ? [1, 2] : [1]) await page.keyboard.press("ArrowLeft");
  }
});

test("markup in a trace stays text", async () => {
  const name = '</script><img src=x onerror="document.title=1"><!--';
  const page = await open(reportOf([[0, "ADDED", object("ConfigMap", name, { data: { [name]: name, ["__proto__"]: "x" } })]]));
  await page.click(".row");
  assert.deepEqual(await labels(page), [`ConfigMap shop/${name}`]);
  const lines = await listing(await open(page.url()));
  assert.ok(lines.includes(`   ${JSON.stringify(name)}: ${JSON.stringify(name)}`) && lines.includes("   __proto__: x"));
  assert.equal(await page.locator("img").count(), 0);
});

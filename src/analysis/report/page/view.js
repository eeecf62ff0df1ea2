// What the reader has chosen. It is kept in the address, so that it can be passed on, reloaded and gone back to.

import { clamp } from "./dom.js";
import { lanesById } from "./lanes.js";
import { problems } from "./problems.js";
import { extent } from "./time.js";

const SHORTEST_WINDOW = 50;

export let view = fromAddress();

/** @type {((before: View | undefined) => void)[]} */
const watchers = [];

/** What made the last entry of the browser's history. */
let lastGesture = "";

/** @param {(before: View | undefined) => void} watcher is called at once, and after every change */
export function watch(watcher) {
  watchers.push(watcher);
  watcher(undefined);
}

/**
 * Whether any of these parts of the view is not as it was.
 * @type {(before: View | undefined, ...parts: (keyof View)[]) => boolean}
 */
export const changed = (before, ...parts) => !before || parts.some((part) => before[part] !== view[part]);

/**
 * Changes the view and leaves the address, in the middle of a gesture. Browsers limit how often that may be set.
 * @param {Partial<View>} change
 */
export function preview(change) {
  const before = view;
  view = { ...view, ...change };
  for (const watcher of watchers) watcher(before);
}

/**
 * @param {Partial<View>} change
 * @param {string} gesture changes that follow each other under one name are one step back
 */
export function go(change, gesture = "") {
  preview(change);
  const address = toAddress();
  if (address === (location.hash || "#")) return;
  if (gesture && gesture === lastGesture) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  lastGesture = gesture;
}

export function followAddress() {
  lastGesture = "";
  preview(fromAddress());
}

/**
 * The nearest window that lies within the trace.
 * @param {number} from
 * @param {number} width
 * @returns {Span}
 */
export function windowOf(from, width) {
  const bounded = Math.round(clamp(width, SHORTEST_WINDOW, extent.to - extent.from));
  const first = Math.round(clamp(from, extent.from, extent.to - bounded));
  return { from: first, to: first + bounded };
}

function toAddress() {
  /** @param {number | undefined} at */
  const stamp = (at) => (at === undefined ? undefined : new Date(at).toISOString());
  const parts = {
    problem: view.problem?.number,
    object: view.lane?.id,
    at: stamp(view.moment),
    version: view.version === undefined ? undefined : view.version + 1,
    from: stamp(view.window?.from),
    to: stamp(view.window?.to),
    search: view.search,
    namespace: view.namespace,
    whole: view.isWhole && "yes",
    tab: view.tab !== "problems" && view.tab,
  };
  const query = new URLSearchParams(Object.entries(parts).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  return `#${query.toString().replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

/**
 * What the address says, less whatever this report does not have.
 * @returns {View}
 */
function fromAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const [from, to, at] = ["from", "to", "at"].map((name) => Date.parse(query.get(name) ?? ""));
  const lane = lanesById.get(query.get("object") ?? "");
  const version = Number(query.get("version")) - 1;
  return {
    search: query.get("search") ?? "",
    namespace: query.get("namespace") ?? "",
    window: from < to ? windowOf(from, to - from) : undefined,
    problem: problems[Number(query.get("problem")) - 1],
    lane,
    moment: Number.isNaN(at) ? undefined : at,
    version: lane?.versions[version]?.at === at ? version : undefined,
    isWhole: query.has("whole"),
    tab: ["timeline", "object"].find((tab) => tab === query.get("tab")) ?? "problems",
  };
}

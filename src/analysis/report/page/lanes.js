// The objects, and what each was like at a moment.

import { report, unpack } from "./data.js";
import { spanOf } from "./time.js";

/** @param {Named} object */
export function pathOf({ cluster, namespace, name }) {
  return `${cluster ? `${cluster}:` : ""}${namespace ? `${namespace}/` : ""}${name}`;
}

/** @param {Named} object */
export const idOf = (object) => `${object.kind}/${pathOf(object)}`;

/** @type {PackedLane[]} */
const packedLanes = JSON.parse(await unpack(report.timeline.lanes));

/** @type {Map<string, Lane>} */
export const lanesById = new Map();

/** @param {Named} object */
export const laneOf = (object) => lanesById.get(idOf(object));

/** Every lane, each followed by those that it owns. */
export const lanes = arrange(packedLanes.map(enrol));

/** @type {Notice[]} */
export const notices = [
  ...report.verdict.findings.map((notice) => attach(notice, "finding")),
  ...report.verdict.symptoms.map((notice) => attach(notice, "symptom")),
  ...report.verdict.undecided.map((notice) => attach(notice, "undecided")),
];

/**
 * @param {PackedLane} packed
 * @returns {Lane}
 */
function enrol(packed) {
  const places = [...packed.node, ...packed.addresses].flatMap(([, value]) => value ?? []);
  const words = [idOf(packed.object), ...places].join(" ").toLowerCase();
  // Kinds of different groups can have one name.
  let id = idOf(packed.object);
  while (lanesById.has(id)) id += "'";
  const lane = Object.assign(packed, { id, words, children: [], notices: [] });
  lanesById.set(id, lane);
  return lane;
}

/** @param {Lane[]} all */
function arrange(all) {
  const keyed = all.map((lane) => ({ lane, key: `${lane.object.namespace || "~"} ${lane.object.namespace ? "" : lane.object.kind} ${lane.object.name}` }));
  const sorted = keyed.sort((one, other) => (one.key < other.key ? -1 : Number(one.key > other.key))).map(({ lane }) => lane);
  for (const lane of sorted) {
    lane.parent = all[lane.owner ?? -1];
    lane.parent?.children.push(lane);
  }
  /** @type {Set<Lane>} */
  const arranged = new Set();
  // Owners can form a cycle, which has no root, so the second round takes whatever is left.
  const pending = [...sorted.filter((lane) => !lane.parent), ...sorted].reverse();
  for (let lane = pending.pop(); lane; lane = pending.pop()) {
    if (arranged.has(lane)) continue;
    arranged.add(lane);
    for (const child of lane.children.toSorted((one, other) => other.versions[0].at - one.versions[0].at)) pending.push(child);
  }
  return [...arranged];
}

/**
 * @param {ReportedNotice} reported
 * @param {Notice["sort"]} sort
 */
function attach(reported, sort) {
  const notice = { ...spanOf(reported), sort, object: reported.object, message: reported.message, lane: laneOf(reported.object) };
  if (sort !== "undecided") notice.lane?.notices.push(notice);
  return notice;
}

/**
 * The position of the version that held at a moment, or -1 before the first.
 * @type {(lane: Lane, at: number) => number}
 */
export const versionAt = (lane, at) => lane.versions.findLastIndex((version) => version.at <= at);

/** @type {<T>(series: Series<T>, at: number) => T | undefined} */
export const valueAt = (series, at) => series.findLast(([since]) => since <= at)?.[1] ?? undefined;

/** @type {(lane: Lane, at: number) => Notice[]} */
export const noticesAt = (lane, at) => lane.notices.filter(({ from, to, isOver }) => from <= at && (at < to || !isOver));

/**
 * @param {Lane} lane
 * @param {number} at
 * @returns {Health}
 */
export function healthAt(lane, at, version = versionAt(lane, at)) {
  const state = lane.versions[version]?.state ?? "unborn";
  if (state !== "well" && state !== "unwell") return state;
  const current = noticesAt(lane, at);
  if (current.some(({ sort }) => sort === "finding")) return "finding";
  if (valueAt(lane.ready, at) === 0) return "down";
  return current.length > 0 ? "unwell" : state;
}

/**
 * Whether the object existed, or was missed, at any time in a window.
 * @param {Lane} lane
 * @param {Span} window
 */
export function livesIn({ versions, notices }, { from, to }) {
  const lived = versions.some(({ at, state }, index) => at <= to && (state === "gone" ? at : (versions[index + 1]?.at ?? to)) >= from);
  return lived || notices.some((notice) => notice.from <= to && notice.to >= from);
}

/**
 * The node that a pod was bound to at a moment.
 * @param {Lane} pod
 * @param {number} at
 * @returns {Named | undefined}
 */
export function nodeOf(pod, at) {
  const name = valueAt(pod.node, at);
  return name ? { cluster: pod.object.cluster, kind: "Node", namespace: "", name } : undefined;
}

/**
 * The pods that were ever bound to a node.
 * @param {Lane} node
 */
export const podsEverOn = ({ object }) => lanes.filter((pod) => pod.object.cluster === object.cluster && pod.node.some(([, name]) => name === object.name));

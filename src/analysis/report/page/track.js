// One object's life, drawn along the axis.

/** @import { Scale } from "./axis.js" */
import { element, present } from "./dom.js";
import { shownVersion } from "./selection.js";
import { extent } from "./time.js";
import { view } from "./view.js";

/** The width in pixels that a label on a bar needs. */
const LABEL_ROOM = 84;

/**
 * Makes a bar of each spell. Of those with one class that end on the same pixel, only the first is drawn.
 * @param {[number, string | undefined, string?][]} spells the start, class and label of each; it lasts until the next
 * @param {Scale} scale
 */
function bars(spells, scale) {
  /** @type {Map<string, number>} */
  const lastEnds = new Map();
  return spells.map(([from, name, label], index) => {
    const to = spells[index + 1]?.[0] ?? extent.to;
    const end = Math.round(scale.x(to));
    if (!name || to === from || lastEnds.get(name) === end) return undefined;
    lastEnds.set(name, end);
    const bar = scale.place(`i.bar.${name}`, from, to);
    if (label && Math.min(end, scale.width) - Math.max(scale.x(from), 0) > LABEL_ROOM) bar?.append(element("span", label));
    return bar;
  });
}

/** @type {(lane: Lane, scale: Scale) => (HTMLElement | undefined)[]} */
function stateBars({ versions }, scale) {
  const turns = versions.filter(({ state }, index) => state !== versions[index - 1]?.state);
  return bars(turns.map(({ at, state }) => [at, state === "gone" ? undefined : state, state === "terminating" ? state : undefined]), scale);
}

/** @type {(lane: Lane, scale: Scale) => (HTMLElement | undefined)[]} */
function endpointBars({ ready }, scale) {
  return bars(ready.map(([at, count]) => (count === null ? [at, undefined] : count > 0 ? [at, "ready", `${count} ready`] : [at, "down", "no endpoints"])), scale);
}

/** @type {(lane: Lane, scale: Scale) => (HTMLElement | undefined)[]} */
function noticeBars({ notices }, scale) {
  return notices.map(({ sort, from, to, isOver }) => scale.place(`i.bar.${sort === "finding" ? sort : "unwell"}`, from, isOver ? to : extent.to));
}

/** @type {(lane: Lane, scale: Scale) => (HTMLElement | undefined)[]} */
function marks({ versions }, scale) {
  const lastPlaces = [-Infinity, -Infinity];
  return versions.map(({ at, isExternal }) => {
    // Marks that would run together are drawn once.
    if (scale.x(at) - lastPlaces[isExternal ? 1 : 0] < 3) return undefined;
    lastPlaces[isExternal ? 1 : 0] = scale.x(at);
    return scale.place(isExternal ? "i.mark.external" : "i.mark", at);
  });
}

/**
 * @param {Lane} lane
 * @param {Scale} scale
 * @param {Act[]} acts the causes and triggers to pin on it
 */
export function drawTrack(lane, scale, acts) {
  const chosen = lane === view.lane ? lane.versions[shownVersion()] : undefined;
  const pins = acts.map(({ role, at }) => scale.place(`i.pin.${role}`, at));
  const layers = [stateBars, noticeBars, endpointBars, marks].flatMap((layer) => layer(lane, scale));
  return element("div.track", ...present([...layers, chosen && scale.place("i.mark.chosen", chosen.at), ...pins]));
}

// The keys, which work wherever the focus is, except in a field.

import { closeObject, closeProblem, pan, showWholeTrace, stepProblem, stepVersion, zoom } from "./actions.js";
import { byId } from "./dom.js";
import { stepLane } from "./timeline.js";
import { view } from "./view.js";

const PAGE_OF_LANES = 15;

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  n: () => stepProblem(1),
  p: () => stepProblem(-1),
  ArrowDown: () => stepLane(1),
  ArrowUp: () => stepLane(-1),
  ArrowRight: ({ shiftKey }) => (shiftKey ? pan(0.25) : stepVersion(1)),
  ArrowLeft: ({ shiftKey }) => (shiftKey ? pan(-0.25) : stepVersion(-1)),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  0: showWholeTrace,
  "/": () => byId("search").focus(),
  "?": () => byId("help").togglePopover(),
  Escape: () => (byId("help").matches(":popover-open") ? byId("help").hidePopover() : view.lane ? closeObject() : closeProblem()),
};

/**
 * Anywhere else these scroll, as they usually do.
 * @type {typeof KEYS}
 */
const TIMELINE_KEYS = {
  ...KEYS,
  PageDown: () => stepLane(PAGE_OF_LANES),
  PageUp: () => stepLane(-PAGE_OF_LANES),
  Home: () => stepLane(-Infinity),
  End: () => stepLane(Infinity),
};

export function wireKeys() {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return key === "Escape" && target.blur();
    const keys = target === byId("lanes") ? TIMELINE_KEYS : KEYS;
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    keys[key](event);
  });
}

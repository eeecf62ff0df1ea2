// What clicks and keys do to the view.

import { clamp } from "./dom.js";
import { versionAt } from "./lanes.js";
import { shownMoment, shownProblems, shownVersion, shownWindow } from "./selection.js";
import { extent, middleOf, trace } from "./time.js";
import { go, view, windowOf } from "./view.js";

/**
 * The change that shows an object at a moment.
 * @param {Lane | undefined} lane
 * @param {number} moment
 * @param {number} [version]
 * @returns {Partial<View>}
 */
const pointAt = (lane, moment, version) => ({ lane, moment, version: lane && version !== versionAt(lane, moment) ? version : undefined });

/**
 * The change that pans to a moment, if that is in the trace and out of sight.
 * @param {number} moment
 * @returns {Partial<View>}
 */
function panTo(moment) {
  const { from, to } = shownWindow();
  const at = clamp(moment, trace.from, trace.to);
  return from <= at && at <= to ? {} : { window: windowOf(at - (to - from) / 2, to - from) };
}

/** @type {(lane: Lane, moment?: number, gesture?: string) => void} */
export const chooseLane = (lane, moment = shownMoment(), gesture = "") => go({ ...pointAt(lane, moment), ...panTo(moment), tab: "object" }, gesture);

/** @param {number} version */
export function chooseVersion(version) {
  const at = view.lane?.versions[version]?.at;
  if (at !== undefined) go({ ...pointAt(view.lane, at, version), ...panTo(at) }, "version");
}

/** @param {1 | -1} direction */
export const stepVersion = (direction) => chooseVersion(shownVersion() + direction);

/** @param {Notice} notice */
export const chooseNotice = ({ lane, from }) => lane && chooseLane(lane, from);

/**
 * Shows a problem at its cause or at a trigger. If that is no object it opens none, whose last change would look guilty.
 * @param {Problem} problem
 */
export function chooseProblem(problem, act = problem.cause) {
  const place = act?.lane ? pointAt(act.lane, act.moment, act.version) : pointAt(undefined, middleOf(problem.worst));
  go({ problem, ...place, isWhole: false, tab: place.lane ? "object" : "timeline" });
}

/** @param {1 | -1} direction */
export function stepProblem(direction) {
  const shown = shownProblems();
  const index = view.problem ? shown.indexOf(view.problem) + direction : Math.min(direction, 0);
  if (shown.length > 0) chooseProblem(shown[(index + shown.length) % shown.length]);
}

export const closeObject = () => go({ lane: undefined, moment: undefined, version: undefined, tab: "timeline" });

export const closeProblem = () => go({ problem: undefined, lane: undefined, moment: undefined, version: undefined, tab: "problems" });

/**
 * The window that is `factor` times as wide, with `around` where it was.
 * @param {number} factor
 * @param {number} around
 */
export function zoomed(factor, around, { from, to } = shownWindow()) {
  return windowOf(around - (around - from) * factor, (to - from) * factor);
}

/** @param {number} factor */
export function zoom(factor) {
  const { from, to } = shownWindow();
  go({ window: zoomed(factor, clamp(view.moment ?? middleOf({ from, to }), from, to)) }, "window");
}

/** A chosen problem has a window of its own, which only another can replace. */
export const showWholeTrace = () => go({ window: view.problem && extent }, "window");

/** @param {number} share of the window's width */
export function pan(share) {
  const { from, to } = shownWindow();
  go({ window: windowOf(from + share * (to - from), to - from) }, "window");
}

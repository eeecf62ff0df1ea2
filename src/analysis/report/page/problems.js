// The problems, tied to the lanes and versions that they speak of.

import { report } from "./data.js";
import { laneOf } from "./lanes.js";
import { spanOf } from "./time.js";

/** @type {Problem[]} */
export const problems = report.verdict.problems.map((reported, index) => {
  const cause = reported.cause ? locate(reported.cause, "cause") : undefined;
  const triggers = reported.triggers.map((trigger) => locate(trigger, "trigger"));
  const acts = [...(cause ? [cause] : []), ...triggers, ...reported.suspects.map((suspect) => locate(suspect, cause ? "with" : "maybe"))];
  return { ...reported, ...spanOf(reported), number: index + 1, cause, acts };
});

/**
 * Finds the version that an act wrote. A controller's answer can fall in the same millisecond.
 * @param {ReportedAct} act
 * @param {Act["role"]} role
 * @returns {Act}
 */
function locate(act, role) {
  const [lane, at] = [laneOf(act.object), Date.parse(act.time)];
  const candidates = [...(lane?.versions.entries() ?? [])].filter(([, version]) => version.at === at);
  const [version] = candidates.find(([, { writer }]) => act.writer && writer?.includes(act.writer)) ?? candidates[0] ?? [];
  return { ...act, role, at, lane, version };
}

// The problems, tied to the lanes and versions that they speak of.

import { report } from "./data.js";
import { laneOf } from "./lanes.js";
import { spanOf } from "./time.js";

/** @type {ReportedProblem[]} */
const incidents = report.verdict.incidents.map(({ from, until, message, findings }) => {
  const found = findings.map((position) => report.verdict.findings[position]);
  const affected = [...new Map(found.map(({ object }) => [JSON.stringify(object), object])).values()];
  return { from, until, summary: message, severity: "degraded", affected, cause: null, triggers: [], evidence: found.slice(0, 3).map(({ message }) => message) };
});

/** @type {Problem[]} */
export const problems = (report.verdict.problems ?? incidents).map((reported, index) => {
  const cause = reported.cause ? locate(reported.cause, "cause") : undefined;
  const acts = [...(cause ? [cause] : []), ...reported.triggers.map((trigger) => locate(trigger, "trigger"))];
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

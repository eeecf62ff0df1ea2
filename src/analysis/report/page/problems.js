// The problems, tied to the lanes and versions that they speak of.

import { report } from "./data.js";
import { laneOf } from "./lanes.js";
import { middleOf, spanOf } from "./time.js";

/** @type {Problem[]} */
export const problems = report.verdict.problems.map((reported, index) => {
  const worst = spanOf(report.worst[index]);
  const cause = reported.cause ? locate(reported.cause, "cause", worst) : undefined;
  const triggers = reported.triggers.map((trigger) => locate(trigger, "trigger", worst));
  const suspects = reported.suspects.map((suspect) => locate(suspect, cause ? "with" : "maybe", worst));
  return { ...reported, ...spanOf(reported), number: index + 1, worst, cause, acts: [cause ?? [], triggers, suspects].flat() };
});

/**
 * Finds the version that an act wrote, and the moment to show it at.
 * @param {ReportedAct} reported
 * @param {Act["role"]} role
 * @param {Span} worst
 * @returns {Act}
 */
function locate(reported, role, worst) {
  const act = { ...reported, summary: reported.summary.replaceAll(" -> ", " → ") };
  const [lane, at] = [laneOf(act.object), Date.parse(act.time)];
  // A part that stops writes nothing, and whoever noticed is not to blame. Its victims show only later.
  if (act.verb === "stop") return { ...act, role, at, lane, moment: middleOf(worst) };
  // A controller's answer can fall in the same millisecond.
  const candidates = [...(lane?.versions.entries() ?? [])].filter(([, version]) => version.at === at);
  const [version] = candidates.find(([, { writer }]) => act.writer && writer?.includes(act.writer)) ?? candidates[0] ?? [];
  return { ...act, role, at, lane, version, moment: Math.max(at, lane?.versions[0].at ?? at) };
}

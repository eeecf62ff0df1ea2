// What the view lets through: a stretch of time, rows of the timeline, problems and notices.

import { idOf, laneOf, lanes, livesIn, versionAt } from "./lanes.js";
import { problems } from "./problems.js";
import { extent, overlap, SECOND, trace } from "./time.js";
import { view, windowOf } from "./view.js";

/** The reader's window, or else the chosen problem from its cause to its end, or else all. */
export function shownWindow() {
  const { window, problem } = view;
  if (window || !problem) return window ?? extent;
  const from = Math.max(Math.min(problem.from, ...problem.acts.map(({ at }) => at)), trace.from);
  const margin = Math.max((problem.to - from) / 6, 5 * SECOND);
  const first = Math.max(from - margin, extent.from);
  return windowOf(first, Math.min(problem.to + margin, extent.to) - first);
}

/** The moment that objects are shown at. Until one is chosen it is the end of the window. */
export const shownMoment = () => view.moment ?? Math.min(shownWindow().to, trace.to);

export const shownVersion = () => view.version ?? (view.lane ? versionAt(view.lane, shownMoment()) : -1);

/** @returns {(words: string) => boolean} whether text in lower case has every word that is searched for */
function searcher() {
  const sought = view.search.toLowerCase().split(/\s+/).filter(Boolean);
  return (words) => sought.every((word) => words.includes(word));
}

/** @param {Named} object */
const isInNamespace = ({ kind, namespace, name }) => !view.namespace || view.namespace === (kind === "Namespace" ? name : namespace);

/**
 * @param {Span} span
 * @param {Named[]} objects
 * @param {string[]} sentences
 */
function passes(span, objects, sentences) {
  const words = () => [...objects.map((object) => laneOf(object)?.words ?? idOf(object)), ...sentences].join(" ").toLowerCase();
  return overlap(span, view.window ?? span) && (!view.namespace || objects.some(isInNamespace)) && (!view.search || searcher()(words()));
}

/** @param {Notice} notice */
export const isNoticeShown = (notice) => passes(notice, [notice.object], [notice.message]);

/** The chosen problem stays, whatever the filters. */
export function shownProblems() {
  return problems.filter((problem) => {
    const { summary, severity, affected, acts } = problem;
    const objects = [...affected, ...acts.map(({ object }) => object)];
    return problem === view.problem || passes(problem, objects, [severity, summary, ...acts.map((act) => act.summary)]);
  });
}

/**
 * @param {string} heading
 * @param {Lane[]} members in the order of `lanes`
 * @param {boolean} isInvolved
 * @returns {Row[]}
 */
function section(heading, members, isInvolved) {
  /** @type {Map<Lane | undefined, number>} */
  const depths = new Map();
  for (const lane of members) depths.set(lane, (depths.get(lane.parent) ?? -1) + 1);
  const rows = members.map((lane) => ({ lane, depth: depths.get(lane) ?? 0, isInvolved }));
  return heading && rows.length > 0 ? [{ heading, depth: 0 }, ...rows] : rows;
}

/**
 * The sections that lead the timeline: the chosen problem's objects, or else those of all that are listed.
 * @returns {[string, Set<Lane | undefined>][]}
 */
function leadingSections() {
  const told = view.problem ? [view.problem] : shownProblems();
  const affected = new Set(told.flatMap((problem) => problem.affected.map(laneOf)));
  /** @param {Act["role"]} role */
  const lanesIn = (role) => new Set(told.flatMap(({ acts }) => acts.filter((act) => act.role === role).map(({ lane }) => lane)));
  if (!view.problem) return [["In a problem", lanesIn("cause").union(affected)]];
  // What is both cause and victim stays with the objects that it owns.
  const culprit = view.problem.cause?.lane;
  return [
    ["Cause", lanesIn("cause").difference(affected)],
    ["Trigger", lanesIn("trigger").difference(affected)],
    ["Suspects", lanesIn("with").union(lanesIn("maybe")).difference(affected)],
    [culprit && affected.has(culprit) ? "Cause and affected" : "Affected", affected],
  ];
}

/** @returns {Row[]} */
export function shownRows() {
  const [matches, window] = [searcher(), shownWindow()];
  const acted = new Set(view.problem?.acts.map(({ lane }) => lane));
  /** @param {Lane} lane */
  const isShown = (lane) => acted.has(lane) || (isInNamespace(lane.object) && matches(lane.words) && (lane === view.lane || livesIn(lane, window)));
  /** @param {Lane} lane */
  const isLeader = (lane) => lane === view.problem?.cause?.lane && !lane.object.namespace;
  let rest = lanes.filter(isShown);
  const leading = leadingSections().flatMap(([heading, members]) => {
    const taken = rest.filter((lane) => members.has(lane));
    // Nodes are otherwise last.
    taken.sort((one, other) => Number(isLeader(other)) - Number(isLeader(one)));
    rest = rest.filter((lane) => !members.has(lane));
    return section(heading, taken, Boolean(view.problem));
  });
  const namespaces = new Set(view.problem?.affected.flatMap(({ namespace }) => namespace || []));
  const { near = [], far = [] } = Object.groupBy(rest, ({ object }) => (namespaces.has(object.namespace) ? "near" : "far"));
  return [...leading, ...section("In the same namespace", near, false), ...section(leading.length > 0 ? "Other objects" : "", far, false)];
}

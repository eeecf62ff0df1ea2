// A card for each problem. All are always in the document, so that printing gives all.

import { chooseLane, chooseProblem, closeProblem } from "./actions.js";
import { button, byId, clamp, counted, element } from "./dom.js";
import { laneOf, pathOf } from "./lanes.js";
import { problems } from "./problems.js";
import { shownProblems } from "./selection.js";
import { duration, middleOf, periodOf, timeOf } from "./time.js";
import { changed, go, view, watch } from "./view.js";

const MAX_AFFECTED = 8;
const MAX_SENTENCES = 7;

/**
 * An object's kind and name, which lead to it if it has a lane.
 * @param {Named} object
 * @param {(lane: Lane) => void} open
 */
export function objectLink(object, open = (lane) => chooseLane(lane)) {
  const [lane, words] = [laneOf(object), [element("small", object.kind), " ", pathOf(object)]];
  return lane ? button("link.object", () => open(lane), ...words) : element("span.object", ...words);
}

/** @type {(term: string, ...descriptions: (string | Node)[]) => HTMLElement} */
const entry = (term, ...descriptions) => element(`div.${term}`, element("dt", term), element("dd", ...descriptions));

/**
 * @param {Problem} problem
 * @param {Act} act
 */
function actEntry(problem, act) {
  const link = button("link", () => chooseProblem(problem, act), element("time", timeOf(act.at)), " ", act.summary);
  return entry(act.role, link);
}

/** @type {(term: string, sentences: string[]) => HTMLElement} */
function sentenceEntry(term, sentences) {
  const more = sentences.length > MAX_SENTENCES ? [`and ${sentences.length - MAX_SENTENCES} more, which kreplay verify -o json lists`] : [];
  return entry(term, ...[...sentences.slice(0, MAX_SENTENCES), ...more].map((sentence) => element("p", sentence)));
}

/** @param {Problem} problem */
function affectedEntry({ affected, worst, from, to }) {
  // Each is shown as it began to suffer or, with no symptom of its own, in the thick of the problem.
  /** @param {Lane} lane */
  const open = (lane) => chooseLane(lane, clamp(lane.notices.find((notice) => notice.to >= from)?.from ?? middleOf(worst), from, to));
  const links = affected.slice(0, MAX_AFFECTED).map((object) => objectLink(object, open));
  const more = affected.length > MAX_AFFECTED ? [element("span", `and ${affected.length - MAX_AFFECTED} more`)] : [];
  return entry("affected", ...links, ...more);
}

/** @param {Problem} problem */
function problemCard(problem) {
  const { severity, summary, worst, cause, acts, evidence, gaps, affected } = problem;
  const toggle = () => (view.problem === problem && view.tab !== "problems" ? closeProblem() : chooseProblem(problem));
  const isUndecided = acts.some(({ role }) => role === "maybe");
  const card = element(
    `li.problem.${severity}`,
    element("b.severity", severity),
    element("p.when", element("span", periodOf(worst)), worst.to > worst.from && element("span.length", duration(worst.to - worst.from))),
    element("h2", button("link", toggle, summary)),
    element(
      "dl",
      !cause && entry("cause", element("span.none", isUndecided ? "Not found: the trace does not decide among these" : "Not found")),
      ...acts.map((act) => actEntry(problem, act)),
      evidence.length > 0 && sentenceEntry("evidence", evidence),
      gaps.length > 0 && sentenceEntry("unseen", gaps),
      affected.length > 0 && affectedEntry(problem),
    ),
  );
  // A click that ends the marking of text is not meant to choose.
  card.onclick = () => getSelection()?.isCollapsed !== false && view.problem !== problem && chooseProblem(problem);
  return card;
}

export function showProblems() {
  const cards = new Map(problems.map((problem) => [problem, byId("problems").appendChild(problemCard(problem))]));
  byId("clear").onclick = () => go({ search: "", namespace: "", window: undefined });
  watch((before) => {
    if (!changed(before, "search", "namespace", "window", "problem")) return;
    const shown = new Set(shownProblems());
    for (const [problem, card] of cards) {
      card.classList.toggle("filtered", !shown.has(problem));
      card.ariaCurrent = problem === view.problem ? "true" : null;
    }
    byId("narrowed").hidden = shown.size === problems.length;
    byId("narrowed").children[0].textContent = `${shown.size} of ${counted(problems.length, "problem")}`;
    if (view.problem && changed(before, "problem")) cards.get(view.problem)?.scrollIntoView({ block: "nearest" });
  });
}

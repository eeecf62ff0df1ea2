// The chosen object as of the chosen moment: its health, its neighbours, its versions, and what the last one changed.

import { chooseVersion, closeObject, stepVersion } from "./actions.js";
import { describeContents } from "./contents.js";
import { button, byId, counted, element, present } from "./dom.js";
import { healthAt, nodeOf, noticesAt, pathOf, podsEverOn, valueAt } from "./lanes.js";
import { objectLink } from "./problem-list.js";
import { shownMoment, shownVersion } from "./selection.js";
import { duration, timeOf } from "./time.js";
import { changed, go, view, watch } from "./view.js";

/** How many versions are listed on each side of the chosen one. */
const VERSIONS_AROUND = 100;

/** @type {Record<Health, string>} */
const HEALTH_WORDS = {
  well: "well",
  unwell: "unwell",
  down: "no endpoints",
  finding: "in a finding",
  terminating: "terminating",
  gone: "gone",
  unknown: "unknown",
  unborn: "not there yet",
};

/** @type {(lane: Lane, index: number) => Act | undefined} */
const actOf = (lane, index) => view.problem?.acts.find((act) => act.lane === lane && act.version === index);

/** @param {Act} act */
const roleBadge = ({ role }) => element(`b.role.${role}`, role);

/** @type {(lane: Lane, at: number, index: number) => HTMLElement} */
function paneTitle(lane, at, index) {
  const health = healthAt(lane, at, index);
  const close = Object.assign(button("icon.close", closeObject, "×"), { title: "Close (Esc)", ariaLabel: "Close" });
  const title = element("h2", element("small", lane.object.kind), " ", pathOf(lane.object));
  const standing = element("p.as-of", element("span.health", element(`i.${health}`), HEALTH_WORDS[health]), ` as of ${timeOf(at, 1)}`);
  return element("header", title, standing, close);
}

/** @type {(lane: Lane, at: number, index: number) => HTMLElement} */
function facts(lane, at, index) {
  const [node, addresses, ready] = [nodeOf(lane, at), valueAt(lane.addresses, at), valueAt(lane.ready, at)];
  const trouble = lane.versions[index]?.trouble;
  const findings = noticesAt(lane, at).filter(({ sort }) => sort === "finding" || !trouble);
  const isTold = view.problem?.acts.some((act) => trouble && act.lane === lane && act.moment === at && act.summary.endsWith(trouble));
  const neighbours = present([
    lane.parent && element("span", "owned by ", objectLink(lane.parent.object)),
    node && element("span.node", "on ", objectLink(node)),
    addresses && element("span", `at ${addresses.join(", ")}`),
    ready !== undefined && element("span", counted(ready, "ready endpoint")),
  ]);
  const troubles = present([trouble && !isTold && `It ${trouble}`, ...findings.map(({ message }) => message)]).map((text) => element("p.trouble", text));
  return element("div.facts", ...troubles, neighbours.length > 0 && element("p.neighbours", ...neighbours));
}

/** @type {(node: Lane, at: number) => HTMLElement} */
function podList(node, at) {
  const pods = podsEverOn(node).map((pod) => {
    const health = healthAt(pod, at);
    const isHere = valueAt(pod.node, at) === node.object.name && health !== "gone";
    const since = pod.node.find(([, name]) => name === node.object.name)?.[0] ?? at;
    return { pod, isHere, health: isHere ? health : "gone", words: isHere ? HEALTH_WORDS[health] : since > at ? "came later" : "had left" };
  });
  const [here, elsewhere] = [pods.filter(({ isHere }) => isHere), pods.filter(({ isHere }) => !isHere)];
  const items = [...here, ...elsewhere].map(({ pod, health, words }) => element("li", element(`i.${health}`), objectLink(pod.object), element("small", words)));
  return element("section.pods", element("h3", `${counted(here.length, "pod")} on it at this moment`), element("ul", ...items));
}

/** @type {(lane: Lane, index: number) => HTMLElement} */
function versionList(lane, index) {
  const { versions } = lane;
  const first = Math.max(index - VERSIONS_AROUND, 0);
  const items = versions.slice(first, index + VERSIONS_AROUND + 1).map(({ at, state, text }, offset) => {
    const act = actOf(lane, first + offset);
    const words = [element(`i.${state}`), element("time", timeOf(at)), act && roleBadge(act), element("span", text)];
    const item = button("version", () => chooseVersion(first + offset), ...words);
    return element("li", Object.assign(item, { title: text, ariaCurrent: first + offset === index ? "true" : null }));
  });
  /** @type {(direction: 1 | -1, sign: string, name: string) => HTMLElement} */
  const stepper = (direction, sign, name) =>
    Object.assign(button(name.toLowerCase(), () => stepVersion(direction), sign), { ariaLabel: `${name} version`, disabled: !versions[index + direction] });
  const place = index < 0 ? counted(versions.length, "later version") : `Version ${index + 1} of ${versions.length}`;
  return element("nav.versions", element("div", element("span", place), element("span.joined", stepper(-1, "‹", "Previous"), stepper(1, "›", "Next"))), element("ol", ...items));
}

/** @type {(lane: Lane, at: number, index: number) => HTMLElement} */
function lastChange(lane, at, index) {
  const version = lane.versions[index];
  if (!version) return element("p.note", `The trace first shows it ${duration(lane.versions[0].at - at)} later.`);
  const act = actOf(lane, index);
  const headline = element("p.headline", act && roleBadge(act), act ? act.summary : `${at > version.at ? "Before that, it" : "It"} ${version.text}`);
  const byline = element(
    "p.byline",
    `${timeOf(version.at, 1)}${at > version.at ? `, ${duration(at - version.at)} earlier` : ""}`,
    ...(version.writer ? [" · by ", element("b", version.writer)] : []),
    act?.role === "cause" && ` · ${act.basis} as the cause`,
  );
  /** @type {(name: string, isWhole: boolean) => HTMLElement} */
  const choice = (name, isWhole) => Object.assign(button(name.toLowerCase(), () => go({ isWhole }), name), { ariaPressed: String(view.isWhole === isWhole) });
  const canCompare = [version, lane.versions[index - 1]].every((side) => side?.contents !== undefined);
  const contents = element("div.contents");
  describeContents(lane, index, view.isWhole).then((nodes) => contents.append(...nodes));
  const caption = element("div.caption", element("div", headline, byline), canCompare && element("span.joined", choice("Diff", false), choice("Whole", true)));
  return element("section.change", caption, contents);
}

/** @type {(lane: Lane, at: number, index: number) => HTMLElement} */
function paneBody(lane, at, index) {
  const [standing, change] = [[facts(lane, at, index), lane.object.kind === "Node" && podList(lane, at)], lastChange(lane, at, index)];
  if (actOf(lane, index)) return element("div.body", change, ...standing);
  const act = view.problem?.acts.find((act) => act.lane === lane && act.moment === at && act.version === undefined);
  return element("div.body", act && element("p.headline", roleBadge(act), act.summary), ...standing, change);
}

export function showPane() {
  const pane = byId("pane");
  watch((before) => {
    const { lane } = view;
    if (!changed(before, "lane", "moment", "version", "isWhole", "problem", "tab")) return;
    if (!lane) return pane.replaceChildren();
    const [at, index] = [shownMoment(), shownVersion()];
    const focused = pane.contains(document.activeElement) && document.activeElement?.classList[0];
    const versions = versionList(lane, index);
    pane.replaceChildren(paneTitle(lane, at, index), versions, paneBody(lane, at, index));

    const [list, current] = [versions.querySelector("ol"), versions.querySelector("[aria-current]")];
    if (list && current instanceof HTMLElement) list.scrollTop = current.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
    // The button that was pressed has just been replaced.
    const successor = focused === "version" ? current : focused && pane.querySelector(`button.${focused}`);
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  });
}

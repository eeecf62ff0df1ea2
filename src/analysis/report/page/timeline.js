// The rows of the timeline. Only those on the screen are in the document.

import { chooseLane } from "./actions.js";
import { drawAxis, Scale, ticksOf } from "./axis.js";
import { byId, clamp, counted, element, present } from "./dom.js";
import { lanes, pathOf } from "./lanes.js";
import { shownMoment, shownProblems, shownRows, shownWindow } from "./selection.js";
import { extent } from "./time.js";
import { drawTrack } from "./track.js";
import { changed, view, watch } from "./view.js";

/** How much of a name's end is never cut off. It is what tells the pods of a workload apart. */
const NAME_TAIL = 6;

const MAX_INDENT = 4;

const lanesBox = byId("lanes");

/** @type {Row[]} */
let rows = [];

/** @type {Map<Lane | undefined, Act[]>} */
let pinned = new Map();

const rowHeight = () => Number.parseFloat(getComputedStyle(lanesBox).getPropertyValue("--row"));

export const currentScale = () => new Scale(shownWindow(), byId("axis").clientWidth);

/** @param {number} clientY */
export const laneAt = (clientY) => rows[Math.floor((clientY - byId("rows").getBoundingClientRect().top) / rowHeight())]?.lane;

/** @param {number} distance in lanes, downwards */
export function stepLane(distance) {
  const shown = rows.flatMap(({ lane }) => lane ?? []);
  const next = shown[clamp((view.lane ? shown.indexOf(view.lane) : -1) + distance, 0, shown.length - 1)];
  if (next) chooseLane(next, shownMoment(), "lane");
}

/**
 * @param {Lane} lane
 * @param {number} depth
 */
function rowLabel({ object }, depth) {
  const name = depth > 0 ? object.name : pathOf(object);
  const [head, tail] = [name.slice(0, -NAME_TAIL), name.slice(-NAME_TAIL)];
  const label = element("div.label", element("small", object.kind), element("span.head", head), element("span.tail", tail));
  label.style.setProperty("--depth", String(Math.min(depth, MAX_INDENT)));
  label.title = `${object.kind} ${pathOf(object)}`;
  return label;
}

/**
 * What runs through all rows: the grid, the chosen problem with its cause, and the chosen moment.
 * @param {Scale} scale
 */
function backdrop(scale) {
  const { problem, moment } = view;
  const band = problem && scale.place(`i.band.${problem.severity}`, problem.worst.from, problem.worst.isOver ? problem.worst.to : extent.to);
  const acts = problem?.acts.map(({ role, at }) => scale.place(`i.line.${role}`, at)) ?? [];
  const story = element("div.story", band, ...acts);
  story.style.height = `${(rows.findLastIndex((row) => row.isInvolved) + 1) * rowHeight()}px`;
  const grid = ticksOf(scale).moments.map((at) => scale.place("i.line", at));
  return element("div.backdrop", ...grid, moment !== undefined && scale.place("i.line.moment", moment), story);
}

function drawTimeline() {
  if (lanesBox.clientHeight === 0) return;
  byId("ruler").style.width = `${lanesBox.clientWidth}px`;
  const [scale, height] = [currentScale(), rowHeight()];
  drawAxis(scale);
  const first = Math.floor(lanesBox.scrollTop / height);
  lanesBox.removeAttribute("aria-activedescendant");
  const nodes = rows.slice(first, first + Math.ceil(lanesBox.clientHeight / height) + 1).map(({ lane, heading, depth }, index) => {
    const node = lane ? element("div.row", rowLabel(lane, depth), drawTrack(lane, scale, pinned.get(lane) ?? [])) : element("div.heading", heading);
    node.style.top = `${(first + index) * height}px`;
    if (lane) Object.assign(node, { id: `row-${first + index}`, role: "option", ariaSelected: String(lane === view.lane) });
    if (lane && lane === view.lane) lanesBox.setAttribute("aria-activedescendant", node.id);
    return node;
  });
  const nothing = rows.length === 0 && element("p.empty", "No object passes the filters in this window.");
  byId("rows").replaceChildren(...present([backdrop(scale), ...nodes, nothing]));
}

function revealChosenRow() {
  const [index, height] = [rows.findIndex(({ lane }) => lane && lane === view.lane), rowHeight()];
  byId("rows").style.height = `${rows.length * height}px`;
  if (index >= 0) lanesBox.scrollTop = clamp(lanesBox.scrollTop, (index + 1) * height - lanesBox.clientHeight, (index - 1) * height);
}

export function showTimeline() {
  watch((before) => {
    rows = shownRows();
    pinned = Map.groupBy(view.problem?.acts ?? shownProblems().flatMap(({ cause }) => cause ?? []), ({ lane }) => lane);
    byId("count").textContent = `${rows.filter(({ lane }) => lane).length.toLocaleString("en")} of ${counted(lanes.length, "object")}`;
    byId("rows").style.height = `${rows.length * rowHeight()}px`;
    if (changed(before, "search", "namespace", "problem")) lanesBox.scrollTop = 0;
    if (changed(before, "lane", "problem")) revealChosenRow();
    drawTimeline();
  });
  lanesBox.onscroll = drawTimeline;
  new ResizeObserver(() => {
    revealChosenRow();
    drawTimeline();
  }).observe(lanesBox);
}

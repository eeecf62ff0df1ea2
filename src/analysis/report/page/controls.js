// The filters, the window's fields, the zoom buttons, the layout, and the theme.

import { showWholeTrace, zoom } from "./actions.js";
import { byId } from "./dom.js";
import { lanes } from "./lanes.js";
import { problems } from "./problems.js";
import { shownWindow } from "./selection.js";
import { clock, date, extent, parseTime, SECOND, spansDays } from "./time.js";
import { go, view, watch, windowOf } from "./view.js";

/** More than these do not fit beside the timeline, so until one is chosen their list takes most of the screen. */
const FEW_PROBLEMS = 5;

/** @param {string} id */
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

function wireFilters() {
  const [search, namespace] = [inputById("search"), inputById("namespace")];
  for (const name of [...new Set(lanes.map(({ object }) => object.namespace))].sort()) if (name) namespace.append(new Option(name, name));
  search.oninput = () => go({ search: search.value }, "search");
  namespace.onchange = () => go({ namespace: namespace.value });
  byId("controls").onsubmit = (event) => {
    event.preventDefault();
    if (document.activeElement === search) byId("lanes").focus();
  };
  watch(() => {
    search.value = view.search;
    namespace.value = view.namespace;
  });
}

/** @param {"from" | "to"} edge */
function wireWindowEdge(edge) {
  const field = inputById(edge);
  field.onchange = () => {
    const shown = shownWindow();
    const typed = field.value.trim() ? parseTime(field.value, shown[edge]) : extent[edge];
    // An edge that passes the other sends that one to its end of the trace.
    const other = edge === "from" ? "to" : "from";
    const wanted = { ...shown, [edge]: typed };
    if (wanted.from >= wanted.to) wanted[other] = extent[other];
    const [from, to] = [Math.max(wanted.from, extent.from), Math.min(wanted.to, extent.to)];
    if (from < to) return go({ window: windowOf(from, to - from) });
    field.setCustomValidity(`Type a time within the trace, such as ${date(extent.from)} ${clock(extent.from)}.`);
    field.reportValidity();
  };
  field.oninput = () => field.setCustomValidity("");
  watch(() => {
    const shown = shownWindow();
    field.setCustomValidity("");
    field.value = `${spansDays ? `${date(shown[edge])} ` : ""}${clock(shown[edge], shown.to - shown.from < 10 * SECOND ? 1 : SECOND)}`;
    field.style.setProperty("--length", `${field.value.length}ch`);
  });
}

function wireLayout() {
  const tabs = [...byId("tabs").querySelectorAll("button")];
  for (const tab of tabs) tab.onclick = () => go({ tab: tab.value });
  watch(() => {
    const shown = view.tab === "object" && !view.lane ? "timeline" : view.tab;
    document.body.dataset.tab = shown;
    document.body.classList.toggle("has-object", Boolean(view.lane));
    document.body.classList.toggle("surveying", problems.length > FEW_PROBLEMS && !view.problem && !view.lane && view.tab === "problems");
    for (const tab of tabs) Object.assign(tab, { ariaPressed: String(tab.value === shown), disabled: tab.value === "object" && !view.lane });
  });
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

export function wireControls() {
  wireFilters();
  wireWindowEdge("from");
  wireWindowEdge("to");
  wireLayout();
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = showWholeTrace;
  byId("theme").onclick = switchTheme;
}

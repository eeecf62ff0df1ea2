// Below the problems: the findings and symptoms that they are made of, and what was not checked.

import { chooseNotice } from "./actions.js";
import { report } from "./data.js";
import { button, byId, element } from "./dom.js";
import { notices } from "./lanes.js";
import { problems } from "./problems.js";
import { isNoticeShown } from "./selection.js";
import { periodOf } from "./time.js";
import { changed, watch } from "./view.js";

const MAX_NOTICES = 200;

/** @param {Notice} notice */
function noticeItem(notice) {
  const words = [element("time", periodOf(notice)), " ", notice.message];
  return element(`li.${notice.sort}-item`, notice.lane ? button("link", () => chooseNotice(notice), ...words) : element("span", ...words));
}

/**
 * Adds a list that folds, and returns the function that fills it.
 * @param {string} title
 * @param {number} total
 * @param {boolean} open
 */
function addFold(title, total, open) {
  const [count, list] = [element("span.count"), element("ul")];
  if (total > 0) byId("notices").append(Object.assign(element("details", element("summary", title, " ", count), list), { open }));
  /** @type {(items: HTMLElement[], shown: number) => void} */
  return (items, shown) => {
    count.textContent = shown < total ? `${shown} of ${total}` : `${total}`;
    list.replaceChildren(...items);
    if (shown > items.length) list.append(element("li", `and ${shown - items.length} more; search or narrow the window to see them`));
  };
}

export function showNotices() {
  const titles = { finding: "Findings", symptom: "Symptoms", undecided: "Undecided when the trace ended" };
  for (const [sort, title] of Object.entries(titles)) {
    const all = notices.filter((notice) => notice.sort === sort);
    const fill = addFold(title, all.length, problems.length === 0);
    watch((before) => {
      if (!changed(before, "search", "namespace", "window")) return;
      const shown = all.filter(isNoticeShown);
      fill(shown.slice(0, MAX_NOTICES).map(noticeItem), shown.length);
    });
  }
  const unchecked = report.verdict.unchecked.map((line) => element("li", line));
  addFold("Not checked", unchecked.length, problems.length === 0)(unchecked, unchecked.length);

  addEventListener("beforeprint", () => {
    for (const fold of byId("caveats").querySelectorAll("details")) fold.open = true;
  });
}
